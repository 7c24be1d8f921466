"""One form for what can be called: a builtin, a verb, a function or a server's tool."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from types import NoneType
from typing import Any

from slop_runtime.schemas.hints import HintReader
from slop_runtime.spec.services import spelled_as
from slopc import ir
from slopc.analysis.check import host_shapes


@dataclass
class Parameters:
    """What a call may pass and gets back, whether Python, MCP or a declaration says so."""

    positional: list[str] = field(default_factory=list)
    named: list[str] = field(default_factory=list)
    required: list[str] = field(default_factory=list)
    more_positional: bool = False
    more_named: bool = False
    shapes: dict[str, ir.Shape] = field(default_factory=dict)
    result: ir.Shape = host_shapes.ANY
    returns_nothing: bool = False
    is_declared: bool = False
    """Then its records are known field by field."""
    loose_spelling: bool = False
    """`_` in a name also stands for `-` or `.`."""

    def parameter(self, name: str) -> str | None:
        """The parameter that a named argument reaches."""
        if self.loose_spelling:
            return spelled_as(name, self.named)
        return name if name in self.named else None


def of_function(function: ir.Function) -> Parameters:
    names = [parameter.var.name for parameter in function.parameters]
    required = [each.var.name for each in function.parameters if each.default is None]
    return Parameters(names, names, required)


def of_declared(declared: ir.Signature) -> Parameters:
    names, shapes = list(declared.parameters), dict(declared.parameters)
    return Parameters(names, names, declared.required, shapes=shapes, is_declared=True)


def of_python(
    function: Callable[..., Any], spelling: Callable[[str], str] = str, skip: int = 0
) -> Parameters:
    """`spelling` gives a parameter's name in a program. `skip` leaves out the first ones."""
    try:
        written = inspect.signature(function)
    except (TypeError, ValueError):
        return Parameters(more_positional=True, more_named=True)
    hints = HintReader().hints_of(function)
    result = hints.get("return", written.return_annotation)
    found = Parameters(result=host_shapes.of_annotation(result))
    found.returns_nothing = result in (None, NoneType)
    for parameter in list(written.parameters.values())[skip:]:
        name, kind = spelling(parameter.name), parameter.kind
        if kind is parameter.VAR_POSITIONAL:
            found.more_positional = True
        elif kind is parameter.VAR_KEYWORD:
            found.more_named = True
        else:
            found.positional += [name] * (kind is not parameter.KEYWORD_ONLY)
            found.named += [name] * (kind is not parameter.POSITIONAL_ONLY)
            found.required += [name] * (parameter.default is parameter.empty)
            hint = hints.get(parameter.name, parameter.annotation)
            shape = host_shapes.of_annotation(hint)
            optional = parameter.default is None
            found.shapes[name] = ir.OptionalShape(shape) if optional else shape
    return found


def of_tool(description: dict[str, Any]) -> Parameters:
    schema = description.get("input_schema") or {}
    properties, required = schema.get("properties"), schema.get("required")
    properties = properties if isinstance(properties, dict) else {}
    required = required if isinstance(required, list) else []
    output = description.get("output_schema")
    says_nothing = "properties" not in schema and "additionalProperties" not in schema
    return Parameters(
        list(properties),
        list(properties),
        [name for name in properties if name in required],
        more_named=says_nothing or not _is_closed(schema),
        shapes={
            name: host_shapes.of_json_schema(each, schema)
            for name, each in properties.items()
        },
        result=host_shapes.of_json_schema(output, output),
        loose_spelling=True,
    )


def _is_closed(schema: dict[str, Any]) -> bool:
    """Whether the listed properties are all that are meant. Few schemas say so outright."""
    others = ("patternProperties", "allOf", "anyOf", "oneOf", "$ref")
    closed = schema.get("additionalProperties", False) is False
    return closed and not any(keyword in schema for keyword in others)
