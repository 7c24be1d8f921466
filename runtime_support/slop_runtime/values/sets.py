"""Sets: they hold scalars only, and are always read in sorted order."""

from collections.abc import Iterable
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.values.faults import wrong_kind
from slop_runtime.values.kinds import SCALARS, described


def not_a_member(item: Any) -> ScriptError:
    return wrong_kind(
        f"a set holds only strings, numbers, bools and none, not {described(item)}"
    )


def set_of(items: Iterable[Any]) -> set[Any]:
    members = items if type(items) is list else list(items)
    if not SCALARS.issuperset(map(type, members)):
        raise not_a_member(next(item for item in members if type(item) not in SCALARS))
    return set(members)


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


class _Lookalike:
    """Finds 0 or 1 in a set but not false or true, or the other way round."""

    def __init__(self, item: Any) -> None:
        self.item = item

    def __hash__(self) -> int:
        return hash(self.item)

    def __eq__(self, other: object) -> bool:
        return self.item == other and (type(other) is bool) == (type(self.item) is bool)


def has_member(members: set[Any], item: Any) -> bool:
    if type(item) not in SCALARS or item not in members:
        return False
    return item not in (0, 1) or _Lookalike(item) in members
