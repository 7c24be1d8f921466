"""Builtins on single numbers."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any, cast

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.checks import need_float, need_int, refuse
from slop_runtime.builtins.counts import need_count
from slop_runtime.builtins.hosting import ask_host, hosts_function
from slop_runtime.spec.builtins import Native, builtin
from slop_runtime.values import decimals
from slop_runtime.values.arithmetic import power
from slop_runtime.values.digits import decimal_text, int_text
from slop_runtime.values.faults import float_overflow, negative_root, not_finite
from slop_runtime.values.kinds import ALL_NUMBERS
from slop_runtime.values.printing import shown
from slop_runtime.values.sizes import sized

_MOST_DIGITS = 308
_MOST_PLACES = 1000


def _undefined(name: str, number: Any) -> ScriptError:
    return ScriptError(f"`{name}` is not defined for {shown(number)}")


def _real(name: str, function: Callable[[float], float], number: Any) -> float:
    if type(number) not in ALL_NUMBERS:
        raise refuse(name, "a number", number)
    try:
        return function(number)
    except ValueError:
        raise _undefined(name, number) from None
    except OverflowError:
        raise float_overflow() from None


def _whole(name: str, function: Callable[[Any], int], number: Any) -> int:
    if type(number) is int:
        return number
    if type(number) is Decimal:
        return function(number)
    if not math.isfinite(need_float(name, number)):
        raise not_finite()
    return function(number)


def _nearest(number: float | Decimal) -> int:
    if isinstance(number, Decimal):
        return int(decimals.rounded(number, 0))
    whole = int(number)
    if abs(number - whole) < 0.5:
        return whole
    return whole + 1 if number > 0 else whole - 1


@builtin("Math", "abs(-5)", gives="magnitude", native=[Native("function", "number")])
def abs_(number: Any) -> Any:
    """The number without its sign."""
    if type(number) not in ALL_NUMBERS:
        raise refuse("abs", "a number", number)
    return number.copy_abs() if type(number) is Decimal else abs(number)


@builtin("Math", "round(2.345, 1)", gives="rounded")
def round_(number: Any, digits: Any = 0) -> Any:
    """The nearest int, or with `digits` a float, or of a decimal a decimal. Halves go away from zero."""
    if need_int("round", digits) == 0:
        return _whole("round", _nearest, number)
    if type(number) is Decimal:
        return decimals.rounded(number, digits)
    number = need_float("round", number)
    scale = 10.0 ** min(abs(digits), _MOST_DIGITS)
    scaled = number * scale if digits > 0 else number / scale
    if not abs(scaled) < 2**53:
        return number
    return _nearest(scaled) / scale if digits > 0 else _nearest(scaled) * scale


@builtin("Math", "fixed(2.5, 2)", yields=True)
def fixed(x: Any, places: Any) -> str:
    """A number as text with that many places. Halves, as it prints, go away from zero."""
    if theirs := hosts_function("fixed"):
        return cast(str, ask_host("fixed", theirs, x, places))
    if type(x) not in ALL_NUMBERS:
        raise refuse("fixed", "a number", x)
    need_count("fixed", places, 0, _MOST_PLACES)
    if type(x) is int:
        return sized(f"{int_text(x)}.{'0' * places}".removesuffix("."))
    if type(x) is float and not math.isfinite(x):
        raise _undefined("fixed", x)
    return decimal_text(decimals.rounded(Decimal(str(x)), places))


@builtin("Math", "floor(3.7)", gives="whole", native=[Native("math", "number")])
def floor(number: Any) -> int:
    """The largest int that is not above the number."""
    return _whole("floor", math.floor, number)


@builtin("Math", "ceil(3.2)", gives="whole", native=[Native("math", "number")])
def ceil(number: Any) -> int:
    """The smallest int that is not below the number."""
    return _whole("ceil", math.ceil, number)


@builtin("Math", "pow(2, 10)")
def pow_(base: Any, exponent: Any) -> Any:
    """`base` to the power `exponent`. Two ints give an int when the result is whole."""
    for number in (base, exponent):
        if type(number) not in ALL_NUMBERS:
            raise refuse("pow", "numbers", number)
    if type(base) is int and type(exponent) is int and abs(base) == 1:
        exponent = abs(exponent)
    return power(base, exponent)


@builtin("Math", "log(8, 2)", impure=True)
def log(value: Any, base: Any = None) -> float | None:
    """The logarithm of a number, natural by default. A string is logged as an event."""
    if type(value) is str and base is None:
        active_run().log("info", value)
        return None
    natural = _real("log", math.log, value)
    if base is None:
        return natural
    divisor = _real("log", math.log, base)
    if not divisor:
        raise ScriptError("the base of a logarithm cannot be 1")
    return natural / divisor


@builtin("Math", "atan2(1, 1)")
def atan2(y: Any, x: Any) -> float:
    """The angle of the point (x, y), in radians."""
    return math.atan2(need_float("atan2", y), need_float("atan2", x))


@builtin("Math", "sqrt(16)", native=[Native("math", "number")])
def sqrt(number: Any) -> float:
    """The square root, always a float."""
    if type(number) in ALL_NUMBERS and number < 0:
        raise negative_root()
    return _real("sqrt", math.sqrt, number)


@builtin("Math", "log2(8)")
def log2(number: Any) -> float:
    """The logarithm to base 2."""
    return _real("log2", math.log2, number)


@builtin("Math", "log10(1000)")
def log10(number: Any) -> float:
    """The logarithm to base 10."""
    return _real("log10", math.log10, number)


@builtin("Math", "exp(1)")
def exp(number: Any) -> float:
    """e to the power of the number."""
    return _real("exp", math.exp, number)


@builtin("Math", "sin(0.5)")
def sin(number: Any) -> float:
    """The sine of an angle in radians."""
    return _real("sin", math.sin, number)


@builtin("Math", "cos(0.5)")
def cos(number: Any) -> float:
    """The cosine of an angle in radians."""
    return _real("cos", math.cos, number)


@builtin("Math", "tan(0.5)")
def tan(number: Any) -> float:
    """The tangent of an angle in radians."""
    return _real("tan", math.tan, number)


@builtin("Math", "asin(1)")
def asin(number: Any) -> float:
    """The angle, in radians, that has this sine."""
    return _real("asin", math.asin, number)


@builtin("Math", "acos(1)")
def acos(number: Any) -> float:
    """The angle, in radians, that has this cosine."""
    return _real("acos", math.acos, number)


@builtin("Math", "atan(1)")
def atan(number: Any) -> float:
    """The angle, in radians, that has this tangent."""
    return _real("atan", math.atan, number)
