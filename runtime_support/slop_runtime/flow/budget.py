"""The `budget:` of a flow, and what has been spent of it."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, Any

from slop_runtime.flow.expressions import is_number, text_of
from slop_runtime.spec.flows import DEFAULT_ROUNDS

if TYPE_CHECKING:
    from slop_runtime.core.run import Run


class Spending:
    """A sub-flow spends its parent's tokens and time as well as its own."""

    def __init__(self, run: Run, parent: Spending | None) -> None:
        self._run = run
        self._parent = parent
        self._rounds: float = DEFAULT_ROUNDS
        self._tokens = self._seconds = inf
        self.tokens_used = 0
        self._started = 0.0

    def limit(self, rounds: Any, tokens: Any, seconds: Any) -> None:
        self._rounds = rounds if is_number(rounds) else DEFAULT_ROUNDS
        self._tokens = tokens if is_number(tokens) else inf
        self._seconds = seconds if is_number(seconds) else inf
        if self._seconds != inf:
            self._started = self._now()

    def _with_parents(self) -> list[Spending]:
        return [self, *self._parent._with_parents()] if self._parent else [self]

    @property
    def limits_tokens(self) -> bool:
        return any(budget._tokens != inf for budget in self._with_parents())

    def spend(self, tokens: int) -> None:
        for budget in self._with_parents():
            budget.tokens_used += tokens

    def deadline(self) -> tuple[float, str] | None:
        """The seconds left, and what to say when they have passed."""
        deadlines = [
            (
                budget._started + budget._seconds - self._now(),
                f"the flow ran out of its budget of time({text_of(budget._seconds)}s)",
            )
            for budget in self._with_parents()
            if budget._seconds != inf
        ]
        return min(deadlines, default=None)

    def _now(self) -> float:
        return self._run.observe("elapsed", self._run.meter.clock)

    def refusal(self, round: int) -> str | None:
        """Why `round` may not start, if it may not."""
        if round > self._rounds:
            return f"the flow ran out of its budget of rounds({text_of(self._rounds)})"
        for budget in self._with_parents():
            if budget.tokens_used > budget._tokens:
                return (
                    f"the flow used {budget.tokens_used} tokens, over its budget of"
                    f" tokens({text_of(budget._tokens)})"
                )
        deadline = self.deadline()
        return deadline[1] if deadline and deadline[0] <= 0 else None
