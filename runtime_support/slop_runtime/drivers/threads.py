"""Threads for blocking calls, and for runs on an event loop while they compute."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

T = TypeVar("T")
MOMENT_SECONDS = 0.002
"""Work that ends this soon is waited for in place, which costs far less than awaiting it."""
IDLE_SECONDS = 2.0

Job = Callable[[], object]
_idle: list[SimpleQueue[tuple[Job, Job]]] = []
"""The inboxes of the threads that have nothing to do."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


class Work(Generic[T]):
    """Starts `function` on another thread."""

    def __init__(self, function: Callable[[], T]) -> None:
        self._function = function
        self._context = copy_context()
        self._failure: BaseException | None = None
        self._unfinished = threading.Lock()
        self._unfinished.acquire()
        self._unclaimed = threading.Lock()
        """Taken by whichever comes first: the end of the work, or a wish to await it."""
        self._ended: Future[None]
        launch(self._perform, self._finish)

    def remainder(self) -> asyncio.Future[None] | None:
        """What is left to await after a moment, if anything."""
        if self._unfinished.acquire(timeout=MOMENT_SECONDS):
            return None
        self._ended = Future()
        self._ended.set_running_or_notify_cancel()
        in_time = self._unclaimed.acquire(blocking=False)
        return asyncio.wrap_future(self._ended) if in_time else None

    def result(self) -> T:
        if self._failure is not None:
            raise self._failure
        return self._value

    def _perform(self) -> None:
        try:
            self._value = self._context.run(self._function)
        except BaseException as failure:
            self._failure = failure

    def _finish(self) -> None:
        if not self._unclaimed.acquire(blocking=False):
            self._ended.set_result(None)
        self._unfinished.release()


def launch(job: Job, then: Job) -> None:
    """Run both on an idle thread, or on a new one: no job ever waits for another."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        # A daemon, so that a call which never returns cannot keep the process alive.
        threading.Thread(target=_serve, args=[inbox], daemon=True).start()
    inbox.put((job, then))


def _serve(inbox: SimpleQueue[tuple[Job, Job]]) -> None:
    while True:
        try:
            job, then = inbox.get(timeout=IDLE_SECONDS)
        except Empty:
            try:
                return _idle.remove(inbox)
            except ValueError:  # It was just given work.
                continue
        job()
        _idle.append(inbox)  # First, so that the run's next step finds this thread.
        then()
        del job, then
