"""Shares a run's budget among activities, which cannot see each other's spending."""

from __future__ import annotations

from typing import NamedTuple

from slop_runtime.base.requests import SERVICE_KINDS, Request
from slop_runtime.core.run import Run
from slop_runtime.layers.journal.encoding import Record

LEAST_SHARE = 16
"""Calls that one request may need, for its retries and repairs."""
MAX_BYTES_IN_FLIGHT = 3_000_000
"""What one workflow task sends must fit a message of 4 MB."""


class Allowance(NamedTuple):
    counter: str | None
    calls: int
    size: int


class Allowances:
    """Calls are set aside before an activity starts, and what it leaves is given back.

    Under a token or cost limit, model calls go one at a time.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._held: dict[str, Allowance] = {}

    def has_room(self, request: Request, size: int) -> bool:
        held, counter = self._held.values(), _counter_of(request)
        if held and size + sum(other.size for other in held) > MAX_BYTES_IN_FLIGHT:
            return False
        if not any(other.counter == counter for other in held):
            return True
        limits = self._run.limits
        if counter == "llm_calls" and not limits.tokens is limits.cost is None:
            return False
        free = self._free(counter)
        return free is None or free >= LEAST_SHARE

    def grant(self, request: Request, size: int) -> Record:
        """The usage for the activity to start from: all but its share counts as spent."""
        counter, usage = _counter_of(request), dict(vars(self._run.result.usage))
        free, share = self._free(counter), 0
        if counter is not None and free is not None:
            rivals = len(self._run.scheduler.waiting)
            fair = free if rivals == 1 else max(LEAST_SHARE, free // (2 * rivals))
            share = min(free, fair)
            usage[counter] = getattr(self._run.limits, counter) - share
        self._held[request.id] = Allowance(counter, share, size)
        return usage

    def settle(self, request: Request, spent: Record | None) -> None:
        """`spent` is None for an activity that never reported, which counts as a call."""
        counter = self._held.pop(request.id).counter
        if spent is None:
            spent = {counter: 1} if counter else {}
        self._run.result.usage.add(spent)
        request.usage.add(spent)

    def _free(self, counter: str | None) -> int | None:
        ceiling: int | None = getattr(self._run.limits, counter) if counter else None
        if counter is None or ceiling is None:
            return None
        held = sum(a.calls for a in self._held.values() if a.counter == counter)
        used: int = getattr(self._run.result.usage, counter)
        return max(ceiling - used - held, 0)


def _counter_of(request: Request) -> str | None:
    if request.kind == "llm":
        return "llm_calls"
    return "service_calls" if request.kind in SERVICE_KINDS else None
