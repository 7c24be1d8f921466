"""Equality, ordering and membership. A bool is never equal to a number."""

from collections.abc import Iterator
from functools import partial
from itertools import compress, count, repeat
from operator import eq
from typing import Any

from slop_runtime.values.faults import bad_operands
from slop_runtime.values.kinds import NUMBERS, SCALARS, Service, described
from slop_runtime.values.printing import key
from slop_runtime.values.sets import has_member

_ORDERED = frozenset({int, float, str, bool})
_NATIVELY_EQUAL = SCALARS - {bool, float}


def equal(a: Any, b: Any) -> bool:
    kind = type(a)
    if kind is not type(b):
        if kind in SCALARS:
            return kind in NUMBERS and type(b) in NUMBERS and a == b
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
            if type(x) in _NATIVELY_EQUAL and type(y) is not bool:
                if x != y:
                    return False
            elif type(x) not in SCALARS:
                pending.append((x, y))
            elif not equal(x, y):
                return False
    return True


def _leaves_equal(a: Any, b: Any) -> bool:
    if type(a) is set:
        return a == b and all(has_member(a, n) == has_member(b, n) for n in (0, 1))
    if isinstance(a, Service):
        return bool(a._name == b._name)
    return a is b


def same(a: Any, b: Any) -> bool:
    """Equal and of one type, which is how `match` compares."""
    return type(a) is type(b) and equal(a, b)


def _check_order(operator: str, a: Any, b: Any) -> bool:
    """Whether Python can order the two. None and none are simply equal."""
    if type(a) in NUMBERS and type(b) in NUMBERS:
        return True
    if a is None and b is None:
        return False
    raise bad_operands(operator, described(a), described(b))


def less(a: Any, b: Any) -> bool:
    if type(a) is type(b) and type(a) in _ORDERED or _check_order("<", a, b):
        return a < b  # type: ignore[no-any-return]
    return False


def less_equal(a: Any, b: Any) -> bool:
    if type(a) is type(b) and type(a) in _ORDERED or _check_order("<=", a, b):
        return a <= b  # type: ignore[no-any-return]
    return True


def greater(a: Any, b: Any) -> bool:
    if type(a) is type(b) and type(a) in _ORDERED or _check_order(">", a, b):
        return a > b  # type: ignore[no-any-return]
    return False


def greater_equal(a: Any, b: Any) -> bool:
    if type(a) is type(b) and type(a) in _ORDERED or _check_order(">=", a, b):
        return a >= b  # type: ignore[no-any-return]
    return True


def compares_natively(item: Any) -> bool:
    """Whether Python's `==` treats this item as SLOP does, whatever it meets."""
    return type(item) in SCALARS and item not in (0, 1) and item == item


def positions(item: Any, items: list[Any]) -> Iterator[int]:
    """The indices at which a list holds the item."""
    if type(item) not in SCALARS:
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
        whole = type(item) is int or type(item) is float and item.is_integer()
        return whole and int(item) in container
    raise bad_operands("in", described(item), described(container))
