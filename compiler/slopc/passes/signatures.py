"""Whether the arguments of a call fit what it calls."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from slop_runtime.spec.model_calls import OWN_SERVICES
from slopc import ir

_signature = cache(inspect.signature)


def bind(
    function: ir.Function, positional: int, named: Sequence[str]
) -> list[ir.Parameter] | None:
    """The parameter that each argument reaches, or None if the call must fail."""
    parameters = function.parameters
    rest = {parameter.var.name: parameter for parameter in parameters[positional:]}
    if positional > len(parameters) or not rest.keys() >= set(named):
        return None
    bound = [*parameters[:positional], *(rest.pop(name) for name in named)]
    return None if any(p.default is None for p in rest.values()) else bound


def fits(function: Callable[..., Any], positional: int, kwargs: ir.Keywords) -> bool:
    return _places(function, positional, tuple(dict(kwargs))) is not None


@lru_cache(maxsize=1024)
def _places(
    function: Callable[..., Any], positional: int, named: tuple[str, ...]
) -> Mapping[str, Any] | None:
    """For each parameter that gets an argument, that argument's number or name."""
    try:
        bound = _signature(function).bind(*range(positional), **dict(zip(named, named)))
    except TypeError:
        return None
    return bound.arguments


def own_method(call: ir.ServiceCall) -> Callable[..., Any] | None:
    """The runtime's function behind `llm.call`, a verb, `models.*` or `tools.call`."""
    if call.service not in OWN_SERVICES:
        return None
    from slop_runtime.llm.verbs.table import METHODS

    return METHODS[call.service].get(call.method)


def schema_of(call: ir.ServiceCall) -> ir.Expr | None:
    """The argument that is the schema of a model call's result."""
    method, named = own_method(call), dict(call.kwargs)
    places = _places(method, len(call.args) + 1, tuple(named)) if method else None
    place = (places or {}).get("schema")
    if place is None:
        return None
    return named[place] if isinstance(place, str) else call.args[place - 1]
