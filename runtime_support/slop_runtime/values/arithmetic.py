"""The arithmetic operators, for operands whose types the compiler does not know."""

from decimal import Decimal
from math import fmod, isinf, log2, nan
from math import pow as float_power
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.values import decimals
from slop_runtime.values.faults import bad_operands, division_by_zero, float_overflow
from slop_runtime.values.kinds import ALL_NUMBERS, NUMBERS, described
from slop_runtime.values.printing import text
from slop_runtime.values.sizes import (
    MAX_INT_BITS,
    NO_RUN,
    check_size,
    int_too_large,
    run_or,
    too_large,
)


def _on_decimals(operator: str, a: Any, b: Any) -> Any:
    """The last case of each operator: all else is refused."""
    if type(a) in ALL_NUMBERS and type(b) in ALL_NUMBERS:
        return decimals.calculate(operator, a, b)
    raise bad_operands(operator, described(a), described(b))


def add(a: Any, b: Any) -> Any:
    kind = type(a)
    if kind is int and type(b) is int:
        total = a + b
        if total.bit_length() > MAX_INT_BITS:
            raise int_too_large()
        return total
    if kind is str:
        if type(b) is not str:
            b = text(b)
    elif kind in NUMBERS and type(b) in NUMBERS:
        return a + b
    elif kind is not list or type(b) is not list:
        return _on_decimals("+", a, b)
    if len(a) + len(b) > run_or(NO_RUN).max_size:
        raise too_large()
    return a + b


def subtract(a: Any, b: Any) -> Any:
    if type(a) is int and type(b) is int:
        difference = a - b
        if difference.bit_length() > MAX_INT_BITS:
            raise int_too_large()
        return difference
    if type(a) in NUMBERS and type(b) in NUMBERS:
        return a - b
    return _on_decimals("-", a, b)


def multiply(a: Any, b: Any) -> Any:
    kind = type(a)
    if kind is int and type(b) is int:
        bits = a.bit_length() + b.bit_length()
        if bits <= MAX_INT_BITS:
            return a * b
        if bits == MAX_INT_BITS + 1 and (a * b).bit_length() < bits:
            return a * b
        raise int_too_large()
    if kind in NUMBERS and type(b) in NUMBERS:
        return a * b
    if (kind is str or kind is list) and type(b) is int:
        check_size(len(a) * b)
        return a * (b if a and b > 0 else 0)
    return _on_decimals("*", a, b)


def divide(a: Any, b: Any) -> Any:
    """Two ints give an int, truncated toward zero."""
    if type(a) is int and type(b) is int and b:
        return a // b if (a < 0) is (b < 0) else -(-a // b)
    if type(a) not in NUMBERS or type(b) not in NUMBERS:
        return _on_decimals("/", a, b)
    if not b:
        raise division_by_zero()
    return a / b


def remainder(a: Any, b: Any) -> Any:
    """It takes the sign of the dividend."""
    if type(a) is int and type(b) is int and b:
        return a % b if (a < 0) is (b < 0) else -(-a % b)
    if type(a) not in NUMBERS or type(b) not in NUMBERS:
        return _on_decimals("%", a, b)
    if not b:
        raise division_by_zero()
    return nan if isinf(a) else fmod(a, b)


def power(a: Any, b: Any) -> Any:
    """Two ints give an int, unless the exponent is negative."""
    if type(a) is int and type(b) is int and b >= 0:
        if -1 <= a <= 1:
            return a ** min(b, 2 + b % 2)
        if b >= MAX_INT_BITS or b * log2(abs(a)) >= MAX_INT_BITS:
            raise int_too_large()
        return a**b
    if type(a) not in NUMBERS or type(b) not in NUMBERS:
        return _on_decimals("**", a, b)
    if not a and b < 0:
        raise division_by_zero()
    try:
        return float_power(a, b)
    except OverflowError:
        raise float_overflow() from None
    except ValueError:
        raise ScriptError("a negative number has no fractional power") from None


def negate(a: Any) -> Any:
    if type(a) in NUMBERS:
        return -a
    if type(a) is Decimal:
        return a.copy_negate()
    raise bad_operands("-", described(a))


def positive(a: Any) -> Any:
    if type(a) in ALL_NUMBERS:
        return a
    raise bad_operands("+", described(a))
