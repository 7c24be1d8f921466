"""Drives a run on the caller's thread. A lone blocking call needs no loop or thread."""

from __future__ import annotations

from typing import TYPE_CHECKING

from slop_runtime.drivers.ending import conclude
from slop_runtime.errors import Interrupted, RunError
from slop_runtime.meter import Cancelled
from slop_runtime.requests import Unanswered
from slop_runtime.result import Result
from slop_runtime.run import Run

if TYPE_CHECKING:
    from slop_runtime.drivers.background import Background


def drive(run: Run) -> Result:
    driver = _Driver(run)
    stopped_by: BaseException | None = None
    try:
        driver.drive()
    except (RunError, Cancelled, KeyboardInterrupt) as cause:
        stopped_by = cause
    finally:
        driver.close()
    if error := conclude(run, stopped_by):
        raise error
    if isinstance(stopped_by, KeyboardInterrupt):
        interrupted = Interrupted()
        interrupted.result = run.result
        raise interrupted from None
    return run.result


class _Driver:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._background: Background | None = None
        meter = run.meter
        self._interruptible = not (meter.deadline is meter.cancel_flag is None)

    def _loop(self) -> Background:
        if self._background is None:
            from slop_runtime.drivers.background import Background

            self._background = Background(self._run, self._interruptible)
        return self._background

    def drive(self) -> None:
        scheduler = self._run.scheduler
        while True:
            scheduler.advance()
            if scheduler.root.done:
                return
            if self._is_lone_request() and self._perform_inline():
                continue
            if not scheduler.unsent and self._background is None:
                return
            self._run.meter.check()
            background = self._loop()
            for request in background.flight.to_start():
                background.start(request)
            if not background.flight.cancellers:
                return
            background.land_one()

    def _is_lone_request(self) -> bool:
        scheduler = self._run.scheduler
        return (
            len(scheduler.unsent) == len(scheduler.waiting) == 1
            and self._background is None
            and not self._interruptible
            and scheduler.unsent[0].id in scheduler.waiting
        )

    def _perform_inline(self) -> bool:
        """False if the request turned out to need the loop, and has moved there."""
        host, scheduler = self._run.host, self._run.scheduler
        request = scheduler.unsent.popleft()
        performing = host.perform(request)
        host.inline = True
        try:
            performing.send(None)
        except StopIteration as end:
            answer, error = end.value
            if not isinstance(error, Unanswered):
                scheduler.deliver(request, answer, error)
            return True
        finally:
            host.inline = False
        self._loop().start(request, performing)
        return False

    def close(self) -> None:
        closers = self._run.host.on_close
        if self._background is not None:
            self._background.close()
        while closers:
            closers.pop()()
