"""Drives a run on the caller's event loop, and gives its events as they happen."""

from __future__ import annotations

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import Any

from slop_runtime.base.result import Event, Result
from slop_runtime.drivers.looped import Gate
from slop_runtime.drivers.tasks import outlast_cancel
from slop_runtime.spec.options import RunOptions

BACKLOG = 64
"""How many events a run may get ahead of its reader."""


async def stream(
    start: Callable[[RunOptions, Gate], Coroutine[Any, Any, Result]],
    options: RunOptions,
) -> AsyncGenerator[Any, None]:
    """`start` runs or resumes a program."""
    backlog = _Backlog(options.get("on_event"))
    options = {**options, "on_event": backlog.put}
    running = asyncio.create_task(start(options, backlog.has_room))
    running.add_done_callback(lambda _: backlog.arrived.set())
    try:
        while backlog.events or not running.done():
            if backlog.events:
                yield backlog.take()
            else:
                backlog.arrived.clear()
                await backlog.arrived.wait()
        yield Event("result", result=running.result())
    finally:
        backlog.close()
        running.cancel()
        ending = asyncio.gather(running, return_exceptions=True)
        await outlast_cancel(ending)


class _Backlog:
    """Events that the reader has yet to take. They may come from any thread."""

    def __init__(self, also_tell: Callable[[Event], object] | None) -> None:
        self._also_tell = also_tell
        self._loop = asyncio.get_running_loop()
        self._loop_thread = threading.get_ident()
        self._lock = threading.Condition()
        self._drained = asyncio.Event()
        self._closed = False
        self.events: deque[Event] = deque()
        self.arrived = asyncio.Event()

    def put(self, event: Event) -> None:
        if self._also_tell is not None:
            self._also_tell(event)
        on_loop = threading.get_ident() == self._loop_thread
        with self._lock:
            # The loop must not block; `has_room` holds the run back there.
            while not on_loop and len(self.events) >= BACKLOG and not self._closed:
                self._lock.wait()
            if self._closed:
                return
            self.events.append(event)
            if len(self.events) == 1:
                self._loop.call_soon_threadsafe(self.arrived.set)

    async def has_room(self) -> None:
        while len(self.events) >= BACKLOG:
            self._drained.clear()
            await self._drained.wait()

    def take(self) -> Event:
        with self._lock:
            event = self.events.popleft()
            if len(self.events) <= BACKLOG // 2:
                self._lock.notify_all()
                self._drained.set()
        return event

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._lock.notify_all()
