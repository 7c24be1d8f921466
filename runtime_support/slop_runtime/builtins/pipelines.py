"""Pipeline stages that transform and select elements."""

from itertools import compress, takewhile
from operator import not_
from typing import Any, overload

from slop_runtime.builtins.callbacks import answers, awaiting_for, charged, keys_of
from slop_runtime.builtins.checks import elements, need_function, need_int, own_elements
from slop_runtime.builtins.conversions import map_of_pairs
from slop_runtime.spec.builtins import Callback, Native, builtin
from slop_runtime.values.calls import await_call
from slop_runtime.values.fingerprints import Fingerprints
from slop_runtime.values.kinds import NATIVELY_EQUAL, UNSET
from slop_runtime.values.sizes import check_size, size_limit, too_large


@overload
def map_(items: Any) -> dict[str, Any]: ...
@overload
def map_(items: Any, function: Callback) -> list[Any]: ...
@builtin(
    "Pipelines",
    "map([1, 2, 3], x -> x * 2)",
    calls="each",
    gives="answers",
    comprehension="map",
)
def map_(items: Any, function: Callback = UNSET) -> list[Any] | dict[str, Any]:
    """What the function gives for each element. With no function, the same as `dict`."""
    if function is UNSET:
        return map_of_pairs("map", items)
    return list(answers("map", function, own_elements("map", items)))


@builtin(
    "Pipelines",
    "flat_map([1, 2], x -> [x, -x])",
    calls="each",
    gives="flattened",
    length="answers",
)
def flat_map(items: Any, function: Callback) -> list[Any]:
    """As `map`, but a result that is a list adds its elements."""
    flat: list[Any] = []
    limit = size_limit()
    for result in answers("flat_map", function, own_elements("flat_map", items)):
        more = result if type(result) is list else (result,)
        if len(flat) + len(more) > limit:
            raise too_large()
        flat += more
    return flat


@builtin(
    "Pipelines",
    "filter([1, 2, 3], x -> x > 1)",
    calls="each",
    gives="elements",
    comprehension="filter",
    tests_each=True,
)
def filter_(items: Any, predicate: Callback) -> list[Any]:
    """The elements for which the predicate holds."""
    items = own_elements("filter", items)
    return list(compress(items, answers("filter", predicate, items)))


@builtin(
    "Pipelines",
    "reject([1, 2, 3], x -> x > 1)",
    calls="each",
    gives="elements",
    comprehension="reject",
    tests_each=True,
)
def reject(items: Any, predicate: Callback) -> list[Any]:
    """The elements for which the predicate does not hold."""
    items = own_elements("reject", items)
    return list(compress(items, map(not_, answers("reject", predicate, items))))


@builtin("Pipelines", 'compact([1, none, 0, "", 2])', gives="elements", tests_each=True)
def compact(items: Any) -> list[Any]:
    """The elements that are truthy."""
    return list(filter(None, elements("compact", items)))


def _first_of_each(name: str, items: Any, key: Any) -> list[Any]:
    items = own_elements(name, items)
    keys = keys_of(name, items, key)
    if not NATIVELY_EQUAL.issuperset(map(type, keys)):
        keys = list(map(Fingerprints().of, keys))
    elif key is None:
        return list(dict.fromkeys(items))
    firsts: dict[Any, Any] = {}
    for fingerprint, item in zip(keys, items):
        if fingerprint not in firsts:
            firsts[fingerprint] = item
    return list(firsts.values())


@builtin("Pipelines", "unique([1, 2, 1, 3])", calls="each", gives="elements")
def unique(items: Any, key: Callback = None) -> list[Any]:
    """The first of each group of equal elements, or of elements with equal keys."""
    return _first_of_each("unique", items, key)


@builtin(
    "Pipelines", 'dedup(["a", "A", "b"], by: lower)', calls="each", gives="elements"
)
def dedup(items: Any, by: Callback = None) -> list[Any]:
    """As `unique`, with the key function named `by`."""
    return _first_of_each("dedup", items, by)


def list_and_count(name: str, items: Any, count: Any) -> tuple[list[Any], int]:
    """These two arguments may come in either order."""
    if type(items) is int and type(count) is not int:
        items, count = count, items
    return elements(name, items), need_int(name, count)


@builtin(
    "Pipelines",
    "take([1, 2, 3], 2)",
    gives="elements",
    length="within_count",
    either_order=True,
    native=[Native("prefix", "list count")],
)
def take(items: Any, count: Any) -> list[Any]:
    """The first `count` elements. The count may also come first."""
    source, wanted = list_and_count("take", items, count)
    return source[: max(wanted, 0)]


@builtin(
    "Pipelines",
    "drop([1, 2, 3], 2)",
    gives="elements",
    length="less_count",
    either_order=True,
)
def drop(items: Any, count: Any) -> list[Any]:
    """All but the first `count` elements. The count may also come first."""
    source, unwanted = list_and_count("drop", items, count)
    return source[max(unwanted, 0) :]


def _leading(name: str, items: list[Any], predicate: Any) -> int:
    return len(list(takewhile(bool, answers(name, predicate, items))))


@builtin(
    "Pipelines",
    "take_while([1, 5, 2], x -> x < 3)",
    calls="until_false",
    gives="elements",
)
def take_while(items: Any, predicate: Callback) -> list[Any]:
    """The elements before the first for which the predicate does not hold."""
    source = own_elements("take_while", items)
    return source[: _leading("take_while", source, predicate)]


@builtin(
    "Pipelines",
    "drop_while([1, 5, 2], x -> x < 3)",
    calls="until_false",
    gives="elements",
)
def drop_while(items: Any, predicate: Callback) -> list[Any]:
    """The elements from the first for which the predicate does not hold."""
    source = own_elements("drop_while", items)
    return source[_leading("drop_while", source, predicate) :]


@builtin("Pipelines", "concat([1], [2, 3])", gives="joined")
def concat(items: Any, *more: Any) -> list[Any]:
    """A new list of the elements of each list in turn."""
    whole = own_elements("concat", items)
    for other in more:
        part = elements("concat", other)
        check_size(len(whole) + len(part))
        whole += part
    return whole


def _pairs_for(function: Any, first: Any, second: Any) -> list[tuple[Any, Any]]:
    """The arguments of each call that `zip_with` makes."""
    pairs = list(zip(elements("zip_with", first), elements("zip_with", second)))
    need_function("zip_with", function)
    return pairs


@builtin(
    "Pipelines",
    "zip_with([1, 2], [10, 20], (a, b) -> a + b)",
    calls="pairs",
    length="shortest",
)
def zip_with(first: Any, second: Any, function: Callback) -> list[Any]:
    """What the function gives for each pair of elements, until one list ends."""
    combine: Any = function
    return [combine(a, b) for a, b in charged(_pairs_for(combine, first, second))]


@awaiting_for(zip_with)
async def _zip_with_awaiting(first: Any, second: Any, function: Any) -> list[Any]:
    pairs = _pairs_for(function, first, second)
    return [await await_call(function, a, b) for a, b in charged(pairs)]


@builtin("Pipelines", 'interleave([1, 2, 3], ["a"])', gives="joined")
def interleave(first: Any, second: Any) -> list[Any]:
    """An element of each list in turn, then the rest of the longer one."""
    a, b = elements("interleave", first), elements("interleave", second)
    check_size(len(a) + len(b))
    shared = min(len(a), len(b))
    woven: list[Any] = [None] * (2 * shared)
    woven[::2], woven[1::2] = a[:shared], b[:shared]
    woven += a[shared:] or b[shared:]
    return woven
