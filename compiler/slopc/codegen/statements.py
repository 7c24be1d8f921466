"""Prints a block of statements of any kind."""

from collections.abc import Iterable
from typing import Any, assert_never

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.annotations import ANY
from slopc.codegen.assignments import assignment, evaluated
from slopc.codegen.comments import BlockBuilder, prepend
from slopc.codegen.functions import definition
from slopc.codegen.loops import (
    break_statement,
    continue_statement,
    for_loop,
    return_statement,
    stop_statement,
    while_loop,
)
from slopc.codegen.operators import condition
from slopc.codegen.syntax import Expression, Statement
from slopc.codegen.writer import Writer
from slopc.facts.inference import types as t
from slopc.facts.inference.types import Type
from slopc.ir.control_flow import matches_everything

_NOTES = (ir.Comment, ir.Blank)
_GUARD_SPACES: dict[str, Any] = dict.fromkeys(
    ["whitespace_before_if", "whitespace_after_if"], cst.SimpleWhitespace(" ")
)


def block(w: Writer, body: Iterable[ir.Stmt], last: bool) -> cst.IndentedBlock:
    body = [node for node in body if node not in w.moved]
    block = BlockBuilder()
    final = next((s for s in reversed(body) if not isinstance(s, _NOTES)), None)
    waiting = w.frame.lifted
    for node in body:
        if isinstance(node, _NOTES):
            block.note(node)
        else:
            w.frame.lifted = []
            statements = _statement(w, node, last and node is final)
            block.add(w.frame.lifted + statements)
    w.frame.lifted = waiting
    return block.finish()


def _statement(w: Writer, node: ir.Stmt, last: bool) -> list[Statement]:
    match node:
        case ir.Comment() | ir.Blank():
            return []
        case ir.Evaluate():
            return [evaluated(w, node.value)]
        case ir.Assign():
            return assignment(w, node)
        case ir.Def():
            return definition(w, node)
        case ir.Emit():
            return [_emit(w, node)]
        case ir.If():
            return [_if(w, node, last)]
        case ir.Match():
            return [_match(w, node, last)]
        case ir.Try():
            return [_try(w, node, last)]
        case ir.For():
            return for_loop(w, node)
        case ir.While():
            return while_loop(w, node)
        case ir.Return():
            return return_statement(w, node, last)
        case ir.Stop():
            return stop_statement(w, node, last)
        case ir.Break():
            return break_statement(w)
        case ir.Continue():
            return continue_statement(w)
        case ir.Update() | ir.Splice():
            raise AssertionError(f"the passes leave no {type(node).__name__}")
        case _:
            assert_never(node)


def _emit(w: Writer, node: ir.Emit) -> Statement:
    values = w.expressions(node.args)
    if node.kwargs:
        named = w.keywords(node.kwargs)
        values.append(w.build.mapping((syntax.string(k), v) for k, v in named))
    return w.line(node, cst.Expr(w.on_run("emit", *values)))


def _if(w: Writer, node: ir.If, last: bool) -> Statement:
    branches = [
        (condition(w, b.test), w.block(b.body, last=last)) for b in node.branches
    ]
    chain: cst.If | cst.Else | None = None
    if node.otherwise:
        chain = cst.Else(w.block(node.otherwise, last=last))
    for test, body in reversed(branches):
        chain = cst.If(test, body, chain)
    assert isinstance(chain, cst.If)
    return chain


def _try(w: Writer, node: ir.Try, last: bool) -> Statement:
    body, handlers = w.block(node.body, last=last), []
    for handler in node.handlers:
        catches = w.imports.op("Catchable") if handler.error_name is None else None
        named = catches or w.helper(
            "errors_named", syntax.string(handler.error_name or "")
        )
        block, var, binding = w.block(handler.body, last=last), handler.var, None
        if var is not None and w.variables.reads[var]:
            failure = w.names.shared("failure")
            value = w.helper("caught", cst.Name(failure))
            block = prepend([syntax.line(syntax.assign(w.variable(var), value))], block)
            binding = cst.AsName(cst.Name(failure))
        handlers.append(cst.ExceptHandler(block, named, binding))
    return cst.Try(body, handlers)


def _match(w: Writer, node: ir.Match, last: bool) -> Statement:
    subject, cases = w.expression(node.subject), []
    if _narrows_captures(w, node) and w.declarations.seen(node.subject) != ANY:
        subject = w.helper("unchecked", subject)
    for arm in node.arms:
        tests: list[Expression] = []
        pattern = _pattern(w, arm.pattern, w.facts.type_of(node.subject), tests)
        if arm.guard is not None:
            tests.append(condition(w, arm.guard))
        if matches_everything(arm) and arm is not node.arms[-1]:
            # Python allows a bare catch-all only at the end.
            tests.append(syntax.constant(True))
        guard = w.build.logical("and", tests) if tests else None
        body = w.block(arm.body, last=last)
        cases.append(
            cst.MatchCase(pattern, body, guard, **(_GUARD_SPACES if guard else {}))
        )
    return cst.Match(subject, cases)


def _narrows_captures(w: Writer, node: ir.Match) -> bool:
    """A capture has the subject's type, which a type checker may not narrow alike."""
    parts = ir.walk(*(arm.pattern for arm in node.arms))
    return any(
        w.facts.type_of(read).kinds != w.facts.type_of_var(part.var).kinds
        for part in parts
        if isinstance(part, ir.CapturePattern) and part.var
        for read in w.variables.reads.get(part.var, ())
    )


def _pattern(
    w: Writer, node: ir.Pattern, subject: Type, tests: list[Expression]
) -> cst.MatchPattern:
    match node:
        case ir.CapturePattern(var=var):
            return cst.MatchAs(name=w.variable(var) if var else None)
        case ir.ListPattern():
            items = [_pattern(w, item, t.ANY, tests) for item in node.items]
            return cst.MatchList(
                [cst.MatchSequenceElement(item) for item in items],
                cst.LeftSquareBracket(),
                cst.RightSquareBracket(),
            )
        case ir.MapPattern():
            return cst.MatchMapping(
                [
                    cst.MatchMappingElement(
                        syntax.string(key), _pattern(w, p, t.ANY, tests)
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
            cst.MatchOr(list(map(cst.MatchOrElement, native))) if several else native[0]
        )
    # Python's `case 1` also takes true and 1.0.
    name = w.names.invent("value", w.frame.scope)
    anything = cst.Annotation(w.imports.typing("Any"))
    w.frame.lifted.append(syntax.line(cst.AnnAssign(cst.Name(name), anything)))
    alike = [w.helper("same", cst.Name(name), syntax.constant(v)) for v in node.values]
    tests.append(w.build.logical("or", alike))
    return cst.MatchAs(name=cst.Name(name))


def _literal(value: ir.Scalar, subject: Type) -> cst.MatchPattern | None:
    if value is None or isinstance(value, bool):
        return cst.MatchSingleton(cst.Name(str(value)))
    others = t.BOOL | t.DECIMAL | (t.FLOAT if isinstance(value, int) else t.INT)
    if isinstance(value, str) or not subject.may(others):
        return cst.MatchValue(syntax.constant(value))
    return None
