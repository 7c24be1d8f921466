"""Finds the map literals that can be `TypedDict`s, and words to name them by.

Maps that ever meet in one variable or container form a group. To a type checker a
`TypedDict` is no `dict`, so all of a group are records, or none.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from slop_runtime.schemas.shapes import options_of
from slopc import ir
from slopc.codegen.names import singular
from slopc.facts.inference import types as t
from slopc.facts.inference.types import Cell, Type
from slopc.facts.program import Facts
from slopc.passes.purity import constant_key

MOST_KEYS = 24


@dataclass(eq=False)
class Group:
    cells: list[Cell]
    word: str = ""
    read: set[str | None] = field(default_factory=set)
    narrowed: set[str | None] = field(default_factory=set)
    """Keys that somewhere are read from maps in which they are never none."""


def record_groups(facts: Facts) -> dict[Cell, Group]:
    groups: dict[Cell, Group] = {}
    for cells in dict.fromkeys(value.cells for value in facts.every_type()):
        maps = (c for c in cells if c.kind == "map" and not _is_declared(c))
        met = dict.fromkeys(groups.setdefault(c, Group([c])) for c in maps)
        largest = max(met, key=lambda group: len(group.cells), default=None)
        for group in met:
            if largest is not None and group is not largest:
                largest.cells += group.cells
                groups.update(dict.fromkeys(group.cells, largest))
    plain = {groups.get(cell) for cell in _sent_as_maps(facts)}
    records = {g for g in set(groups.values()) - plain if _has_fixed_keys(g.cells)}
    groups = {cell: group for cell, group in groups.items() if group in records}
    if groups:
        _name(groups, facts)
        _note_reads(groups, facts)
    return groups


def _is_declared(cell: Cell) -> bool:
    return isinstance(cell.shape, ir.RecordShape) or cell.record is not None


def _has_fixed_keys(cells: list[Cell]) -> bool:
    keys = cells[0].required
    return 0 < len(keys) <= MOST_KEYS and all(
        isinstance(cell.literal, ir.MapLiteral)
        and cell.required == keys == cell.fields.keys()
        and not (cell.searched or cell.items.type.kinds)
        for cell in cells
    )


def _sent_as_maps(facts: Facts) -> Iterator[Cell]:
    """Those that a declared service takes as a `dict`."""
    tree = facts.tree
    calls: list[ir.Call | ir.ServiceCall] = [
        *tree.nodes(ir.Call),
        *tree.nodes(ir.ServiceCall),
    ]
    for call in calls:
        if signature := tree.module.declared.of_call(call):
            for name, value in (signature.bind(call) or {}).items():
                options = options_of(signature.parameters[name])
                if any(isinstance(shape, ir.MapShape) for shape in options):
                    yield from facts.type_of(value).cells


def _name(groups: dict[Cell, Group], facts: Facts) -> None:
    """After the first variable, function or key that holds such maps."""
    seen: set[Cell] = set()

    def offer(word: str, value: Type) -> None:
        for cell in sorted(value.cells - seen, key=hash):
            seen.add(cell)
            if group := groups.get(cell):
                group.word = group.word or word
            for key, slot in cell.fields.items():
                offer(key if group or cell.open else singular(word), slot.type)
            offer(singular(word), cell.items.type)

    variables = sorted(
        facts.store.variables, key=lambda v: (v.span.line, v.span.column)
    )
    for var in variables:
        if len(var.name) > 2 and not var.invented:
            name = var.name.lower() if var.name.isupper() else var.name
            offer(name, facts.type_of_var(var))
    for function in facts.variables.functions:
        offer(f"{function.name or ''}_result", facts.result_of(function))


def _note_reads(groups: dict[Cell, Group], facts: Facts) -> None:
    for node in facts.tree.function_of:
        match node:
            case ir.Field(base=base, name=name):
                key: str | None = name
            case ir.Index(base=base, index=index) | ir.BuiltinCall(
                name="get", args=(base, index, *_)
            ):
                key = constant_key(index)
            case _:
                continue
        known = facts.type_of(node).kinds
        for cell in facts.type_of(base).cells & groups.keys():
            groups[cell].read.add(key)
            if known and not known & t.NONE and node not in facts.never_none:
                groups[cell].narrowed.add(key)
