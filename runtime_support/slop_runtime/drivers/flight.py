"""The requests in flight, for both drivers that overlap them."""

from collections.abc import Callable
from typing import Any

from slop_runtime.base.requests import Request, Unanswered
from slop_runtime.core.run import Run

DEFAULT_CONCURRENCY = 100

Completion = tuple[Request, Any, BaseException | None]
Canceller = Callable[[], object]


class Flight:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._cap = run.options.get("concurrency") or DEFAULT_CONCURRENCY
        self._timers: set[str] = set()
        self.cancellers: dict[str, Canceller] = {}
        """By request id. There is one for each request in flight."""

    def launch(self, start: Callable[[Request], Canceller | None]) -> bool:
        """Drop what the program abandoned, and start what the cap has room for.

        `start` gives None for a request that it leaves waiting. False if none is in flight.
        """
        scheduler = self._run.scheduler
        while scheduler.abandoned:
            if cancel := self._remove(scheduler.abandoned.pop()):
                cancel()
        unsent = scheduler.unsent
        while unsent:
            if unsent[0].kind == "timer":
                self._timers.add(unsent[0].id)
            elif len(self.cancellers) - len(self._timers) >= self._cap:
                break
            request = unsent.popleft()
            if request.id not in scheduler.waiting:
                self._remove(request)
            elif cancel := start(request):
                self.cancellers[request.id] = cancel
        return bool(self.cancellers)

    def land(self, completion: Completion) -> None:
        request, value, error = completion
        self._remove(request)
        if not isinstance(error, Unanswered):
            self._run.scheduler.deliver(request, value, error)

    @property
    def is_serial(self) -> bool:
        """Whether nothing can need attention until the request in flight is answered."""
        lone = len(self._run.scheduler.waiting) == 1
        return lone or (self._cap == 1 and not self._timers)

    def _remove(self, request: Request) -> Canceller | None:
        self._timers.discard(request.id)
        return self.cancellers.pop(request.id, None)
