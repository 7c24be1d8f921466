"""The `limit`, `timeout` and `rate` modifiers of a loop."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from slop_runtime.base.errors import ScriptError
from slop_runtime.values.iteration import snapshot
from slop_runtime.values.printing import text

if TYPE_CHECKING:
    from slop_runtime.core.run import Run

T = TypeVar("T")
ABSENT: Any = object()
_RATE_UNITS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3600),
}


class Exit(NamedTuple):
    """How a loop body that is a function says `break`, or `return value`."""

    returns: bool = False
    value: Any = None


def whole_number(modifier: str, value: Any, least: int) -> int:
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is not int or value < least:
        raise ScriptError(
            f"{modifier} needs a whole number of at least {least}, not {text(value)}"
        )
    return min(value, sys.maxsize)


def _seconds(timeout: Any) -> float:
    if type(timeout) is str:
        from slop_runtime.base.durations import parse_duration

        return parse_duration(timeout)
    if type(timeout) not in (int, float):
        raise ScriptError(f"timeout needs seconds or a duration, not {text(timeout)}")
    return float(timeout)


def _interval(rate: Any) -> float:
    """The seconds between rounds, for a number a second or a text such as `10/m`."""
    count, seconds = rate, 1
    if type(rate) is str:
        number, _, unit = rate.partition("/")
        with suppress(ValueError, KeyError):
            count, seconds = float(number), _RATE_UNITS[unit.strip() or "s"]
    if type(count) not in (int, float) or not count > 0:
        raise ScriptError(f"rate needs a number above 0, not {text(rate)}")
    return float(seconds / count)


class Pace:
    """Decides whether a loop has another round. What the clock decides is recorded."""

    def __init__(
        self, run: Run, limit: Any = ABSENT, timeout: Any = ABSENT, rate: Any = ABSENT
    ) -> None:
        self._run = run
        self._left = sys.maxsize if limit is ABSENT else whole_number("limit", limit, 0)
        self._deadline = None
        if timeout is not ABSENT:
            self._deadline = _seconds(timeout) + run.observe("elapsed", run.meter.clock)
        self._interval = 0.0 if rate is ABSENT else _interval(rate)
        self._next_start = 0.0

    def allow(self) -> bool:
        """Whether another round may start."""
        self._left -= 1
        deadline = self._deadline
        if self._left < 0 or deadline is None:
            return self._left >= 0
        clock = self._run.meter.clock
        return self._run.observe(
            "timeout", lambda: max(clock(), self._next_start) < deadline
        )

    async def wait(self) -> bool:
        """As `allow`, after waiting for the round's turn."""
        if not self.allow():
            return False
        if self._interval:
            clock = self._run.meter.clock
            wait = self._run.observe("rate", lambda: max(self._next_start - clock(), 0))
            if wait > 0:
                await self._run.sleep(wait)
            self._next_start = clock() + self._interval
        return True


def _within(run: Run, items: Iterable[T], limit: Any) -> Iterator[T]:
    present: Sequence[T] = snapshot(items)
    most = sys.maxsize if limit is ABSENT else whole_number("limit", limit, 0)
    if not present[most : most + 1]:
        return iter(present)
    from slop_runtime.core.cuts import first_of

    return first_of(run, present, most)


def cut_short(run: Run, items: Iterable[T], limit: Any, timeout: Any) -> Iterator[T]:
    kept = _within(run, items, limit)
    if timeout is ABSENT:
        return kept
    rounds = Pace(run, timeout=timeout)
    return takewhile(lambda _: rounds.allow(), kept)


class Paced(Generic[T]):
    """The items of a loop that may have to wait between rounds."""

    def __init__(self, run: Run, items: Iterable[T], **modifiers: Any) -> None:
        self._items = _within(run, items, modifiers.pop("limit", ABSENT))
        self._rounds = Pace(run, **modifiers)
        self._fuel = run.fuel

    def __aiter__(self) -> Paced[T]:
        return self

    async def __anext__(self) -> T:
        item: T = next(self._items, ABSENT)
        if item is ABSENT or not await self._rounds.wait():
            raise StopAsyncIteration
        next(self._fuel)
        return item
