"""The type and range of the result of arithmetic."""

from math import inf

from slop_runtime.spec.builtins import Builtin
from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.types import Type

MAX_KNOWN_EXPONENT = 64


def numbers_in(value: Type) -> Type:
    if value.kinds & t.UNKNOWN:
        return t.join(t.ANY_INTEGER, Type(t.FLOAT | value.kinds & t.DECIMAL))
    kinds = value.kinds & (t.NUMBER | t.DECIMAL)
    return Type(kinds, value.low, value.high, value.growth, long=value.long)


def negated(value: Type) -> Type:
    number = numbers_in(value)
    return number._replace(low=-number.high, high=-number.low)


def with_long_integers(row: Builtin, given: Type, result: Type) -> Type:
    """A builtin that makes an int of its arguments can make one as long as they are."""
    long = given.long or given.may(t.STR | t.DECIMAL) or given.growth > t.PARSED_GROWTH
    return result._replace(long=long) if row.gives in ("whole", "between") else result


def arithmetic(operator: ir.BinaryOperator, left: Type, right: Type) -> Type:
    """The numbers that can result. Text and lists are the caller's concern."""
    a, b = numbers_in(left), numbers_in(right)
    if not a.kinds or not b.kinds:
        return t.NOTHING
    result = t.NOTHING
    if (a.kinds | b.kinds) & t.FLOAT or (operator == "**" and b.low < 0):
        result = t.FLOAT_TYPE
    if (a.kinds | b.kinds) & t.DECIMAL:
        result = t.join(result, t.DECIMAL_TYPE)
    if a.kinds & b.kinds & t.INT:
        integers = _on_integers(operator, a, b)
        factors = {"*": min(a.growth, b.growth), "**": a.growth}.get(operator, 0)
        long = a.long or b.long or factors >= t.PARSED_GROWTH
        result = t.join(result, integers._replace(long=long and bool(integers.growth)))
    return result


def _on_integers(operator: ir.BinaryOperator, a: Type, b: Type) -> Type:
    larger = max(a.growth, b.growth)
    match operator:
        case "+" | "-":
            b = negated(b) if operator == "-" else b
            # Only a sum of two equally free values can keep doubling.
            return t.integer(
                a.low + b.low, a.high + b.high, larger + (a.growth == b.growth)
            )
        case "*":
            ends = [x and y and x * y for x in (a.low, a.high) for y in (b.low, b.high)]
            return t.integer(min(ends), max(ends), larger + 1)
        case "/":
            size = max(-a.low, a.high)
            return t.integer(0 if a.low >= 0 and b.low >= 0 else -size, size, a.growth)
        case "%":
            size = max(-b.low, b.high, 1) - 1
            low, high = (0 if a.low >= 0 else -size), (0 if a.high <= 0 else size)
            return t.integer(
                low, high, min(a.growth, b.growth) if a.growth else b.growth
            )
    low = 0 if a.low >= 0 or (b.low == b.high and b.low % 2 == 0) else -inf
    if b.high > MAX_KNOWN_EXPONENT:
        return t.integer(low, inf, t.RUNAWAY_GROWTH)
    exponent = int(max(b.high, 1))
    high = max(-a.low, a.high, 1) ** exponent
    return t.integer(max(low, -high), high, a.growth + exponent.bit_length())
