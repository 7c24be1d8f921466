"""Copies values on their way into and out of a program."""

from functools import partial
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.values.kinds import (
    CONTAINERS,
    JSON_SCALARS,
    SCALARS,
    ErrorValue,
    described,
)
from slop_runtime.values.printing import text
from slop_runtime.values.sizes import MANY_ITEMS, QUICK_LEVELS, measure, too_large

_ROOM = 1 << 26
_CONTAINER_COST = 64
"""So the quick copy gives up after a million containers, which a few shared lists can
stand for. What is larger is measured first."""


def to_plain(value: Any, max_size: int, keep_decimals: bool = False) -> Any:
    """A deep copy of what a host hands in, made of plain values only.

    A `Decimal` becomes an int or a float, unless it may be meant as one. Then a number
    from JSON keeps its digits too.
    """
    kind = type(value)
    if kind is dict or kind is list:
        copy, fill = value.copy(), _fill
        if len(copy) > MANY_ITEMS:
            from slop_runtime.values.collector import while_paused

            fill = partial(while_paused, _fill)
        if fill(copy, max_size if max_size < _ROOM else _ROOM, QUICK_LEVELS) >= 0:
            return copy
    elif kind in JSON_SCALARS and (kind is not str or len(value) <= max_size):
        return value
    from slop_runtime.values.host_types import HostConverter

    return export(HostConverter(max_size, keep_decimals).convert(value), max_size)


def export(value: Any, max_size: int, printable: bool = False) -> Any:
    """A deep copy of a program's value. Only if `printable` may it hold functions."""
    kind = type(value)
    if kind in SCALARS:
        if kind is str and len(value) > max_size:
            raise too_large(max_size)
        return value
    if kind is dict or kind is list:
        copy = value.copy()
        if _fill(copy, max_size if max_size < _ROOM else _ROOM, QUICK_LEVELS) >= 0:
            return copy
    if kind in CONTAINERS:
        measure(value, max_size)
    return _copy(value, printable)


def _fill(copy: Any, room: int, levels: int) -> int:
    """Deepen a shallow copy, and give the room left: below 0 if it is not plain, or may
    not fit. This one pass does for nearly every value, so both loops are spelt out.
    """
    room -= len(copy) + _CONTAINER_COST
    if room < 0 or not levels:
        return -1
    if type(copy) is list:
        for place, item in enumerate(copy):
            kind = type(item)
            if kind is str:
                room -= len(item)
            elif kind is dict or kind is list:
                copy[place] = item = item.copy()
                if (room := _fill(item, room, levels - 1)) < 0:
                    break
            elif kind not in JSON_SCALARS or kind is int and item.bit_length() > 64:
                return -1
        return room
    for place, item in copy.items():
        if type(place) is not str:
            return -1
        kind = type(item)
        if kind is str:
            room -= len(place) + len(item)
            continue
        room -= len(place)
        if kind is int:
            if item.bit_length() > 64:
                return -1
        elif kind is dict or kind is list:
            copy[place] = item = item.copy()
            if (room := _fill(item, room, levels - 1)) < 0:
                break
        elif kind not in JSON_SCALARS:
            return -1
    return room


def _copy(value: Any, printable: bool) -> Any:
    kind = type(value)
    if kind is set:
        return value.copy()
    if kind in CONTAINERS:
        copy = value.copy() if kind is dict else list(value)
        if kind is list and SCALARS.issuperset(map(type, value)):
            return copy
        for place, item in value.items() if kind is dict else enumerate(value):
            if type(item) not in SCALARS:
                copy[place] = _copy(item, printable)
        return copy
    if printable or kind is ErrorValue:
        return text(value)
    raise ScriptError(f"{described(value)} cannot leave the program: only data can")
