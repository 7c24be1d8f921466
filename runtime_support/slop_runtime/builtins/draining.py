"""Takes a set's first member without reading the whole set for each one.

After a few `pop`s with nothing added between them, the run keeps the members in order.
Generated code adds members unseen, but only builtins remove them: so a set has gained
none exactly when its size is the one that the removals left.
"""

from dataclasses import dataclass, field
from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.values.sets import first_member, in_order

_SMALL = 32
_POPS_BEFORE_SORTING = 8
_MOST_SETS = 16


@dataclass
class _Drain:
    members: set[Any]
    """Holding the set keeps its id from being reused."""
    size: int
    pops: int = 0
    last_to_first: list[Any] = field(default_factory=list)


def take_first(members: set[Any]) -> Any:
    member = _first(members) if len(members) > _SMALL else first_member(members)
    take_out(members, member)
    return member


def _first(members: set[Any]) -> Any:
    drains = active_run().draining
    drain = drains.get(id(members))
    if drain is None or drain.size != len(members):
        if drain is None and len(drains) >= _MOST_SETS:
            del drains[next(iter(drains))]
        drain = drains[id(members)] = _Drain(members, len(members))
    drain.pops += 1
    if drain.pops < _POPS_BEFORE_SORTING:
        return first_member(members)
    if drain.pops == _POPS_BEFORE_SORTING:
        drain.last_to_first = in_order(members)[::-1]
    while (member := drain.last_to_first.pop()) not in members:
        pass
    return member


def take_out(members: set[Any], member: Any) -> None:
    members.remove(member)
    if drain := active_run().draining.get(id(members)):
        drain.size -= 1


def forget(members: set[Any]) -> None:
    active_run().draining.pop(id(members), None)
