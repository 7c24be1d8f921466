"""Decides what each name means where it is read.

A variable is the function's own only once it has been assigned; until then a read
gives its fallback. Afterwards every `Name` is one Python variable, and no `Update` is left.
"""

from dataclasses import replace
from typing import Any

from slop_runtime.spec.builtins import BUILTINS
from slopc import ir
from slopc.passes.assignment import UNSET, Assignment, Certainty
from slopc.passes.parallel_rounds import separate_rounds
from slopc.passes.purity import is_plain
from slopc.passes.variables import assigned_in

_RESOLVED = (ir.Name, ir.Assign, ir.Update, ir.RuntimeCall, ir.Function)
"""The kinds that `_Resolver.rewrite` has a case for."""


def resolve_names(
    root: ir.Function, certain: frozenset[Certainty] = frozenset()
) -> ir.Function:
    root = separate_rounds(root)
    resolved: ir.Function = ir.flatten_splices(_Resolver(root, certain).rewrite(root))
    return resolved


def leaves_doubt(node: ir.Node) -> bool:
    """Whether `resolve_names` wrote this for a variable that may not be set yet."""
    match node:
        case ir.Name():
            return node.maybe_unset
        case ir.Assign(targets=(ir.Name(var=var),)):
            return node.span == node.value.span == var.span and bool(var.fallback)
    return False


class _Resolver:
    def __init__(self, root: ir.Function, certain: frozenset[Certainty]) -> None:
        self._flow = Assignment(certain).analyse(root.body, root.parameters)
        self._first_values: dict[ir.Var, ir.Expr] = {}

    def rewrite(self, node: Any) -> Any:
        if not ir.holds(node, *_RESOLVED):
            return node
        if type(node) not in _RESOLVED:
            return ir.map_children(node, self.rewrite)
        match node:
            case ir.Name():
                is_set = self._flow.status(node, node.var) == "assigned"
                return node if is_set else self._read(node, node.var)
            case ir.Assign():
                targets = [
                    target if isinstance(target, ir.Name) else self.rewrite(target)
                    for target in node.targets
                ]
                value = self.rewrite(node.value)
                if value is node.value and tuple(targets) == node.targets:
                    return node
                return ir.Assign(node.span, value, tuple(targets))
            case ir.Update(target=ir.Name() as name):
                return self._update_variable(
                    node, name, name.var, self.rewrite(node.value)
                )
            case ir.Update():
                return _update_entry(ir.map_children(node, self.rewrite))
            case ir.RuntimeCall(shortcut=shortcut) if shortcut:
                reads = (n for n in ir.walk(shortcut) if isinstance(n, ir.Name))
                is_safe = all(self._has_value(read, read.var) for read in reads)
                return self.rewrite(
                    shortcut if is_safe else replace(node, shortcut=None)
                )
            case ir.RuntimeCall(offers=offers) if offers:
                call = self.rewrite(replace(node, offers=()))
                maps = [(word, self._offered(values)) for word, values in offers]
                kept = ((word, values) for word, values in maps if values.entries)
                return replace(call, kwargs=(*call.kwargs, *kept))
            case ir.Function():
                function = ir.map_children(node, self.rewrite)
                first = [
                    ir.Assign(var.span, value, (ir.Name(var.span, var),))
                    for var in assigned_in(node.body)
                    if (value := self._first_values.pop(var, None))
                ]
                return replace(function, body=(*first, *function.body))
        return ir.map_children(node, self.rewrite)

    def _offered(self, values: ir.Expr) -> ir.MapLiteral:
        assert isinstance(values, ir.MapLiteral)
        entries = []
        for key, read in values.entries:
            assert isinstance(read, ir.Name)
            state, var = self._flow.status(read, read.var), read.var
            if state == "maybe":
                self._first_values[var] = ir.RuntimeValue(var.span, UNSET)
            if state != "unassigned":
                entries.append((key, read))
        return replace(values, entries=tuple(entries))

    def _has_value(self, read: ir.Name, var: ir.Var) -> bool:
        """Whether the read is sure to find one and the same assigned variable."""
        state = self._flow.status(read, var)
        if state == "unassigned" and isinstance(var.fallback, ir.Name):
            return self._has_value(read, var.fallback.var)
        return state == "assigned"

    def _read(self, read: ir.Name, var: ir.Var) -> ir.Expr:
        state, fallback, span = self._flow.status(read, var), var.fallback, read.span
        if state == "assigned" or fallback is None:
            return ir.Name(span, var)
        if isinstance(fallback, ir.Name):
            outer = self._read(read, fallback.var)
            if state == "unassigned":
                return outer
            self._first_values[var] = ir.RuntimeValue(var.span, UNSET)
            return ir.Conditional(
                span, ir.IsUnset(span, var), outer, ir.Name(span, var)
            )
        if state == "unassigned":
            return replace(fallback, span=span)
        if _may_be_missing(fallback):
            return ir.Name(span, var, maybe_unset=True)
        self._first_values[var] = replace(fallback, span=var.span)
        return ir.Name(span, var)

    def _update_variable(
        self, node: ir.Update, read: ir.Name, var: ir.Var, value: ir.Expr
    ) -> ir.Stmt:
        """`+=` changes the nearest variable that has a value."""
        state, fallback, span = self._flow.status(read, var), var.fallback, node.span
        if state == "assigned" or not isinstance(fallback, ir.Name):
            current = self._read(read, var)
            if _may_be_missing(current):
                current = ir.Name(read.span, var, maybe_unset=True)
            return _spell_out(node, ir.Name(read.span, var), current, value)
        if state == "unassigned":
            return self._update_variable(node, read, fallback.var, value)
        self._first_values[var] = ir.RuntimeValue(var.span, UNSET)
        kept: list[ir.Stmt] = []
        value = _keep(value, "change", kept, is_plain(value))
        outer = self._update_variable(node, read, fallback.var, ir.clone(value))
        own = _spell_out(node, ir.Name(span, var), ir.Name(span, var), value)
        choice = ir.If(
            span, (ir.Branch(span, ir.IsUnset(span, var), (outer,)),), (own,)
        )
        return ir.Splice(span, (*kept, choice))


def _may_be_missing(fallback: ir.Expr) -> bool:
    if isinstance(fallback, ir.BuiltinRef):
        return BUILTINS[fallback.name].yields
    return isinstance(fallback, ir.HostName) and fallback.default is None


def _spell_out(
    node: ir.Update, target: ir.Target, current: ir.Expr, value: ir.Expr
) -> ir.Assign:
    changed = ir.Binary(node.span, node.operator, current, value)
    return ir.Assign(node.span, changed, (target,), updates=True)


def _update_entry(node: ir.Update) -> ir.Stmt:
    """`m[k] += v` reads and writes one place, so `m` and `k` are evaluated once."""
    target = node.target
    assert not isinstance(target, ir.Name)
    kept: list[ir.Stmt] = []
    calm = is_plain(node.value) and is_plain(target)
    base = target.base
    target = replace(
        target, base=_keep(base, "container", kept, calm or isinstance(base, ir.Name))
    )
    if isinstance(target, ir.Index):
        index = target.index
        target = replace(target, index=_keep(index, "key", kept, calm))
    update = _spell_out(node, target, ir.clone(target), node.value)
    return ir.Splice(node.span, (*kept, update))


def _keep(value: ir.Expr, name: str, into: list[ir.Stmt], repeatable: bool) -> ir.Expr:
    """An expression that can stand twice: `value` itself, or a new variable for it."""
    if repeatable or isinstance(value, ir.Const):
        return value
    var = ir.Var(name, value.span, invented=True)
    into.append(ir.Assign(value.span, value, (ir.Name(value.span, var),)))
    return ir.Name(value.span, var)
