"""Equality, ordering and membership. A bool is never equal to a number."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from itertools import compress, count, repeat
from operator import eq, ge, gt, le, lt
from typing import Any

from slop_runtime.values.decimals import comparable
from slop_runtime.values.faults import bad_operands
from slop_runtime.values.kinds import (
    ALL_NUMBERS,
    NATIVELY_EQUAL,
    NUMBERS,
    SCALARS,
    Service,
    described,
)
from slop_runtime.values.printing import key
from slop_runtime.values.sets import has_member, shared

_ORDERED = frozenset({int, float, str, bool})


def equal(a: Any, b: Any) -> bool:
    kind = type(a)
    if kind is not type(b):
        if kind in ALL_NUMBERS and type(b) in ALL_NUMBERS:
            is_decimal = kind is Decimal or type(b) is Decimal
            return eq(*comparable(a, b)) if is_decimal else a == b  # type: ignore[no-any-return]
        if kind in SCALARS:
            return False
    elif kind in SCALARS:
        return a == b  # type: ignore[no-any-return]
    return _deeply_equal(a, b)


def _deeply_equal(first: Any, second: Any) -> bool:
    """Compares each pair of containers once, so sharing and cycles cost nothing."""
    pending = [(first, second)]
    met: set[tuple[int, int]] = set()
    while pending:
        a, b = pending.pop()
        kind = type(a)
        if kind is not type(b):
            return False
        if kind is not list and kind is not dict:
            if not _leaves_equal(a, b):
                return False
            continue
        if len(a) != len(b):
            return False
        if a is b or (pair := (id(a), id(b))) in met:
            continue
        met.add(pair)
        if kind is dict:
            if a.keys() != b.keys():
                return False
            a, b = a.values(), map(b.__getitem__, a)
        for x, y in zip(a, b):
            if type(x) in NATIVELY_EQUAL and type(y) is not bool:
                if x != y:
                    return False
            elif type(x) not in SCALARS:
                pending.append((x, y))
            elif not equal(x, y):
                return False
    return True


def _leaves_equal(a: Any, b: Any) -> bool:
    if type(a) is set:
        return len(a) == len(b) == len(shared(a, b))
    if isinstance(a, Service):
        return bool(a._name == b._name)
    return a is b


def same(a: Any, b: Any) -> bool:
    """How `match` compares: in one type, but a decimal has no literal of its own."""
    alike = type(a) is type(b) or (type(a) in ALL_NUMBERS and type(a) not in NUMBERS)
    return alike and equal(a, b)


def _across_kinds(
    operator: str, test: Callable[[Any, Any], Any], a: Any, b: Any
) -> bool:
    """None and none are simply equal."""
    if type(a) in NUMBERS and type(b) in NUMBERS:
        return bool(test(a, b))
    if type(a) in ALL_NUMBERS and type(b) in ALL_NUMBERS:
        return bool(test(*comparable(a, b)))
    if a is None and b is None:
        return "=" in operator
    raise bad_operands(operator, described(a), described(b))


def less(a: Any, b: Any) -> bool:
    if type(a) is type(b) and type(a) in _ORDERED:
        return a < b  # type: ignore[no-any-return]
    return _across_kinds("<", lt, a, b)


def less_equal(a: Any, b: Any) -> bool:
    if type(a) is type(b) and type(a) in _ORDERED:
        return a <= b  # type: ignore[no-any-return]
    return _across_kinds("<=", le, a, b)


def greater(a: Any, b: Any) -> bool:
    if type(a) is type(b) and type(a) in _ORDERED:
        return a > b  # type: ignore[no-any-return]
    return _across_kinds(">", gt, a, b)


def greater_equal(a: Any, b: Any) -> bool:
    if type(a) is type(b) and type(a) in _ORDERED:
        return a >= b  # type: ignore[no-any-return]
    return _across_kinds(">=", ge, a, b)


def compares_natively(item: Any) -> bool:
    """Whether Python's `==` treats this item as SLOP does, whatever it meets."""
    return type(item) in NATIVELY_EQUAL and item not in (0, 1)


def positions(item: Any, items: list[Any]) -> Iterator[int]:
    """The indices at which a list holds the item."""
    if type(item) not in NATIVELY_EQUAL and type(item) is not bool:
        return compress(count(), map(partial(equal, item), items))
    alike = compress(count(), map(eq, repeat(item), items))
    return (at for at in alike if (type(items[at]) is bool) is (type(item) is bool))


def is_in(item: Any, container: Any) -> bool:
    kind = type(container)
    if kind is dict:
        return (item if type(item) is str else key(item)) in container
    if kind is str:
        return type(item) is str and item in container
    if kind is list or kind is tuple:
        if type(item) is str or compares_natively(item):
            return item in container
        return next(positions(item, container), None) is not None
    if kind is set:
        return item in container if type(item) is str else has_member(container, item)
    if kind is range:
        whole = type(item) in ALL_NUMBERS and item - item == 0 and item == int(item)
        return whole and int(item) in container
    raise bad_operands("in", described(item), described(container))
