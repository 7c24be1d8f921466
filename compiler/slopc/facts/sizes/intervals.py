"""What comparisons and sums say of the range of a number."""

from collections import defaultdict
from collections.abc import Hashable
from math import inf
from typing import TYPE_CHECKING

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.sizes.conditions import Comparison, may_be_nan, place_of

if TYPE_CHECKING:
    from slopc.facts.sizes.bounds import Sizes

UP, DOWN = 1, -1
"""A direction. Times it, a number's limit in that direction is an upper bound."""
_LIMITING = {UP: ("<", "<=", "=="), DOWN: (">", ">=", "==")}


def furthest(sizes: "Sizes", node: ir.Expr, direction: int) -> float:
    return sizes.most(node) if direction == UP else -sizes.least(node)


def exactly(sizes: "Sizes", node: ir.Expr) -> float | None:
    if not sizes.type_of(node).only(t.INT):
        return None
    return sizes.least(node) if sizes.least(node) == sizes.most(node) else None


def limit(sizes: "Sizes", passed: Comparison, direction: int) -> float:
    """The furthest that the subject of a comparison can be."""
    subject, operator, other, written = passed
    if operator not in _LIMITING[direction]:
        return inf
    if not written and may_be_nan(sizes.type_of(other), other):
        return inf
    short = len(operator) == 1 and sizes.type_of(subject).only(t.INT | t.NONE)
    return furthest(sizes, other, direction) - short


def narrowed(sizes: "Sizes", read: ir.Expr, bound: float, direction: int) -> float:
    """`bound`, less what the tests on the way to the read rule out."""
    for passed in sizes.conditions.on(read):
        tested = limit(sizes, passed.comparison, direction)
        _, operator, other, _ = passed.comparison
        if passed.repair:
            tested = max(tested, furthest(sizes, passed.repair.value, direction))
        elif operator == "!=" and sizes.type_of(read).only(t.INT):
            if bound < inf and exactly(sizes, other) == bound * direction:
                tested = bound - 1
        bound = min(bound, tested)
    return bound


def decided(sizes: "Sizes", test: ir.Expr) -> bool | None:
    """The outcome of a test, if the ranges leave it only one."""
    match test:
        case ir.Unary(operator="not"):
            outcome = decided(sizes, test.operand)
            return None if outcome is None else not outcome
        case ir.Logical():
            outcomes = {decided(sizes, operand) for operand in test.operands}
            ending = test.operator == "or"
            return (
                ending
                if ending in outcomes
                else None if None in outcomes else not ending
            )
        case ir.Compare(first=left, links=((operator, right),)):
            if not all(sizes.type_of(side).only(t.INT) for side in (left, right)):
                return None
            low = sizes.least(left) - sizes.most(right)
            high = sizes.most(left) - sizes.least(right)
            signs = {"<": low < 0, "=": low <= 0 <= high, ">": high > 0}
            wanted = "<>" if operator == "!=" else operator
            found = {sign in wanted for sign, possible in signs.items() if possible}
            return found.pop() if len(found) == 1 else None
    known = sizes.type_of(test)
    if known.only(t.INT) and (value := exactly(sizes, test)) is not None:
        return value != 0
    return False if known.only(t.LIST | t.STR) and sizes.length(test) == 0 else None


def distance(sizes: "Sizes", start: ir.Expr, stop: ir.Expr) -> float:
    """The most that `stop - start` is, where terms cancel and it is never negative."""
    weights: defaultdict[Hashable, float] = defaultdict(int)
    reads: dict[Hashable, ir.Expr] = {}

    def gather(node: ir.Expr, weight: float) -> bool:
        """Only plain reads are followed, so nothing can change between two of them."""
        match node:
            case ir.Const(value=int(value)):
                weights[None] += weight * value
                return True
            case ir.Binary(operator="+" | "-"):
                sign = 1 if node.operator == "+" else -1
                return gather(node.left, weight) and gather(node.right, weight * sign)
            case ir.Binary(operator="*"):
                for factor, rest in (node.left, node.right), (node.right, node.left):
                    if place_of(factor) or isinstance(factor, ir.Const):
                        if (scale := exactly(sizes, factor)) is not None:
                            return gather(rest, weight * scale)
                return False
        if place := place_of(node):
            weights[place] += weight
            reads[place] = node
        return place is not None

    match stop:
        case ir.BuiltinCall(name="min", args=(_, _, *_), kwargs=(), method=None):
            if sizes.least(start) >= 0 and all(sizes.least(a) >= 0 for a in stop.args):
                return min(distance(sizes, start, each) for each in stop.args)
    if not (gather(stop, 1) and gather(start, -1)):
        return inf
    low = high = weights.pop(None, 0)
    for place, weight in weights.items():
        if weight:
            read = reads[place]
            ends = sorted([weight * sizes.least(read), weight * sizes.most(read)])
            low, high = low + ends[0], high + ends[1]
    return high if low >= 0 else inf
