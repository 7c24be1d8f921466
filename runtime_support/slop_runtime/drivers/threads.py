"""Threads for blocking calls, and for runs on an event loop while they compute."""

import asyncio
import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

T = TypeVar("T")
MOMENT_SECONDS = 0.002
"""Work that ends this soon is waited for in place, which costs far less than awaiting it."""
IDLE_SECONDS = 2.0

Job = Callable[[], object]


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
        launch(self._perform)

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
        if not self._unclaimed.acquire(blocking=False):
            self._ended.set_result(None)
        self._unfinished.release()


class _Pool:
    """No job ever waits for another to end, yet a burst of short ones needs few threads.

    One thread is called at a time. Before it starts on a job, it calls the next if more
    are waiting.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs: deque[Job] = deque()
        self._idle: list[SimpleQueue[bool]] = []
        self._one_is_coming = False

    def launch(self, job: Job) -> None:
        with self._lock:
            self._call_a_thread()
            self._jobs.append(job)

    def _call_a_thread(self) -> None:
        if self._one_is_coming:
            return
        if self._idle:
            self._idle.pop().put(True)
        else:
            # A daemon, so that a call which never returns cannot keep the process alive.
            threading.Thread(target=self._serve, daemon=True).start()
        self._one_is_coming = True

    def _serve(self) -> None:
        bell: SimpleQueue[bool] = SimpleQueue()
        was_called = True
        while True:
            if job := self._take(bell, was_called):
                job()
                job, was_called = None, False
            elif not (was_called := self._wait(bell)):
                return

    def _take(self, bell: SimpleQueue[bool], was_called: bool) -> Job | None:
        with self._lock:
            if was_called:
                self._one_is_coming = False
            if not self._jobs:
                self._idle.append(bell)
                return None
            if len(self._jobs) > 1:
                with suppress(RuntimeError):  # The system has no more, so they queue.
                    self._call_a_thread()
            return self._jobs.popleft()

    def _wait(self, bell: SimpleQueue[bool]) -> bool:
        with suppress(Empty):
            return bell.get(timeout=IDLE_SECONDS)
        with self._lock:
            if bell in self._idle:
                self._idle.remove(bell)
                return False
        return bell.get()


_pool = _Pool()
launch = _pool.launch
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=partial(_Pool.__init__, _pool))
