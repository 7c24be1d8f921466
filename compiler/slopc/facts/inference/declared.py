"""Types that are declared: by a schema, or by an annotation in the runtime."""

from collections.abc import Callable, Hashable
from functools import cache
from math import ceil, floor, inf
from typing import Any

from slop_runtime.schemas.hints import evaluated_hints, is_typed_dict, shape_of_hint
from slop_runtime.schemas.shapes import UnionShape, holds_decimals, options_of
from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.store import Store
from slopc.facts.inference.types import Cell, Type
from slopc.facts.tree import Tree
from slopc.passes import signatures
from slopc.passes.purity import row_of

HOST_DECIMAL = ir.ScalarShape("any", (("format", "Decimal"),))
_PARSED_INTEGER = t.integer(growth=t.PARSED_GROWTH)
_SCALARS: dict[str, Type] = {
    "string": t.STR_TYPE,
    "float": t.FLOAT_TYPE,
    "number": t.join(_PARSED_INTEGER, t.FLOAT_TYPE),
    "bool": t.BOOL_TYPE,
    "int": _PARSED_INTEGER,
    "none": t.NONE_TYPE,
    "decimal": t.ANY,
    "any": t.ANY,
}
_CONTAINERS: dict[object, t.CellKind] = {None: "list", set: "set"}


def names_decimals(tree: Tree) -> bool:
    """Whether a fixed schema or a declaration can give the program a decimal."""
    module = tree.module
    shapes = [module.input_shape, *(each.shape for each in tree.nodes(ir.SchemaRef))]
    shapes += (each.shape for each in module.declared.values.values())
    shapes += (each.result for each in module.declared.calls.values())
    shapes += (f.agent.input_shape for f in tree.variables.functions if f.agent)
    return any(holds_decimals(shape) for shape in shapes if shape)


def may_meet_decimals(tree: Tree) -> bool:
    """Only a schema makes a decimal. Memory and the store can keep one for a later run."""
    schemas = [pause.schema for pause in tree.nodes(ir.Pause)]
    schemas += map(signatures.schema_of, tree.nodes(ir.ServiceCall))
    return (
        names_decimals(tree)
        or any(each and not isinstance(each, ir.SchemaRef) for each in schemas)
        or any(row_of(call).kept for call in tree.nodes(ir.BuiltinCall))
    )


def of_shape(
    store: Store, site: Hashable, shape: ir.Shape, family: list[Cell] | None = None
) -> Type:
    match shape:
        case ir.ScalarShape(kind="int"):
            bounds = {k: v for k, v in shape.constraints if not isinstance(v, str)}
            low, high = bounds.get("min", -inf), bounds.get("max", inf)
            low = floor(low) if abs(low) < inf else -inf
            high = ceil(high) if abs(high) < inf else inf
            return t.integer(min(low, high), max(low, high), t.PARSED_GROWTH)
        case ir.ScalarShape() if shape == HOST_DECIMAL:
            return Type(t.UNKNOWN | t.HOST_DECIMAL)
        case ir.ScalarShape(kind="decimal") if store.has_decimals:
            return t.DECIMAL_TYPE
        case ir.ScalarShape():
            return _SCALARS[shape.kind]
        case ir.EnumShape():
            members = t.join_all(map(t.of_constant, shape.members))
            words = frozenset(m for m in shape.members if isinstance(m, str))
            return members._replace(words=words)
        case ir.OptionalShape():
            return t.join(of_shape(store, site, shape.inner, family), t.NONE_TYPE)
    cell = store.cell(site, "list" if isinstance(shape, ir.ListShape) else "map")
    if cell.shape is None:
        cell.shape = shape
        if family is not None:
            family.append(cell)
            cell.family = family
        if isinstance(shape, ir.ListShape):
            store.write(cell.items, of_shape(store, cell, shape.item, cell.family))
        elif isinstance(shape, ir.MapShape):
            store.write(cell.items, of_shape(store, cell, shape.value, cell.family))
        else:
            _fill_record(store, cell, shape)
    return cell.type


def _fill_record(store: Store, cell: Cell, shape: ir.RecordShape) -> None:
    cell.required = frozenset(shape.required)
    cell.open = True
    cell.declared = frozenset(name for name, _ in shape.fields)
    for name, inner in shape.fields:
        value = of_shape(store, (cell, name), inner, cell.family)
        store.write(store.field(cell, name), value)


@cache
def result_hint(function: Callable[..., Any]) -> Any:
    return evaluated_hints(function).get("return", Any)


def is_concrete(hint: Any) -> bool:
    """Whether a value of this annotation can hold nothing of its caller's but scalars."""
    return _is_concrete(shape_of_hint(hint))


def _is_concrete(shape: ir.Shape) -> bool:
    match shape:
        case UnionShape() | ir.OptionalShape():
            return all(map(_is_concrete, options_of(shape)))
        case ir.ListShape(inner) | ir.MapShape(inner):
            return _is_concrete(inner)
    return isinstance(shape, ir.ScalarShape) and _SCALARS[shape.kind] != t.ANY


def of_hint(store: Store, site: Hashable, hint: Any, feeds: int = 0) -> Type:
    """The result of a function of the runtime. No validator stands behind its bounds."""
    return _of_result(store, site, shape_of_hint(hint), feeds)


def _of_result(store: Store, site: Hashable, shape: ir.Shape, feeds: int = 0) -> Type:
    match shape:
        case UnionShape() | ir.OptionalShape():
            options = options_of(shape)
            return t.join_all(_of_result(store, site, each, feeds) for each in options)
        case ir.ScalarShape(kind):
            known = _SCALARS[kind]
            return known._replace(feeds=feeds) if kind == "string" else known
        case ir.ListShape(inner) if shape.python_type in _CONTAINERS:
            cell = store.cell((site, "declared"), _CONTAINERS[shape.python_type])
            store.write(cell.items, _of_result(store, cell, inner, feeds))
        case ir.MapShape(inner):
            cell = store.cell((site, "declared"), "map")
            store.write(cell.items, _of_result(store, cell, inner, feeds))
        case ir.RecordShape() if is_typed_dict(shape.python_type):
            cell = store.cell((site, "declared"), "map")
            if not cell.open:
                cell.open = True
                cell.required = frozenset(shape.required)
                cell.declared = frozenset(dict(shape.fields))
                cell.record = shape.python_type
                for name, inner in shape.fields:
                    value = _of_result(store, (cell, name), inner)
                    store.write(store.field(cell, name), value)
        case _:
            return t.ANY
    return cell.type
