"""Fits a JSON Schema to the subset that providers can enforce as the model writes."""

import re
from collections.abc import Set
from typing import Any

from slop_runtime.llm.backends.choices import Choices, Form
from slop_runtime.llm.messages import as_text
from slop_runtime.schemas.translate import Node, is_nullable, map_nodes

_STRUCTURE = frozenset(
    "type properties required items enum const anyOf description".split()
)
_DROPPED = frozenset("title default examples additionalProperties".split())
# Not `pattern`: one that a server cannot compile costs the whole grammar, or the call.
_OPENAI_ENFORCES = frozenset({"minimum", "maximum", "minItems", "maxItems"})
_NOT_IN_STRICT_LITERALS = re.compile(r'["\\\x00-\x1f]')
_SCALARS = {str: "string", bool: "boolean", int: "integer", float: "number"}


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


def unless_refused(choices: Choices, form: Node) -> Node | None:
    loss = (
        "refused a schema, so its replies are held to it by instruction and validation"
    )
    chosen: Node | None = choices.pick("schema", Form(form), Form(None, loss))
    return chosen


def for_openai(schema: Node, choices: Choices) -> Node | None:
    """The format that both of OpenAI's APIs take: strict, where that is allowed."""
    if schema.get("type") != "object":
        return None
    strict = closed(schema, _OPENAI_ENFORCES, all_required=True)
    for node in _nodes(strict or {}):
        names = [*node.get("enum", ()), node.get("const"), *node.get("properties", ())]
        if any(_NOT_IN_STRICT_LITERALS.search(str(name)) for name in names):
            strict = None
    form = {"name": "reply", "strict": bool(strict), "schema": strict or schema}
    return unless_refused(choices, form)


def unions_and_optional(schema: Node) -> tuple[int, int]:
    """How many fields have several types, and how many may be left out."""
    nodes = _nodes(schema)
    unions = sum("anyOf" in node or type(node.get("type")) is list for node in nodes)
    optional = sum(
        len(node.get("properties", {}).keys() - node.get("required", ()))
        for node in nodes
    )
    return unions, optional


def _nodes(schema: Node) -> list[Node]:
    found: list[Node] = []

    def note(node: Node) -> Node:
        found.append(node)
        return node

    map_nodes(schema, note)
    return found


def in_words(node: Node, keywords: Set[str]) -> Node:
    """A copy in which those keywords have become words of the description."""
    result = {key: node[key] for key in node if key not in keywords}
    if moved := {key: node[key] for key in node if key in keywords}:
        result["description"] = (
            f"{node.get('description', '')} {as_text(moved)}".strip()
        )
    return result


def type_of_members(node: Node) -> list[str]:
    """The types of an enum's or a constant's members, with "" for a list or map."""
    members = node.get("enum", [node["const"]] if "const" in node else [])
    names = (
        "null" if each is None else _SCALARS.get(type(each), "") for each in members
    )
    return list(dict.fromkeys(names))


def _typed_members(node: Node) -> Node:
    """Providers want an enum's type spelt out, and take only scalars as its members."""
    kinds = type_of_members(node)
    if "" in kinds:
        raise _Inexpressible
    if "type" in node or len(kinds) == 1:
        return {"type": kinds[0], **node} if kinds else node
    members = node["enum"]
    options = [
        {
            "type": kind,
            "enum": [m for m in members if type_of_members({"const": m}) == [kind]],
        }
        for kind in kinds
    ]
    return {key: node[key] for key in node if key != "enum"} | {"anyOf": options}


def closed(schema: Node, kept: frozenset[str], all_required: bool) -> Node | None:
    """The schema with closed maps, or None if it has a free-form part.

    Keywords other than structure and those `kept` become words of the description.
    """

    def close(node: Node) -> Node:
        if node.keys() & {"enum", "const"}:
            node = _typed_members(node)
        if not node.keys() & {"type", "anyOf"}:
            raise _Inexpressible
        useful = {key: node[key] for key in node if key not in _DROPPED}
        result = in_words(useful, useful.keys() - _STRUCTURE - kept)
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
