"""How builtins call the functions that they are given: one iteration for each call."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, wraps
from itertools import compress
from typing import Any, TypeVar

from slop_runtime.base.context import active_run
from slop_runtime.builtins.checks import need_function, own_elements
from slop_runtime.spec.builtins import FOR_EACH, Builtin
from slop_runtime.values.calls import await_call
from slop_runtime.values.kinds import builtin_row

F = TypeVar("F", bound=Callable[..., Any])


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


def awaiting_for(function: Callable[..., Any]) -> Callable[[F], F]:
    """Mark a builtin's awaiting form, where it is not one that `awaiting_form` makes."""

    def register(form: F) -> F:
        builtin_row(function).awaiting = wraps(function)(form)
        return form

    return register


@cache
def awaiting_form(row: Builtin) -> Any:
    """The builtin as an `async def`: it awaits the answers, and hands them to the plain one."""
    if row.awaiting:
        return row.awaiting
    from inspect import signature

    plain, until = row.function, FOR_EACH[str(row.calls)]
    parameters = signature(plain)
    first, second, *_ = parameters.parameters

    @wraps(plain)
    async def form(*args: Any, **kwargs: Any) -> Any:
        try:
            bound = parameters.bind(*args, **kwargs)
        except TypeError:
            return plain(*args, **kwargs)  # It fails in the usual words.
        if second in (given := bound.arguments):
            given[first], given[second] = await ask_each(
                plain.__qualname__, given[first], given[second], until
            )
        return plain(*bound.args, **bound.kwargs)

    return form
