"""Translates shapes to JSON Schema, and back."""

import json
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas import shapes
from slop_runtime.schemas.constraint import (
    DECIMAL_PATTERN,
    bounds_in,
    constrain,
    is_decimal,
)
from slop_runtime.schemas.shapes import ANY, Shape

Node = dict[str, Any]

JSON_TYPES = {
    "string": "string",
    "int": "integer",
    "float": "number",
    "number": "number",
    "bool": "boolean",
    "none": "null",
}
_SCALARS = {
    word: shapes.WORD_SHAPES.get(k, shapes.NONE) for k, word in JSON_TYPES.items()
}
_MEMBER_TYPES = {str: "string", int: "integer", bool: "boolean", float: "number"}
_NOTES = frozenset("title description default examples $defs".split())
_MAX_DEPTH = 60
_REFERENCE_DEPTH = 15
"""References can form circles, so only a few are followed."""


def node_of(shape: Shape) -> Node:
    """Its JSON Schema. A ScriptError says what is wrong with its bounds or members."""
    if not isinstance(shape, (shapes.OptionalShape, shapes.UnionShape)):
        node = _unbounded(shape)
        return constrain(node, dict(shape.constraints)) if shape.constraints else node
    options: list[Node] = []
    for node in map(node_of, shapes.options_of(shape)):
        options += [each for each in node.get("anyOf", [node]) if each not in options]
    return options[0] if len(options) == 1 else {"anyOf": options}


def _unbounded(shape: Shape) -> Node:
    match shape:
        case shapes.JsonShape():
            return dict(json.loads(shape.document))
        case shapes.ScalarShape(kind="decimal"):
            return {"type": "string", "format": "decimal", "pattern": DECIMAL_PATTERN}
        case shapes.ScalarShape():
            return {} if shape.kind == "any" else {"type": JSON_TYPES[shape.kind]}
        case shapes.EnumShape(members):
            if not members:
                raise ScriptError("bad schema: an enum needs at least one member")
            if any(m is not None and type(m) not in _MEMBER_TYPES for m in members):
                raise ScriptError(
                    "bad schema: enum members are strings, numbers or bools"
                )
            kind = type_of_members(members)
            return {**({"type": kind} if kind else {}), "enum": list(members)}
        case shapes.ListShape() if shape.places:
            return {"type": "array", "prefixItems": list(map(node_of, shape.places))}
        case shapes.ListShape(item):
            return {"type": "array", **_unless_any("items", item)}
        case shapes.MapShape(value):
            return {"type": "object", **_unless_any("additionalProperties", value)}
        case shapes.RecordShape() if shape.fields:
            fields = {name: node_of(field) for name, field in shape.fields}
            required = list(shape.required)
            return {"type": "object", "properties": fields, "required": required}
    return {"type": "object"}


def _unless_any(keyword: str, shape: Shape) -> Node:
    node = node_of(shape)
    return {keyword: node} if node else {}


def type_of_members(members: tuple[Any, ...]) -> str | None:
    """The JSON type that all the members of an enum have, if there is one."""
    kinds = {_MEMBER_TYPES.get(type(member)) for member in members}
    return kinds.pop() if len(kinds) == 1 else None


class NodeReader:
    """Reads the parts of one JSON Schema as shapes. It takes a malformed one too."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self.is_exact = True
        """Whether the shapes read so far say all that their parts of the schema say."""

    def shape(self, node: Any, depth: int = 0) -> Shape:
        if not isinstance(node, dict) or depth > _MAX_DEPTH:
            self.is_exact &= node is True
            return ANY
        unread = dict(node)
        shape = self._taken_from(unread, depth + 1)
        self.is_exact &= _NOTES.issuperset(unread)
        return shape

    def _taken_from(self, node: Node, depth: int) -> Shape:
        """Each keyword that the shape covers is taken out of the node."""
        if isinstance(node.get("$ref"), str):
            target = self._root
            for step in node["$ref"].split("/")[1:]:
                target = target.get(step) if isinstance(target, dict) else None
            return self.shape(target, depth + _REFERENCE_DEPTH)
        choices = _take(node, "anyOf", list) or node.get("oneOf")
        if not choices and (kinds := _take(node, "type", list)):
            choices = [{**node, "type": kind} for kind in kinds]
        if choices and isinstance(choices, list):
            return shapes.union_of(self.shape(each, depth) for each in choices)
        if members := tuple(_take(node, "enum", list)):
            self.is_exact &= not any(type(m) in (list, dict) for m in members)
            if node.get("type") == type_of_members(members):
                node.pop("type", None)
            return shapes.EnumShape(members)
        kind = _take(node, "type", str)
        if kind == "object":
            return self._object(node, depth)
        if is_decimal(node):
            del node["format"], node["pattern"]
            return shapes.ScalarShape(
                "decimal", bounds_in(node, "decimal"), python_type=str
            )
        if kind == "array":
            items = True if "prefixItems" in node else node.pop("items", True)
            return shapes.ListShape(self.shape(items, depth), bounds_in(node, kind))
        return shapes.bounded(_SCALARS.get(kind, ANY), bounds_in(node, kind))

    def _object(self, node: Node, depth: int) -> Shape:
        others: Shape | None = None
        if "patternProperties" in node or "allOf" in node:
            others = ANY
        elif node.get("additionalProperties", False) is not False:
            others = self.shape(node.pop("additionalProperties"), depth)
        written = _take(node, "properties", dict)
        fields = tuple((name, self.shape(written[name], depth)) for name in written)
        required = tuple(map(str, _take(node, "required", list)))
        if not (fields or required):
            return shapes.MapShape(others or ANY)
        name = str(node.get("title", ""))
        return shapes.RecordShape(name, fields, (), required, others)


def _take(node: Node, keyword: str, kind: type) -> Any:
    return node.pop(keyword) if isinstance(node.get(keyword), kind) else kind()


def is_nullable(node: Node) -> bool:
    return any(option.get("type") == "null" for option in node.get("anyOf", [node]))


def map_nodes(node: Any, change: Any) -> Any:
    """A copy of a JSON Schema, with `change` applied to each schema in it, inner first."""
    if not isinstance(node, dict):
        return node
    copy = dict(node)
    for key, part in node.items():
        if key in ("properties", "$defs"):
            copy[key] = {name: map_nodes(each, change) for name, each in part.items()}
        elif key in ("anyOf", "oneOf", "allOf", "prefixItems"):
            copy[key] = [map_nodes(each, change) for each in part]
        elif key in ("items", "additionalProperties"):
            copy[key] = map_nodes(part, change)
    return change(copy)
