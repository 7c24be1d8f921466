"""Places such as `reply.to`, and what may change the value at one."""

from functools import cached_property
from typing import NamedTuple

from slop_runtime.spec.builtins import BUILTINS, method_row
from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.program import Facts
from slopc.ir.control_flow import is_parallel
from slopc.passes.purity import row_of

_WAITING = (
    *(ir.Call, ir.MethodCall, ir.BuiltinCall),
    *(ir.ServiceCall, ir.RuntimeCall, ir.Pause),
)


class Place(NamedTuple):
    var: ir.Var
    keys: tuple[str, ...] = ()

    def inside(self, keys: tuple[str, ...]) -> "Place":
        return Place(self.var, (*self.keys, *keys))


class Change(NamedTuple):
    """A write to containers of this type, under one key or under any."""

    target: t.Type
    key: str | None = None


def key_text(key: ir.Expr) -> str | None:
    """A fixed key, or a fixed place from the start of a list."""
    value = key.value if isinstance(key, ir.Const) else None
    if type(value) is int and 0 <= value < t.EXACT_RANGE:
        return str(value)
    return value if type(value) is str else None


def key_of(part: ir.Field | ir.Index) -> str | None:
    return part.name if isinstance(part, ir.Field) else key_text(part.index)


class Places:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._changes: dict[ir.Node, frozenset[Change]] = {}
        self._hosts = {each.name for each in facts.tree.nodes(ir.HostName)}

    def of(self, node: ir.Expr) -> Place | None:
        """None for a variable that another function or round may assign at any time."""
        if isinstance(node, ir.Name):
            in_order = self._facts.order.changes_in_order(node.var)
            return Place(node.var) if in_order else None
        if isinstance(node, (ir.Field, ir.Index)) and (key := key_of(node)) is not None:
            base = self.of(node.base)
            return base and base.inside((key,))
        return None

    def may_replace(self, change: Change, place: Place) -> bool:
        """Whether the place may hold another value after the change."""
        held = self._facts.type_of_var(place.var)
        for key in place.keys:
            if change.key in (None, key) and _may_share(held, change.target):
                return True
            inner = self._facts.store.values(held, key)
            held = t.join(inner, self._facts.store.elements(held.keeping(t.LIST)))
        return False

    def changes_at(self, node: ir.Node) -> frozenset[Change]:
        """Those of the node itself, and of what it calls or lets run meanwhile."""
        found = self._own_changes(node)
        for function in self._facts.targets(node).functions:
            found |= self._of_function(function)
        if self._meanwhile and self._may_wait(node):
            found |= self._meanwhile
        return found

    def changes_in(self, *nodes: ir.Node) -> frozenset[Change]:
        inside = ir.walk(*nodes, into_functions=False)
        return frozenset[Change]().union(*map(self.changes_at, inside))

    def _own_changes(self, node: ir.Node) -> frozenset[Change]:
        type_of, found = self._facts.type_of, set[Change]()
        match node:
            case ir.Assign():
                parts = (e for e in node.targets if not isinstance(e, ir.Name))
                found = {Change(type_of(each.base), key_of(each)) for each in parts}
            case ir.BuiltinCall() if row_of(node).mutates:
                found = {Change(type_of(node.args[0]) if node.args else t.ANY)}
            case ir.ServiceCall() if node.service in self._hosts:
                row = method_row(node.method)
                found = {Change(t.ANY)} if row and row.mutates else found
        if any(BUILTINS[name].mutates for name in self._facts.targets(node).builtins):
            found.add(Change(t.ANY))
        return frozenset(found)

    def _of_function(self, function: ir.Function) -> frozenset[Change]:
        if function not in self._changes:
            self._changes[function] = self._reached_from(ir.children(function))
        return self._changes[function]

    def _reached_from(self, nodes: list[ir.Node]) -> frozenset[Change]:
        found, seen, pending = set[Change](), set[ir.Function](), list(nodes)
        while pending:
            for node in ir.walk(pending.pop(), into_functions=False):
                found |= self._own_changes(node)
                for function in self._facts.targets(node).functions:
                    if function not in seen:
                        seen.add(function)
                        pending += ir.children(function)
        return frozenset(found)

    @cached_property
    def _meanwhile(self) -> frozenset[Change]:
        """What the rounds of parallel loops change."""
        loops = filter(is_parallel, self._facts.tree.nodes(ir.For))
        return self._reached_from([each for loop in loops for each in loop.body])

    def _may_wait(self, node: ir.Node) -> bool:
        tree = self._facts.tree
        if isinstance(node, ir.BuiltinCall) and not self._facts.targets(node):
            if not (row_of(node).awaited or node in self._facts.reach_host):
                return False
        elif not isinstance(node, _WAITING):
            return False
        in_entry = tree.function_of[node] in tree.entries
        return not in_entry or any(map(is_parallel, tree.ancestors(node)))


def _may_share(a: t.Type, b: t.Type) -> bool:
    def is_loose(value: t.Type) -> bool:
        return bool(value.kinds & t.UNKNOWN) or any(c.escaped for c in value.cells)

    if not a.cells.isdisjoint(b.cells):
        return True
    return bool((a.kinds | b.kinds) & t.UNKNOWN) and is_loose(a) and is_loose(b)
