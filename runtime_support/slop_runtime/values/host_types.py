"""Turns the Python objects that a host may hand in into plain values."""

import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from enum import Enum
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.values import decimals
from slop_runtime.values.digits import Numeral, decimal_text
from slop_runtime.values.kinds import JSON_SCALARS
from slop_runtime.values.printing import key
from slop_runtime.values.sets import set_of
from slop_runtime.values.sizes import (
    MAX_NESTING,
    contains_itself,
    nested_too_deeply,
    too_large,
)

_OPEN = object()


def _is_a(value: Any, module: str, name: str) -> bool:
    """`isinstance` that imports nothing: a class that is not loaded has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def simplified(value: Any) -> Any:
    """One step towards plain: a scalar, or a container whose parts may need more."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int.__int__(value)
    if isinstance(value, float):
        return float.__float__(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (list, tuple)):
        return list(value)
    if isinstance(value, (set, frozenset)):
        return set(value)
    if is_dataclass(value) and not isinstance(value, type):
        return {part.name: getattr(value, part.name) for part in fields(value)}
    if _is_a(value, "pydantic.main", "BaseModel"):
        try:
            return value.model_dump(mode="json")
        except ValueError:
            return dict(value)
    if _is_a(value, "datetime", "date") or _is_a(value, "datetime", "time"):
        return value.isoformat()
    if isinstance(value, Decimal):
        written_whole = value.is_finite() and value.as_tuple().exponent == 0
        return (
            int(value) if written_whole else float("nan" if value.is_nan() else value)
        )
    raise ScriptError(
        f"a value of type `{type(value).__name__}` cannot enter a program;"
        " use maps, lists, sets, strings, numbers, bools or None"
    )


class HostConverter:
    """Converts each object once, so what the original shares, the result shares."""

    def __init__(self, max_size: int, keeps_decimals: bool = False) -> None:
        self._keeps_decimals = keeps_decimals
        self._max_size = max_size
        # Holding the original keeps its id from being reused.
        self._done: dict[int, tuple[Any, Any]] = {}

    def convert(self, original: Any, depth: int = 1) -> Any:
        if known := self._done.get(id(original)):
            if known[1] is _OPEN:
                raise contains_itself()
            return known[1]
        value = original
        while (kind := type(value)) not in (dict, list, set, range):
            if kind in JSON_SCALARS:
                return value
            if kind is Decimal and self._keeps_decimals:
                return decimals.checked(value)
            if kind is Numeral and self._keeps_decimals:
                # With no places, it would come back as an int where a float is meant.
                if "." in decimal_text(
                    exact := decimals.checked(Decimal(value.written))
                ):
                    return exact
            value = simplified(value)
        if depth > MAX_NESTING:
            raise nested_too_deeply()
        if kind is range and value[self._max_size :]:
            raise too_large(self._max_size)
        self._done[id(original)] = (original, _OPEN)
        result: Any
        if kind is dict:
            result = {}
            for name, item in value.items():
                if type(name) is not str:
                    name = key(self.convert(name, depth + 1))
                plain = type(item) in JSON_SCALARS
                result[name] = item if plain else self.convert(item, depth + 1)
        else:
            result = list(value)
            for place, item in enumerate(result):
                if type(item) not in JSON_SCALARS:
                    result[place] = self.convert(item, depth + 1)
            if kind is set:
                result = set_of(result)
        self._done[id(original)] = (original, result)
        return result
