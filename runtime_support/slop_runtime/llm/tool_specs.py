"""Describes the host's functions to a model, from their signatures and docstrings."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas import json_schema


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
    required = []
    for parameter in _parameters(function):
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            spec["parameters"]["properties"][parameter.name] = _schema(parameter)
            if parameter.default is parameter.empty:
                required.append(parameter.name)
    if required:
        spec["parameters"]["required"] = required
    return spec


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    for evaluated in (True, False):
        try:
            signature = inspect.signature(function, eval_str=evaluated)
        except Exception:  # A quoted annotation can raise anything.
            continue
        return list(signature.parameters.values())
    return []


def _schema(parameter: inspect.Parameter) -> dict[str, Any]:
    """A type that has no schema takes any value."""
    try:
        return json_schema(parameter.annotation)
    except ScriptError:
        return {}
