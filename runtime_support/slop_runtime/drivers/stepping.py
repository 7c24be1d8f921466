"""Lets a host drive a run by hand, one request at a time, with no event loop."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from slop_runtime.base.errors import InputError, RunError
from slop_runtime.base.requests import Request, Unanswered
from slop_runtime.base.result import Result
from slop_runtime.core.meter import POLL_SECONDS
from slop_runtime.core.run import Run
from slop_runtime.drivers.ending import conclude, locate


class Handle:
    """A run that waits for its host. Whichever call makes it fail raises the error."""

    request: Request | None = None
    """What the program waits for, or None once the run has ended."""
    result: Result | None = None
    """None until the run has ended."""

    def __init__(self, run: Run) -> None:
        self._run = run
        run.host.inline = run.host.by_hand = True
        run.meter.be_watchful()
        self._lock = threading.RLock()
        self._stepping = False
        self._cancelled_by: int | None = None
        self._performing: tuple[Request, Coroutine[Any, Any, Any]] | None = None
        """The program's request on its way through the layers."""
        self._timers: list[tuple[float, Request]] = []
        self._step(run.scheduler.advance)

    @property
    def outputs(self) -> list[Any]:
        """What the program has emitted so far."""
        return self._run.result.outputs

    def answer(self, value: Any = None) -> None:
        """Give what the call returns. An unusable value leaves the request waiting."""
        with self._lock:
            if request := self._awaited():
                self._step(partial(self._push, self._accepted(request, value)))

    def fail(self, error: Exception | str) -> None:
        """Make the call fail, as it would if a service raised `error`."""
        failure = RuntimeError(error) if isinstance(error, str) else error
        if not isinstance(failure, Exception):
            raise TypeError(f"fail() needs an exception or a message; got {error!r}")
        with self._lock:
            if self._awaited():
                self._step(partial(self._push, None, failure))

    def cancel(self) -> None:
        """End the run. Any thread may call this, also while the program computes."""
        self._cancelled_by = threading.get_ident()
        self._run.meter.cancel()
        with self._lock:
            if self.result is None and not self._stepping:
                self._step(self._run.meter.check)

    def _awaited(self) -> Request | None:
        if self._stepping:
            raise RuntimeError("a run cannot be answered from one of its own callbacks")
        # A host cannot know that another thread has just cancelled.
        overtaken = self._cancelled_by not in (None, threading.get_ident())
        if self.result is not None and not overtaken:
            raise RuntimeError(
                f"the run has ended ({self.result.status}): there is no request to answer"
            )
        return self.request

    def _accepted(self, request: Request, value: Any) -> Any:
        host = self._run.host
        try:
            if request.kind == "llm":
                return host.models.accept(request, value)
            return host.received(request, value)
        except RunError as problem:
            error = InputError(problem.message)
            position = self._run.position_of(request)
            raise locate(error, self._run, position) from None

    def _step(self, first: Callable[[], None]) -> None:
        stopped_by = None
        self._stepping, self.request = True, None
        try:
            first()
            self._until_asked()
        except BaseException as cause:
            stopped_by = cause
        finally:
            self._stepping = False
        if stopped_by is not None or self.request is None:
            self._end(stopped_by)

    def _until_asked(self) -> None:
        scheduler = self._run.scheduler
        while not scheduler.root.done:
            self._run.meter.check()
            if self.request is not None:
                return
            scheduler.abandoned.clear()
            self._timers = [t for t in self._timers if t[1].id in scheduler.waiting]
            due = min(self._timers, key=lambda timer: timer[0], default=None)
            if due is not None and due[0] <= time.monotonic():
                self._begin(due[1])
            elif scheduler.unsent:
                request = scheduler.unsent.popleft()
                if request.kind == "timer":
                    self._timers.append((time.monotonic() + request.args[0], request))
                elif request.id in scheduler.waiting:
                    self._begin(request)
            elif due is not None:
                time.sleep(POLL_SECONDS)
            else:
                return

    def _begin(self, request: Request) -> None:
        self._performing = (request, self._run.host.perform(request))
        self._push(None)

    def _push(self, value: Any, failure: Exception | None = None) -> None:
        """Run the layers until they ask the host, or have an answer for the program."""
        assert self._performing is not None
        request, layers = self._performing
        try:
            while True:
                asked = layers.send(value) if failure is None else layers.throw(failure)
                value, failure = None, None
                if isinstance(asked, Request):
                    if asked.kind != "timer":
                        self.request = asked
                        return
                elif asked is not None:
                    failure = RuntimeError("start() has no event loop to wait on")
        except StopIteration as end:
            answer, error = end.value
        self._performing = None
        if not isinstance(error, Unanswered):
            self._run.scheduler.deliver(request, answer, error)
            self._run.scheduler.advance()

    def _end(self, stopped_by: BaseException | None) -> None:
        if self._performing is not None:
            self._performing[1].close()
        self._run.host.close_now()
        try:
            conclude(self._run, stopped_by)
        finally:
            self.request, self.result = None, self._run.result
