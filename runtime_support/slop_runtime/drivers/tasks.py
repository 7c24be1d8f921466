"""Performs requests as tasks of an event loop, and blocking calls in threads."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from slop_runtime.base.errors import ServiceError
from slop_runtime.base.requests import Request
from slop_runtime.core.run import Run
from slop_runtime.drivers import threads
from slop_runtime.drivers.flight import Canceller, Completion

T = TypeVar("T")


def start_elsewhere(
    function: Callable[[], Any],
    launch: Callable[[Callable[[], None]], object],
    on_loop: Callable[..., object] | None = None,
) -> asyncio.Future[Any]:
    """A future for `function`, which `launch` gets to run on some other thread."""
    loop, context = asyncio.get_running_loop(), copy_context()
    future = loop.create_future()

    def settle(give: Callable[[Any], None], outcome: Any) -> None:
        if not future.cancelled():
            give(outcome)

    def job() -> None:
        if future.cancelled():
            return
        give: Callable[[Any], None] = future.set_exception
        try:
            give, outcome = future.set_result, context.run(function)
        except StopIteration as failure:  # An asyncio future cannot hold one.
            outcome = RuntimeError(repr(failure))
        except BaseException as failure:
            outcome = failure
        with suppress(RuntimeError):  # The loop has closed, and nobody waits.
            (on_loop or loop.call_soon_threadsafe)(settle, give, outcome)

    launch(job)
    return future


def in_thread(function: Callable[[], Any]) -> asyncio.Future[Any]:
    return start_elsewhere(function, threads.launch)


async def outlast_cancel(
    work: asyncio.Future[T], hurry: Callable[[], object] = lambda: None
) -> T:
    """Await work that cannot be dropped. A cancel calls `hurry`, and waits for it."""
    cancelled = None
    while not work.done():
        try:
            await asyncio.wait([work])
        except asyncio.CancelledError as cancel:
            cancelled = cancel
            hurry()
    if cancelled is not None:
        work.exception()  # Marks a failure as seen.
        raise cancelled
    return work.result()


class Tasks:
    """Every method runs on the event loop."""

    def __init__(self, run: Run, report: Callable[[Completion], object]) -> None:
        self._run = run
        self._report = report
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def start(
        self, request: Request, begun: Coroutine[Any, Any, Any] | None = None
    ) -> Canceller:
        """`begun` is what remains of a request that began inline and needs the loop."""
        task = asyncio.get_running_loop().create_task(self._perform(request, begun))
        self._tasks[request.id] = task
        task.add_done_callback(partial(self._forget, request, begun))
        return task.cancel

    async def _perform(
        self, request: Request, begun: Coroutine[Any, Any, Any] | None
    ) -> None:
        # Reported in the same step as the last layer returns, so that a journal
        # records answers in the order in which the program gets them.
        try:
            answer, error = await (
                _Resumed(begun) if begun else self._run.host.perform(request)
            )
        except (KeyboardInterrupt, SystemExit) as leaving:
            # Let out of a task, these would stop the loop under the run.
            answer, error = None, leaving
        self._report((request, answer, error))

    def _forget(
        self,
        request: Request,
        begun: Coroutine[Any, Any, Any] | None,
        task: asyncio.Task[None],
    ) -> None:
        del self._tasks[request.id]
        if begun is not None:
            begun.close()
        if task.cancelled():
            self._report((request, None, ServiceError(f"{request.name} was cancelled")))
        elif failure := task.exception():
            self._report((request, None, failure))

    def cancel(self, request: Request) -> None:
        if task := self._tasks.get(request.id):
            task.cancel()

    async def close(self) -> None:
        """Leave no task running, then release what the run opened."""
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks)
        closers = self._run.host.on_close
        while closers:
            if (closing := closers.pop()()) is not None:
                await closing


class _Resumed:
    """Awaits a coroutine that is already suspended, which `await` itself refuses."""

    def __init__(self, begun: Coroutine[Any, Any, Any]) -> None:
        self._begun = begun

    def __await__(self) -> Any:
        return self._begun.__await__()
