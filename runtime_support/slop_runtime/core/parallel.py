"""A `parallel` loop: rounds overlap, and their emits come out in round order."""

from __future__ import annotations

from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from slop_runtime.base.errors import RunError, is_spent_budget, requests_behind
from slop_runtime.core.loops import ABSENT, Exit, Paced, whole_number
from slop_runtime.core.run import Stop
from slop_runtime.core.scheduler import Branch, park
from slop_runtime.values.failures import Catchable

if TYPE_CHECKING:
    from slop_runtime.core.run import Run


class _Round:
    branch: Branch

    def __init__(self) -> None:
        self.held: list[Any] = []


class ParallelLoop:
    """After a `break`, `return`, `stop` or failure no round starts.

    Rounds under way finish, so that no call is left half done, and the earliest round
    that ended the loop decides how, unless one ran out of calls, tokens or money. Any
    other limit, or a cancel, ends them all at once.
    """

    def __init__(
        self, run: Run, body: Callable[[Any], Awaitable[Any]], workers: Any
    ) -> None:
        self._scheduler = run.scheduler
        self._parent = run.scheduler.current
        self._body = body
        self._workers = whole_number("parallel", workers, 1)
        self._rounds: deque[_Round] = deque()
        self._running = 0
        self._ending = False
        self._ender: Branch | None = None
        self._fatal: BaseException | None = None
        self._spent: BaseException | None = None
        self._failed_requests: list[str] = []

    async def run(self, items: Paced[Any]) -> Exit | None:
        try:
            while not self._ending:
                item = await anext(items, ABSENT)
                if item is ABSENT or self._ending:
                    break
                self._start(item)
                await self._until_running(self._workers - 1)
            await self._until_running(0)
        finally:
            for round in list(self._rounds):
                self._scheduler.cancel(round.branch)
                self._release(round)
        if self._spent is not None:
            raise self._spent
        if self._ender is None:
            return None
        if isinstance(self._ender.error, RunError):
            self._ender.error.request_ids = tuple(self._failed_requests)
        if self._ender.error is not None:
            raise self._ender.error
        ending: Exit = self._ender.value
        return ending if ending.returns else None

    async def _until_running(self, at_most: int) -> None:
        while self._running > at_most and self._fatal is None:
            await park()
        if self._fatal is not None:
            raise self._fatal

    def _start(self, item: Any) -> None:
        round = _Round()
        self._rounds.append(round)
        self._running += 1
        emit = partial(self._emit, round)
        round.branch = self._scheduler.spawn(self._play(item), self._ended, emit)

    async def _play(self, item: Any) -> Any:
        # A round can be started in the same step in which an earlier one ends the loop.
        return None if self._ending else await self._body(item)

    def _emit(self, round: _Round, output: Any) -> None:
        if round is self._rounds[0]:
            self._parent.emit(output)
        else:
            round.held.append(output)

    def _release(self, round: _Round) -> None:
        held, round.held = round.held, []
        for output in held:
            self._parent.emit(output)

    def _ended(self, branch: Branch) -> None:
        self._running -= 1
        self._ending = self._ending or _ends_loop(branch)
        self._failed_requests += requests_behind(branch.error)
        if is_spent_budget(branch.error):
            self._spent = self._spent or branch.error
        elif branch.error and not isinstance(branch.error, (*Catchable, Stop)):
            self._fatal = self._fatal or branch.error
        while self._rounds and self._rounds[0].branch.done:
            first = self._rounds.popleft().branch
            if self._ender is None and _ends_loop(first):
                self._ender = first
            if self._rounds:
                self._release(self._rounds[0])
        self._scheduler.wake(self._parent)


def _ends_loop(branch: Branch) -> bool:
    return branch.error is not None or branch.value is not None
