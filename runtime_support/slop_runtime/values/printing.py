"""The one printed form that `str`, interpolation, `+`, `join` and `print` share."""

from collections.abc import Iterable
from decimal import Decimal
from functools import partial
from typing import Any

from slop_runtime.values.digits import decimal_text, float_text, int_text
from slop_runtime.values.kinds import (
    CONTAINERS,
    ErrorValue,
    builtin_row,
    described,
    type_name,
)
from slop_runtime.values.sets import in_order
from slop_runtime.values.sizes import (
    COPY_COST,
    QUICK_LEVELS,
    check_size,
    holds_only_words,
    measure,
    size_limit,
    sized,
    too_large,
)

_QUOTED_LENGTH = 60
_LONG = 8
"""From here on, `repr` is the fastest way to print a list of ints."""
_MOST_PIECES = 1 << 20


def text(value: Any) -> str:
    kind = type(value)
    if kind is str:
        return value  # type: ignore[no-any-return]
    if kind is int:
        try:
            return f"{value}"
        except ValueError:
            return int_text(value)
    if kind is float:
        return float_text(value)
    if kind is bool:
        return "true" if value else "false"
    if value is None:
        return "none"
    if kind in CONTAINERS:
        limit = size_limit()
        pieces: list[str] = []
        of_ints = kind is list and len(value) > _LONG and type(value[0]) is int
        if not of_ints and _add_pieces(value, pieces, QUICK_LEVELS):
            # A shared container counts for more than the brackets that it prints.
            if COPY_COST * sum(map(len, pieces)) <= limit:
                return "".join(pieces)
        if 2 * len(value) > limit:
            raise too_large()
        measure(value, limit)
        return _container_text(value, {}, limit)
    return _other_text(value)


key = text
"""The map key that a value stands for."""


def texts(values: Iterable[Any]) -> list[str]:
    """The printed forms, as long as they fit the size limit together."""
    room = size_limit()
    parts = []
    for value in values:
        part = value if type(value) is str else text(value)
        room -= len(part)
        if room < 0:
            raise too_large()
        parts.append(part)
    return parts


def _add_pieces(value: Any, pieces: list[str], levels: int) -> bool:
    """The one pass that does for most lists and maps. It copies no text, and gives up
    on what is deep, long or unusual, which has to be measured first.
    """
    is_map = type(value) is dict
    if not (is_map or type(value) is list):
        return False
    if not levels or len(pieces) + len(value) > _MOST_PIECES:
        return False
    if is_map:
        mark = "{"
        for name, item in value.items():
            kind = type(item)
            if kind is str:
                pieces += (mark, name, ": ", item)
            elif kind is int and item.bit_length() < 64:
                pieces += (mark, name, ": ", f"{item}")
            elif kind is float:
                pieces += (mark, name, ": ", float_text(item))
            elif kind is bool or item is None:
                pieces += (mark, name, ": ", text(item))
            else:
                pieces += (mark, name, ": ")
                if not _add_pieces(item, pieces, levels - 1):
                    return False
            mark = ", "
        pieces.append("}" if value else "{}")
        return True
    mark = "["
    for item in value:
        kind = type(item)
        if kind is str:
            pieces += (mark, item)
        elif kind is int and item.bit_length() < 64:
            pieces += (mark, f"{item}")
        elif kind is float or kind is bool or item is None:
            pieces += (mark, text(item))
        else:
            pieces.append(mark)
            if not _add_pieces(item, pieces, levels - 1):
                return False
        mark = ", "
    pieces.append("]" if value else "[]")
    return True


def _container_text(value: Any, printed: dict[int, str], limit: int) -> str:
    kind = type(value)
    items = (
        value.values() if kind is dict else in_order(value) if kind is set else value
    )
    if kind is list and len(value) > _LONG and holds_only_words(value):
        return sized(repr(value))
    parts = []
    size = 0
    for item in items:
        if type(item) is str:
            part = item
        elif type(item) not in CONTAINERS:
            part = text(item)
        elif not (part := printed.get(id(item), "")):
            part = printed[id(item)] = _container_text(item, printed, limit)
        size += len(part) + 2
        if size > limit:
            raise too_large()
        parts.append(part)
    if kind is dict:
        parts = [f"{name}: {part}" for name, part in zip(value, parts)]
    inside = ", ".join(parts)
    if len(inside) + 2 > limit:
        raise too_large()
    return f"{{{inside}}}" if kind is dict or kind is set else f"[{inside}]"


def _other_text(value: Any) -> str:
    if type(value) is Decimal:
        return decimal_text(value)
    if type(value) is ErrorValue:
        return str(value)
    if type(value) is range:
        check_size(len(value))
        return text(list(value))
    kind = type_name(value)
    if kind == "service":
        return f"<service {value._name}>"
    if kind == "builtin":
        return f"<builtin {builtin_row(value).name}>"
    if kind == "function":
        return f"<function {function_name(value)}>"
    return f"<{kind}>"


def function_name(function: Any) -> str:
    if type(function) is partial:
        return ".".join(part for part in function.args if type(part) is str)
    return str(getattr(function, "__name__", "function"))


def shown(value: Any) -> str:
    """A value as a message quotes it: a scalar, clipped, or else its type."""
    if type(value) is str:
        clipped = value[:_QUOTED_LENGTH].replace("\n", "\\n")
        return f'"{clipped}..."' if len(value) > _QUOTED_LENGTH else f'"{clipped}"'
    if type(value) is Decimal and len(text(value)) <= _QUOTED_LENGTH:
        return text(value)
    if type(value) in (bool, float) or type(value) is int and value.bit_length() < 200:
        return text(value)
    return described(value)
