"""Turns inferred types into annotations that `mypy --strict` accepts.

An annotation is a Python builtin's name, `Any`, a record, an imported class, or a tuple of
a generic and its arguments. A union is `Any`: mypy would demand checks that the helpers do.
"""

from collections.abc import Hashable
from typing import Any

from slop_runtime.schemas.hints import is_typed_dict, shape_of_hint
from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.types import Cell, Type
from slopc.facts.program import Facts

Annotation = Hashable
ANY = "Any"
MAX_DEPTH = 3
_SCALARS = {t.BOOL: "bool", t.INT: "int", t.FLOAT: "float", t.STR: "str"}
_SCALAR_SHAPES: dict[str, Annotation] = {
    "string": "str",
    "number": ("|", "int", "float"),
    "decimal": ir.RuntimeName("decimal", "Decimal"),
    "any": ANY,
}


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


def of_type(value: Type, facts: Facts, depth: int = 0) -> Annotation:
    if value.kinds in _SCALARS:
        return ANY if depth and value.words else _SCALARS[value.kinds]
    if value.kinds not in (t.LIST, t.MAP, t.SET) or depth == MAX_DEPTH:
        return ANY
    if any(cell.shape or cell.record for cell in value.cells):
        declared = {_declared(cell) for cell in value.cells}
        return declared.pop() if len(declared) == 1 else ANY
    if value.kinds == t.MAP:
        return ("dict", "str", of_type(facts.store.values(value), facts, depth + 1))
    items = of_type(facts.store.elements(value), facts, depth + 1)
    return ("list" if value.kinds == t.LIST else "set", items)


def _declared(cell: Cell) -> Annotation:
    """A value that the program changes may no longer fit what was declared."""
    if cell.shape is not None and cell.keeps_shape:
        return of_shape(cell.shape)
    return of_hint(cell.record) if cell.record and not cell.mutated else ANY
