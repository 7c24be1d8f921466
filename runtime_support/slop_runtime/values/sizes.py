"""Limits on the size of a value, and the measuring that precedes printing or copying."""

from collections.abc import Collection, Sized
from decimal import Decimal
from types import SimpleNamespace
from typing import Any, TypeVar

from slop_runtime.base.context import ACTIVE_RUN
from slop_runtime.base.errors import LimitExceeded, ScriptError, limit_exceeded
from slop_runtime.base.limits import Limits
from slop_runtime.values.kinds import CONTAINERS, ErrorValue

S = TypeVar("S", bound=Sized)

MAX_INT_BITS = 1 << 20
MAX_NESTING = 300
"""Walking a value this deep fits in what is left of Python's stack."""
QUICK_LEVELS = 16
"""A value that is deeper may contain itself, and is measured before it is walked."""
MANY_ITEMS = 10_000
COPY_COST = 8
"""What each further appearance of a shared container counts, beyond its contents."""
PIECE_COST = 32
"""What a new inner list or word counts, for the time and memory that it takes."""
FREE_PIECES = 1 << 20
WORD = 1 << 64

NO_RUN: Any = SimpleNamespace(max_size=Limits().value_size)
run_or = ACTIVE_RUN.get
"""`run_or(NO_RUN).max_size` is the size limit, inside a run or not."""


def size_limit() -> int:
    limit: int = run_or(NO_RUN).max_size
    return limit


def too_large(max_size: int | None = None) -> LimitExceeded:
    return limit_exceeded("value_size", size_limit() if max_size is None else max_size)


def check_size(size: int) -> None:
    """Call before making a value of this many characters or elements."""
    if size > run_or(NO_RUN).max_size:
        raise too_large()


def sized(value: S) -> S:
    """The finished string or list, if it is within the size limit."""
    if len(value) > run_or(NO_RUN).max_size:
        raise too_large()
    return value


def most_pieces() -> int:
    """How many inner lists, words or matches one builtin may make."""
    return max(FREE_PIECES, size_limit() // PIECE_COST)


def check_pieces(count: int) -> None:
    if count > FREE_PIECES and count > most_pieces():
        raise too_large()


def int_too_large() -> LimitExceeded:
    return LimitExceeded(
        f"an integer would grow past the limit of {MAX_INT_BITS:,} bits",
        limit="value_size",
    )


def contains_itself() -> ScriptError:
    return ScriptError("this value contains itself, so it cannot be printed or copied")


def nested_too_deeply() -> ScriptError:
    return ScriptError(f"this value is nested more than {MAX_NESTING} levels deep")


def holds_only_words(items: Collection[Any]) -> bool:
    """Whether all are ints of ordinary size, found at the speed of C."""
    return set(map(type, items)) == {int} and -WORD < min(items) <= max(items) < WORD


_OPEN = (0, 0, 0)
_LONG = 64


def measure(value: Any, max_size: int) -> int:
    """The characters and elements of a container, were each shared part written out.

    It takes time in proportion to the distinct containers, and refuses a value that
    is over `max_size`, contains itself or is nested too deeply.
    """
    seen: dict[int, tuple[int, int, int]] = {}
    size, containers, _ = _measure(value, seen, 1, max_size)
    if size + COPY_COST * (containers - len(seen)) > max_size:
        raise too_large(max_size)
    return size


def _measure(
    value: Any, seen: dict[int, tuple[int, int, int]], depth: int, max_size: int
) -> tuple[int, int, int]:
    """Gives the size, the number of containers, and the levels of nesting."""
    if depth > MAX_NESTING:
        raise nested_too_deeply()
    seen[id(value)] = _OPEN
    size, containers, below = 0, 1, 0
    items = value
    if type(value) is dict:
        items = value.values()
        size = sum([len(name) for name in value if type(name) is str])
    elif len(value) > _LONG and holds_only_words(value):
        items, size = (), len(value)
        if size > max_size:
            raise too_large(max_size)
    for item in items:
        kind = type(item)
        if kind is str:
            size += len(item) or 1
        elif kind is int:
            size += 1 if -WORD < item < WORD else item.bit_length() // 3
        elif kind in CONTAINERS:
            part = seen.get(id(item)) or _measure(item, seen, depth + 1, max_size)
            if part is _OPEN:
                raise contains_itself()
            size += part[0] or 1
            containers += part[1]
            below = max(below, part[2])
        elif kind is Decimal:
            size += len(format(item, "f"))
        else:
            size += len(item.error.message) if kind is ErrorValue else 1
        if size > max_size:
            raise too_large(max_size)
    if depth + below > MAX_NESTING:
        raise nested_too_deeply()
    found = seen[id(value)] = (size, containers, below + 1)
    return found
