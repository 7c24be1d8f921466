"""Prints what a loop runs over, with its guard, and comprehensions."""

from dataclasses import replace

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.operators import Operators
from slopc.codegen.syntax import Expression
from slopc.facts.inference import types as t
from slopc.passes.variables import mentioned_in

Loop = ir.For | ir.Clause
Keywords = list[tuple[str, Expression]]


class Iteration(Operators):
    def targets(self, loop: Loop) -> Expression:
        names = [self.build.at(loop.span, self.variable(var)) for var in loop.targets]
        targets: Expression = syntax.bare_tuple(names)
        return targets

    def guarded(
        self, loop: Loop, guard: str, modifiers: Keywords | None = None
    ) -> Expression:
        """The loop's items, under `rt.<guard>`."""
        source, numbered = loop.source, loop.indexed
        start: list[ir.Expr] = []
        if len(loop.targets) == 2 and not numbered:
            match self._builtin(source):
                case "enumerate", [inner, *rest] if len(rest) < 2:
                    if all(
                        isinstance(n, ir.Const) and type(n.value) is int for n in rest
                    ):
                        source, numbered, start = inner, True, rest
        if guard == "paced" or not numbered:
            items = self.items(loop)
        else:
            items = self._source(source)
        charged = self.build.at(
            loop.span, self.on_run(guard, items, kwargs=modifiers or ())
        )
        if guard == "paced" or not numbered:
            return charged
        return self.python("enumerate", charged, *self.expressions(start))

    def items(self, loop: Loop) -> Expression:
        """The loop's items. Where it has several targets, each item is a row for them."""
        source, width = loop.source, len(loop.targets)
        if width == 1:
            return self._source(source)
        if loop.indexed:
            numbered = self.build.call(
                self.imports.slop("enumerate"), [self.expression(source)]
            )
            return self.build.at(source.span, numbered)
        match self._builtin(source):
            case "items", [mapping] if width == 2 and self.natives.holds(
                mapping, t.MAP
            ):
                return self.build.method(self.expression(mapping), "items")
            case "zip", lists if len(lists) == width:
                if all(self.natives.holds(each, t.LIST) for each in lists):
                    return self.python("zip", *self.expressions(lists))
                return self.expression(source)
            case "items" | "enumerate", _ if width == 2:
                return self.expression(source)
        row = cst.Name(self.names.shared("row"))
        rows = self.build.at(
            source.span, self.helper("snapshot", self.expression(source))
        )
        checked = self.helper("unpack", row.deep_clone(), syntax.constant(width))
        each = cst.ListComp(self.build.at(loop.span, checked), cst.CompFor(row, rows))
        return each

    def _builtin(self, node: ir.Expr) -> tuple[str, list[ir.Expr]]:
        if isinstance(node, ir.BuiltinCall) and not node.kwargs:
            if node not in self.facts.dynamic_methods:
                return node.name, list(node.args)
        return "", []

    def _source(self, node: ir.Expr) -> Expression:
        """A range that is only looped over is never built."""
        match self._builtin(node):
            case "list", [inner] if self._builtin(inner)[0] == "range":
                return self._source(inner)
            case "range", ends if 1 <= len(ends) <= 3:
                native = all(self.natives.holds(end, t.INT) for end in ends)
                given = self.expressions(ends)
                made = (
                    self.python("range", *given)
                    if native
                    else self.helper("lazy_range", *given)
                )
                return self.build.at(node.span, made)
            case "keys", [mapping] if self.natives.holds(mapping, t.MAP):
                return self.expression(mapping)
        return self.expression(node)

    def comprehension(self, node: ir.Comprehension) -> Expression:
        inner = self._fusable_filter(node)
        if inner is None:
            return self._comprehension(node, node.clauses, node in self.guards.prepaid)
        (clause,) = inner.clauses
        self.names.alias(clause.targets[0], node.clauses[0].targets[0])
        prepaid = self.guards.prepaid.issuperset([node, inner])
        fused = self._comprehension(node, (replace(clause),), prepaid)
        return self.on_run("charged", self.build.at(inner.span, fused))

    def _fusable_filter(self, node: ir.Comprehension) -> ir.Comprehension | None:
        """The filter before a map, if running both in one pass changes nothing."""
        match node:
            case ir.Comprehension(
                kind="list",
                clauses=[
                    ir.Clause(
                        targets=[outer],
                        conditions=[],
                        source=ir.Comprehension(
                            kind="list",
                            clauses=[ir.Clause(targets=[item], conditions=conditions)],
                            element=ir.Name(var=kept),
                        ) as inner,
                    )
                ],
            ) if (
                kept is item and self.facts.typed
            ):
                can_fail = self.natives.can_fail
                used = (
                    self.names[v] for v in mentioned_in(conditions) if v is not item
                )
                if not any(map(can_fail, (*conditions, node.element))):
                    return inner if self.names[outer] not in used else None
        return None

    def _comprehension(
        self, node: ir.Comprehension, clauses: tuple[ir.Clause, ...], prepaid: bool
    ) -> Expression:
        build, loops = self.build, []
        for clause in clauses:
            items = self.guarded(clause, "counted" if prepaid else "bounded")
            tests = [
                build.operand(self.condition(c), syntax.OR) for c in clause.conditions
            ]
            loops.append((self.targets(clause), items, list(map(cst.CompIf, tests))))
        nested = None
        for targets, items, filters in reversed(loops):
            nested = cst.CompFor(targets, items, filters, nested)  # type: ignore[arg-type]
        assert nested is not None
        if node.key is not None:
            key = build.operand(self.key(node.key), syntax.OR)
            return cst.DictComp(key, self.expression(node.element), nested)
        element = self.expression(node.element)
        if node.kind == "any" or node.kind == "all":
            lazily = cst.GeneratorExp(element, nested, lpar=(), rpar=())
            return self.python(node.kind, lazily)
        if node.kind == "list":
            return cst.ListComp(element, nested)
        if self.natives.holds(node.element, t.STR):
            return cst.SetComp(element, nested)
        return self.helper("set_of", build.at(node.span, cst.ListComp(element, nested)))
