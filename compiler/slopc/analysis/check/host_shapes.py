"""Reads the host's types, Python annotations and JSON Schema, as shapes.

Whatever a shape cannot say becomes `ANY`, about which the checker says nothing.
"""

import dataclasses
import typing
from collections import abc
from enum import Enum
from types import NoneType, UnionType
from typing import Any

from slopc import ir

ANY = ir.ScalarShape("any")
MAX_DEPTH = 5
_STRING = ir.ScalarShape("string")
_NUMBER = ir.ScalarShape("number")
_OF_CLASS: dict[object, ir.Shape] = {
    str: _STRING,
    int: ir.ScalarShape("int"),
    float: _NUMBER,
    bool: ir.ScalarShape("bool"),
    dict: ir.MapShape(),
    abc.Mapping: ir.MapShape(),
}
_OF_JSON_TYPE = {
    "string": _STRING,
    "integer": _OF_CLASS[int],
    "number": _NUMBER,
    "boolean": _OF_CLASS[bool],
    "object": ir.MapShape(),
}
_WRAPPERS = (typing.Annotated, typing.Required, typing.NotRequired)


def annotations_of(subject: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(subject)
    except Exception:  # They are the host's code, and may name what is not imported.
        written = getattr(subject, "__annotations__", {})
        return dict(written) if isinstance(written, dict) else {}


def of_annotation(hint: Any, depth: int = 0) -> ir.Shape:
    origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
    if depth > MAX_DEPTH or not isinstance(origin, abc.Hashable):
        return ANY
    if origin in _WRAPPERS:
        return of_annotation(parts[0], depth)
    if origin in (abc.Awaitable, abc.Coroutine) and parts:
        return of_annotation(parts[-1], depth)
    if origin in (UnionType, typing.Union):
        given = [of_annotation(part, depth) for part in parts if part is not NoneType]
        return _union(given, NoneType in parts)
    if origin is typing.Literal:
        return _enum(parts)
    if origin is list or (origin is tuple and parts[1:] == (...,)):
        return ir.ListShape(of_annotation(parts[0], depth + 1) if parts else ANY)
    if origin is abc.Sequence and parts and parts[0] is not str:
        return ir.ListShape(of_annotation(parts[0], depth + 1))
    if isinstance(origin, type) and issubclass(origin, Enum):
        return _enum([member.value for member in origin])
    fields = _fields_of(origin) if isinstance(origin, type) else None
    if fields is None:
        return _OF_CLASS.get(origin, ANY)
    shapes = {name: of_annotation(each, depth + 1) for name, each in fields.items()}
    for name in getattr(origin, "__optional_keys__", ()):
        shapes[name] = _union([shapes.get(name, ANY)], True)
    return ir.RecordShape(getattr(origin, "__name__", ""), tuple(shapes.items()))


def _fields_of(record: type) -> dict[str, Any] | None:
    if hasattr(record, "__optional_keys__"):  # Also a TypedDict of typing_extensions.
        return annotations_of(record)
    if dataclasses.is_dataclass(record):
        hints = annotations_of(record)
        return {f.name: hints.get(f.name, Any) for f in dataclasses.fields(record)}
    model: Any = record
    if hasattr(model, "model_fields") and model.model_config.get("extra") != "allow":
        declared = {name: f.annotation for name, f in model.model_fields.items()}
        return declared | dict.fromkeys(model.model_computed_fields, Any)
    return None


def of_json_schema(schema: Any, root: Any = None, depth: int = 0) -> ir.Shape:
    root = schema if root is None else root
    if not isinstance(schema, dict) or depth > 2 * MAX_DEPTH:
        return ANY
    if isinstance(reference := schema.get("$ref"), str):
        target = root
        for step in reference.split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        return of_json_schema(target, root, depth + 1)
    kind = schema.get("type")
    choices = schema.get("anyOf") or schema.get("oneOf")
    if isinstance(kind, list) and not choices:
        choices = [{**schema, "type": each} for each in kind]
    if isinstance(choices, list):
        given = [
            c for c in choices if not isinstance(c, dict) or c.get("type") != "null"
        ]
        shapes = [of_json_schema(each, root, depth + 1) for each in given]
        return _union(shapes, len(given) < len(choices))
    if isinstance(schema.get("enum"), list):
        return _enum(schema["enum"])
    if kind == "array":
        return ir.ListShape(of_json_schema(schema.get("items"), root, depth + 1))
    if kind == "object" and is_closed(schema) and schema.get("properties"):
        required = required_in(schema)
        fields = (
            (
                name,
                _union([of_json_schema(each, root, depth + 2)], name not in required),
            )
            for name, each in properties_in(schema).items()
        )
        return ir.RecordShape(str(schema.get("title", "")), tuple(fields))
    return _OF_JSON_TYPE.get(kind, ANY) if isinstance(kind, str) else ANY


def properties_in(schema: dict[str, Any]) -> dict[str, Any]:
    properties = schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def required_in(schema: dict[str, Any]) -> list[Any]:
    required = schema.get("required")
    return required if isinstance(required, list) else []


def is_closed(schema: dict[str, Any]) -> bool:
    """Whether the listed properties are all that are meant. Few schemas say so outright."""
    others = ("patternProperties", "allOf", "anyOf", "oneOf", "$ref")
    closed = schema.get("additionalProperties", False) is False
    return closed and not any(keyword in schema for keyword in others)


def _enum(members: abc.Sequence[Any]) -> ir.Shape:
    given = tuple(member for member in members if member is not None)
    if not given or any(type(member) not in (str, int, bool) for member in given):
        return ANY
    return _union([ir.EnumShape(given)], len(given) < len(members))


def _union(shapes: list[ir.Shape], or_none: bool) -> ir.Shape:
    shape = shapes[0] if len(shapes) == 1 else ANY
    wraps = or_none and not isinstance(shape, ir.OptionalShape)
    return ir.OptionalShape(shape) if wraps else shape
