"""Reads a host's types as shapes that a declaration can state and every answer meets."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite
from typing import Annotated, Any, get_args, get_origin

from slop_runtime.schemas import shapes
from slop_runtime.schemas.constraint import Constraint
from slop_runtime.schemas.hints import HintReader, is_typed_dict
from slop_runtime.schemas.shapes import ANY
from slop_runtime.schemas.translate import NodeReader
from slopc import ir

_MAX_DEPTH = 20
_BOUNDS = {"ge": "min", "le": "max", "min_length": "min", "max_length": "max"}
"""Those of Pydantic and of `annotated_types`, and our words for them."""


class PythonTypes(HintReader):
    """A class that holds itself is `any` where it comes back."""

    max_depth = _MAX_DEPTH

    def __init__(self) -> None:
        self._classes: dict[type, ir.Shape] = {}

    def shape(self, hint: Any, depth: int = 0) -> ir.Shape:
        if get_origin(hint) is Annotated:
            inner, *notes = get_args(hint)
            return shapes.bounded(self.shape(inner, depth), _bounds_in(notes))
        if hasattr(hint, "__supertype__"):  # A `NewType`.
            return self.shape(hint.__supertype__, depth)
        if get_origin(hint) is not None or not isinstance(hint, type):
            return super().shape(hint, depth)
        if hint not in self._classes:
            self._classes[hint] = ANY
            self._classes[hint] = super().shape(hint, depth)
        return self._classes[hint]

    def pydantic_model(self, model: Any, depth: int) -> ir.Shape:
        decorators = model.__pydantic_decorators__
        if decorators.model_serializers:
            return ANY
        if model.__pydantic_root_model__:
            return self.shape(model.model_fields["root"].annotation, depth)
        rewritten = {
            n for d in decorators.field_serializers.values() for n in d.info.fields
        }
        by_alias = model.model_config.get("serialize_by_alias")
        fields, required = [], []
        for name, field in (model.model_fields | model.model_computed_fields).items():
            if getattr(field, "exclude", False):
                continue
            hint = field.annotation if name in model.model_fields else field.return_type
            notes = getattr(field, "metadata", [])
            is_rewritten = not rewritten.isdisjoint({name, "*"}) or any(
                type(note).__name__.endswith("Serializer") for note in notes
            )
            shape = shapes.bounded(self.shape(hint, depth + 1), _bounds_in(notes))
            key = by_alias and getattr(field, "serialization_alias", None) or name
            fields.append((key, ANY if is_rewritten else shape))
            required += [key] * (name in model.model_fields and field.is_required())
        return ir.RecordShape(
            model.__name__, tuple(fields), (), tuple(required), python_type=model
        )


def _bounds_in(notes: Sequence[Any]) -> shapes.Bounds:
    found: dict[str, Any] = {}
    for note in notes:
        if isinstance(note, Constraint):
            found |= note.bounds
        found |= _bounds_in(getattr(note, "metadata", ()))
        for theirs, ours in _BOUNDS.items():
            if (bound := getattr(note, theirs, None)) is not None:
                found[ours] = bound
    return tuple(found.items())


class JsonTypes(NodeReader):
    """A definition is named by its key, and is `any` where it comes back."""

    def __init__(self, root: Any) -> None:
        super().__init__(root)
        self._references: dict[str, ir.Shape] = {"#": ANY}

    def shape(self, node: Any, depth: int = 0) -> ir.Shape:
        reference = node.get("$ref") if isinstance(node, dict) else None
        if not isinstance(reference, str):
            return super().shape(node, depth)
        if reference not in self._references:
            self._references[reference] = ANY
            found = super().shape(node, 0 if depth < _MAX_DEPTH else depth)
            if isinstance(found, ir.RecordShape):
                found = replace(found, name=reference.rpartition("/")[2])
            self._references[reference] = found
        return self._references[reference]


class Declarable:
    """Drops what the schema language cannot say. One class gets one shape, so read the
    answers first: an argument may leave out a field that has a default, and they do not.
    """

    def __init__(self) -> None:
        self._records: dict[int, tuple[ir.Shape, ir.Shape]] = {}

    def shape(self, shape: ir.Shape, is_answer: bool) -> ir.Shape:
        match shape:
            case ir.OptionalShape(inner):
                return optional(self.shape(inner, is_answer))
            case shapes.UnionShape(options=options):
                members = [getattr(option, "members", None) for option in options]
                return _enum(sum(filter(None, members), ())) if all(members) else ANY
            case ir.ScalarShape(kind) if kind not in ("any", "none"):
                return ir.ScalarShape(kind, _limits(shape) if kind != "bool" else ())
            case ir.EnumShape(members):
                return _enum(members)
            case ir.ListShape(item, places=places):
                item = places[0] if len(set(places)) == 1 else item
                return ir.ListShape(self.shape(item, is_answer), _limits(shape))
            case ir.MapShape(value):
                return ir.MapShape(self.shape(value, is_answer))
            case ir.RecordShape():
                # By identity: shared parts make a shape too large to hash.
                if id(shape) not in self._records:
                    self._records[id(shape)] = (shape, self._record(shape, is_answer))
                return self._records[id(shape)][1]
        return ANY

    def _record(self, record: ir.RecordShape, is_answer: bool) -> ir.Shape:
        hinted = record.python_type
        has_all = is_answer and hinted is not None and not is_typed_dict(hinted)
        fields = {name: self.shape(field, is_answer) for name, field in record.fields}
        for name in () if has_all else fields.keys() - record.required:
            fields[name] = optional(fields[name])
        # These keys mean something else in a schema.
        kept = tuple(field for field in fields.items() if not field[0].startswith("$"))
        return ir.RecordShape(record.name, kept) if kept else ir.MapShape()


def optional(shape: ir.Shape) -> ir.Shape:
    return shape if isinstance(shape, ir.OptionalShape) else ir.OptionalShape(shape)


def _enum(members: tuple[Any, ...]) -> ir.Shape:
    given = tuple(dict.fromkeys(member for member in members if member is not None))
    kinds = set(map(type, given))
    shape: ir.Shape = ANY
    if kinds == {bool}:
        shape = ir.ScalarShape("bool")
    elif kinds and kinds <= {str, int}:
        shape = ir.EnumShape(given)
    return optional(shape) if None in members else shape


def _limits(shape: ir.ScalarShape | ir.ListShape) -> shapes.Bounds:
    """Formats and patterns are left out: a host may mean them more loosely than we do."""
    is_length = isinstance(shape, ir.ListShape) or shape.kind == "string"
    limits = {
        word[:3]: bound
        for word, bound in shape.constraints
        if word.startswith(("min", "max"))
        and (type(bound) is int or type(bound) is float and isfinite(bound))
        and (not is_length or type(bound) is int and bound >= 0)
    }
    return tuple(sorted(limits.items(), reverse=True))
