"""Fits a JSON Schema to the subset that providers can enforce as the model writes."""

from typing import Any

from slop_runtime.llm.messages import as_text
from slop_runtime.schemas.translate import Node, is_nullable, map_nodes

_STRUCTURE = frozenset(
    "type properties required items enum const anyOf description".split()
)
_DROPPED = frozenset("title default examples additionalProperties".split())


class _Inexpressible(Exception):
    """Enforcing this would forbid values that the schema allows."""


def as_object(schema: Node) -> Node:
    """Providers want a map at the top. Reading the reply takes the value out again."""
    if schema.get("type") == "object" or not schema or _may_be_object(schema):
        return schema
    return {"type": "object", "properties": {"value": schema}, "required": ["value"]}


def _may_be_object(schema: Node) -> bool:
    return any(option.get("type") == "object" for option in schema.get("anyOf", ()))


def instruction(schema: Node) -> str:
    """Sent as well, because some servers ignore a native schema, or hide it from the model."""
    return f"Reply with only JSON that fits this JSON Schema:\n{as_text(schema)}"


def closed(schema: Node, kept: frozenset[str], all_required: bool) -> Node | None:
    """The schema with closed maps, or None if it has a free-form part.

    Keywords other than structure and those `kept` become words of the description.
    """

    def close(node: Node) -> Node:
        if not node.keys() & {"type", "enum", "const", "anyOf"}:
            raise _Inexpressible
        result = {key: node[key] for key in node if key in _STRUCTURE | kept}
        others = {
            key: node[key] for key in node if key not in _STRUCTURE | kept | _DROPPED
        }
        if others:
            result["description"] = (
                f"{node.get('description', '')} {as_text(others)}".strip()
            )
        if node.get("type") == "array" and "items" not in node:
            raise _Inexpressible
        if node.get("type") == "object":
            if "properties" not in node or node.get("additionalProperties"):
                raise _Inexpressible
            result["additionalProperties"] = False
            if all_required:
                _require_all(result)
        return result

    try:
        result: Node = map_nodes(schema, close)
    except _Inexpressible:
        return None
    return result if result.get("type") == "object" else None


def _require_all(node: Node) -> None:
    """A field that could be left out can be null instead."""
    fields: dict[str, Any] = node["properties"]
    for name, field in fields.items():
        if name not in node.get("required", ()) and not is_nullable(field):
            fields[name] = {"anyOf": [field, {"type": "null"}]}
    node["required"] = list(fields)
