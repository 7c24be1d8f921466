"""The requests in flight, for both drivers that overlap them."""

from collections.abc import Callable, Iterator
from typing import Any

from slop_runtime.base.requests import Request, Unanswered
from slop_runtime.core.run import Run

DEFAULT_CONCURRENCY = 100
POLL_SECONDS = 0.02
"""How often a waiting driver looks at a cancel flag."""
LONGEST_WAIT = 3600

Completion = tuple[Request, Any, BaseException | None]


class Flight:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._cap = run.options.get("concurrency") or DEFAULT_CONCURRENCY
        self._timers: set[str] = set()
        self.cancellers: dict[str, Callable[[], object]] = {}
        """By request id. The driver adds one for each request that it starts."""

    def to_start(self) -> Iterator[Request]:
        """Drop what the program abandoned, then give what the cap has room for."""
        scheduler = self._run.scheduler
        while scheduler.abandoned:
            if cancel := self._remove(scheduler.abandoned.pop()):
                cancel()
        unsent = scheduler.unsent
        while unsent:
            if unsent[0].kind == "timer":
                self._timers.add(unsent[0].id)
            elif len(self.cancellers) - len(self._timers) >= self._cap:
                return
            request = unsent.popleft()
            if request.id in scheduler.waiting:
                yield request
            else:
                self._remove(request)

    def land(self, completion: Completion) -> None:
        request, value, error = completion
        self._remove(request)
        if not isinstance(error, Unanswered):
            self._run.scheduler.deliver(request, value, error)

    def patience(self) -> float | None:
        """How long the driver may wait before it checks the meter again."""
        meter = self._run.meter
        left = meter.seconds_left
        if meter.cancel_flag is not None:
            return POLL_SECONDS
        return None if left is None else min(max(left, 0), LONGEST_WAIT)

    @property
    def is_serial(self) -> bool:
        """Whether nothing can need attention until the request in flight is answered."""
        lone = len(self._run.scheduler.waiting) == 1
        return lone or (self._cap == 1 and not self._timers)

    def _remove(self, request: Request) -> Callable[[], object] | None:
        self._timers.discard(request.id)
        return self.cancellers.pop(request.id, None)
