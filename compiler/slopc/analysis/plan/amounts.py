"""The arithmetic of costs. An amount is a whole number, or says why there is none."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from slopc.facts.sizes.bounds import LARGEST
from slopc.ir import Span


class Cause(NamedTuple):
    """Why something has no bound, and what would give it one."""

    span: Span
    kind: Literal[
        "loop", "while", "recursion", "dynamic", "argument", "size", "text", "price"
    ]
    message: str
    hint: str | None = None


class Unbounded:
    """Its causes are joined as a graph, so that adding two amounts takes no time."""

    def __init__(self, *parts: "Unbounded | Cause") -> None:
        self._parts = parts

    def causes(self) -> list[Cause]:
        seen: set[Unbounded | Cause] = set()
        pending = list(self._parts)
        while pending:
            part = pending.pop()
            if part not in seen and isinstance(part, Unbounded):
                pending += part._parts
            seen.add(part)
        return sorted(part for part in seen if isinstance(part, Cause))


Amount = int | Unbounded


Kind = Literal[
    "total", "service", "overridable",
    "model", "model input", "model output", "model cost",
    # Of these it matters only that the program has them at all.
    "offered", "read", "write", "cap",
]  # fmt: skip


class Measure(NamedTuple):
    kind: Kind
    name: str


ITERATIONS = Measure("total", "iterations")
LLM_CALLS = Measure("total", "llm_calls")
LLM_REQUESTS = Measure("total", "llm_requests")
OUTPUT_TOKENS = Measure("total", "output_tokens")
INPUT_TOKENS = Measure("total", "input_tokens")
COST = Measure("total", "cost")
PER_DOLLAR = 10**9
"""A cost is a whole number of billionths of a dollar."""
PAUSES = Measure("total", "pauses")
ANY_METHOD = Measure("service", "*")
ANY_TOOL = Measure("service", "tools.*")

Cost = dict[Measure, Amount]
"""A measure that is left out is zero."""
ONE_ITERATION: Cost = {ITERATIONS: 1}


def _unbounded(a: Amount, b: Amount) -> Amount:
    if isinstance(a, int):
        return b
    return a if isinstance(b, int) or a is b else Unbounded(a, b)


def plus(a: Amount, b: Amount) -> Amount:
    return a + b if isinstance(a, int) and isinstance(b, int) else _unbounded(a, b)


def larger(a: Amount, b: Amount) -> Amount:
    return max(a, b) if isinstance(a, int) and isinstance(b, int) else _unbounded(a, b)


def smaller(a: Amount, b: Amount) -> Amount:
    if isinstance(a, int):
        return min(a, b) if isinstance(b, int) else a
    return b


def product(a: Amount, b: Amount) -> Amount:
    if a == 0 or b == 0:
        return 0
    return a * b if isinstance(a, int) and isinstance(b, int) else _unbounded(a, b)


def amount(bound: float, cause: Cause) -> Amount:
    """A count that `Sizes` gave; `cause` is for when that is infinite."""
    return Unbounded(cause) if bound > LARGEST else int(max(bound, 0))


def charge(total: Cost, more: Cost) -> Cost:
    """Add to `total` itself."""
    for measure, extra in more.items():
        total[measure] = plus(total.get(measure, 0), extra)
    return total


def together(first: Cost, second: Cost) -> Cost:
    return charge(dict(first), second)


def dearest(costs: Iterable[Cost]) -> Cost:
    """The most of each measure, whichever alternative it comes from."""
    most: Cost = {}
    for cost in costs:
        for measure, each in cost.items():
            most[measure] = larger(most.get(measure, 0), each)
    return most


def capped(cost: Cost, cap: Cost) -> Cost:
    return {key: smaller(each, cap.get(key, each)) for key, each in cost.items()}


def times(count: Amount, cost: Cost) -> Cost:
    if count == 0:
        return {}
    return {measure: product(count, each) for measure, each in cost.items()}


def unbounded_if_huge(cost: Cost, span: Span) -> Cost:
    cause = Cause(span, "size", "the bound here is too large to be of use")
    return {
        measure: amount(each, cause) if isinstance(each, int) else each
        for measure, each in cost.items()
    }
