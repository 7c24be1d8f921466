"""How builtins call the functions that they are given: one iteration for each call."""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.builtins.checks import need_function, own_elements
from slop_runtime.values.calls import await_call


class Answers:
    """Stands in for a callback whose calls were already awaited, and paid for."""

    def __init__(self, results: list[Any]) -> None:
        self.results = iter(results)

    def __call__(self, *_: Any) -> Any:
        return next(self.results)


def charged(items: Iterable[Any]) -> Iterator[Any]:
    return compress(items, active_run().meter.fuel)


def answers(name: str, function: Any, items: Iterable[Any]) -> Iterator[Any]:
    """What the function gives for each item; it is called only as they are asked for."""
    if type(function) is Answers:
        return function.results
    return map(need_function(name, function), charged(items))


def keys_of(name: str, items: list[Any], key: Any) -> list[Any]:
    """The key of each item. Without a key function, the items themselves."""
    return items if key is None else list(answers(name, key, items))


async def ask_each(
    name: str, items: Any, function: Any, until: bool | None = None
) -> tuple[Any, Any]:
    """Await the function for each item, and give arguments for the plain builtin.

    It stops after the first result whose truth is `until`.
    """
    if not callable(function):
        return items, function
    items = own_elements(name, items)
    results = []
    for item in charged(items):
        results.append(await await_call(function, item))
        if bool(results[-1]) is until:
            break
    return items, Answers(results)
