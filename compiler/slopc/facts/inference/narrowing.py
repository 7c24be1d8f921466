"""What is left of a type once a test of the value has held, or failed."""

from collections.abc import Callable
from math import inf
from typing import assert_never

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.types import Type
from slopc.facts.versions import Tested
from slopc.passes.purity import row_of

OPPOSITE = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "==": "!=", "!=": "=="}
MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}


def narrowed(value: Type, tested: Tested, type_of: Callable[[ir.Expr], Type]) -> Type:
    test, held = tested.test, tested.held
    if isinstance(tested.read, ir.BuiltinCall):
        return value.keeping(_kinds_passing(tested.read, test, held))
    if isinstance(test, ir.Pattern):
        return _matched(value, test, held)
    if not isinstance(test, ir.Compare):
        return value.keeping(~t.NONE) if held else value
    ((written, other),) = test.links
    if written not in OPPOSITE:
        return value
    operator = written if held else OPPOSITE[written]
    if other is tested.read:
        operator, other = MIRRORED[operator], test.first
    return _compared(value, operator, type_of(other))


def _kinds_passing(call: ir.BuiltinCall, test: ir.Node, held: bool) -> int:
    """For `is_list(x)` or `type(x) == "list"`, the builtin itself says what passes."""
    row, wanted = row_of(call), None
    match test:
        case _ if not row.tests_type or call.method or call.kwargs:
            return ~0
        case ir.Compare(
            links=((("==" | "!=") as operator, ir.Const(value=str(word))),)
        ):
            wanted, held = word, held == (operator == "==")
        case _ if test is not call:
            return ~0
    failing = 0
    for kind, sample in t.SAMPLES.items():
        answer = row.function(sample())
        if bool(answer if wanted is None else answer == wanted) != held:
            failing |= kind
    # `type` has several words for functions, and one sample cannot speak for them all.
    return ~failing if wanted is None else ~failing | t.FUNCTION


def _matched(value: Type, pattern: ir.Pattern, held: bool) -> Type:
    match pattern:
        case ir.LiteralPattern() if held:
            kinds = t.join_all(map(t.of_constant, pattern.values)).kinds
            kinds |= t.DECIMAL if kinds & t.NUMBER else 0
        case ir.LiteralPattern():
            kinds = ~t.NONE if None in pattern.values else ~0
        case ir.ListPattern():
            kinds = t.LIST if held else ~0
        case ir.MapPattern():
            kinds = t.MAP if held else ~0
        case ir.CapturePattern():
            kinds = ~0
        case _:
            assert_never(pattern)
    return value.keeping(kinds)


def _compared(value: Type, operator: str, other: Type) -> Type:
    if not other.kinds:
        return t.NOTHING
    if operator == "!=":
        return value.keeping(~t.NONE) if other.only(t.NONE) else value
    if operator == "==" and other.only(t.NONE):
        return t.NONE_TYPE if value.may(t.NONE) else t.NOTHING
    if not other.may(t.NONE):
        value = value.keeping(~t.NONE)
    if not (value.kinds & t.INT and other.only(t.INT)):
        return value
    low = {">": other.low + 1, ">=": other.low, "==": other.low}.get(operator, -inf)
    high = {"<": other.high - 1, "<=": other.high, "==": other.high}.get(operator, inf)
    low, high = max(low, value.low), min(high, value.high)
    integers = t.integer(low, high, value.growth) if low <= high else t.NOTHING
    integers = integers._replace(long=value.long and bool(integers.growth))
    return t.join(value.keeping(~t.INT), integers)
