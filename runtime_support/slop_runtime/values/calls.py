"""Calls whose target is known only at run time."""

from functools import lru_cache
from types import CoroutineType, FunctionType
from typing import Any

from slop_runtime.base import parts
from slop_runtime.base.errors import ScriptError
from slop_runtime.values.failures import as_error
from slop_runtime.values.faults import function_label, not_callable, unknown_argument
from slop_runtime.values.functions import TAKES_ANY_NAME, unwrapped
from slop_runtime.values.kinds import Service, builtin_row, described
from slop_runtime.values.printing import function_name


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    try:
        if kwargs:
            result = function(*args, **_python_names(function, kwargs))
        else:
            result = function(*args)
    except TypeError as failure:
        raise _explained(failure, function)  # noqa: B904
    if type(result) is CoroutineType:
        result.close()
        label = function_label(function_name(function))
        raise ScriptError(f"{label} waits for an answer, so it cannot be called here")
    return result


def call_method(receiver: Any, name: Any, /, *args: Any, **kwargs: Any) -> Any:
    if type(receiver) is dict and _holds_method(receiver, name):
        return call(receiver[name], *args, **kwargs)
    function = _builtin_method(name)[0]
    if function is None or receiver is None:
        raise _no_method(receiver, name)
    return call(function, receiver, *args, **kwargs)


async def await_call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    row = builtin_row(function) if type(function) is FunctionType else None
    if row is not None and row.calls_back and not row.awaited:
        function = parts.callbacks.awaiting_form(row)
    try:
        if kwargs:
            result = function(*args, **_python_names(function, kwargs))
        else:
            result = function(*args)
    except TypeError as failure:
        raise _explained(failure, function)  # noqa: B904
    return await result if type(result) is CoroutineType else result


async def await_method(receiver: Any, name: Any, /, *args: Any, **kwargs: Any) -> Any:
    if isinstance(receiver, Service):
        return await receiver[name](*args, **kwargs)
    if type(receiver) is dict and _holds_method(receiver, name):
        return await await_call(receiver[name], *args, **kwargs)
    function = _builtin_method(name)[0]
    if function is None or receiver is None:
        raise _no_method(receiver, name)
    return await await_call(function, receiver, *args, **kwargs)


def _holds_method(receiver: dict[str, Any], name: str) -> bool:
    return callable(receiver.get(name)) and not _builtin_method(name)[1]


@lru_cache(maxsize=1024)
def _builtin_method(name: str) -> tuple[Any, bool]:
    """The builtin behind a method name, and whether it is one of a map's own methods."""
    from slop_runtime.spec.builtins import method_row

    row = method_row(name)
    return (row.function, row.method_of == "map") if row else (None, False)


def _no_method(receiver: Any, name: str) -> ScriptError:
    if receiver is None:
        return ScriptError(f"cannot call `{name}` on none; `?.` gives none instead")
    if type(receiver) is dict and name in receiver:
        return not_callable(f"`{name}`, which is {described(receiver[name])},")
    return ScriptError(f"{described(receiver)} has no method `{name}`")


def _explained(failure: TypeError, function: Any) -> Exception:
    """A refused call in SLOP's words. A failure inside the function goes on as it is."""
    if failure.__traceback__ is None or failure.__traceback__.tb_next is not None:
        return failure
    return (
        as_error(failure) if callable(function) else not_callable(described(function))
    )


def _python_names(function: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    """Named arguments under the names of the parameters: `from` is spelled `from_`."""
    function = unwrapped(function)
    code = getattr(function, "__code__", None) if callable(function) else None
    if code is None or code.co_flags & TAKES_ANY_NAME:
        return kwargs
    count = code.co_argcount
    # In generated code, keyword-only parameters hold captured variables.
    if function.__globals__.get("__name__", "").startswith("slop_runtime."):
        count += code.co_kwonlyargcount
    parameters = code.co_varnames[:count]
    renamed = {}
    for name, value in kwargs.items():
        spelling = name if name in parameters else f"{name}_"
        if "-" in name:
            spelling = name.replace("-", "_")
        if spelling not in parameters:
            raise unknown_argument(function_label(function.__qualname__), name)
        renamed[spelling] = value
    return renamed
