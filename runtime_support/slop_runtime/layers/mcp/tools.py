"""Turns a program's call into a tool's arguments, and the tool's result into a value."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from slop_runtime.base.errors import ServiceError
from slop_runtime.spec.services import spelled_as

if TYPE_CHECKING:
    from mcp.types import CallToolResult, ContentBlock, Tool


class SessionLost(ServiceError):
    """An HTTP server refused a call, because it has forgotten this client."""


def tool_arguments(
    label: str, tool: Tool, args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> dict[str, Any]:
    """Positional arguments take the names of the tool's parameters, in order."""
    parameters = tool.input_schema.get("properties") or {}
    if len(args) > len(parameters):
        names = ", ".join(parameters) or "no arguments"
        raise ServiceError(f"{label} takes {names}, but was given {len(args)} in a row")
    arguments = dict(zip(parameters, args))
    for given, value in kwargs.items():
        name = spelled_as(given, parameters) or given
        if name in arguments:
            raise ServiceError(f"{label} was given `{name}` twice")
        arguments[name] = value
    return arguments


def result_schema(tool: Tool) -> dict[str, Any] | None:
    """The schema of the value that a program gets from the tool."""
    schema = tool.output_schema
    if schema is None or not _wraps_result(tool):
        return schema
    shared = {"$defs": schema["$defs"]} if "$defs" in schema else {}
    return {**schema["properties"]["result"], **shared}


def _wraps_result(tool: Tool) -> bool:
    """Structured results must be objects, so servers put any other in `{"result": ...}`."""
    schema = tool.output_schema or {}
    # A title of its own marks a real record whose one field happens to have that name.
    made_up = str(schema.get("title", "Output")).endswith("Output")
    return list(schema.get("properties") or ()) == ["result"] and bool(
        made_up or schema.get("x-fastmcp-wrap-result")
    )


def result_value(
    label: str, tool: Tool, result: CallToolResult, form: str | None = None
) -> Any:
    """`form` is that of a declared answer, which settles how loose blocks are read."""
    structured = result.structured_content
    if result.is_error:
        texts = [block.text for block in result.content if block.type == "text"]
        reason = "\n".join(texts) or "the tool gave no reason"
        raise ServiceError(f"{label} failed: {reason}", data=structured)
    if structured is not None:
        wrapped = _wraps_result(tool) and isinstance(structured, dict)
        return structured.get("result") if wrapped else structured
    texts = [block.text for block in result.content if block.type == "text"]
    if form in ("string", "decimal") and texts and len(texts) == len(result.content):
        return "\n".join(texts)
    values = [_block_value(block) for block in result.content]
    if form == "list" and [type(value) for value in values] != [list]:
        return values
    return values[0] if len(values) == 1 else values or None


def dropped_blocks(result: CallToolResult) -> list[str]:
    """The types of the blocks that hold something which the structured result lacks."""
    structured = result.structured_content
    if structured is None or result.is_error:
        return []
    held = [structured]
    for part in structured.values() if isinstance(structured, dict) else [structured]:
        held += [part, *part] if isinstance(part, list) else [part]
    return [
        block.type
        for block in result.content
        if not any(spelling in held for spelling in _spellings(block))
    ]


def _spellings(block: ContentBlock) -> list[Any]:
    if block.type == "text":
        return [block.text, _block_value(block)]
    return [block.model_dump(mode="json", exclude_none=True, by_alias=True)]


def _block_value(block: ContentBlock) -> Any:
    if block.type != "text":
        return block.model_dump(mode="json", exclude_none=True)
    try:
        value = json.loads(block.text, parse_constant=int)  # `int` refuses NaN.
    except (ValueError, RecursionError):
        return block.text
    # Text such as the version "1.10" or the hash "12e4" only looks like a number.
    exact = isinstance(value, (dict, list)) or json.dumps(value) == block.text
    return value if exact else block.text
