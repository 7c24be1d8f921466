"""What a loop goes over."""

from collections.abc import Iterator, MappingView
from itertools import islice
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.values.faults import not_iterable, wrong_kind, zero_step
from slop_runtime.values.kinds import described
from slop_runtime.values.sets import in_order
from slop_runtime.values.sizes import size_limit, sized


def snapshot(items: Any) -> Any:
    """The elements present now, as a sequence that later changes do not reach."""
    kind = type(items)
    if kind is list:
        return items.copy()
    if kind is range or kind is str:
        return items
    if kind is set:
        return in_order(items)
    if kind is dict or kind is tuple or isinstance(items, MappingView):
        return list(items)
    if isinstance(items, Iterator):
        return sized(list(islice(items, min(size_limit(), 1 << 62) + 1)))
    raise not_iterable(described(items))


def lazy_range(*bounds: Any) -> range:
    if not 1 <= len(bounds) <= 3:
        raise ScriptError(f"`range` takes 1 to 3 arguments, but got {len(bounds)}")
    for bound in bounds:
        if type(bound) is not int:
            raise wrong_kind(f"`range` needs ints, not {described(bound)}")
    if len(bounds) == 3 and not bounds[2]:
        raise zero_step("range")
    return range(*bounds)
