"""Decimals: exact numbers that mix with ints, and in arithmetic never with floats.

Nothing here reads the thread's decimal context, which the host may have changed.
"""

import decimal
from collections.abc import Callable
from decimal import Context, Decimal
from math import isfinite
from typing import Any

from slop_runtime.base.errors import LimitExceeded, ScriptError
from slop_runtime.values import faults

MAX_DIGITS = 10_000
"""On either side of the point, and in all."""
QUOTIENT_DIGITS = 28
"""What is kept of a quotient that never ends."""


def _context(digits: int, *traps: type[decimal.DecimalException]) -> Context:
    refused: list[Any] = [
        decimal.Overflow,
        decimal.Subnormal,
        decimal.InvalidOperation,
        *traps,
    ]
    return Context(
        digits, decimal.ROUND_HALF_EVEN, -MAX_DIGITS, MAX_DIGITS, 1, 0, [], refused
    )


_EXACT = _context(MAX_DIGITS, decimal.Inexact)
_ROUNDING = _context(MAX_DIGITS)
_QUOTIENT = _context(QUOTIENT_DIGITS)


def _within_limit(operation: Callable[..., Decimal], *operands: Any) -> Decimal:
    try:
        if all(type(n) is not int or n.bit_length() < 4 * MAX_DIGITS for n in operands):
            return operation(*operands)
    except decimal.DecimalException:
        pass
    raise LimitExceeded(
        f"a decimal would grow past the limit of {MAX_DIGITS:,} digits",
        limit="value_size",
    )


def checked(number: Decimal) -> Decimal:
    """A decimal from outside, as a program may hold it: finite, and within the limit."""
    if not number.is_finite():
        raise ScriptError(f"a decimal must be a finite number, not {number}")
    return _within_limit(_EXACT.plus, number)


def _divide(a: Any, b: Any) -> Decimal:
    # A quotient that ends has at most this many digits.
    digits = min(len(str(Decimal(a))) + 4 * len(str(Decimal(b))), MAX_DIGITS)
    wide = _context(max(digits, QUOTIENT_DIGITS))
    quotient = wide.divide(a, b)
    return _QUOTIENT.divide(a, b) if wide.flags[decimal.Inexact] else quotient


def _power(a: Any, b: Any) -> Decimal:
    if b != int(b):
        raise ScriptError("`**` on a decimal needs a whole exponent")
    if b < 0:
        return _divide(1, _power(a, -int(b)))
    return _EXACT.power(a, int(b)) if b else Decimal(1)


_OPERATIONS: dict[str, Callable[[Any, Any], Decimal]] = {
    "+": _EXACT.add,
    "-": _EXACT.subtract,
    "*": _EXACT.multiply,
    "/": _divide,
    "%": _EXACT.remainder,
    "**": _power,
}


def calculate(operator: str, a: Any, b: Any) -> Decimal:
    """Arithmetic on two numbers, of which at least one is a decimal."""
    if type(a) is float or type(b) is float:
        raise faults.wrong_kind(
            f"`{operator}` cannot mix a decimal with a float, which is not exact:"
            " use ints, as in `price * 108 / 100`, or convert with `float(...)`"
        )
    if (operator in ("/", "%") and not b) or (operator == "**" and not a and b < 0):
        raise faults.division_by_zero()
    return _within_limit(_OPERATIONS[operator], a, b)


def as_written(number: Any) -> Any:
    """A float's fraction as it prints, which is what a decimal is compared with.

    So `19.99` equals the decimal 19.99. Other values stay as they are.
    """
    if type(number) is float and isfinite(number) and not number.is_integer():
        return Decimal(repr(number))
    return number


def comparable(a: Any, b: Any) -> tuple[Any, Any]:
    """Two numbers, one of them a decimal, as Python can compare them."""
    return (0.0, float("nan")) if a != a or b != b else (as_written(a), as_written(b))


def as_float_if_equal(number: Decimal) -> Any:
    """The float that equals this decimal, if there is one."""
    nearest = float(number)
    return nearest if as_written(nearest) == number else number


def rounded(number: Any, places: int) -> Decimal:
    """Halves go away from zero."""
    if abs(places) > MAX_DIGITS:
        raise ScriptError(f"a decimal has at most {MAX_DIGITS:,} places")
    step = Decimal((0, (1,), -places))
    return _within_limit(
        lambda n: Decimal(n).quantize(step, decimal.ROUND_HALF_UP, _ROUNDING), number
    )
