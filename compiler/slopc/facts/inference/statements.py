"""Feeds the slots from statements, until nothing more can flow."""

from collections.abc import Mapping
from functools import partial
from typing import assert_never

from slopc import ir
from slopc.facts.inference import declared
from slopc.facts.inference import types as t
from slopc.facts.inference.expressions import ExpressionTypes
from slopc.facts.inference.store import Store
from slopc.facts.inference.types import Type
from slopc.facts.order import Order
from slopc.facts.tree import Tree
from slopc.passes.purity import constant_key

Evaluated = ir.Stmt | ir.Branch | ir.Parameter | ir.Handler


class StatementTypes:
    def __init__(
        self,
        tree: Tree,
        order: Order,
        promised: Mapping[ir.Expr, ir.Shape] | None,
    ) -> None:
        self._tree = tree
        self._exits = order.exits
        for_checker = promised is not None
        declares = any(map(tree.module.declared.is_used_by, tree.function_of))
        decimals = not for_checker and declared.may_meet_decimals(tree)
        self._store = Store(
            for_checker, has_namesakes=not declares, has_decimals=decimals
        )
        self.expressions = ExpressionTypes(tree, self._store, order, promised or {})
        self._reads = self.expressions.reads

    def solve(self) -> ExpressionTypes:
        store, tree = self._store, self._tree
        shape = tree.module.input_shape if tree.module.checks_input else None
        for entry in tree.entries:
            given = declared.of_shape(store, entry, shape) if shape else t.ANY
            self._reads.assign(entry.parameters[0].var, given)
            store.callee(entry).called = True
        for function in tree.variables.functions:
            if "next" in self._exits.ways_out(function.body):
                store.write(store.callee(function).result, t.NONE_TYPE)
        nodes = (node for node in tree.function_of if isinstance(node, Evaluated))
        store.solve(partial(self._visit, node) for node in nodes)
        self._reads.finish()
        store.solve([])
        # A function that nothing calls is still printed, so it gets types too.
        for function in reversed(tree.variables.functions):
            if not store.callee(function).called:
                for parameter in function.parameters:
                    self._reads.assign(parameter.var, t.ANY)
                store.solve([])
        for entry in tree.entries:
            store.print(store.callee(entry).result.type)
        return self.expressions

    def _visit(self, node: Evaluated) -> None:
        evaluate, store = self.expressions.evaluate, self._store
        match node:
            case ir.Assign():
                self._assign(node)
            case ir.Evaluate():
                evaluate(node.value)
            case ir.Branch():
                evaluate(node.test)
            case ir.Def():
                self._reads.assign(node.var, evaluate(node.function), node)
            case ir.Return():
                value = evaluate(node.value) if node.value else t.NONE_TYPE
                if not (node.value and self._exits.never_returns(node.value)):
                    store.write(
                        store.callee(self._tree.function_of[node]).result, value
                    )
            case ir.Emit():
                for output in (*node.args, *(value for _, value in node.kwargs)):
                    store.print(evaluate(output))
            case ir.Parameter():
                if node.default is not None:
                    self._reads.assign(node.var, evaluate(node.default))
            case ir.Handler():
                if node.var is not None:
                    self._reads.assign(node.var, t.ANY)
            case ir.For() | ir.While():
                self._loop(node)
            case ir.Match():
                subject = evaluate(node.subject)
                for arm in node.arms:
                    self._capture(arm.pattern, subject)
                    if arm.guard is not None:
                        evaluate(arm.guard)
            case ir.If() | ir.Try() | ir.Comment() | ir.Blank():
                pass
            case ir.Break() | ir.Continue() | ir.Stop():
                pass
            case ir.Update() | ir.Splice():
                raise AssertionError("the passes leave no such statement")
            case _:
                assert_never(node)

    def _loop(self, loop: ir.For | ir.While) -> None:
        if isinstance(loop, ir.For):
            self.expressions.bind_targets(loop)
        else:
            self.expressions.evaluate(loop.test)
        for modifier in ir.children(loop.modifiers) if loop.modifiers else ():
            assert isinstance(modifier, ir.Expr)
            self.expressions.evaluate(modifier)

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
                self._reads.assign(target.var, value, node)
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
            case ir.CapturePattern():
                if pattern.var is not None:
                    self._reads.assign(pattern.var, value)
            case ir.ListPattern():
                for item in pattern.items:
                    self._capture(item, self._store.elements(value))
            case ir.MapPattern():
                for key, item in pattern.entries:
                    self._capture(item, self._store.values(value, key))
            case ir.LiteralPattern():
                pass
            case _:
                assert_never(pattern)
