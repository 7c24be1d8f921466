"""Sets: they hold scalars only, and are always read in sorted order.

Python's sets differ from the language in what they take for one member: `true` and `1`
are, and so is a NaN with itself, while a decimal and the float that it equals are not.
"""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.values.faults import wrong_kind
from slop_runtime.values.kinds import NATIVELY_EQUAL, SCALARS, described


def set_of(items: Iterable[Any]) -> set[Any]:
    items = items if type(items) is list else list(items)
    if NATIVELY_EQUAL.issuperset(map(type, items)):
        return set(items)
    members: set[Any] = set()
    for item in items:
        add_member(members, item)
    return members


def add_member(members: set[Any], item: Any) -> None:
    if type(item) not in SCALARS:
        raise wrong_kind(
            f"a set holds only strings, numbers, bools and none, not {described(item)}"
        )
    if item != item:
        members.add(float("nan"))
    elif not has_member(members, item):
        if item in members:
            raise _cannot_hold_both(item)
        members.add(item)


def _cannot_hold_both(number: Any) -> ScriptError:
    both = "`true` and `1`" if number else "`false` and `0`"
    return ScriptError(f"a set cannot hold both {both}: use a list")


class _Lookalike:
    """Finds 0 or 1 in a set but not false or true, or the other way round."""

    def __init__(self, item: Any) -> None:
        self.item = item

    def __hash__(self) -> int:
        return hash(self.item)

    def __eq__(self, other: object) -> bool:
        return self.item == other and (type(other) is bool) == (type(self.item) is bool)


def stored_form(members: set[Any], item: Any) -> Any:
    """What Python finds the item by, in a set that has it."""
    if item in members:
        return item
    from slop_runtime.values.decimals import as_float_if_equal, as_written

    return as_float_if_equal(item) if type(item) is Decimal else as_written(item)


def has_member(members: set[Any], item: Any) -> bool:
    kind = type(item)
    if kind is float or kind is Decimal:
        item = stored_form(members, item)
    if kind not in SCALARS or item not in members or item != item:
        return False
    return item not in (0, 1) or _Lookalike(item) in members


def shared(members: set[Any], other: set[Any]) -> set[Any]:
    """The members that the other set has too."""
    smaller = members if len(members) < len(other) else other
    if NATIVELY_EQUAL.issuperset(map(type, smaller)):
        differing = {
            n for n in (0, 1) if has_member(members, n) != has_member(other, n)
        }
        return (members & other) - differing
    return {member for member in members if has_member(other, member)}


def united(members: set[Any], other: set[Any]) -> set[Any]:
    more = other - shared(other, members)
    for number in (0, 1):
        if number in members and number in more:
            raise _cannot_hold_both(number)
    return members | more


def _rank(member: Any) -> tuple[int, Any]:
    kind = type(member)
    if kind is str:
        return 4, member
    if kind is bool:
        return 1, member
    if member is None:
        return 0, 0
    return (2, member) if member == member else (3, 0)


def _order(members: set[Any]) -> Any:
    kinds = set(map(type, members))
    return None if len(kinds) == 1 and float not in kinds else _rank


def in_order(members: set[Any]) -> list[Any]:
    """None first, then bools, numbers and strings."""
    return sorted(members, key=_order(members))


def first_member(members: set[Any]) -> Any:
    return min(members, key=_order(members))
