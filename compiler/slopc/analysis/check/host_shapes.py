"""What the checker relies on in a host's type. The rest is `ANY`, and gives no finding."""

from collections.abc import Sequence
from typing import Any

from slop_runtime.schemas import shapes
from slop_runtime.schemas.hints import is_typed_dict, shape_of_hint
from slop_runtime.schemas.shapes import ANY as ANY
from slop_runtime.schemas.translate import NodeReader
from slopc import ir
from slopc.facts.inference.declared import HOST_DECIMAL


def of_annotation(hint: Any) -> ir.Shape:
    return _relied_on(shape_of_hint(hint))


def of_json_schema(schema: Any, root: Any) -> ir.Shape:
    return _relied_on(NodeReader(root).shape(schema))


def _relied_on(shape: ir.Shape) -> ir.Shape:
    hinted = shape.python_type
    match shape:
        case ir.OptionalShape(inner):
            return shapes.optional(_relied_on(inner))
        case ir.ScalarShape(kind="decimal"):
            return HOST_DECIMAL
        case ir.ScalarShape(kind) if hinted is None and kind != "none":
            return ir.ScalarShape("number" if kind == "float" else kind)
        case ir.EnumShape(members):
            given = tuple(member for member in members if member is not None)
            if given and all(type(member) in (str, int, bool) for member in given):
                enum = ir.EnumShape(given)
                return enum if given == members else shapes.optional(enum)
        case ir.ListShape(item) if hinted in (None, tuple, Sequence):
            may_be_text = hinted is Sequence and item == ir.ScalarShape("string")
            if not (may_be_text or shape.places):
                return ir.ListShape(_relied_on(item))
        case ir.RecordShape(name, fields) if fields and shape.others is None:
            has_all = hinted is not None and not is_typed_dict(hinted)
            found = {key: _relied_on(field) for key, field in fields}
            for key in () if has_all else found.keys() - shape.required:
                found[key] = shapes.optional(found[key])
            return ir.RecordShape(name, tuple(found.items()))
        case ir.MapShape(value) if shapes.holds_decimals(value):
            return ir.MapShape(_relied_on(value))
        case ir.MapShape() | ir.RecordShape():
            return ir.MapShape()
    return ANY
