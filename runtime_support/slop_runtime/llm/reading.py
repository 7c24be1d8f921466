"""Finds the value in a model's reply: bare JSON, fenced JSON, or JSON amid prose."""

import json
import math
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas.checker import json_checker

MAX_STARTS = 50
"""Places tried in one reply, so that a reply made of braces takes linear time."""

_FENCE = re.compile(r"```[a-zA-Z]*\s*")
_OPENER = re.compile(r"[{\[]")
_LOOKS_LIKE_JSON = re.compile(r'\{\s*"|\[\s*[{\["]')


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


DECODER = reply_decoder()


def read_value(reply: str, schema: dict[str, Any]) -> Any:
    """The first value in the reply that fits, or a ScriptError with the reason."""
    checker = json_checker(schema)
    problem = None
    for candidate in _candidates(_without_thinking(reply).strip(), schema):
        try:
            return checker.conform(candidate)
        except ScriptError as misfit:
            problem = problem or misfit
    raise problem or ScriptError("it holds no complete, valid JSON")


def _without_thinking(reply: str) -> str:
    if reply.lstrip().startswith("<think>"):
        return reply.partition("</think>")[2]
    return reply


def _candidates(reply: str, schema: dict[str, Any]) -> Iterator[Any]:
    kinds = {option.get("type") for option in schema.get("anyOf", ())} or {
        str(schema.get("type"))
    }
    is_text = "string" in kinds or "enum" in schema
    # Providers want a map at the top, so any other value may come as a map's only entry.
    may_be_wrapped = bool(schema) and "object" not in kinds
    for value in _values(reply, search_prose=not is_text):
        if may_be_wrapped and type(value) is dict and len(value) == 1:
            yield next(iter(value.values()))
        yield value
    if is_text:
        yield reply


def _values(reply: str, search_prose: bool) -> Iterator[Any]:
    try:
        whole = DECODER.decode(reply)
    except (ValueError, RecursionError):
        pass
    else:
        yield whole
        return
    for fence in islice(_FENCE.finditer(reply), MAX_STARTS):
        try:
            value, end = DECODER.raw_decode(reply, fence.end())
        except (ValueError, RecursionError):
            continue
        if _FENCE.match(reply[end:].lstrip() or "```"):
            yield value
    if search_prose:
        yield from _values_in_prose(reply)


def _values_in_prose(reply: str) -> Iterator[Any]:
    at = 0
    for _ in range(MAX_STARTS):
        opener = _OPENER.search(reply, at)
        if opener is None:
            return
        try:
            value, at = DECODER.raw_decode(reply, opener.start())
        except (ValueError, RecursionError):
            if _LOOKS_LIKE_JSON.match(reply, opener.start()):
                return  # A part of a broken value must not pass for the whole.
            at = opener.end()
        else:
            yield value
