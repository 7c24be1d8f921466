"""Drives a run on the caller's thread. A lone blocking call needs no loop or thread."""

from __future__ import annotations

from typing import TYPE_CHECKING

from slop_runtime.base.requests import Request, Unanswered
from slop_runtime.base.result import Result
from slop_runtime.core.run import Run
from slop_runtime.drivers.ending import cause_of_stop, conclude

if TYPE_CHECKING:
    from slop_runtime.drivers.background import Background


def drive(run: Run) -> Result:
    return conclude(run, cause_of_stop(_Driver(run).drive))


class _Driver:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._background: Background | None = None
        meter = run.meter
        self._interruptible = (
            meter.deadline is not None or meter.cancel_flag is not None
        )
        run.host.owns_loop = True
        unseen = not run.host.watched and run.undoable is None
        run.host.direct = unseen and not self._interruptible

    def drive(self) -> None:
        try:
            self._until_settled()
        finally:
            if self._background is not None:
                self._background.close()
            self._run.host.close_now()

    def _until_settled(self) -> None:
        scheduler = self._run.scheduler
        scheduler.advance()
        if not self._interruptible:
            self._drive_inline()
        while not scheduler.root.done and (scheduler.unsent or self._background):
            self._run.meter.check()
            background = self._loop()
            if not background.flight.launch(background.start):
                return
            background.land_one()
            scheduler.advance()

    def _drive_inline(self) -> None:
        """Go on for as long as each request is alone, and needs no event loop."""
        scheduler = self._run.scheduler
        unsent, waiting = scheduler.unsent, scheduler.waiting
        while len(unsent) == len(waiting) == 1 and unsent[0].id in waiting:
            self._perform(unsent.popleft())
            scheduler.advance()

    def _perform(self, request: Request) -> None:
        host = self._run.host
        performing = host.perform(request)
        host.inline = True
        try:
            performing.send(None)
        except StopIteration as end:
            answer, error = end.value
            if not isinstance(error, Unanswered):
                self._run.scheduler.deliver(request, answer, error)
            return
        finally:
            host.inline = False
        background = self._loop()
        background.flight.cancellers[request.id] = background.start(request, performing)

    def _loop(self) -> Background:
        if self._background is None:
            from slop_runtime.drivers.background import Background

            self._background = Background(self._run, self._interruptible)
        return self._background
