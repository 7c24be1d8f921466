"""The slots of a program, and the work list that runs until none of them changes."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import count
from math import inf

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.types import Callee, Cell, Slot, Type, Unit

RANGE_CHANGES_BEFORE_WIDENING = 2
MAX_CELLS = 48
"""A slot with more kinds of container stops following them, to keep inference linear."""


class Store:
    def __init__(
        self, trusts_shapes: bool, has_namesakes: bool, has_decimals: bool
    ) -> None:
        self.has_namesakes = has_namesakes
        """Whether a function of the host's may answer for a builtin that yields."""
        self.has_decimals = has_decimals
        """If not, a declared decimal is an unknown value, and no other one is a decimal."""
        self._trusts_shapes = trusts_shapes
        """Take it that a change of an unknown value leaves declared content alone."""
        self.variables: dict[ir.Var, Slot] = {}
        self.callees: dict[ir.Function | str, Callee] = {}
        self.escaped = Slot()
        """The functions, host values and text that an unknown value may be."""
        self.printed: set[Callee] = set()
        """Functions whose name or kind the program may get to see."""
        self._cells: dict[Hashable, Cell] = {}
        self._escaped_cells: list[Cell] = []
        self.unknown_is_mutated = False
        self._serials = count()
        self._pending: dict[Unit, None] = {}
        self._unit: Unit | None = None

    def solve(self, units: Iterable[Unit]) -> None:
        """Evaluate each unit, and again whenever a slot that it read has changed."""
        self._pending.update(dict.fromkeys(units))
        while self._pending:
            for unit in list(self._pending):
                del self._pending[unit]
                self.run(unit)

    def run(self, unit: Unit) -> None:
        outer, self._unit = self._unit, unit
        unit()
        self._unit = outer

    def slots(self) -> Iterator[Slot]:
        yield from self.variables.values()
        yield from (callee.result for callee in self.callees.values())
        for cell in self._cells.values():
            yield from cell.slots()

    def variable(self, var: ir.Var) -> Slot:
        return self.variables.get(var) or self.variables.setdefault(var, Slot())

    def callee(self, function: ir.Function | str) -> Callee:
        if function not in self.callees:
            self.callees[function] = Callee(next(self._serials), function)
        return self.callees[function]

    def cell(self, site: Hashable, kind: t.CellKind) -> Cell:
        if (site, kind) not in self._cells:
            self._cells[site, kind] = Cell(next(self._serials), kind)
        return self._cells[site, kind]

    def container(self, site: Hashable, kind: t.CellKind, items: Type) -> Type:
        cell = self.cell(site, kind)
        if isinstance(site, (ir.ListLiteral, ir.SetLiteral, ir.Comprehension)):
            cell.literal = site
        self.write(cell.items, items)
        return cell.type

    def never_changes(self, value: Type) -> bool:
        """Whether the program leaves each of these containers as it is."""
        for cell in value.cells:
            self.read(cell.items)
        return not (value.kinds & t.UNKNOWN or any(c.mutated for c in value.cells))

    def read(self, slot: Slot) -> Type:
        if self._unit is not None:
            slot.readers[self._unit] = None
        return slot.type

    def write(self, slot: Slot, value: Type) -> None:
        old = slot.type
        if slot.crowded and value.cells:
            value = self._as_unknown(value)
        new = t.join(old, value)
        if len(new.cells) > MAX_CELLS:
            slot.crowded = True
            new = t.join(self._as_unknown(new), slot.type._replace(cells=frozenset()))
        if new is old or new == old:
            return
        if old.kinds & t.INT and (new.low < old.low or new.high > old.high):
            slot.range_changes += 1
            if slot.widens and slot.range_changes > RANGE_CHANGES_BEFORE_WIDENING:
                new = _widen(old, new)
        slot.type = new
        self._pending.update(slot.readers)
        if whole := slot.part_of:
            whole.type = t.join(whole.type, new)
            self._pending.update(whole.readers)
        if slot.escapes:
            self.escape(value)

    def connect(self, source: Slot, target: Slot) -> None:
        """From here on, all that is in one slot is in the other too."""
        self.run(lambda: self.write(target, self.read(source)))

    def _as_unknown(self, value: Type) -> Type:
        self.escape(Type(t.UNKNOWN, cells=value.cells))
        return value._replace(kinds=value.kinds | t.UNKNOWN, cells=frozenset())

    # Containers

    def elements(self, source: Type) -> Type:
        """What a loop over `source` gives."""
        found = t.ANY if source.kinds & t.UNKNOWN else t.NOTHING
        if source.kinds & t.STR:
            found = t.join(found, t.STR_TYPE)
        for cell in source.cells:
            items = self.read(cell.items)
            found = t.join(found, self.keys(cell) if cell.kind == "map" else items)
        return found.repeated(source.feeds)

    def keys(self, cell: Cell) -> Type:
        return t.STR_TYPE._replace(feeds=self.read(self._key_slot(cell)).feeds)

    def _key_slot(self, cell: Cell) -> Slot:
        return self.cell(cell, "set").items

    def add_key(self, cell: Cell, key: Type) -> None:
        self.write(self._key_slot(cell), t.STR_TYPE._replace(feeds=self.print(key)))

    def values(self, source: Type, key: str | None = None) -> Type:
        """What the maps in `source` hold, under one key or under any."""
        found = t.ANY if source.kinds & t.UNKNOWN else t.NOTHING
        for cell in source.cells:
            if cell.kind == "map":
                found = t.join(found, self.read(cell.items))
                if cell.open and key not in cell.declared:
                    found = t.join(found, t.ANY)
                if self._trusts_shapes and key is not None:
                    found = t.join(found, self.read(self._set_on_unknown(key)))
                cell.searched |= key not in cell.required
                if key is None:
                    found = t.join(found, self.read(cell.any_field))
                elif key in cell.fields:
                    found = t.join(found, self.read(cell.fields[key]))
        return found.repeated(source.feeds)

    def has_key(self, source: Type, key: str | None) -> bool:
        """Whether every map in `source` certainly has the key."""
        maps = [cell for cell in source.cells if cell.kind == "map"]
        for cell in maps:
            self.read(cell.items)
        return all(key in cell.required for cell in maps)

    def field(self, cell: Cell, key: str) -> Slot:
        if key not in cell.fields:
            cell.fields[key] = slot = Slot()
            slot.escapes = cell.escaped
            slot.part_of = cell.any_field
            self._pending.update(cell.items.readers)
        return cell.fields[key]

    def put(self, target: Type, value: Type, key: str | None = None) -> None:
        """Store a value in the containers that `target` may be."""
        for cell in target.cells:
            if not cell.mutated:
                cell.mutated = True
                self._pending.update(cell.items.readers)
            named = key is not None and cell.kind == "map"
            self.write(self.field(cell, key or "") if named else cell.items, value)
        if target.kinds & t.UNKNOWN:
            self.escape(value)
            if self._trusts_shapes and key is not None:
                self.write(self._set_on_unknown(key), t.ANY)
            if not self.unknown_is_mutated:
                self.unknown_is_mutated = True
                for cell in list(self._escaped_cells):
                    self._forget(cell)

    def _set_on_unknown(self, key: str) -> Slot:
        return self.cell(("set on unknown", key), "list").items

    def remove_from(self, target: Type) -> None:
        self.put(target, t.NOTHING)
        for cell in target.cells:
            cell.shrinks = True
            if cell.required:
                cell.required = frozenset()
                self._pending.update(cell.items.readers)

    def _forget(self, cell: Cell) -> None:
        if self._trusts_shapes and (cell.shape or cell.record):
            return
        self.remove_from(cell.type)
        self.write(cell.items, t.ANY)

    # Values that leave the compiler's sight

    def escape(self, value: Type) -> None:
        kinds = value.kinds & (t.FUNCTION | t.HOST_FUNCTION | t.SERVICE)
        if kinds or value.feeds:
            known = Type(kinds | t.NONE, feeds=value.feeds, functions=value.functions)
            self.write(self.escaped, known)
        for callee in value.functions:
            if not callee.result.escapes:
                callee.called = True
                self.printed.add(callee)
                self._escape_slot(callee.result)
                if isinstance(callee.function, ir.Function):
                    for parameter in callee.function.parameters:
                        self.write(self.variable(parameter.var), t.ANY)
        for cell in value.cells:
            if not cell.escaped:
                cell.escaped = True
                self._escaped_cells.append(cell)
                for slot in [*cell.slots(), self._key_slot(cell)]:
                    self._escape_slot(slot)
                if self.unknown_is_mutated:
                    self._forget(cell)

    def _escape_slot(self, slot: Slot) -> None:
        slot.escapes = True
        self.escape(slot.type)

    def with_decimals(self, value: Type) -> Type:
        if self.has_decimals and value.kinds & t.UNKNOWN:
            return value._replace(kinds=value.kinds | t.DECIMAL)
        return value

    def with_escaped(self, value: Type) -> Type:
        """`value`, with what its unknown part may be."""
        if not value.kinds & t.UNKNOWN:
            return value
        return t.join(value, self.read(self.escaped).without_none())._replace(
            feeds=value.feeds | self.escaped.type.feeds
        )

    def contents(self, value: Type) -> Type:
        """`value` and everything in it, at any depth."""
        found, seen = value, set(value.cells)
        cells = list(value.cells)
        while cells:
            cell = cells.pop()
            inner = t.join(self.read(cell.items), self.read(cell.any_field))
            if cell.kind == "map":
                inner = t.join(inner, self.keys(cell))
            cells += inner.cells - seen
            seen |= inner.cells
            found = t.join(found, inner._replace(cells=frozenset()))
        return self.with_escaped(found)

    def print(self, value: Type) -> int:
        """Note that a value may be printed, and give the `feeds` of that text."""
        if not value.cells and not value.kinds & (t.UNKNOWN | t.FUNCTION):
            return value.feeds
        everything = self.contents(value)
        self.printed.update(everything.functions)
        return everything.feeds


def _widen(old: Type, new: Type) -> Type:
    low = new.low if new.low >= old.low else 0 if new.low >= 0 else -inf
    high = new.high if new.high <= old.high else inf
    wide = t.integer(low, high, new.growth)
    return new._replace(low=wide.low, high=wide.high, growth=wide.growth)
