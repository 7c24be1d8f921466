"""Checks on the arguments of a builtin. `name` is the builtin's, for the message."""

import sys
from math import isinf
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.values.faults import float_overflow, wrong_kind
from slop_runtime.values.iteration import snapshot
from slop_runtime.values.kinds import ALL_NUMBERS, described

_SEQUENCES = frozenset({str, set, dict, range, tuple})


def refuse(name: str, wanted: str, given: Any) -> ScriptError:
    return wrong_kind(f"`{name}` needs {wanted}, not {described(given)}")


def need_string(name: str, value: Any) -> str:
    if type(value) is str:
        return value
    raise refuse(name, "a string", value)


def need_int(name: str, value: Any) -> int:
    if type(value) is int:
        return value
    raise refuse(name, "an int", value)


def need_position(name: str, value: Any) -> int:
    """An int, clamped to what Python's own methods take as a position or a count."""
    return max(-sys.maxsize, min(need_int(name, value), sys.maxsize))


def need_float(name: str, value: Any) -> float:
    if type(value) not in ALL_NUMBERS:
        raise refuse(name, "a number", value)
    try:
        number = float(value)
    except OverflowError:
        raise float_overflow() from None
    if isinf(number) and type(value) is not float:
        raise float_overflow()
    return number


def need_list(name: str, value: Any) -> list[Any]:
    if type(value) is list:
        return value
    raise refuse(name, "a list", value)


def need_map(name: str, value: Any) -> dict[str, Any]:
    if type(value) is dict:
        return value
    raise refuse(name, "a map", value)


def need_set(name: str, value: Any) -> set[Any]:
    if type(value) is set:
        return value
    raise refuse(name, "a set", value)


def need_function(name: str, value: Any) -> Any:
    if callable(value):
        return value
    raise refuse(name, "a function", value)


def elements(name: str, value: Any) -> list[Any]:
    """A list itself, or a new one of the characters, members or keys of another value."""
    if type(value) is list:
        return value
    if type(value) in _SEQUENCES:
        return list(snapshot(value))
    raise refuse(name, "a list", value)


def own_elements(name: str, value: Any) -> list[Any]:
    """As `elements`, but always a new list, which no callback can change."""
    return value.copy() if type(value) is list else elements(name, value)
