"""Finds the JSON in a reply, and the four fields that prose can stand in for."""

import json
import re
from contextlib import suppress
from typing import Any, NoReturn

from slop_runtime.spec.flows import number

_OPENING_FENCE = re.compile(r"```json\b\s*", re.IGNORECASE)
_CLOSING_FENCE = re.compile(r"\s*```")
_FLAGS = re.IGNORECASE | re.ASCII
_IN_PROSE: dict[str, tuple[re.Pattern[str], Any]] = {
    "approved": (re.compile(r'approved"?\s*[:=]\s*(true|false)', _FLAGS), False),
    "rejected": (re.compile(r'rejected"?\s*[:=]\s*(true|false)', _FLAGS), False),
    "score": (re.compile(r'score"?\s*[:=]\s*(\d*\.?\d+)', _FLAGS), 0),
    "confidence": (re.compile(r"confidence:\s*(\d*\.?\d+)", _FLAGS), 0.5),
}


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


_JSON = json.JSONDecoder(parse_float=number, parse_int=number, parse_constant=_refuse)


def _payload(reply: str) -> Any:
    if fence := _OPENING_FENCE.search(reply):
        with suppress(ValueError, RecursionError):
            # Decoded before the end is sought, since a string in it may hold a fence.
            value, end = _JSON.raw_decode(reply, fence.end())
            if _CLOSING_FENCE.match(reply, end):
                return value
    with suppress(ValueError, RecursionError):
        return _JSON.decode(reply)
    with suppress(ValueError, RecursionError):
        return _JSON.raw_decode(reply, reply.index("{"))[0]
    return None


def fields_of(reply: str) -> dict[str, Any]:
    payload = _payload(reply)
    return payload if isinstance(payload, dict) else {}


def field_of(reply: str, name: str) -> Any:
    fields = fields_of(reply)
    if name in fields or name not in _IN_PROSE:
        return fields.get(name)
    pattern, default = _IN_PROSE[name]
    found = pattern.search(reply)
    if found is None:
        return default
    return found[1].lower() == "true" if default is False else number(found[1])
