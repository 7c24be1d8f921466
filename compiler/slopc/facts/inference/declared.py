"""Types that are declared: by a schema, or by an annotation in the runtime."""

import typing
from collections.abc import Callable, Hashable
from functools import cache
from math import ceil, floor, inf
from types import NoneType, UnionType
from typing import Any

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.store import Store
from slopc.facts.inference.types import Cell, Type

_PARSED_INTEGER = t.integer(growth=t.PARSED_GROWTH)
_SCALARS: dict[object, Type] = {
    "string": t.STR_TYPE,
    "float": t.FLOAT_TYPE,
    "number": t.join(_PARSED_INTEGER, t.FLOAT_TYPE),
    "bool": t.BOOL_TYPE,
    "any": t.ANY,
    str: t.STR_TYPE,
    int: _PARSED_INTEGER,
    float: t.FLOAT_TYPE,
    bool: t.BOOL_TYPE,
    NoneType: t.NONE_TYPE,
    typing.NoReturn: t.NONE_TYPE,
}
_CONTAINERS: dict[object, t.CellKind] = {list: "list", dict: "map", set: "set"}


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
            store.write(cell.items, t.ANY)
        else:
            _fill_record(store, cell, shape)
    return cell.type


def _fill_record(store: Store, cell: Cell, shape: ir.RecordShape) -> None:
    cell.required = frozenset(
        name for name, inner in shape.fields if not isinstance(inner, ir.OptionalShape)
    )
    cell.open = True
    cell.declared = frozenset(name for name, _ in shape.fields)
    for name, inner in shape.fields:
        value = of_shape(store, (cell, name), inner, cell.family)
        store.write(store.field(cell, name), value)


@cache
def result_hint(function: Callable[..., Any]) -> Any:
    return typing.get_type_hints(function).get("return", Any)


def is_concrete(hint: Any) -> bool:
    """Whether a value of this annotation can hold nothing of its caller's but scalars."""
    arguments = typing.get_args(hint)
    return all(map(is_concrete, arguments)) if arguments else hint in _SCALARS


def of_hint(store: Store, site: Hashable, hint: Any, feeds: int = 0) -> Type:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (UnionType, typing.Union):
        return t.join_all(of_hint(store, site, each, feeds) for each in arguments)
    if origin in _CONTAINERS:
        cell = store.cell((site, "declared"), _CONTAINERS[origin])
        store.write(cell.items, of_hint(store, cell, arguments[-1], feeds))
        return cell.type
    if typing.is_typeddict(hint):
        cell = store.cell((site, "declared"), "map")
        if not cell.open:
            cell.open = True
            cell.required = hint.__required_keys__
            cell.declared = cell.required | hint.__optional_keys__
            cell.record = hint
            for name, inner in typing.get_type_hints(hint).items():
                store.write(
                    store.field(cell, name), of_hint(store, (cell, name), inner)
                )
        return cell.type
    known = _SCALARS.get(hint, t.ANY) if isinstance(hint, Hashable) else t.ANY
    return known._replace(feeds=feeds) if hint is str else known
