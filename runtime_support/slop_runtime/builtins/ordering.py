"""Sorting, and the least and the greatest."""

from collections.abc import Callable, Generator
from decimal import Decimal
from functools import partial
from types import NoneType
from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.callbacks import ask_each, awaiting_for, keys_of
from slop_runtime.builtins.checks import own_elements, refuse
from slop_runtime.spec.builtins import Callback, Native, builtin
from slop_runtime.values.calls import await_call
from slop_runtime.values.decimals import as_written
from slop_runtime.values.functions import required_parameters
from slop_runtime.values.kinds import ALL_NUMBERS, NUMBERS, UNSET, described

_ORDERED_TOGETHER = (ALL_NUMBERS, {str}, {bool})


def _comparable(name: str, keys: list[Any]) -> list[Any] | None:
    """The keys as Python can order them, or None if they are in order as they stand."""
    kinds = set(map(type, keys))
    if len(keys) < 2 or kinds == {NoneType}:
        return None
    if {Decimal, float} <= kinds <= ALL_NUMBERS:
        if any(key != key for key in keys):
            raise ScriptError(f"`{name}` cannot order a decimal and NaN")
        return list(map(as_written, keys))
    if any(kinds <= group for group in _ORDERED_TOGETHER):
        return keys
    kin = next((g for g in (*_ORDERED_TOGETHER, {NoneType}) if type(keys[0]) in g), ())
    other = next(key for key in keys[1:] if type(key) not in kin)
    raise ScriptError(
        f"`{name}` cannot order {described(keys[0])} and {described(other)}"
    )


def _is_comparator(function: Any) -> bool:
    return callable(function) and required_parameters(function) == 2


def _merge_sort(
    name: str, items: list[Any], reverse: Any, compare: Any = None
) -> Generator[tuple[Any, Any], Any, None]:
    """Sorts the items. Without `compare`, it yields each pair and is sent the answer.

    Python's own sort cannot await a comparator, and a program must see the same calls
    whether or not they are awaited.
    """
    fuel = active_run().meter.fuel
    direction = -1 if reverse else 1
    runs = [[item] for item in items[::direction]]
    while len(runs) > 1:
        merged_runs = []
        for left, right in zip(map(iter, runs[::2]), map(iter, runs[1::2])):
            merged = []
            earlier, later = next(left), next(right)
            for _ in fuel:
                answer = compare(later, earlier) if compare else (yield later, earlier)
                kind = type(answer)
                if kind in ALL_NUMBERS:
                    answer = answer < 0
                elif kind is not bool:
                    wanted = "a comparator that gives a number or a bool"
                    raise refuse(name, wanted, answer)
                if answer:
                    merged.append(later)
                    if (later := next(right, UNSET)) is UNSET:
                        merged += (earlier, *left)
                        break
                else:
                    merged.append(earlier)
                    if (earlier := next(left, UNSET)) is UNSET:
                        merged += (later, *right)
                        break
            merged_runs.append(merged)
        runs = merged_runs + runs[2 * len(merged_runs) :]
    items[:] = runs[0][::direction] if runs else []


def _next_pair(sorting: Generator[Any, Any, None], answer: Any = None) -> Any:
    """The next two elements to compare, or None when the sort is done."""
    try:
        return sorting.send(answer)
    except StopIteration:
        return None


def _in_sorted_order(name: str, items: Any, key: Any, reverse: Any) -> list[Any]:
    result = own_elements(name, items)
    if key is not None and _is_comparator(key):
        _next_pair(_merge_sort(name, result, reverse, key))
        return result
    if keys := _comparable(name, keys_of(name, result, key)):
        # Python asks for the keys once each, in the order of the elements.
        known = None if keys is result else partial(next, iter(keys))
        result.sort(key=known, reverse=bool(reverse))
    return result


def _put_back(items: Any, result: list[Any]) -> list[Any]:
    if type(items) is not list:
        return result
    items[:] = result
    return items


@builtin(
    "Lists",
    'sorted(["bb", "a"], len)',
    calls="order",
    gives="elements",
    native=[Native("function", "ordered"), Native("keyed", "any_list sort_key")],
)
def sorted_(items: Any, key: Callback = None, reverse: Any = False) -> list[Any]:
    """A new list, in stable order of the elements or of their keys.

    A function of two parameters is a comparator: a negative number, or true, puts its
    first argument first.
    """
    return _in_sorted_order("sorted", items, key, reverse)


@builtin(
    "Lists",
    "sort([1, 3, 2], reverse: true)",
    calls="order",
    gives="elements",
    native=[
        Native("function", "ordered", "sorted"),
        Native("keyed", "any_list sort_key", "sorted"),
    ],
)
def sort(items: Any, key: Callback = None, reverse: Any = False) -> list[Any]:
    """Another name for `sorted`."""
    return _in_sorted_order("sort", items, key, reverse)


@builtin(
    "Lists",
    "[3, 1, 2].sort()",
    method="sort",
    calls="order",
    changes="reorders",
    gives="elements",
)
def sort_in_place(items: Any, key: Callback = None, reverse: Any = False) -> list[Any]:
    """Sorts a list itself as `sorted` would, and gives it."""
    return _put_back(items, _in_sorted_order("sort", items, key, reverse))


async def _in_order_awaiting(
    name: str, items: Any, key: Any, reverse: Any
) -> list[Any]:
    if not _is_comparator(key):
        items, key = await ask_each(name, items, key)
        return _in_sorted_order(name, items, key, reverse)
    result = own_elements(name, items)
    sorting = _merge_sort(name, result, reverse)
    pair = _next_pair(sorting)
    while pair:
        pair = _next_pair(sorting, await await_call(key, *pair))
    return result


@awaiting_for(sorted_)
async def _sorted_awaiting(items: Any, key: Any = None, reverse: Any = False) -> Any:
    return await _in_order_awaiting("sorted", items, key, reverse)


@awaiting_for(sort)
async def _sort_awaiting(items: Any, key: Any = None, reverse: Any = False) -> Any:
    return await _in_order_awaiting("sort", items, key, reverse)


@awaiting_for(sort_in_place)
async def _in_place_awaiting(items: Any, key: Any = None, reverse: Any = False) -> Any:
    return _put_back(items, await _in_order_awaiting("sort", items, key, reverse))


def _candidates(name: str, values: tuple[Any, ...], key: Any) -> tuple[list[Any], Any]:
    """What `min` or `max` chooses among, and its key function."""
    if len(values) == 2 and key is None and callable(values[1]):
        items, key = own_elements(name, values[0]), values[1]
    else:
        items = own_elements(name, values[0]) if len(values) == 1 else list(values)
    if not items:
        raise ScriptError(f"`{name}` has no values to choose from")
    return items, key


def _extreme(
    name: str, choose: Callable[[Any], Any], values: tuple[Any, ...], key: Any
) -> Any:
    items, key = _candidates(name, values, key)
    keys = _comparable(name, keys_of(name, items, key))
    if keys is None:
        return items[0]
    found = choose(items) if keys is items else items[keys.index(choose(keys))]
    # Or `min(price, 50) / 4` would drop its fraction whenever the cap wins.
    is_cap = type(found) is int and key is None and Decimal in map(type, values)
    return Decimal(found) if is_cap else found


@builtin(
    "Math",
    "min(3, 1, 4)",
    calls="candidates",
    gives="least",
    native=[
        Native("function", "number number, int int int, ordered"),
        Native("keyed", "any_list sort_key"),
    ],
)
def min_(*values: Callback, key: Callback = None) -> Any:
    """The least of the values, or of one list. `min(items, f)` goes by what `f` gives."""
    if key is None and len(values) == 2:
        a: Any = values[0]
        b: Any = values[1]
        if type(a) in NUMBERS and type(b) in NUMBERS:
            return b if b < a else a
    return _extreme("min", min, values, key)


@builtin(
    "Math",
    'max(["a", "ccc", "bb"], len)',
    calls="candidates",
    gives="greatest",
    native=[
        Native("function", "number number, int int int, ordered"),
        Native("keyed", "any_list sort_key"),
    ],
)
def max_(*values: Callback, key: Callback = None) -> Any:
    """The greatest of the values, or of one list. `max(items, f)` goes by what `f` gives."""
    if key is None and len(values) == 2:
        a: Any = values[0]
        b: Any = values[1]
        if type(a) in NUMBERS and type(b) in NUMBERS:
            return b if b > a else a
    return _extreme("max", max, values, key)


@awaiting_for(min_)
async def _min_awaiting(*values: Any, key: Any = None) -> Any:
    items, key = await ask_each("min", *_candidates("min", values, key))
    return min_(items, key=key)


@awaiting_for(max_)
async def _max_awaiting(*values: Any, key: Any = None) -> Any:
    items, key = await ask_each("max", *_candidates("max", values, key))
    return max_(items, key=key)
