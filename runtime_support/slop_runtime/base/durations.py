"""Durations as SLOP writes them: `1h30m`, `-45s`, `1.5h`, `250ms`."""

import re

from slop_runtime.base.errors import ScriptError

SECOND = 10**9
_NANOSECONDS = {
    "ns": 1,
    "us": 10**3,
    "\u00b5s": 10**3,
    "\u03bcs": 10**3,
    "ms": 10**6,
    "s": SECOND,
    "m": 60 * SECOND,
    "h": 3600 * SECOND,
}
_PART = rf"(?=\.?[0-9])([0-9]{{0,20}})(?:\.([0-9]{{0,30}}))?({'|'.join(_NANOSECONDS)})"


def parse_nanoseconds(text: str) -> int:
    parts = text[1:] if text.startswith(("+", "-")) else text
    if parts == "0":
        return 0
    if not re.fullmatch(f"(?:{_PART})++", parts):
        raise ScriptError(
            f'"{text[:60]}" is not a duration: write one such as "1h30m", "-45s" or'
            ' "250ms" (the largest unit is h)'
        )
    total = 0
    for whole, fraction, unit in re.findall(_PART, parts):
        total += int(whole + fraction) * _NANOSECONDS[unit] // 10 ** len(fraction)
    return -total if text.startswith("-") else total


def parse_duration(text: str) -> float:
    """The number of seconds in a duration."""
    return parse_nanoseconds(text) / SECOND
