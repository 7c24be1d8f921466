"""Checks and copies what a program passes to a model call."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any, TypedDict, TypeVar

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.spec.model_calls import THINKING_LEVELS, THINKING_VALUES
from slop_runtime.values.kinds import described
from slop_runtime.values.plain import export
from slop_runtime.values.printing import shown, text

F = TypeVar("F", bound=Callable[..., Any])


class Options(TypedDict, total=False):
    model: Any
    system: Any
    temperature: Any
    max_tokens: Any
    guards: Any
    thinking: Any
    cache: Any
    stream: Any
    messages: Any
    attachments: Any


OPTIONS = tuple(Options.__annotations__)
"""The named arguments that `llm.call` and every verb take."""


def spells_out_options(method: F) -> F:
    """Show `**options` as the names that it takes, for the checker and for `help`."""
    signature = inspect.signature(method)
    named = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Any
        )
        for name in OPTIONS
    ]
    *leading, _ = signature.parameters.values()
    vars(method)["__signature__"] = signature.replace(parameters=[*leading, *named])
    return method


def wrong(call: str, name: str, wanted: str, value: Any) -> ScriptError:
    got = shown(value) if type(value) in (int, float) else described(value)
    return ScriptError(f"`{name}` of `{call}` must be {wanted}, not {got}")


def data(value: Any) -> Any:
    """A copy that JSON can hold."""
    from slop_runtime.values.json_text import jsonable

    size = active_run().max_size
    return jsonable(export(value, size), size)


def as_list(call: str, name: str, value: Any) -> list[Any]:
    if type(value) not in (list, set, range):
        raise wrong(call, name, "a list", value)
    items: list[Any] = data(value)
    return items


def whole_number(call: str, name: str, value: Any) -> int:
    if type(value) is not int or not 0 < value < 1 << 31:
        raise wrong(call, name, "an int above 0", value)
    return value


def model_name(call: str, model: Any) -> str:
    """`model` is a name, or a handle from `models.get`."""
    name = model.get("name") if type(model) is dict else model
    if type(name) is not str or not name:
        raise wrong(call, "model", "the name of a model", model)
    return name


def settings(
    call: str, options: Mapping[str, Any], allowed: tuple[str, ...] = OPTIONS
) -> dict[str, Any]:
    """The options that were given, but for `guards` and content, as a request holds them."""
    checked: dict[str, Any] = {}
    for name, value in options.items():
        if name not in allowed:
            raise ScriptError(
                f"`{call}` takes no argument `{name}` (its options: {', '.join(allowed)})"
            )
        if value is None:
            continue
        if name == "model":
            checked[name] = model_name(call, value)
        elif name == "system":
            checked[name] = text(value)
        elif name == "max_tokens":
            checked[name] = whole_number(call, name, value)
        elif name == "temperature":
            if type(value) not in (int, float) or not 0 <= value < math.inf:
                raise wrong(call, name, "a number, 0 or more", value)
            checked[name] = value
        elif name == "thinking":
            if type(value) is not bool and value not in THINKING_LEVELS:
                raise ScriptError(
                    f"`thinking` of `{call}` must be {THINKING_VALUES}, not {shown(value)}"
                )
            checked[name] = value
        elif name == "stream":
            if type(value) is not bool:
                raise wrong(call, name, "a bool", value)
            checked[name] = value
        elif name == "cache" and type(value) is bool:
            checked[name] = value
        elif name == "cache":  # Upstream takes any value, and ignores it.
            active_run().warn(f"`cache` of `{call}` has no effect unless it is a bool")
    return checked
