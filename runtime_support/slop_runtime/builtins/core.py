"""Lengths, ranges and pairing."""

from typing import Any

from slop_runtime.builtins.checks import elements, need_int, refuse
from slop_runtime.spec.builtins import Native, builtin
from slop_runtime.values.iteration import lazy_range
from slop_runtime.values.kinds import UNSET
from slop_runtime.values.sizes import (
    WORD,
    check_pieces,
    check_size,
    size_limit,
    too_large,
)


@builtin("Core", 'len("hello")', gives="size", native=[Native("function", "sized")])
def len_(value: Any) -> int:
    """The number of characters, elements, members or keys."""
    try:
        return len(value)
    except TypeError:
        raise refuse("len", "a string, list, map or set", value) from None


@builtin("Core", "range(2, 10, 3)", gives="range")
def range_(start: Any, stop: Any = UNSET, step: Any = 1) -> list[int]:
    """The ints from `start` up to but not including `stop`. `range(n)` starts at 0."""
    numbers = lazy_range(*((0, start) if stop is UNSET else (start, stop)), step)
    largest = max(abs(numbers.start), abs(numbers.stop))
    words = 1 if largest < WORD else largest.bit_length() // 64
    if numbers[size_limit() // words :]:
        raise too_large()
    return list(numbers)


@builtin("Core", 'enumerate(["a", "b"], 1)', gives="numbered")
def enumerate_(items: Any, start: Any = 0) -> list[list[Any]]:
    """An [index, element] pair for each element, counting from `start`."""
    source = elements("enumerate", items)
    check_pieces(len(source))
    numbered = enumerate(source, need_int("enumerate", start))
    return [[number, item] for number, item in numbered]


@builtin("Core", 'zip([1, 2], ["a", "b"])', gives="zipped")
def zip_(first: Any, second: Any, *more: Any) -> list[list[Any]]:
    """The first elements together, then the second, until the shortest list ends."""
    columns = [elements("zip", items) for items in (first, second, *more)]
    rows = min(map(len, columns))
    check_size(len(columns) * rows)
    check_pieces(rows)
    return list(map(list, zip(*columns)))
