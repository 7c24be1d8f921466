"""Prints loops, and the statements that leave them."""

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.annotations import ANY, without_none
from slopc.codegen.assignments import evaluated
from slopc.codegen.comments import prepend
from slopc.codegen.declarations import gives_nothing
from slopc.codegen.functions import define, scope_body, typed_parameter
from slopc.codegen.iteration import Keywords, guarded_items, loop_items, loop_targets
from slopc.codegen.operators import condition, negation
from slopc.codegen.syntax import Expression, Statement
from slopc.codegen.writer import Frame, Writer
from slopc.passes.variables import roots


def _modifiers(w: Writer, modifiers: ir.Modifiers | None) -> Keywords:
    names = ("limit", "rate", "timeout") if modifiers else ()
    given = ((name, getattr(modifiers, name)) for name in names)
    return [(name, w.expression(value)) for name, value in given if value]


def _loop_body(w: Writer, body: ir.Block) -> cst.IndentedBlock:
    w.frame.loops += 1
    block = w.block(body)
    w.frame.loops -= 1
    return block


def for_loop(w: Writer, node: ir.For) -> list[Statement]:
    if node in w.guards.concurrent:
        return _parallel(w, node)
    paced = node.modifiers is not None and node.modifiers.rate is not None
    modifiers = _modifiers(w, node.modifiers)
    guard = "paced" if paced else w.guards.hot.get(node, "bounded")
    items = guarded_items(w, node, guard, modifiers)
    waits = cst.Asynchronous() if paced else None
    body = _loop_body(w, node.body)
    return [cst.For(loop_targets(w, node), items, body, asynchronous=waits)]  # type: ignore[arg-type]


def while_loop(w: Writer, node: ir.While) -> list[Statement]:
    build = w.build
    if node.until is not None:
        return _repeat_until(w, node, node.until)
    match node.modifiers:
        case ir.Modifiers(limit=ir.Const(value=int(limit)), rate=None, timeout=None):
            if limit >= 0 and not isinstance(limit, bool):
                return [_at_most(w, node, limit)]
    test, before = build.at(node.span, condition(w, node.test)), []
    if modifiers := _modifiers(w, node.modifiers):
        name = w.names.invent("rounds", w.frame.scope)
        rounds = w.on_run("rounds", kwargs=modifiers)
        before.append(w.line(node, syntax.assign(cst.Name(name), rounds)))
        allowed = build.method(cst.Name(name), "allow")
        if "rate" in dict(modifiers):
            allowed = build.awaited(build.method(cst.Name(name), "wait"))
        test = build.logical("and", [test, build.at(node.span, allowed)])
    tick = w.line(node, cst.Expr(w.python("next", syntax.dotted("rt.fuel"))))
    return [*before, cst.While(test, prepend([tick], _loop_body(w, node.body)))]


def _repeat_until(w: Writer, node: ir.While, kind: ir.RuntimeName) -> list[Statement]:
    assert isinstance(node.test, ir.Unary) and node.modifiers and node.modifiers.limit
    name, done = w.names.invent("repeat", w.frame.scope), node.test.operand
    cap = [("at_most", w.expression(node.modifiers.limit))]
    counter = w.build.call(w.imports.runtime(kind), (), cap)
    ended = w.expression(done.value if isinstance(done, ir.Truthy) else done)
    test = w.build.at(node.span, w.build.method(cst.Name(name), "until", ended))
    start = syntax.line(syntax.assign(cst.Name(name), counter))
    return [start, cst.While(test, _loop_body(w, node.body))]


def _at_most(w: Writer, node: ir.While, limit: int) -> Statement:
    """A `while` with a fixed limit is a `for` that breaks."""
    counter = w.build.at(node.span, cst.Name(w.names.shared("_")))
    leave: list[Statement] = []
    match node.test:
        case ir.Const(value=True) | ir.Unary(
            operator="not",
            operand=ir.Const(value=False) | ir.Truthy(value=ir.Const(value=False)),
        ):
            pass
        case ir.Unary(operator="not", operand=done):
            leave.append(_break_if(condition(w, done)))
        case going_on:
            leave.append(_break_if(negation(w, going_on)))
    rounds = w.on_run("bounded", w.python("range", syntax.constant(limit)))
    return cst.For(counter, rounds, prepend(leave, _loop_body(w, node.body)))


def _parallel(w: Writer, node: ir.For) -> list[Statement]:
    assert node.modifiers is not None and node.modifiers.parallel is not None
    outer = w.frame
    items = loop_items(w, node)
    kwargs = [("workers", w.expression(node.modifiers.parallel))]
    kwargs += _modifiers(w, node.modifiers)
    name = w.names.invent(f"each_{node.targets[-1].name}", outer.scope)
    w.frame = Frame(node, outer.function)
    item = w.names[node.targets[0]]
    kind = w.declarations.annotation(node.targets[0])
    opening: list[Statement] = []
    if len(node.targets) > 1:
        item, kind = w.names.shared("row"), ANY
        opening.append(
            syntax.line(syntax.assign(loop_targets(w, node), cst.Name(item)))
        )
    body = scope_body(w, node, node.body, opening)
    w.frame = outer
    inside = list(ir.walk(*node.body, into_functions=False))
    leaves = any(isinstance(n, (ir.Return, ir.Break)) for n in inside)
    parameters = cst.Parameters([typed_parameter(w, item, kind)])
    each = define(w, name, parameters, body, ANY if leaves else "None", True)
    running = w.on_run("parallel", cst.Name(name), items, kwargs=kwargs)
    waited = w.build.at(node.span, w.build.awaited(running))
    if not any(isinstance(n, ir.Return) for n in inside):
        return [each, syntax.line(cst.Expr(waited))]
    ended = w.names.shared("ended")
    result: Expression | None = syntax.dotted(f"{ended}.value")
    if isinstance(outer.scope, ir.For):
        result = cst.Name(ended)
    elif w.declarations.result(outer.function) == "None":
        result = None
    leave = cst.IndentedBlock([syntax.line(cst.Return(result))])
    return [each, cst.If(w.build.walrus(ended, waited) if result else waited, leave)]


def _is_round(w: Writer) -> bool:
    """Whether `break` and `continue` here belong to a parallel loop."""
    return isinstance(w.frame.scope, ir.For) and not w.frame.loops


def break_statement(w: Writer) -> list[Statement]:
    return [syntax.line(cst.Return(w.helper("Exit")) if _is_round(w) else cst.Break())]


def continue_statement(w: Writer) -> list[Statement]:
    return [syntax.line(cst.Return() if _is_round(w) else cst.Continue())]


def return_statement(w: Writer, node: ir.Return, last: bool) -> list[Statement]:
    value, function = node.value, w.frame.function
    if isinstance(w.frame.scope, ir.For):
        given = w.expression(value) if value else cst.Name("None")
        kwargs = [("returns", syntax.constant(True)), ("value", given)]
        leaving = w.build.call(w.imports.op("Exit"), (), kwargs)
        return [w.line(node, cst.Return(leaving))]
    before: list[Statement] = []
    ignored = function in w.declarations.unused_results
    if value is not None and (ignored or gives_nothing(value, w.module.declared)):
        if not isinstance(value, ir.Const):
            before.append(evaluated(w, value))
        value = None
    result = w.declarations.result(function)
    if value is None:
        if result != without_none(result):
            return [*before, syntax.line(cst.Return(cst.Name("None")))]
        return before if last else [*before, syntax.line(cst.Return())]
    code = w.expression(value)
    if result == ANY or w.declarations.is_typed(value):
        return [w.line(node, cst.Return(code))]
    # mypy refuses to return a helper's `Any` from a function that promises more.
    name = w.names.invent("result", w.frame.scope)
    kind = cst.Annotation(w.records.annotation(result))
    keep = cst.AnnAssign(cst.Name(name), kind, code)
    return [w.line(node, keep), syntax.line(cst.Return(cst.Name(name)))]


def stop_statement(w: Writer, node: ir.Stop, last: bool) -> list[Statement]:
    if w.frame.scope in roots(w.module) and not node.rollback:
        return [] if last else [syntax.line(cst.Return())]
    kwargs = [("rollback", syntax.constant(True))] if node.rollback else []
    return [w.line(node, cst.Expr(w.on_run("stop", kwargs=kwargs)))]


def _break_if(test: Expression) -> Statement:
    return cst.If(test, cst.IndentedBlock([syntax.line(cst.Break())]))
