"""Finds the JSON in a reply by the first rules, for runs that were recorded with them."""

import json
import re
from contextlib import suppress
from typing import Any, NoReturn

from slop_runtime.spec.flows import number

_OPENING_FENCE = re.compile(r"```json\b\s*", re.IGNORECASE)
_CLOSING_FENCE = re.compile(r"\s*```")


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


_JSON = json.JSONDecoder(parse_float=number, parse_int=number, parse_constant=_refuse)


def first_payload(reply: str) -> Any:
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
