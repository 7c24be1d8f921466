"""The type that a read of a variable sees."""

from collections.abc import Callable
from functools import partial

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.narrowing import narrowed
from slopc.facts.inference.repeats import is_read_again
from slopc.facts.inference.store import Store
from slopc.facts.inference.types import Slot, Type
from slopc.facts.order import Order
from slopc.facts.versions import Binding, Meeting, Tested, Version


class Reads:
    def __init__(
        self, store: Store, order: Order, evaluate: Callable[[ir.Expr], Type]
    ) -> None:
        self._store = store
        self._order = order
        self._evaluate = evaluate
        self._slots: dict[Version, Slot] = {}
        self._begun: set[Version] = set()
        self._underived = iter(order.derived)

    def assign(self, var: ir.Var, value: Type, site: ir.Node | None = None) -> None:
        """`site` is the assignment, if it is one."""
        self._store.write(self._store.variable(var), value)
        if site:
            self._store.write(self._slot(self._order.made_by[site][var]), value)

    def read(self, name: ir.Name) -> Type:
        version = self._order.seen_by[name]
        # In their own order, so that code without loops is settled in one pass.
        while isinstance(version, (Meeting, Tested)) and version not in self._begun:
            self._begun.add(earliest := next(self._underived))
            self._begin(earliest)
        value = self._store.read(self._slot(version))
        if value.kinds & t.HOLDS_TEXT and is_read_again(name, self._order):
            return value.repeated()
        return value

    def finish(self) -> None:
        """The end of a round feeds the loop's start, though nothing may read it there."""
        for version in self._underived:
            self._begun.add(version)
            self._begin(version)

    def _begin(self, version: Meeting | Tested) -> None:
        if isinstance(version, Tested):
            self._store.run(partial(self._narrow, version))
            return
        # All at once, so that the range does not seem to keep growing; then one by one.
        slots = [self._slot(part) for part in version.parts]
        joined = self._slot(version)
        self._store.write(joined, t.join_all(slot.type for slot in slots))
        for slot in slots:
            self._store.connect(slot, joined)

    def _narrow(self, tested: Tested) -> None:
        before = self._store.read(self._slot(tested.before))
        self._store.write(self._slot(tested), narrowed(before, tested, self._evaluate))

    def _slot(self, version: Version) -> Slot:
        if isinstance(version, ir.Var):
            return self._store.variable(version)
        if isinstance(version, Binding):
            if not isinstance(version.site, (ir.Assign, ir.Def, ir.Steps)):
                return self._store.variable(version.var)
        if version not in self._slots:
            self._slots[version] = Slot(widens=not isinstance(version, Tested))
        return self._slots[version]
