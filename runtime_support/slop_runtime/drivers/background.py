"""The event loop that a blocking run starts once it needs one."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import Context, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from slop_runtime.base.requests import Request
from slop_runtime.core.run import Run
from slop_runtime.drivers import threads
from slop_runtime.drivers.flight import Canceller, Completion, Flight
from slop_runtime.drivers.tasks import Tasks, start_elsewhere

LINGER_SECONDS = 0.2
WAKE_SECONDS = 0.25
"""On Windows, Ctrl-C does not end a wait on a queue."""


class Background:
    """The loop has a thread of its own; the program stays on the caller's."""

    def __init__(self, run: Run, interruptible: bool) -> None:
        self._run = run
        self._interruptible = interruptible
        self.flight = Flight(run)
        self._inbox: SimpleQueue[Completion | Callable[[], None]] = SimpleQueue()
        self._tasks = Tasks(run, self._inbox.put)
        self._closing = asyncio.Event()
        self._closed = threading.Event()
        made: Future[asyncio.AbstractEventLoop] = Future()
        self._thread = threading.Thread(target=self._serve, args=[made], daemon=True)
        self._thread.start()
        self._loop = made.result()
        self._posted: deque[tuple[Callable[..., object], Any, Context]] = deque()
        self._is_woken = False
        run.host.call_blocking = partial(
            start_elsewhere, launch=self._launch, on_loop=self._post
        )

    def _post(self, callback: Callable[..., object], *args: Any) -> None:
        """As `call_soon_threadsafe`, but a burst of calls wakes the loop only once."""
        self._posted.append((callback, args, copy_context()))
        if not self._is_woken:
            self._is_woken = True
            self._loop.call_soon_threadsafe(self._take_posted)

    def _take_posted(self) -> None:
        self._is_woken = False
        while self._posted:
            callback, args, context = self._posted.popleft()
            self._loop.call_soon(callback, *args, context=context)

    def _serve(self, made: Future[asyncio.AbstractEventLoop]) -> None:
        async def until_closed() -> None:
            await self._closing.wait()
            try:
                await self._tasks.close()
            finally:
                self._closed.set()

        # Made here: on Windows, a loop made on the main thread takes over its signals.
        try:
            loop = asyncio.new_event_loop()
        except Exception as failure:
            return made.set_exception(failure)
        made.set_result(loop)
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(until_closed())

    def _launch(self, job: Callable[[], None]) -> None:
        # Only the caller's thread can tell for sure whether a call is alone.
        if self._interruptible or not self.flight.is_serial:
            threads.launch(job)
        else:
            self._inbox.put(job)

    def start(
        self, request: Request, begun: Coroutine[Any, Any, Any] | None = None
    ) -> Canceller:
        self._post(self._tasks.start, request, begun)
        return partial(self._post, self._tasks.cancel, request)

    def land_one(self) -> None:
        """Wait until a request is answered, and hand the answer to the program."""
        while True:
            self._run.meter.check()
            try:
                message = self._inbox.get(
                    timeout=self._run.meter.patience(WAKE_SECONDS)
                )
            except Empty:
                continue
            if not callable(message):
                return self.flight.land(message)
            if self.flight.is_serial:
                message()  # On the caller's thread, as some objects insist.
            else:
                threads.launch(message)

    def close(self) -> None:
        self._post(self._closing.set)
        self._closed.wait()
        # The loop may linger over a thread that a cancelled service left behind.
        self._thread.join(LINGER_SECONDS)
