"""Prints loops, and the statements that leave them."""

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.annotations import ANY
from slopc.codegen.comments import prepend
from slopc.codegen.declarations import gives_nothing
from slopc.codegen.functions import Functions
from slopc.codegen.iteration import Keywords
from slopc.codegen.syntax import Expression, Statement
from slopc.codegen.writer import Frame
from slopc.passes.variables import roots


class Loops(Functions):
    def _modifiers(self, modifiers: ir.Modifiers | None) -> Keywords:
        names = ("limit", "rate", "timeout") if modifiers else ()
        given = ((name, getattr(modifiers, name)) for name in names)
        return [(name, self.expression(value)) for name, value in given if value]

    def _loop_body(self, body: ir.Block) -> cst.IndentedBlock:
        self.frame.loops += 1
        block = self.block(body)
        self.frame.loops -= 1
        return block

    def for_loop(self, node: ir.For) -> list[Statement]:
        if node in self.guards.concurrent:
            return self._parallel(node)
        paced = node.modifiers is not None and node.modifiers.rate is not None
        modifiers = self._modifiers(node.modifiers)
        guard = "counted" if node in self.guards.prepaid else "bounded"
        guard = "paced" if paced else "limited" if modifiers else guard
        items = self.guarded(node, guard, modifiers)
        waits = cst.Asynchronous() if paced else None
        body = self._loop_body(node.body)
        return [cst.For(self.targets(node), items, body, asynchronous=waits)]  # type: ignore[arg-type]

    def while_loop(self, node: ir.While) -> list[Statement]:
        build = self.build
        match node.modifiers:
            case ir.Modifiers(
                limit=ir.Const(value=int(limit)), rate=None, timeout=None
            ):
                if limit >= 0 and not isinstance(limit, bool):
                    return [self._at_most(node, limit)]
        test, before = build.at(node.span, self.condition(node.test)), []
        if modifiers := self._modifiers(node.modifiers):
            name = self.names.invent("rounds", self.frame.scope)
            rounds = self.on_run("rounds", kwargs=modifiers)
            before.append(self.line(node, syntax.assign(cst.Name(name), rounds)))
            allowed = build.method(cst.Name(name), "allow")
            if "rate" in dict(modifiers):
                allowed = build.awaited(build.method(cst.Name(name), "wait"))
            test = build.logical("and", [test, build.at(node.span, allowed)])
        tick = self.line(node, cst.Expr(self.python("next", syntax.dotted("rt.fuel"))))
        return [*before, cst.While(test, prepend([tick], self._loop_body(node.body)))]

    def _at_most(self, node: ir.While, limit: int) -> Statement:
        """A `while` with a fixed limit is a `for` that breaks."""
        leave: list[Statement] = []
        match node.test:
            case ir.Const(value=True) | ir.Unary(
                operator="not",
                operand=ir.Const(value=False) | ir.Truthy(value=ir.Const(value=False)),
            ):
                pass
            case ir.Unary(operator="not", operand=done):
                leave.append(_break_if(self.condition(done)))
            case going_on:
                leave.append(_break_if(self.negation(going_on)))
        rounds = self.on_run("bounded", self.python("range", syntax.constant(limit)))
        counter = self.build.at(node.span, cst.Name(self.names.shared("_")))
        return cst.For(counter, rounds, prepend(leave, self._loop_body(node.body)))

    def _parallel(self, node: ir.For) -> list[Statement]:
        assert node.modifiers is not None and node.modifiers.parallel is not None
        outer = self.frame
        items = self.items(node)
        kwargs = [("workers", self.expression(node.modifiers.parallel))]
        kwargs += self._modifiers(node.modifiers)
        name = self.names.invent(f"each_{node.targets[-1].name}", outer.scope)
        self.frame = Frame(node, outer.function)
        item = self.names[node.targets[0]]
        opening: list[Statement] = []
        if len(node.targets) > 1:
            item = self.names.shared("row")
            opening.append(
                syntax.line(syntax.assign(self.targets(node), cst.Name(item)))
            )
        body = self.scope_body(node, node.body, opening)
        self.frame = outer
        inside = list(ir.walk(*node.body, into_functions=False))
        leaves = any(isinstance(n, (ir.Return, ir.Break)) for n in inside)
        parameters = cst.Parameters([self.parameter(item, ANY)])
        each = self.define(name, parameters, body, ANY if leaves else "None", True)
        running = self.on_run("parallel", cst.Name(name), items, kwargs=kwargs)
        waited = self.build.at(node.span, self.build.awaited(running))
        if not any(isinstance(n, ir.Return) for n in inside):
            return [each, syntax.line(cst.Expr(waited))]
        ended = self.names.shared("ended")
        result: Expression | None = syntax.dotted(f"{ended}.value")
        if isinstance(outer.scope, ir.For):
            result = cst.Name(ended)
        elif self.declarations.result(outer.function) == "None":
            result = None
        leave = cst.IndentedBlock([syntax.line(cst.Return(result))])
        return [each, cst.If(self.build.walrus(ended, waited), leave)]

    def _is_round(self) -> bool:
        """Whether `break` and `continue` here belong to a parallel loop."""
        return isinstance(self.frame.scope, ir.For) and not self.frame.loops

    def break_statement(self, node: ir.Break) -> list[Statement]:
        return [
            syntax.line(
                cst.Return(self.helper("Exit")) if self._is_round() else cst.Break()
            )
        ]

    def continue_statement(self, node: ir.Continue) -> list[Statement]:
        return [syntax.line(cst.Return() if self._is_round() else cst.Continue())]

    def return_statement(self, node: ir.Return, last: bool) -> list[Statement]:
        value, function = node.value, self.frame.function
        if isinstance(self.frame.scope, ir.For):
            given = self.expression(value) if value else cst.Name("None")
            kwargs = [("returns", syntax.constant(True)), ("value", given)]
            leaving = self.build.call(self.imports.op("Exit"), (), kwargs)
            return [self.line(node, cst.Return(leaving))]
        before: list[Statement] = []
        ignored = function in self.declarations.unused_results
        if value is not None and (ignored or gives_nothing(value)):
            if not isinstance(value, ir.Const):
                before.append(self.evaluated(value))
            value = None
        if value is None:
            return before if last else [*before, syntax.line(cst.Return())]
        return [self.line(node, cst.Return(self.expression(value)))]

    def stop_statement(self, node: ir.Stop, last: bool) -> list[Statement]:
        if self.frame.scope in roots(self.module) and not node.rollback:
            return [] if last else [syntax.line(cst.Return())]
        kwargs = [("rollback", syntax.constant(True))] if node.rollback else []
        return [self.line(node, cst.Expr(self.on_run("stop", kwargs=kwargs)))]


def _break_if(test: Expression) -> Statement:
    return cst.If(test, cst.IndentedBlock([syntax.line(cst.Break())]))
