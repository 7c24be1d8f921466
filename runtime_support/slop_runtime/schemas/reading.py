"""Reads a schema as a program or a host gives it: words, plain data, hints or JSON Schema."""

import dataclasses
import json
from inspect import isfunction
from typing import Any, get_origin

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas import shapes
from slop_runtime.schemas.hints import HintReader, evaluated_hints
from slop_runtime.schemas.reasons import show
from slop_runtime.schemas.shapes import ANY, NONE, TYPE_WORDS, WORD_SHAPES, Shape

_BUILTINS = "slop_runtime.builtins."
_QUOTED_ONLY = {"none": NONE, "null": NONE, "...": ANY}


def shape_of(schema: Any) -> Shape:
    """Unlike `shape_of_hint`, it refuses what has no shape."""
    return _SchemaReader().shape(schema)


class _SchemaReader(HintReader):
    max_depth = 60

    def too_deep(self, hint: Any) -> Shape:
        raise ScriptError(
            f"bad schema: it contains itself, or nests more than {self.max_depth} deep"
        )

    def unknown(self, hint: Any, depth: int) -> Shape:
        if isinstance(hint, str):
            return self._text(hint, depth + 1)
        if isinstance(hint, dict):
            return self._map(hint, depth + 1)
        if isinstance(hint, list):
            if len(hint) > 1:
                raise ScriptError(
                    "bad schema: a list holds one type, as in [string];"
                    " for a choice of values write enum(...)"
                )
            return shapes.ListShape(self.shape(hint[0], depth + 1) if hint else ANY)
        if get_origin(hint) is not None:
            raise _not_a_type(f"`{hint}`")
        if isinstance(hint, type):
            raise _not_a_type(f"`{hint.__name__}`")
        # In `{n: int}`, kept in a variable, `int` is the builtin of that name.
        is_builtin = isfunction(hint) and hint.__module__.startswith(_BUILTINS)
        if is_builtin and hint.__name__ in TYPE_WORDS.keys() - {"any"}:
            return self._text(hint.__name__, depth)
        raise _not_a_type(show(hint))

    def hints_of(self, subject: Any) -> dict[str, Any]:
        try:
            return evaluated_hints(subject)
        except NameError as failure:
            message = f"bad schema: in `{subject.__name__}`, {failure}"
            raise ScriptError(message) from None

    def dataclass_fields(self, record: Any) -> list[dataclasses.Field[Any]]:
        return [part for part in dataclasses.fields(record) if part.init]

    def pydantic_model(self, model: Any, depth: int) -> Shape:
        root = dict(model.model_json_schema())
        definitions = root.pop("$defs", {})
        return shapes.JsonShape(document=json.dumps(_inlined(root, definitions, ())))

    def _text(self, written: str, depth: int) -> Shape:
        if written in TYPE_WORDS:
            return WORD_SHAPES[TYPE_WORDS[written]]
        if written in _QUOTED_ONLY:
            return _QUOTED_ONLY[written]
        from slop_runtime.schemas.words import read_type

        schema = read_type(written)
        if schema == written:
            raise _not_a_type(f"`{written[:80]}`")
        return self.shape(schema, depth)

    def _map(self, schema: dict[str, Any], depth: int) -> Shape:
        if "$enum" in schema:
            is_list = isinstance(schema["$enum"], (list, tuple))
            return shapes.EnumShape(tuple(schema["$enum"]) if is_list else ())
        if "$optional" in schema:
            return shapes.optional(self.shape(schema["$optional"], depth))
        if schema.keys() == {"$values"}:
            return shapes.MapShape(self.shape(schema["$values"], depth))
        if "$type" in schema:
            bounds = tuple(pair for pair in schema.items() if pair[0] != "$type")
            return shapes.bounded(self.shape(schema["$type"], depth), bounds)
        if _is_json_schema(schema):
            from slop_runtime.schemas.other_keywords import checked_document

            return shapes.JsonShape(document=checked_document(schema))
        fields = tuple((name, self.shape(schema[name], depth)) for name in schema)
        return shapes.RecordShape("", fields)


def _not_a_type(shown: str) -> ScriptError:
    return ScriptError(
        f"bad schema: {shown} is not a type (types: string, int, float, number, decimal,"
        " bool, list(T), map(T), enum(a, b), object, any, T?, or a map of fields)"
    )


def _is_json_schema(schema: dict[str, Any]) -> bool:
    fields = schema.get("properties")
    return "$schema" in schema or (
        schema.get("type") == "object"
        and isinstance(fields, dict)
        and all(isinstance(field, dict) for field in fields.values())
    )


def _inlined(part: Any, definitions: dict[str, Any], within: tuple[str, ...]) -> Any:
    """Definitions are written out in place, so that a model can sit in another type."""
    if isinstance(part, list):
        return [_inlined(each, definitions, within) for each in part]
    if not isinstance(part, dict):
        return part
    rest = {
        key: _inlined(value, definitions, within)
        for key, value in part.items()
        if not (key == "discriminator" and "oneOf" in part)
    }
    if not isinstance(rest.get("$ref"), str):
        return rest
    name = rest.pop("$ref").rpartition("/")[2]
    if name in within:  # The model checks the deeper levels when it is built.
        return {"type": "object", "description": f"Another {name}", **rest}
    return {**_inlined(definitions[name], definitions, (*within, name)), **rest}
