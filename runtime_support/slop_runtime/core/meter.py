"""Counts what a run spends, and stops it at its limits."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from functools import partial
from itertools import chain, compress, repeat
from operator import length_hint
from typing import Any, NoReturn

from slop_runtime.base.errors import LimitExceeded, limit_exceeded
from slop_runtime.base.limits import Limits, Usage
from slop_runtime.base.recursion import keep_frames
from slop_runtime.base.requests import SERVICE_KINDS, Request
from slop_runtime.spec.options import CancelFlag

CHUNK = 4096
"""Iterations between two looks at the clock and the cancel flag."""
MAX_PREPAID = 1 << 16
WATCHFUL_CHUNK = 128
"""Stands for both of those in a run that something else may need to stop."""
POLL_SECONDS = 0.02
"""How often a waiting driver looks at a cancel flag."""
LONGEST_WAIT = 3600
FRAMES_PER_LEVEL = 6
SHALLOW_LEVELS = 50
"""Recursion this shallow fits in Python's usual limit, which is then left alone."""
MAX_FRAMES = 20_000
"""More would risk the C stack, which nested coroutines use."""

_NOTHING: Iterator[Any] = iter(())

Depth = Iterator[Any]
"""`next(depth)` charges a recursive call, and gives the level below or fails at the limit."""


class Cancelled(BaseException):
    """Unwinds the program of a cancelled run, through every `catch`."""


def _raise(halt: BaseException) -> bool:
    raise halt.with_traceback(None)


class Meter:
    """`fuel` yields one True for each iteration, at the speed of C."""

    def __init__(self, limits: Limits, usage: Usage, cancel: CancelFlag | None) -> None:
        self.limits = limits
        self.usage = usage
        self.cancel_flag = cancel
        self.cancelled = False
        self._started = time.monotonic()
        seconds = limits.seconds
        self.deadline = None if seconds is None else self._started + seconds
        self._chunk_size, self._max_prepaid = CHUNK, MAX_PREPAID
        if seconds is not None or cancel is not None:
            self.be_watchful()
        self.fuel: Iterator[bool] = chain.from_iterable(iter(self._refill, None))
        self._ceiling = sys.maxsize if limits.iterations is None else limits.iterations
        self._granted = 0
        self._forfeited = 0
        self._next_check = 0
        self._chunk: Iterator[bool] = _NOTHING
        self._prepaid: Iterator[Any] = _NOTHING
        self._credit = 0
        """Iterations granted to `prepay_whole`, and not used yet."""
        self._batches: dict[int, Iterator[Depth]] = {}
        """Likewise to each level of recursion."""

    @property
    def iterations(self) -> int:
        unused = length_hint(self._chunk) + length_hint(self._prepaid)
        unused += self._credit + sum(map(length_hint, self._batches.values()))
        return self._granted - unused - self._forfeited

    @property
    def seconds_left(self) -> float | None:
        return None if self.deadline is None else self.deadline - time.monotonic()

    def clock(self) -> float:
        """Seconds for which the run has been going, over all its resumes."""
        return time.monotonic() - self._started

    def set_clock(self, seconds: float) -> None:
        self._started = time.monotonic() - seconds
        if self.limits.seconds is not None:
            self.deadline = self._started + self.limits.seconds

    def be_watchful(self) -> None:
        """Check often enough to stop promptly even when each round is slow."""
        self._chunk_size = self._max_prepaid = WATCHFUL_CHUNK

    def allow_hurrying(self) -> None:
        """Take every iteration from `fuel`, which `hurry` can cut off."""
        self._max_prepaid = 0

    def hurry(self) -> None:
        """From another thread: if the run must stop, let its next iteration find out."""
        if self._must_stop():
            self._forfeited += sum(self._chunk)

    def _must_stop(self) -> bool:
        try:
            self.check()
        except (LimitExceeded, Cancelled):
            return True
        return False

    def patience(self, longest: float | None = None) -> float | None:
        """How long a driver may wait before it checks again."""
        if self.cancelled or self.cancel_flag is not None:
            return POLL_SECONDS
        left = self.seconds_left
        if left is None:
            return longest
        return min(left, longest or LONGEST_WAIT) if left > 0 else POLL_SECONDS

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        """Stop the run if it has been cancelled or is out of time."""
        flag = self.cancel_flag
        if self.cancelled or (flag is not None and flag.is_set()):
            raise Cancelled
        if self.deadline is not None and time.monotonic() >= self.deadline:
            self.exceed("seconds")

    def exceed(self, name: str) -> NoReturn:
        raise limit_exceeded(name, getattr(self.limits, name))

    def _refill(self) -> Iterator[bool]:
        self._granted -= length_hint(self._chunk) + length_hint(self._prepaid)
        self._prepaid = _NOTHING
        if self._granted >= self._ceiling:
            self._take_back()
        size = min(self._chunk_size, self._ceiling - self._granted)
        try:
            self.check()
            if size <= 0:
                self.exceed("iterations")
        except (LimitExceeded, Cancelled) as halt:
            # Raising here would exhaust `fuel`, and other branches' loops would just end.
            return map(_raise, repeat(halt))
        self._granted += size
        self._chunk = repeat(True, size)
        return self._chunk

    def _grant(self, size: int) -> bool:
        """Whether so many iterations can be handed out ahead, apart from `fuel`."""
        if size > self._max_prepaid or self._granted + size > self._ceiling:
            return False
        self._granted += size
        return True

    def _take_back(self) -> None:
        """At the limit, what was handed out ahead goes to whoever needs it first."""
        self._granted -= self._credit
        self._credit = 0
        for batch in self._batches.values():
            self._granted -= len(list(batch))

    def prepay_whole(self, items: list[Any]) -> Iterable[Any]:
        """Charge a loop that is sure to run to its end, and leaves its list alone."""
        self._credit = credit = self._credit - len(items)
        if credit >= 0:
            return items
        self._credit += len(items)
        self.check()
        if not self._grant(size := max(len(items), self._chunk_size)):
            return compress(items, self.fuel)
        self._credit += size - len(items)
        return items

    def prepay(self, items: Any) -> Iterator[Any]:
        """Charge a whole loop at once; the rounds that it leaves unrun are refunded.

        Only for a loop in which nothing else is charged, and nothing is awaited.
        """
        size = len(items)
        granted = self._granted - length_hint(self._prepaid) + size
        if size > self._max_prepaid or granted > self._ceiling:
            return compress(items, self.fuel)
        if granted >= self._next_check:
            self.check()
            self._next_check = granted + self._chunk_size
        self._granted = granted
        rounds: Iterator[Any] = iter(items)
        self._prepaid = rounds
        return rounds

    def charge(self, items: Sized) -> None:
        """Count one iteration for each item."""
        rounds = self.prepay(range(len(items)))
        if rounds is self._prepaid:
            self._prepaid = _NOTHING
        else:
            for _ in rounds:
                pass

    def top_level(self) -> Depth:
        depth = self.limits.depth
        count = MAX_FRAMES if depth is None else min(depth, MAX_FRAMES)
        frames = min(MAX_FRAMES, 500 + count * FRAMES_PER_LEVEL)
        level: Depth = map(_raise, repeat(limit_exceeded("depth", count)))
        for number in reversed(range(count)):
            level = chain.from_iterable(self._calls_at(number, level))
            if number == SHALLOW_LEVELS:
                level = map(partial(_make_room, frames), level)
        return level

    def _calls_at(self, number: int, below: Depth) -> Iterator[Iterator[Depth]]:
        """A level charges its calls in batches, so that one call is one step in C."""
        size = 1
        while not self._must_stop() and self._grant(size):
            self._batches[number] = batch = repeat(below, size)
            yield batch
            size = min(2 * size, self._chunk_size)
        yield compress(repeat(below), self.fuel)

    def reserve(self, request: Request) -> None:
        """Count a call before it starts. Each attempt at a model call is one."""
        usage, limits = self.usage, self.limits
        if request.kind == "llm":
            for name in ("llm_calls", "tokens", "cost"):
                ceiling = getattr(limits, name)
                if ceiling is not None and getattr(usage, name) >= ceiling:
                    self.exceed(name)
            usage.llm_calls += 1
            request.usage.llm_calls += 1
        elif request.kind in SERVICE_KINDS:
            ceiling = limits.service_calls
            if ceiling is not None and usage.service_calls >= ceiling:
                self.exceed("service_calls")
            usage.service_calls += 1
            request.usage.service_calls += 1

    def spend(
        self, request: Request, input_tokens: int, output_tokens: int, cost: float
    ) -> None:
        """Count what a model's reply took."""
        for usage in (self.usage, request.usage):
            usage.input_tokens += input_tokens
            usage.output_tokens += output_tokens
            usage.tokens += input_tokens + output_tokens
            usage.cost += cost


def _make_room(frames: int, level: Depth) -> Depth:
    keep_frames(frames)
    return level
