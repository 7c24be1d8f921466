"""Prints a block of statements of any kind."""

from collections.abc import Iterable
from typing import Any

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.comments import BlockBuilder, prepend
from slopc.codegen.loops import Loops
from slopc.codegen.syntax import Expression, Statement
from slopc.facts.inference import types as t
from slopc.facts.inference.types import Type
from slopc.passes.control_flow import matches_everything

_NOTES = (ir.Comment, ir.Blank)
_GUARD_SPACES: dict[str, Any] = dict.fromkeys(
    ["whitespace_before_if", "whitespace_after_if"], cst.SimpleWhitespace(" ")
)


class Statements(Loops):
    def block(
        self, body: Iterable[ir.Stmt], *, last: bool = False
    ) -> cst.IndentedBlock:
        """`last` says that the function ends when this block does."""
        body = [node for node in body if node not in self.moved]
        block = BlockBuilder()
        final = next((s for s in reversed(body) if not isinstance(s, _NOTES)), None)
        waiting = self.frame.lifted
        for node in body:
            if isinstance(node, _NOTES):
                block.note(node)
            else:
                self.frame.lifted = []
                statements = self._statement(node, last and node is final)
                block.add(self.frame.lifted + statements)
        self.frame.lifted = waiting
        return block.finish()

    def _statement(self, node: ir.Stmt, last: bool) -> list[Statement]:
        match node:
            case ir.Evaluate():
                return [self.evaluated(node.value)]
            case ir.Assign():
                return self.assignment(node)
            case ir.Def():
                return self.definition(node)
            case ir.Emit():
                return [self._emit(node)]
            case ir.If():
                return [self._if(node, last)]
            case ir.Match():
                return [self._match(node, last)]
            case ir.Try():
                return [self._try(node, last)]
            case ir.For():
                return self.for_loop(node)
            case ir.While():
                return self.while_loop(node)
            case ir.Return():
                return self.return_statement(node, last)
            case ir.Stop():
                return self.stop_statement(node, last)
            case ir.Break():
                return self.break_statement(node)
        assert isinstance(node, ir.Continue), node
        return self.continue_statement(node)

    def _emit(self, node: ir.Emit) -> Statement:
        values = self.expressions(node.args)
        if node.kwargs:
            named = self.keywords(node.kwargs)
            values.append(self.build.mapping((syntax.string(k), v) for k, v in named))
        return self.line(node, cst.Expr(self.on_run("emit", *values)))

    def _if(self, node: ir.If, last: bool) -> Statement:
        branches = [
            (self.condition(b.test), self.block(b.body, last=last))
            for b in node.branches
        ]
        chain: cst.If | cst.Else | None = None
        if node.otherwise:
            chain = cst.Else(self.block(node.otherwise, last=last))
        for test, body in reversed(branches):
            chain = cst.If(test, body, chain)
        assert isinstance(chain, cst.If)
        return chain

    def _try(self, node: ir.Try, last: bool) -> Statement:
        body, handlers = self.block(node.body, last=last), []
        for handler in node.handlers:
            catches = (
                self.imports.op("Catchable") if handler.error_name is None else None
            )
            named = catches or self.helper(
                "errors_named", syntax.string(handler.error_name or "")
            )
            block, var, binding = self.block(handler.body, last=last), handler.var, None
            if var is not None and self.variables.reads[var]:
                failure = self.names.shared("failure")
                value = self.helper("caught", cst.Name(failure))
                block = prepend(
                    [syntax.line(syntax.assign(self.variable(var), value))], block
                )
                binding = cst.AsName(cst.Name(failure))
            handlers.append(cst.ExceptHandler(block, named, binding))
        return cst.Try(body, handlers)

    def _match(self, node: ir.Match, last: bool) -> Statement:
        subject, cases = self.expression(node.subject), []
        for arm in node.arms:
            tests: list[Expression] = []
            pattern = self._pattern(
                arm.pattern, self.facts.type_of(node.subject), tests
            )
            if arm.guard is not None:
                tests.append(self.condition(arm.guard))
            if matches_everything(arm) and arm is not node.arms[-1]:
                # Python allows a bare catch-all only at the end.
                tests.append(syntax.constant(True))
            guard = self.build.logical("and", tests) if tests else None
            body = self.block(arm.body, last=last)
            cases.append(
                cst.MatchCase(pattern, body, guard, **(_GUARD_SPACES if guard else {}))
            )
        return cst.Match(subject, cases)

    def _pattern(
        self, node: ir.Pattern, subject: Type, tests: list[Expression]
    ) -> cst.MatchPattern:
        match node:
            case ir.CapturePattern(var=var):
                return cst.MatchAs(name=self.variable(var) if var else None)
            case ir.ListPattern():
                items = [self._pattern(item, t.ANY, tests) for item in node.items]
                return cst.MatchList(
                    [cst.MatchSequenceElement(item) for item in items],
                    cst.LeftSquareBracket(),
                    cst.RightSquareBracket(),
                )
            case ir.MapPattern():
                return cst.MatchMapping(
                    [
                        cst.MatchMappingElement(
                            syntax.string(key), self._pattern(p, t.ANY, tests)
                        )
                        for key, p in dict(node.entries).items()
                    ]
                )
        assert isinstance(node, ir.LiteralPattern)
        options = [_literal(value, subject) for value in node.values]
        native = [option for option in options if option is not None]
        if len(native) == len(options):
            several = len(native) > 1
            return (
                cst.MatchOr(list(map(cst.MatchOrElement, native)))
                if several
                else native[0]
            )
        # Python's `case 1` also takes true and 1.0.
        name = self.names.invent("value", self.frame.scope)
        anything = cst.Annotation(self.imports.typing("Any"))
        self.frame.lifted.append(syntax.line(cst.AnnAssign(cst.Name(name), anything)))
        alike = [
            self.helper("same", cst.Name(name), syntax.constant(v)) for v in node.values
        ]
        tests.append(self.build.logical("or", alike))
        return cst.MatchAs(name=cst.Name(name))


def _literal(value: ir.Scalar, subject: Type) -> cst.MatchPattern | None:
    if value is None or isinstance(value, bool):
        return cst.MatchSingleton(cst.Name(str(value)))
    others = t.BOOL | (t.FLOAT if isinstance(value, int) else t.INT)
    if isinstance(value, str) or not subject.may(others):
        return cst.MatchValue(syntax.constant(value))
    return None
