"""Functions as values: their names, their captured variables and their depth."""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any, TypeVar, cast

from slop_runtime.base.context import active_run

F = TypeVar("F", bound=Callable[..., Any])

# The flags of `inspect`, which is slow to import.
TAKES_ANY_NAME = 0x08
IS_ASYNC = 0x80


def named(name: str) -> Callable[[F], F]:
    """Set the name that a function prints with. "<lambda>" makes it a lambda."""

    def rename(function: F) -> F:
        for layer in (function, unwrapped(function)):
            layer.__name__ = layer.__qualname__ = name
        return function

    return rename


def unwrapped(function: Any) -> Any:
    """The function itself, without the guard of `recursive`."""
    return getattr(function, "__wrapped__", function)


def capture(function: F, /, **values: Any) -> F:
    """A copy of the function whose keyword-only parameters default to these values."""
    original = unwrapped(function)
    copy = FunctionType(
        original.__code__,
        original.__globals__,
        original.__name__,
        original.__defaults__,
        original.__closure__,
    )
    copy.__qualname__ = original.__qualname__
    copy.__kwdefaults__ = (original.__kwdefaults__ or {}) | values
    return cast(F, copy if original is function else recursive(copy))


def recursive(function: F) -> F:
    """Charge each call as an iteration and as a level of depth."""

    def guarded(*args: Any, **kwargs: Any) -> Any:
        run = active_run()
        branch = run.scheduler.current
        depth = branch.depth
        branch.depth = next(depth or run.depth)
        try:
            return function(*args, **kwargs)
        finally:
            branch.depth = depth

    async def guarded_async(*args: Any, **kwargs: Any) -> Any:
        run = active_run()
        branch = run.scheduler.current
        depth = branch.depth
        branch.depth = next(depth or run.depth)
        try:
            return await function(*args, **kwargs)
        finally:
            branch.depth = depth

    is_async = function.__code__.co_flags & IS_ASYNC
    return cast(F, wraps(function)(guarded_async if is_async else guarded))


def required_parameters(function: Any) -> int | None:
    """How many arguments a function needs. None for a service's method."""
    function = unwrapped(function)
    if type(function) is not FunctionType:
        return None
    return function.__code__.co_argcount - len(function.__defaults__ or ())
