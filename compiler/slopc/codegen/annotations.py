"""Annotations, before they are printed, and those of schemas and of the runtime's hints.

An annotation is a Python builtin's name, `Any`, a record, an imported class, or a tuple of
a generic, or `|`, and its arguments.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from slop_runtime.schemas.hints import is_typed_dict, shape_of_hint
from slopc import ir

Annotation = Hashable
ANY = "Any"
DECIMAL = ir.RuntimeName("decimal", "Decimal")
NO_RETURN = ir.RuntimeName("typing", "NoReturn")
_SCALAR_SHAPES: dict[str, Annotation] = {
    "string": "str",
    "number": ("|", "int", "float"),
    "decimal": DECIMAL,
    "any": ANY,
}


@dataclass(frozen=True)
class LiteralRecord:
    """The `TypedDict` of map literals that have the same keys, and keep them."""

    fields: tuple[tuple[str, Annotation], ...]
    word: str = field(compare=False)
    """The author's, from which the class gets its name."""


def of_shape(shape: ir.Shape) -> Annotation:
    match shape:
        case ir.ScalarShape():
            return _SCALAR_SHAPES.get(shape.kind, shape.kind)
        case ir.ListShape():
            return ("list", of_shape(shape.item))
        case ir.MapShape():
            return ("dict", "str", of_shape(shape.value))
        case ir.OptionalShape():
            return ("|", of_shape(shape.inner), "None")
    return shape


def of_hint(hint: Any) -> Annotation | None:
    """The annotation of a runtime function's result; None for a union and the like."""
    return ANY if hint is Any else _of_result(shape_of_hint(hint))


def _of_result(shape: ir.Shape) -> Annotation | None:
    match shape:
        case ir.ListShape(item) if shape.python_type in (None, set):
            return ("set" if shape.python_type else "list", _of_result(item) or ANY)
        case ir.MapShape(value):
            return ("dict", "str", _of_result(value) or ANY)
        case ir.RecordShape(name) if is_typed_dict(shape.python_type):
            return ir.RuntimeName(shape.python_type.__module__, name)
        case ir.ScalarShape(kind="string" | "int" | "float" | "bool"):
            return of_shape(shape)
    return None


def optional(annotation: Annotation) -> Annotation:
    return ANY if annotation == ANY else ("|", annotation, "None")


def without_none(annotation: Annotation) -> Annotation:
    match annotation:
        case ("|", inner, "None"):
            return inner
    return annotation
