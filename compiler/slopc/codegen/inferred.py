"""Turns inferred types into annotations that a strict type checker accepts."""

from dataclasses import replace
from functools import cached_property, reduce

from slop_runtime.schemas.shapes import parts_of
from slopc import ir
from slopc.codegen.annotations import (
    ANY,
    DECIMAL,
    Annotation,
    LiteralRecord,
    of_hint,
    of_shape,
    optional,
)
from slopc.codegen.literal_groups import Group, record_groups
from slopc.facts.inference import types as t
from slopc.facts.inference.types import Cell, Type
from slopc.facts.program import Facts

MAX_DEPTH = 3
_SCALARS: dict[int, Annotation] = {
    t.BOOL: "bool",
    t.INT: "int",
    t.FLOAT: "float",
    t.STR: "str",
    t.DECIMAL: DECIMAL,
}
_NUMBERS: dict[int, Annotation] = {
    t.NUMBER: "float",
    t.INT | t.DECIMAL: ("|", DECIMAL, "int"),
}
_UNITED = (t.LIST, t.MAP, t.SET, t.STR, t.NUMBER, t.DECIMAL, t.BOOL)


class Inferred:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._store = facts.store
        self._groups = record_groups(facts)
        self._records: dict[Group, Annotation] = {}
        self._fitting: dict[Cell, bool] = {}

    def loosely(self, value: Type) -> Annotation:
        """As `of`, or a union. That suits only values whose reads narrow it visibly."""
        if value.kinds & t.NONE:
            return optional(self.of(value.without_none()))
        return _NUMBERS.get(value.kinds) or self.of(value)

    def united(self, value: Type) -> Annotation:
        """A union of its kinds. That suits only values that are passed on as they are."""
        if (loose := self.loosely(value)) != ANY or value.kinds & ~sum(_UNITED, t.NONE):
            return loose
        parts = [self.loosely(value.keeping(k)) for k in _UNITED if value.kinds & k]
        if not parts or ANY in parts:
            return ANY
        union = reduce(lambda left, right: ("|", left, right), parts)
        return optional(union) if value.kinds & t.NONE else union

    def of(self, value: Type, depth: int = 0) -> Annotation:
        """`Any`, unless all the values are of one kind."""
        if value.kinds in _SCALARS:
            return _SCALARS[value.kinds]
        if value.kinds not in (t.LIST, t.MAP, t.SET) or depth == MAX_DEPTH:
            return ANY
        cells = sorted(value.cells, key=hash)
        if records := [each for each in map(self._record, cells) if each]:
            alike = len(records) == len(cells) and len(set(map(_fields, records))) == 1
            return records[0] if alike else ANY
        declared = {of_shape(cell.shape) if cell.shape else None for cell in cells}
        if None not in declared and len(declared) == 1 and all(map(self._fits, cells)):
            return declared.pop()
        if value.kinds == t.MAP:
            start, content = ("dict", "str"), self._store.values(value)
        else:
            generic = "list" if value.kinds == t.LIST else "set"
            start, content = (generic,), self._store.elements(value)  # type: ignore[assignment]
        inner = self.of(content, depth + 1)
        # Containers are invariant, and one of an enum's members may be of a `Literal`.
        is_literal = content.words and not all(cell.literal for cell in cells)
        if is_literal or not declared <= {None, (*start, inner)}:
            inner = ANY
        return (*start, inner)

    def _record(self, cell: Cell) -> Annotation | None:
        if isinstance(cell.shape, ir.RecordShape):
            return cell.shape if self._fits(cell) else ANY
        if cell.record:
            return ANY if cell.mutated else of_hint(cell.record)
        group = self._groups.get(cell)
        if group and group not in self._records:
            self._records[group] = ANY  # For one that holds its own kind.
            self._records[group] = self._literal_record(group)
        return group and self._records[group]

    def _literal_record(self, group: Group) -> Annotation:
        fields: dict[str, Annotation] = {}
        for key in min(group.cells, key=hash).fields:
            value = t.join_all(cell.fields[key].type for cell in group.cells)
            may_be_none = value.kinds & t.NONE and key not in group.narrowed
            fields[key] = self.loosely(value) if may_be_none else self.of(value)
            if fields[key] == ANY and key not in group.read:
                fields[key] = self.united(value)
        record = LiteralRecord(tuple(fields.items()), group.word)
        return self._declared_records.get(_fields(record), record)

    @cached_property
    def _declared_records(self) -> dict[object, ir.Shape]:
        """A literal that is just like one of the author's records has that name."""
        declared = self._facts.tree.module.declared
        sent = [s for each in declared.calls.values() for s in each.parameters.values()]
        found: dict[object, ir.Shape] = {}
        for shape in (*(each.shape for each in declared.types), *sent):
            for record in parts_of(shape):
                if isinstance(record, ir.RecordShape):
                    found.setdefault(_fields(record), record)
                    # What is sent may leave the optional fields out.
                    needed = [f for f in record.fields if f[0] in record.required]
                    if shape in sent:
                        found.setdefault(
                            _fields(replace(record, fields=tuple(needed))), record
                        )
        return found

    def _fits(self, cell: Cell) -> bool:
        """Whether all that the program puts in a declared value suits its annotation."""
        if cell not in self._fitting:
            self._fitting[cell] = False
            inner = (c for slot in cell.slots() for c in slot.type.cells if c.shape)
            fits = all(map(self._fits, inner))
            self._fitting[cell] = fits and (not cell.mutated or self._is_same(cell))
        return self._fitting[cell]

    def _is_same(self, cell: Cell) -> bool:
        match cell.shape:
            case ir.ListShape(inner) | ir.MapShape(inner):
                content = t.join_all(slot.type for slot in cell.slots())
                return self.of(content) == of_shape(inner)
            case ir.RecordShape(fields=fields) if cell.fields.keys() == cell.declared:
                return not (cell.shrinks or cell.items.type.kinds) and all(
                    self.loosely(cell.fields[key].type) == of_shape(shape)
                    for key, shape in fields
                )
        return False


def _fields(record: Annotation) -> object:
    """Two `TypedDict`s are one type if this is equal."""
    match record:
        case LiteralRecord():
            return frozenset((key, kind, True) for key, kind in record.fields)
        case ir.RecordShape():
            return frozenset(
                (k, of_shape(s), k in record.required) for k, s in record.fields
            )
    return record
