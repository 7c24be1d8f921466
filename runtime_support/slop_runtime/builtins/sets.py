"""Builtins on sets. A list may stand in for a set that is only read."""

from typing import Any

from slop_runtime.builtins.checks import need_set
from slop_runtime.builtins.draining import take_out
from slop_runtime.spec.builtins import Native, builtin
from slop_runtime.values.sets import (
    add_member,
    has_member,
    set_of,
    shared,
    stored_form,
    united,
)
from slop_runtime.values.sizes import NO_RUN, run_or, sized, too_large


def _both(name: str, *given: Any) -> list[set[Any]]:
    return [set_of(s) if type(s) is list else need_set(name, s) for s in given]


@builtin(
    "Sets",
    "add({1, 2}, 3)",
    changes="adds_one",
    gives="target",
    native=[Native("statement", "set scalar")],
)
def add(members: Any, item: Any) -> set[Any]:
    """Puts a member in the set, and gives the set."""
    target = need_set("add", members)
    if len(target) >= run_or(NO_RUN).max_size and not has_member(target, item):
        raise too_large()
    if type(item) is str:
        target.add(item)
    else:
        add_member(target, item)
    return target


@builtin("Sets", "discard({1, 2}, 5)", changes="removes", gives="target")
def discard(members: Any, item: Any) -> set[Any]:
    """Takes a member out if it is there, and gives the set."""
    target = need_set("discard", members)
    if has_member(target, item):
        take_out(target, stored_form(target, item))
    return target


@builtin("Sets", "union({1, 2}, {2, 3})", length="all")
def union(members: Any, other: Any) -> set[Any]:
    """A new set of what is in either."""
    return sized(united(*_both("union", members, other)))


@builtin("Sets", "intersection({1, 2}, {2, 3})", length="first")
def intersection(members: Any, other: Any) -> set[Any]:
    """A new set of what is in both."""
    return shared(*_both("intersection", members, other))


@builtin("Sets", "difference({1, 2}, {2, 3})", length="first")
def difference(members: Any, other: Any) -> set[Any]:
    """A new set of what is in the first but not in the second."""
    a, b = _both("difference", members, other)
    return a - shared(a, b)


@builtin("Sets", "symmetric_difference({1, 2}, {2, 3})", length="all")
def symmetric_difference(members: Any, other: Any) -> set[Any]:
    """A new set of what is in one but not in both."""
    a, b = _both("symmetric_difference", members, other)
    return sized(united(a - shared(a, b), b - shared(b, a)))


@builtin("Sets", "issubset({1}, {1, 2})")
def issubset(members: Any, other: Any) -> bool:
    """Whether every member of the first is in the second."""
    a, b = _both("issubset", members, other)
    return len(shared(a, b)) == len(a)


@builtin("Sets", "issuperset({1, 2}, {1})")
def issuperset(members: Any, other: Any) -> bool:
    """Whether every member of the second is in the first."""
    a, b = _both("issuperset", members, other)
    return len(shared(b, a)) == len(b)
