"""The builtins and the runtime's own services, as symbols."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from slop_runtime.builtins.reference import describe, parameter_words
from slop_runtime.llm.verbs.table import METHODS
from slop_runtime.schemas.hints import shape_of_hint
from slop_runtime.spec.builtins import (
    BUILTINS,
    METHOD_ROWS,
    NAMESPACES,
    Builtin,
    namespace_rows,
)
from slop_runtime.values.faults import source_name
from slopc import ir
from slopc.facts.inference.declared import result_hint
from slopc.slop.symbols import type_words
from slopc.source.symbols import Symbol


def _parameters(function: Callable[..., Any]) -> tuple[Symbol, ...]:
    return tuple(
        Symbol(source_name(each.name), "parameter", detail=parameter_words(each))
        for each in inspect.signature(function).parameters.values()
    )


def _builtin(name: str, row: Builtin) -> Symbol:
    about = describe(row)
    detail = f"{about['signature']} -> {about['returns']}"
    words = f"{about['description']}\n\n`{about['example']}`"
    return Symbol(name, "function", None, detail, words, _parameters(row.function))


def _own_method(service: str, name: str, function: Callable[..., Any]) -> Symbol:
    parameters = _parameters(function)[1:]
    result = type_words(shape_of_hint(result_hint(function)), ir.Declared())
    detail = f"{service}.{name}({', '.join(p.detail for p in parameters)}) -> {result}"
    about = inspect.getdoc(function) or ""
    return Symbol(name, "method", None, detail, about, parameters)


@cache
def names() -> dict[str, Symbol]:
    """What a script can name without defining it."""
    found = {
        name: _builtin(name, row) for name, row in BUILTINS.items() if name[0] != "_"
    }
    for name, methods in METHODS.items():
        members = tuple(_own_method(name, *each) for each in methods.items())
        found[name] = Symbol(name, "service", None, f"service {name}", members=members)
    for name in sorted(NAMESPACES):
        found.setdefault(name, Symbol(name, "module", members=members_of(name)))
    return found


def members_of(name: str) -> tuple[Symbol, ...]:
    if name in METHODS:
        return names()[name].members
    return tuple(_builtin(*each) for each in namespace_rows(name).items())


@cache
def methods() -> dict[str, Symbol]:
    """The builtins that take a value, as `value.name(...)` or a pipe calls them."""
    rows = (
        _builtin(*each)
        for each in {**BUILTINS, **METHOD_ROWS}.items()
        if each[0][0] != "_"
    )
    return {each.name: replace(each, kind="method") for each in rows if each.members}
