"""Sorting, and the least and the greatest."""

from collections.abc import Callable, Generator
from functools import partial
from types import NoneType
from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.callbacks import keys_of
from slop_runtime.builtins.checks import own_elements, refuse
from slop_runtime.spec.builtins import builtin
from slop_runtime.values.functions import required_parameters
from slop_runtime.values.kinds import NUMBERS, UNSET, described

__all__ = ["sort", "sort_in_place"]

_ORDERED_TOGETHER = (NUMBERS, {str}, {bool})


def _need_ordering(name: str, keys: list[Any]) -> bool:
    """Refuses keys that have no order. False if they are in order as they stand."""
    kinds = set(map(type, keys))
    if len(keys) < 2 or kinds == {NoneType}:
        return False
    if any(kinds <= group for group in _ORDERED_TOGETHER):
        return True
    kin = next((g for g in (*_ORDERED_TOGETHER, {NoneType}) if type(keys[0]) in g), ())
    other = next(key for key in keys[1:] if type(key) not in kin)
    raise ScriptError(
        f"`{name}` cannot order {described(keys[0])} and {described(other)}"
    )


def is_comparator(function: Any) -> bool:
    return callable(function) and required_parameters(function) == 2


def merge_sort(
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
                if kind is int or kind is float:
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


def next_pair(sorting: Generator[Any, Any, None], answer: Any = None) -> Any:
    """The next two elements to compare, or None when the sort is done."""
    try:
        return sorting.send(answer)
    except StopIteration:
        return None


def in_sorted_order(name: str, items: Any, key: Any, reverse: Any) -> list[Any]:
    result = own_elements(name, items)
    if key is not None and is_comparator(key):
        next_pair(merge_sort(name, result, reverse, key))
        return result
    keys = keys_of(name, result, key)
    if _need_ordering(name, keys):
        # Python asks for the keys once each, in the order of the elements.
        known = None if key is None else partial(next, iter(keys))
        result.sort(key=known, reverse=bool(reverse))
    return result


def put_back(items: Any, result: list[Any]) -> list[Any]:
    if type(items) is not list:
        return result
    items[:] = result
    return items


@builtin("Lists", 'sorted(["bb", "a"], len)', calls_back=True)
def sorted_(items: Any, key: Any = None, reverse: Any = False) -> list[Any]:
    """A new list, in stable order of the elements or of their keys.

    A function of two parameters is a comparator: a negative number, or true, puts its
    first argument first.
    """
    return in_sorted_order("sorted", items, key, reverse)


@builtin("Lists", "sort([1, 3, 2], reverse: true)", calls_back=True)
def sort(items: Any, key: Any = None, reverse: Any = False) -> list[Any]:
    """Another name for `sorted`."""
    return in_sorted_order("sort", items, key, reverse)


@builtin("Lists", "[3, 1, 2].sort()", method="sort", calls_back=True, mutates=True)
def sort_in_place(items: Any, key: Any = None, reverse: Any = False) -> list[Any]:
    """Sorts a list itself as `sorted` would, and gives it."""
    return put_back(items, in_sorted_order("sort", items, key, reverse))


def candidates(name: str, values: tuple[Any, ...], key: Any) -> tuple[list[Any], Any]:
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
    items, key = candidates(name, values, key)
    keys = keys_of(name, items, key)
    if not _need_ordering(name, keys):
        return items[0]
    return choose(items) if key is None else items[keys.index(choose(keys))]


@builtin("Math", "min(3, 1, 4)", calls_back=True)
def min_(*values: Any, key: Any = None) -> Any:
    """The least of the values, or of one list. `min(items, f)` goes by what `f` gives."""
    if key is None and len(values) == 2:
        a, b = values
        if type(a) in NUMBERS and type(b) in NUMBERS:
            return b if b < a else a
    return _extreme("min", min, values, key)


@builtin("Math", 'max(["a", "ccc", "bb"], len)', calls_back=True)
def max_(*values: Any, key: Any = None) -> Any:
    """The greatest of the values, or of one list. `max(items, f)` goes by what `f` gives."""
    if key is None and len(values) == 2:
        a, b = values
        if type(a) in NUMBERS and type(b) in NUMBERS:
            return b if b > a else a
    return _extreme("max", max, values, key)
