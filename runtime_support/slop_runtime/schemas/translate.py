"""Turns every way of writing a schema into JSON Schema."""

import dataclasses
import enum
import sys
from collections.abc import Mapping, Sequence
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    Required,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas.constraint import Constraint, constrain
from slop_runtime.schemas.words import read_type

Node = dict[str, Any]
FLOAT_MARK = "x-float"
"""Tells `float` from `number`, which JSON Schema cannot. It never leaves the runtime."""
MAX_DEPTH = 60

_SPELLINGS: dict[str, Node] = {
    "string str": {"type": "string"},
    "int integer": {"type": "integer"},
    "float": {"type": "number", FLOAT_MARK: True},
    "number": {"type": "number"},
    "bool boolean": {"type": "boolean"},
    "list array": {"type": "array"},
    "object map dict": {"type": "object"},
    "none null": {"type": "null"},
    "any ...": {},
}
_WORDS = {word: node for words, node in _SPELLINGS.items() for word in words.split()}
_CLASS_FORMATS = {
    "datetime.datetime": "date-time",
    "datetime.date": "date",
    "uuid.UUID": "uuid",
}
_MEMBER_TYPES = {str: "string", int: "integer", bool: "boolean", float: "number"}
_SEQUENCES = (list, set, frozenset, Sequence)


def translate(schema: Any, depth: int = 0) -> Node:
    """The result may share parts with others, so it must not be changed."""
    if depth > MAX_DEPTH:
        raise ScriptError(
            f"bad schema: it contains itself, or nests more than {MAX_DEPTH} deep"
        )
    if isinstance(schema, str):
        return _of_word(schema, depth + 1)
    if isinstance(schema, dict):
        return _of_map(schema, depth + 1)
    if isinstance(schema, list):
        if len(schema) > 1:
            raise ScriptError(
                "bad schema: a list holds one type, as in [string];"
                " for a choice of values write enum(...)"
            )
        return _list_of(schema[0] if schema else Any, depth + 1)
    if get_origin(schema) is not None:
        return _of_generic(schema, depth + 1)
    if schema is Any or schema is object or schema is ...:
        return {}
    if isinstance(schema, type):
        return _of_class(schema, depth + 1)
    return _of_builtin(schema)


def _not_a_type(shown: str) -> ScriptError:
    return ScriptError(
        f"bad schema: {shown} is not a type (types: string, int, float, number, bool,"
        " list(T), enum(a, b), object, any, T?, or a map of fields)"
    )


def _of_word(written: str, depth: int) -> Node:
    if written in _WORDS:
        return _WORDS[written]
    schema = read_type(written)
    if schema == written:
        raise _not_a_type(f"`{written[:80]}`")
    return translate(schema, depth)


def _of_builtin(function: Any) -> Node:
    from slop_runtime import builtins
    from slop_runtime.schemas.reasons import show

    for word in ("int", "float", "bool", "list", "str", "dict", "map"):
        if callable(function) and function is getattr(builtins, word):
            return _WORDS[word]
    raise _not_a_type(show(function))


def _of_map(schema: dict[str, Any], depth: int) -> Node:
    if "$enum" in schema:
        return _enum_of(schema["$enum"])
    if "$optional" in schema:
        return _union_of([schema["$optional"], NoneType], depth)
    if "$type" in schema:
        bounds = {name: bound for name, bound in schema.items() if name != "$type"}
        return constrain(translate(schema["$type"], depth), bounds)
    if _is_json_schema(schema):
        from slop_runtime.schemas.validation import checked_json_schema

        return checked_json_schema(schema)
    fields = {name: translate(field, depth) for name, field in schema.items()}
    return _record(fields, [name for name in fields if not is_nullable(fields[name])])


def _is_json_schema(schema: dict[str, Any]) -> bool:
    fields = schema.get("properties")
    return "$schema" in schema or (
        schema.get("type") == "object"
        and isinstance(fields, dict)
        and all(isinstance(field, dict) for field in fields.values())
    )


def is_nullable(node: Node) -> bool:
    return any(option.get("type") == "null" for option in node.get("anyOf", [node]))


def _record(fields: dict[str, Node], required: list[str]) -> Node:
    if not fields:
        return {"type": "object"}
    return {"type": "object", "properties": fields, "required": required}


def _list_of(item: Any, depth: int) -> Node:
    node = translate(item, depth)
    return {"type": "array", "items": node} if node else {"type": "array"}


def _enum_of(members: Any) -> Node:
    if not isinstance(members, (list, tuple)) or not members:
        raise ScriptError("bad schema: an enum needs at least one member")
    kinds = {
        _MEMBER_TYPES.get(type(member)) for member in members if member is not None
    }
    if None in kinds:
        raise ScriptError("bad schema: enum members are strings, numbers or bools")
    if len(kinds) == 1 and None not in members:
        return {"type": kinds.pop(), "enum": list(members)}
    return {"enum": list(members)}


def _union_of(members: Sequence[Any], depth: int) -> Node:
    if int in members and float in members:
        members = ["number" if m is float else m for m in members if m is not int]
    options: list[Node] = []
    for member in members:
        node = translate(member, depth)
        options += [each for each in node.get("anyOf", [node]) if each not in options]
    return options[0] if len(options) == 1 else {"anyOf": options}


def _of_generic(schema: Any, depth: int) -> Node:
    origin, arguments = get_origin(schema), get_args(schema)
    if origin is Annotated:
        node = translate(arguments[0], depth)
        for note in arguments[1:]:
            if isinstance(note, Constraint):
                node = constrain(node, note.bounds)
        return node
    if origin in (Required, NotRequired):
        return translate(arguments[0], depth)
    if origin in (Union, UnionType):
        return _union_of(arguments, depth)
    if origin is Literal:
        return _enum_of(arguments)
    if origin in _SEQUENCES or (origin is tuple and arguments[1:] == (...,)):
        return _list_of(arguments[0] if arguments else Any, depth)
    if origin is tuple:
        size = len(arguments)
        places = [translate(argument, depth) for argument in arguments]
        return constrain(
            {"type": "array", "prefixItems": places}, {"min": size, "max": size}
        )
    if origin in (dict, Mapping):
        values = translate(arguments[1], depth) if arguments else {}
        return {
            "type": "object",
            **({"additionalProperties": values} if values else {}),
        }
    raise _not_a_type(f"`{schema}`")


def _of_class(schema: Any, depth: int) -> Node:
    if schema in (str, int, float, bool, list, dict):
        return _WORDS[schema.__name__]
    if schema is NoneType:
        return _WORDS["none"]
    if hasattr(schema, "__required_keys__"):
        return _of_typed_dict(schema, depth)
    if hasattr(schema, "model_json_schema"):
        return _of_pydantic(schema)
    if dataclasses.is_dataclass(schema):
        return _of_dataclass(schema, depth)
    if issubclass(schema, enum.Enum):
        return _enum_of([member.value for member in schema])
    if form := _CLASS_FORMATS.get(f"{schema.__module__}.{schema.__name__}"):
        return {"type": "string", "format": form}
    raise _not_a_type(f"`{schema.__name__}`")


def field_types(schema: Any) -> dict[str, Any]:
    """The annotations of a class, whose module need not be in `sys.modules`."""
    namespace: dict[str, Any] | None = None if schema.__module__ in sys.modules else {}
    try:
        return get_type_hints(schema, namespace, include_extras=True)
    except NameError as failure:
        raise ScriptError(f"bad schema: in `{schema.__name__}`, {failure}") from None


def _of_typed_dict(schema: Any, depth: int) -> Node:
    types = field_types(schema)
    required = [
        name
        for name, kind in types.items()
        if name in schema.__required_keys__ and get_origin(kind) is not NotRequired
    ]
    return _record({name: translate(types[name], depth) for name in types}, required)


def _of_dataclass(schema: Any, depth: int) -> Node:
    types = field_types(schema)
    fields = [field for field in dataclasses.fields(schema) if field.init]
    nodes = {field.name: translate(types[field.name], depth) for field in fields}
    required = [
        field.name
        for field in fields
        if field.default is field.default_factory is dataclasses.MISSING
        and not is_nullable(nodes[field.name])
    ]
    return _record(nodes, required)


def _of_pydantic(model: Any) -> Node:
    """Definitions are written out in place, so that the model can sit in another type."""
    root = dict(model.model_json_schema())
    definitions = root.pop("$defs", {})

    def inline(part: Any, within: tuple[str, ...]) -> Any:
        if isinstance(part, list):
            return [inline(each, within) for each in part]
        if not isinstance(part, dict):
            return part
        rest = {
            key: inline(value, within)
            for key, value in part.items()
            if not (key == "discriminator" and "oneOf" in part)
        }
        if not isinstance(rest.get("$ref"), str):
            return rest
        name = rest.pop("$ref").rpartition("/")[2]
        if name in within:  # The model checks the deeper levels when it is built.
            return {"type": "object", "description": f"Another {name}", **rest}
        return {**inline(definitions[name], (*within, name)), **rest}

    node: Node = inline(root, ())
    return node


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
