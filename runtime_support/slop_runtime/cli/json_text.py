"""Writes any output of a program as strict JSON."""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from slop_runtime.values.iteration import snapshot
from slop_runtime.values.printing import text


@contextmanager
def any_number_of_digits() -> Iterator[None]:
    """The language has its own limit on integers, far above Python's limit on digits."""
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        yield
    finally:
        sys.set_int_max_str_digits(limit)


def to_json(value: Any, *, indent: int | None = None, ascii_only: bool = False) -> str:
    """A set becomes a sorted list, and a number that JSON lacks its printed form."""
    encoder = json.JSONEncoder(
        ensure_ascii=ascii_only, indent=indent, allow_nan=False, default=_stand_in
    )
    with any_number_of_digits():
        try:
            return encoder.encode(value)
        except ValueError:
            return encoder.encode(_finite(value))


def _stand_in(value: Any) -> Any:
    return list(snapshot(value)) if isinstance(value, set) else str(value)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(zip(value, map(_finite, value.values())))
    if isinstance(value, (list, tuple, set)):
        return list(map(_finite, _stand_in(value) if type(value) is set else value))
    if isinstance(value, float) and not math.isfinite(value):
        return text(value)
    return value
