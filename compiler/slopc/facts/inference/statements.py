"""Feeds the slots from statements, until nothing more can flow."""

from slopc import ir
from slopc.facts.inference import declared
from slopc.facts.inference import types as t
from slopc.facts.inference.builtin_rules import constant_key
from slopc.facts.inference.expressions import Expressions
from slopc.facts.inference.types import Type
from slopc.ir.control_flow import can_end
from slopc.passes.variables import Variables, roots

_UNITS = (ir.Stmt, ir.Branch, ir.Parameter, ir.Handler)


class Statements:
    def __init__(self, module: ir.Module, variables: Variables) -> None:
        self.expressions = Expressions(variables)
        self._store = self.expressions.store
        self._module = module
        self._variables = variables
        self._function_of: dict[ir.Node, ir.Function] = {
            node: function
            for function, nodes in variables.own_nodes.items()
            for node in nodes
            if isinstance(node, _UNITS)
        }

    def solve(self) -> None:
        store, module, entries = self._store, self._module, roots(self._module)
        shape = module.input_shape if module.checks_input else None
        for entry in entries:
            given = declared.of_shape(store, entry, shape) if shape else t.ANY
            self.expressions.assign(entry.parameters[0].var, given)
            store.callee(entry).called = True
        for function in self._variables.functions:
            if can_end(function.body):
                store.write(store.callee(function).result, t.NONE_TYPE)
        store.solve(list(self._function_of), self._visit)
        # A function that nothing calls is still printed, so it gets types too.
        for function in reversed(self._variables.functions):
            if not store.callee(function).called:
                for parameter in function.parameters:
                    self.expressions.assign(parameter.var, t.ANY)
                store.solve([], self._visit)
        for entry in entries:
            store.print(store.callee(entry).result.type)

    def _visit(self, node: ir.Node) -> None:
        expressions, store = self.expressions, self._store
        evaluate = expressions.evaluate
        expressions.function = function = self._function_of[node]
        match node:
            case ir.Assign():
                self._assign(node)
            case ir.Def():
                expressions.assign(node.var, evaluate(node.function))
            case ir.Return():
                value = evaluate(node.value) if node.value else t.NONE_TYPE
                store.write(store.callee(function).result, value)
            case ir.Parameter(default=default) if default:
                expressions.assign(node.var, evaluate(default))
            case ir.Handler(var=ir.Var() as var):
                expressions.assign(var, t.ANY)
            case ir.For():
                expressions.bind_targets(node)
            case ir.Match():
                subject = evaluate(node.subject)
                for arm in node.arms:
                    self._capture(arm.pattern, subject)
                    if arm.guard is not None:
                        evaluate(arm.guard)
            case _:
                for child in ir.children(node):
                    if isinstance(child, ir.Expr):
                        value = evaluate(child)
                        if isinstance(node, ir.Emit):
                            store.print(value)
        if isinstance(node, (ir.For, ir.While)) and node.modifiers:
            for child in ir.children(node.modifiers):
                assert isinstance(child, ir.Expr)
                evaluate(child)

    def _assign(self, node: ir.Assign) -> None:
        expressions, store = self.expressions, self._store
        values = [expressions.evaluate(node.value)]
        if len(node.targets) > 1:
            items = node.value.items if isinstance(node.value, ir.ListLiteral) else ()
            if len(items) == len(node.targets):
                values = [expressions.types[item] for item in items]
            else:
                values = [store.elements(values[0])] * len(node.targets)
        for target, value in zip(node.targets, values):
            if isinstance(target, ir.Name):
                expressions.assign(target.var, value)
                continue
            base = expressions.evaluate(target.base)
            if isinstance(target, ir.Field):
                store.put(base, value, target.name)
                continue
            key = expressions.evaluate(target.index)
            store.put(base, value, constant_key(target.index))
            if base.kinds & t.UNKNOWN:
                store.escape(t.STR_TYPE._replace(feeds=store.print(key)))
            for cell in base.cells:
                if cell.kind == "map":
                    store.add_key(cell, key)

    def _capture(self, pattern: ir.Pattern, value: Type) -> None:
        match pattern:
            case ir.CapturePattern(var=ir.Var() as var):
                self.expressions.assign(var, value)
            case ir.ListPattern():
                for item in pattern.items:
                    self._capture(item, self._store.elements(value))
            case ir.MapPattern():
                for key, item in pattern.entries:
                    self._capture(item, self._store.values(value, key))
