"""Describes the host's functions to a model, from their signatures and docstrings."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.llm.tool_calls import refusal
from slop_runtime.schemas import conform, json_schema
from slop_runtime.schemas.arguments import NAMED, parameters_of
from slop_runtime.schemas.instances import instantiate


def undescribed(name: str) -> dict[str, Any]:
    parameters = {"type": "object", "properties": {}}
    return {"name": name, "description": "", "parameters": parameters}


def describe_all(functions: Mapping[str, Any] | None) -> dict[str, dict[str, Any]]:
    return {
        name: describe(name, function)
        for name, function in (functions or {}).items()
        if callable(function)
    }


def describe(name: str, function: Callable[..., Any]) -> dict[str, Any]:
    spec = undescribed(name)
    documented = function.func if isinstance(function, partial) else function
    spec["description"] = inspect.cleandoc(documented.__doc__ or "")
    spec["parameters"] = parameters_schema(_named(function))
    return spec


def parameters_schema(parameters: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": "object", "properties": {}}
    for name, parameter in parameters.items():
        own = schema["properties"][name] = _schema(parameter)
        if "$defs" in own:  # A `$ref` starts at the top.
            schema.setdefault("$defs", {}).update(own.pop("$defs"))
        if parameter.default is parameter.empty:
            schema.setdefault("required", []).append(name)
    return schema


def typed_arguments(
    function: Callable[..., Any], given: dict[str, Any], declared: Any = None
) -> dict[str, Any]:
    """A model's arguments, as the classes that the function's annotations name.

    The model was shown the `declared` method, if there is one, so that counts instead.
    """
    named = declared.named_parameters if declared else _named(function)
    takes_any = not declared and any(
        each.kind is each.VAR_KEYWORD for each in parameters_of(function)
    )
    typed = {}
    for name, value in given.items():
        parameter = named.get(name)
        if parameter is None and not takes_any:
            raise refusal(
                f"there is no `{name}` (it takes: {', '.join(named) or 'none'})"
            )
        if parameter is None or not _schema(parameter):
            typed[name] = value
            continue
        hint = parameter.annotation
        try:
            typed[name] = instantiate(conform(value, hint), hint)
        except ScriptError as misfit:
            # A strict provider writes null for an argument that it would leave out.
            if value is not None or parameter.default is parameter.empty:
                raise refusal(f"`{name}`: {misfit.message}") from None
    return typed


def _named(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return {each.name: each for each in parameters_of(function) if each.kind in NAMED}


def _schema(parameter: inspect.Parameter) -> dict[str, Any]:
    """A type that has no schema takes any value."""
    try:
        return json_schema(parameter.annotation)
    except ScriptError:
        return {}
