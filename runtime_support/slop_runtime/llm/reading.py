"""Reads the value in a model's reply. What is not plain JSON goes on to `replies`."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas.checker import json_checker
from slop_runtime.values.digits import read_float


def _finite(numeral: str) -> float:
    number = float(numeral)
    if not math.isfinite(number):
        raise ValueError(f"{numeral} is not a finite number")
    return number


class RepeatedKey(ValueError):
    """A map gives one key two values."""


def _map(entries: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(entries)
    if len(value) < len(entries) and any(repr(value[k]) != repr(v) for k, v in entries):
        raise RepeatedKey
    return value


def reply_decoder(fraction: Callable[[str], Any] = _finite) -> json.JSONDecoder:
    """Not strict, because models put real line breaks inside strings."""
    return json.JSONDecoder(
        object_pairs_hook=_map,
        parse_float=fraction,
        parse_constant=_finite,
        strict=False,
    )


def _with_its_digits(numeral: str) -> float:
    _finite(numeral)
    return read_float(numeral)


DECODER = reply_decoder()
EXACT_DECODER = reply_decoder(_with_its_digits)


def read_value(reply: str, schema: dict[str, Any]) -> Any:
    """The one value in the reply, if it fits, or a ScriptError with the reason."""
    checker = json_checker(schema)
    with suppress(ValueError, RecursionError, ScriptError):
        value = checker.conform(DECODER.decode(reply))
        # Where fields are optional, one that is misspelt or wrapped would fit too.
        if not checker.holds_decimals and (
            type(value) is not dict
            or value.keys() <= schema.get("properties", value).keys()
        ):
            return value
    from slop_runtime.llm.replies.messy import read_messy

    return read_messy(reply, schema)
