"""Builtins that boil a list down to one value."""

import functools
import itertools
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.callbacks import (
    answers,
    ask_each,
    awaiting_for,
    charged,
    keys_of,
)
from slop_runtime.builtins.checks import (
    elements,
    need_function,
    need_string,
    own_elements,
    refuse,
)
from slop_runtime.spec.builtins import Callback, Native, builtin
from slop_runtime.values.arithmetic import add, divide
from slop_runtime.values.calls import await_call
from slop_runtime.values.comparison import compares_natively, positions
from slop_runtime.values.faults import float_overflow
from slop_runtime.values.kinds import ALL_NUMBERS, NUMBERS, UNSET
from slop_runtime.values.sizes import MAX_INT_BITS, int_too_large


def _total(name: str, items: Any, key: Any, start: Any) -> tuple[Any, int]:
    """The sum, and how many numbers went into it."""
    if key is None:
        numbers = elements(name, items)
    else:
        numbers = keys_of(name, own_elements(name, items), key)
    if type(start) is Decimal or not NUMBERS.issuperset(map(type, numbers)):
        for number in numbers:
            if type(number) not in ALL_NUMBERS:
                raise refuse(name, "numbers", number)
        return functools.reduce(add, numbers, start), len(numbers)
    try:
        total = sum(numbers, start)
    except OverflowError:
        raise float_overflow() from None
    if type(total) is int and total.bit_length() > MAX_INT_BITS:
        raise int_too_large()
    return total, len(numbers)


def _start_and_key(start: Any, key: Any) -> tuple[Any, Any]:
    """The second argument of `sum` may be either."""
    if key is None and callable(start):
        return 0, start
    if type(start) not in ALL_NUMBERS:
        raise refuse("sum", "a number or a function after the list", start)
    return start, key


@builtin(
    "Math",
    "sum([1, 2, 3])",
    calls="each",
    gives="total",
    native=[Native("function", "numbers"), Native("mapped", "any_list term")],
)
def sum_(items: Any, start: Callback = 0, key: Callback = None) -> Any:
    """The numbers added to `start`. `sum(items, f)` adds what `f` gives for each."""
    if type(start) is not int:
        start, key = _start_and_key(start, key)
    return _total("sum", items, key, start)[0]


@awaiting_for(sum_)
async def _sum_awaiting(items: Any, start: Any = 0, key: Any = None) -> Any:
    start, key = _start_and_key(start, key)
    items, key = await ask_each("sum", items, key)
    return sum_(items, start, key)


@builtin("Pipelines", "avg([1, 2, 4])", calls="each", gives="mean")
def avg(items: Any, key: Callback = None) -> float:
    """The mean of the numbers, or of their keys: a float, or of decimals a decimal."""
    total, amount = _total("avg", items, key, 0)
    if not amount:
        raise ScriptError("`avg` needs at least one number, but the list is empty")
    if type(total) is Decimal:
        return divide(total, amount)  # type: ignore[no-any-return]
    try:
        return float(total / amount)
    except OverflowError:
        raise float_overflow() from None


@builtin(
    "Strings",
    'count("banana", "an")',
    calls="each",
    tests_each=True,
    bounds=(0, 1 << 62),
    native=[Native("method", "string string")],
)
def count(items: Any, what: Callback = UNSET) -> int:
    """How many elements equal `what`, or satisfy it; how often a substring occurs."""
    if callable(what):
        return sum(map(bool, answers("count", what, own_elements("count", items))))
    if what is UNSET:
        return len(elements("count", items))
    if type(items) is str:
        return items.count(need_string("count", what))
    source = elements("count", items)
    if compares_natively(what):
        return source.count(what)
    return sum(1 for _ in positions(what, source))


def _verdicts(name: str, items: Any, predicate: Any) -> Any:
    if predicate is None:
        return elements(name, items)
    return answers(name, predicate, own_elements(name, items))


@builtin(
    "Pipelines",
    "any([1, 2, 3], x -> x > 2)",
    calls="until_true",
    native=[Native("function", "comprehension")],
    comprehension="any",
)
def any_(items: Any, predicate: Callback = None) -> bool:
    """Whether some element is truthy, or satisfies the predicate."""
    return any(_verdicts("any", items, predicate))


@builtin(
    "Pipelines",
    "all([2, 4], x -> x % 2 == 0)",
    calls="until_false",
    native=[Native("function", "comprehension")],
    comprehension="all",
)
def all_(items: Any, predicate: Callback = None) -> bool:
    """Whether every element is truthy, or satisfies the predicate."""
    return all(_verdicts("all", items, predicate))


@builtin("Pipelines", "none([1, 2], x -> x > 5)", calls="until_true")
def none(items: Any, predicate: Callback = None) -> bool:
    """Whether no element is truthy, or satisfies the predicate."""
    return not any(_verdicts("none", items, predicate))


@builtin(
    "Pipelines",
    "find([1, 5, 9], x -> x > 3)",
    calls="until_true",
    gives="element",
    native=[Native("method", "string string")],
)
def find(items: Any, what: Callback) -> Any:
    """The first element that satisfies `what`, or none. For a substring: its index, or -1."""
    if type(items) is str and not callable(what):
        return items.find(need_string("find", what))
    items = own_elements("find", items)
    return next(itertools.compress(items, answers("find", what, items)), None)


@builtin(
    "Pipelines",
    "find_index([1, 5, 9], x -> x > 3)",
    calls="until_true",
    bounds=(-1, 1 << 62),
)
def find_index(items: Any, predicate: Callback) -> int:
    """The index of the first element that satisfies the predicate, or -1."""
    verdicts = answers("find_index", predicate, own_elements("find_index", items))
    return next(itertools.compress(itertools.count(), verdicts), -1)


def _fold(items: Any, function: Any, initial: Any) -> tuple[Iterator[Any], Any, Any]:
    """What `reduce` goes over, its function and its first total."""
    rest = iter(own_elements("reduce", items))
    if callable(initial) and not callable(function):
        function, initial = initial, function
    need_function("reduce", function)
    if initial is UNSET and (initial := next(rest, UNSET)) is UNSET:
        raise ScriptError("`reduce` needs an initial value when the list is empty")
    return charged(rest), function, initial


@builtin(
    "Pipelines",
    "reduce([1, 2, 3], (total, x) -> total + x, 0)",
    calls="fold",
    gives="folded",
)
def reduce(items: Any, function: Callback, initial: Callback = UNSET) -> Any:
    """Folds the list with `function(total, element)`. `initial` may also come second."""
    rest, function, total = _fold(items, function, initial)
    for item in rest:
        total = function(total, item)
    return total


@awaiting_for(reduce)
async def _reduce_awaiting(items: Any, function: Any, initial: Any = UNSET) -> Any:
    rest, function, total = _fold(items, function, initial)
    for item in rest:
        total = await await_call(function, total, item)
    return total
