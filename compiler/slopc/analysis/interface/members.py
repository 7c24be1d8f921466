"""What a host offers: the methods of its services and MCP servers, and its globals."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from slop_runtime.schemas.shapes import ANY
from slop_runtime.spec.services import public_methods
from slopc import ir
from slopc.analysis.interface.shapes import JsonTypes, PythonTypes, optional

Tools = Mapping[str, Mapping[str, Any]]


@dataclass
class Member:
    """A method, or with no `method` a global. A global that is data has no `parameters`."""

    owner: str
    method: str | None
    result: ir.Shape
    parameters: dict[str, ir.Shape] | None = None
    description: str = ""
    undeclared: list[str] = field(default_factory=list)
    """Parameters such as `**options`."""


def members_of(
    services: Mapping[str, Any],
    globals: Mapping[str, Any],
    servers: Mapping[str, Tools],
) -> Iterator[Member]:
    """In the order of their names, so that a host which reorders them changes nothing."""
    types = PythonTypes()
    for owner in sorted({*services, *servers}):
        if owner in services:
            for name, function in sorted(public_methods(services[owner]).items()):
                yield _of_function(owner, name, function, types)
        else:
            for name in sorted(servers[owner]):
                yield _of_tool(owner, name, servers[owner][name])
    for name, value in sorted(globals.items()):
        if callable(value):
            yield _of_function(name, None, value, types)
        else:
            yield Member(name, None, ANY if value is None else types.shape(type(value)))


def _of_function(
    owner: str, method: str | None, function: Callable[..., Any], types: PythonTypes
) -> Member:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return Member(owner, method, ANY, {}, undeclared=["its parameters"])
    subject = getattr(function, "func", function)  # A partial has no hints of its own.
    if not inspect.isroutine(subject):
        subject = type(subject).__call__
    hints = types.hints_of(subject)
    parameters, undeclared = {}, []
    for name, parameter in signature.parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            undeclared.append(f"`{parameter.replace(annotation=parameter.empty)}`")
            continue
        shape = types.shape(hints.get(name, Any))
        needed = parameter.default is parameter.empty
        parameters[name] = shape if needed else optional(shape)
    result = types.shape(hints.get("return", Any))
    description = subject.__doc__ or "" if not inspect.isbuiltin(subject) else ""
    return Member(owner, method, result, parameters, description, undeclared)


def _of_tool(server: str, name: str, tool: Mapping[str, Any]) -> Member:
    schema, output = tool["input_schema"], tool["output_schema"]
    arguments = JsonTypes(schema).shape({**schema, "type": "object"})
    parameters: dict[str, ir.Shape] = {}
    if isinstance(arguments, ir.RecordShape):
        for parameter, shape in arguments.fields:
            needed = parameter in arguments.required
            parameters[parameter] = shape if needed else optional(shape)
    result = JsonTypes(output).shape(output)
    return Member(server, name, result, parameters, tool["description"] or "")
