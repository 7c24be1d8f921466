"""Numbers to text and back. Python's own conversions refuse very long integers."""

from decimal import MAX_EMAX, MAX_PREC, Context, Decimal
from math import isfinite
from typing import Any

from slop_runtime.values.sizes import MAX_INT_BITS, int_too_large

_SHORT_BITS = 2048
_SHORT_DIGITS = 600


def int_text(number: int) -> str:
    if number.bit_length() <= _SHORT_BITS:
        return str(number)
    # Halving beats the quadratic conversion, because decimals multiply quickly.
    exact = Context(prec=MAX_PREC, Emax=MAX_EMAX)
    powers: dict[int, Any] = {}

    def convert(part: int, bits: int) -> Any:
        if bits <= _SHORT_BITS:
            return Decimal(part)
        half = bits // 2
        if half not in powers:
            powers[half] = exact.power(2, half)
        high, low = part >> half, part & ((1 << half) - 1)
        return exact.fma(convert(high, bits - half), powers[half], convert(low, half))

    return "-" * (number < 0) + str(convert(abs(number), number.bit_length()))


def parse_int(digits: str) -> int:
    """The value of ASCII digits with an optional sign, however many there are."""
    if len(digits) <= _SHORT_DIGITS:
        return int(digits)
    bare = digits.lstrip("+-").lstrip("0") or "0"
    if len(bare) > MAX_INT_BITS // 3:
        raise int_too_large()
    number = _parse_halves(bare)
    if number.bit_length() > MAX_INT_BITS:
        raise int_too_large()
    return -number if digits[0] == "-" else number


def _parse_halves(digits: str) -> int:
    if len(digits) <= _SHORT_DIGITS:
        return int(digits)
    half = len(digits) // 2
    scale: int = 10**half
    return _parse_halves(digits[:-half]) * scale + _parse_halves(digits[-half:])


class Numeral(float):
    """A float from JSON that keeps its digits, in case a schema declares it a decimal."""

    written: str


def read_float(written: str) -> float:
    """`to_plain` makes an ordinary float of the result."""
    if repr(number := float(written)) == written:
        return number
    numeral = Numeral(number)
    numeral.written = written
    return numeral


def float_text(number: float) -> str:
    """The shortest digits that round-trip; an exponent below 1e-4 and from 1e6 up."""
    shortest = repr(number)
    if -1e6 < number < 1e6 or "e" in shortest:
        return shortest.removesuffix(".0")
    if not isfinite(number):
        return {"inf": "+Inf", "-inf": "-Inf", "nan": "NaN"}[shortest]
    whole, fraction = shortest.lstrip("-").split(".")
    mantissa = f"{whole[0]}.{whole[1:]}{fraction}".rstrip("0").rstrip(".")
    return f"{'-' * (number < 0)}{mantissa}e+{len(whole) - 1:02}"


def decimal_text(number: Decimal) -> str:
    """Every place that it has, no exponent, and no sign on a zero."""
    return format(number if number else number.copy_abs(), "f")
