"""Builtins on sets. A list may stand in for a set that is only read."""

from typing import Any

from slop_runtime.builtins.checks import need_set
from slop_runtime.spec.builtins import Native, builtin
from slop_runtime.values.kinds import SCALARS
from slop_runtime.values.sets import has_member, not_a_member, set_of
from slop_runtime.values.sizes import NO_RUN, run_or, sized, too_large


def _read(name: str, members: Any) -> set[Any]:
    return set_of(members) if type(members) is list else need_set(name, members)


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
    if type(item) not in SCALARS:
        raise not_a_member(item)
    if len(target) >= run_or(NO_RUN).max_size and item not in target:
        raise too_large()
    target.add(item)
    return target


@builtin("Sets", "discard({1, 2}, 5)", changes="removes", gives="target")
def discard(members: Any, item: Any) -> set[Any]:
    """Takes a member out if it is there, and gives the set."""
    target = need_set("discard", members)
    if has_member(target, item):
        target.remove(item)
    return target


@builtin("Sets", "union({1, 2}, {2, 3})", length="all")
def union(members: Any, other: Any) -> set[Any]:
    """A new set of what is in either."""
    return sized(_read("union", members) | _read("union", other))


@builtin("Sets", "intersection({1, 2}, {2, 3})", length="first")
def intersection(members: Any, other: Any) -> set[Any]:
    """A new set of what is in both."""
    return _read("intersection", members) & _read("intersection", other)


@builtin("Sets", "difference({1, 2}, {2, 3})", length="first")
def difference(members: Any, other: Any) -> set[Any]:
    """A new set of what is in the first but not in the second."""
    return _read("difference", members) - _read("difference", other)


@builtin("Sets", "symmetric_difference({1, 2}, {2, 3})", length="all")
def symmetric_difference(members: Any, other: Any) -> set[Any]:
    """A new set of what is in one but not in both."""
    name = "symmetric_difference"
    return sized(_read(name, members) ^ _read(name, other))


@builtin("Sets", "issubset({1}, {1, 2})")
def issubset(members: Any, other: Any) -> bool:
    """Whether every member of the first is in the second."""
    return _read("issubset", members) <= _read("issubset", other)


@builtin("Sets", "issuperset({1, 2}, {1})")
def issuperset(members: Any, other: Any) -> bool:
    """Whether every member of the second is in the first."""
    return _read("issuperset", members) >= _read("issuperset", other)
