"""Twins of the builtins that call back, for callbacks that have to be awaited.

Most await the callback for each element in turn, and hand the answers to the original.
The names here hide Python's `map`, `sum` and so on.
"""

from typing import Any, overload

from slop_runtime.builtins import aggregates, grouping, ordering, pipelines
from slop_runtime.builtins.callbacks import ask_each, charged
from slop_runtime.builtins.checks import own_elements
from slop_runtime.values.calls import await_call
from slop_runtime.values.kinds import UNSET


@overload
async def map(items: Any) -> dict[str, Any]: ...
@overload
async def map(items: Any, function: Any) -> list[Any]: ...
async def map(items: Any, function: Any = UNSET) -> list[Any] | dict[str, Any]:
    return pipelines.map_(*await ask_each("map", items, function))


async def flat_map(items: Any, function: Any) -> list[Any]:
    return pipelines.flat_map(*await ask_each("flat_map", items, function))


async def filter(items: Any, predicate: Any) -> list[Any]:
    return pipelines.filter_(*await ask_each("filter", items, predicate))


async def reject(items: Any, predicate: Any) -> list[Any]:
    return pipelines.reject(*await ask_each("reject", items, predicate))


async def unique(items: Any, key: Any = None) -> list[Any]:
    return pipelines.unique(*await ask_each("unique", items, key))


async def dedup(items: Any, by: Any = None) -> list[Any]:
    return pipelines.dedup(*await ask_each("dedup", items, by))


async def take_while(items: Any, predicate: Any) -> list[Any]:
    return pipelines.take_while(
        *await ask_each("take_while", items, predicate, until=False)
    )


async def drop_while(items: Any, predicate: Any) -> list[Any]:
    return pipelines.drop_while(
        *await ask_each("drop_while", items, predicate, until=False)
    )


async def group_by(items: Any, key: Any) -> dict[str, list[Any]]:
    return grouping.group_by(*await ask_each("group_by", items, key))


async def group(items: Any, key: Any) -> dict[str, list[Any]]:
    return grouping.group(*await ask_each("group", items, key))


async def partition(items: Any, predicate: Any) -> list[list[Any]]:
    return grouping.partition(*await ask_each("partition", items, predicate))


async def avg(items: Any, key: Any = None) -> float:
    return aggregates.avg(*await ask_each("avg", items, key))


async def count(items: Any, what: Any = UNSET) -> int:
    return aggregates.count(*await ask_each("count", items, what))


async def any(items: Any, predicate: Any = None) -> bool:
    return aggregates.any_(*await ask_each("any", items, predicate, until=True))


async def all(items: Any, predicate: Any = None) -> bool:
    return aggregates.all_(*await ask_each("all", items, predicate, until=False))


async def none(items: Any, predicate: Any = None) -> bool:
    return aggregates.none(*await ask_each("none", items, predicate, until=True))


async def find(items: Any, what: Any) -> Any:
    return aggregates.find(*await ask_each("find", items, what, until=True))


async def find_index(items: Any, predicate: Any) -> int:
    return aggregates.find_index(
        *await ask_each("find_index", items, predicate, until=True)
    )


async def sum(items: Any, start: Any = 0, key: Any = None) -> Any:
    start, key = aggregates.start_and_key(start, key)
    items, key = await ask_each("sum", items, key)
    return aggregates.sum_(items, start, key)


async def min(*values: Any, key: Any = None) -> Any:
    items, key = await ask_each("min", *ordering.candidates("min", values, key))
    return ordering.min_(items, key=key)


async def max(*values: Any, key: Any = None) -> Any:
    items, key = await ask_each("max", *ordering.candidates("max", values, key))
    return ordering.max_(items, key=key)


async def zip_with(first: Any, second: Any, function: Any) -> list[Any]:
    pairs = pipelines.pairs_for(function, first, second)
    return [await await_call(function, a, b) for a, b in charged(pairs)]


async def reduce(items: Any, function: Any, initial: Any = UNSET) -> Any:
    rest, function, total = aggregates.fold(items, function, initial)
    for item in rest:
        total = await await_call(function, total, item)
    return total


async def _in_sorted_order(name: str, items: Any, key: Any, reverse: Any) -> list[Any]:
    if not ordering.is_comparator(key):
        items, key = await ask_each(name, items, key)
        return ordering.in_sorted_order(name, items, key, reverse)
    result = own_elements(name, items)
    sorting = ordering.merge_sort(name, result, reverse)
    pair = ordering.next_pair(sorting)
    while pair:
        pair = ordering.next_pair(sorting, await await_call(key, *pair))
    return result


async def sorted(items: Any, key: Any = None, reverse: Any = False) -> list[Any]:
    return await _in_sorted_order("sorted", items, key, reverse)


async def sort(items: Any, key: Any = None, reverse: Any = False) -> list[Any]:
    return await _in_sorted_order("sort", items, key, reverse)


async def sort_in_place(items: Any, key: Any = None, reverse: Any = False) -> list[Any]:
    return ordering.put_back(items, await _in_sorted_order("sort", items, key, reverse))


sort_in_place.__qualname__ = ordering.sort_in_place.__qualname__
