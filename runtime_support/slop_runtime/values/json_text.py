"""Values as JSON, for the command line, traces and journals."""

import os
import sys
from collections.abc import Callable
from math import isfinite
from typing import Any

from slop_runtime.values.digits import int_text, parse_int
from slop_runtime.values.kinds import CONTAINERS, JSON_SCALARS
from slop_runtime.values.printing import text
from slop_runtime.values.sets import in_order
from slop_runtime.values.sizes import WORD, measure, size_limit


def jsonable(value: Any, max_size: int | None = None) -> Any:
    """A copy with sets as sorted lists, and decimals, functions and errors as they print."""
    if type(value) in CONTAINERS:
        measure(value, size_limit() if max_size is None else max_size)
    return _rebuilt(value, lambda number: number)


def _rebuilt(value: Any, number: Callable[[Any], Any]) -> Any:
    kind = type(value)
    if kind in CONTAINERS:
        if kind is dict:
            copy = value.copy()
        else:
            copy = in_order(value) if kind is set else list(value)
        for place, item in copy.items() if kind is dict else enumerate(copy):
            if type(item) is not str:
                copy[place] = _rebuilt(item, number)
        return copy
    if kind is int or kind is float:
        return number(value)
    return value if kind in JSON_SCALARS else text(value)


def dumps(
    value: Any, *, allow_nan: bool = False, max_size: int = sys.maxsize, **options: Any
) -> str:
    """JSON text that UTF-8 can encode, with every digit of a huge int.

    NaN and the infinities become null, unless `allow_nan`. The `options` are those of
    `json.dumps`. A value that has not been through `export` needs a `max_size`.
    """
    import json

    long_ints: dict[str, int] = {}

    def writable(number: Any) -> Any:
        if type(number) is float:
            return number if allow_nan or isfinite(number) else None
        if -WORD < number < WORD:
            return number
        marker = f"int:{os.urandom(16).hex()}"
        long_ints[marker] = number
        return marker

    if type(value) in CONTAINERS:
        measure(value, max_size)
    written = json.dumps(
        _rebuilt(value, writable), **{"ensure_ascii": False, **options}
    )
    if long_ints:
        import re

        written = re.sub(
            r'"(int:[0-9a-f]{32})"',
            lambda m: int_text(long_ints[m[1]]) if m[1] in long_ints else m[0],
            written,
        )
    if written.isascii():
        return written
    return written.encode("utf-8", "backslashreplace").decode("utf-8")


def loads(written: str | bytes, **options: Any) -> Any:
    """`json.loads` that also reads the huge ints that `dumps` writes."""
    import json

    return json.loads(written, parse_int=parse_int, **options)
