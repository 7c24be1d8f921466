"""Loops and recursion that may not end, and loops that do not mean what they seem to."""

import re
from collections.abc import Iterator
from math import inf

from slop_runtime.spec.builtins import ROWS
from slopc import ir
from slopc.analysis.check.program import Program, listing
from slopc.analysis.plan import amounts, causes
from slopc.analysis.plan.costs import Costs
from slopc.analysis.plan.report import PlanReport
from slopc.facts.inference import types as t
from slopc.passes.purity import row_of
from slopc.source.diagnostics import Diagnostic, warning

_INDEX_NAME = re.compile(
    r"[ijn_]\d*|(.*_)?(i|ix|idx|index|pos|position|num|number|no|rank|step|row|line)"
)
_MAX_STAGES = 16


def findings(program: Program) -> Iterator[Diagnostic]:
    yield from _termination(program)
    for loop in program.nodes(ir.For):
        yield from _index_and_pair(program, loop)
    for clause in program.nodes(ir.Clause):
        yield from _index_and_pair(program, clause)


def _termination(program: Program) -> Iterator[Diagnostic]:
    costs = Costs(program.analysis, idle_rounds=False)
    for loop in program.nodes(ir.While):
        cause = causes.loop(loop)
        if cause.kind == "while" and costs.whole.rounds(loop) == inf:
            yield warning("K101", cause.message, cause.span, cause.hint)
    spending = costs.of_program()
    for cause in PlanReport(costs.of_recursion(spending)).unbounded:
        if cause.kind == "recursion":
            yield warning("K102", cause.message, cause.span, cause.hint)
    # A loop over a collection always ends, so it matters only if it spends.
    for cause, measures in PlanReport(spending).unbounded.items():
        methods = [each.name for each in measures if each.kind == "service"]
        spent = ["the model"] * (amounts.LLM_CALLS in measures)
        spent += [listing(methods)] * bool(methods)
        if cause.kind == "loop" and spent:
            message = f"{cause.message}, and calls {' and '.join(spent)}"
            yield warning("K103", message, cause.span, cause.hint)


def _index_and_pair(program: Program, loop: ir.For | ir.Clause) -> Iterator[Diagnostic]:
    if not loop.indexed or _INDEX_NAME.fullmatch(loop.targets[0].name):
        return
    first, second = (var.name for var in loop.targets)
    source = program.type_of(loop.source).without_none()
    named_as_entries = first in ("k", "key") and second in ("v", "val", "value")
    if _holds_pairs(program, loop.source, _MAX_STAGES):
        what = "a whole pair"
        hint = f"write `for pair in ...`, and then `{first}, {second} = pair`"
    elif source.only(t.MAP) or (named_as_entries and source.may(t.MAP)):
        what = "a key" if source.only(t.MAP) else "a key or an element"
        hint = f"for keys and values, write `for {first}, {second} in items(...)`"
    else:
        return
    message = f"`{first}` is an index here, and `{second}` is {what}"
    yield warning("K501", message, loop.span, hint)


def _holds_pairs(program: Program, source: ir.Expr, stages: int) -> bool:
    makers = program.facts.origins(source)
    if len(makers) != 1 or not stages:
        return False
    match makers[0]:
        case ir.BuiltinCall(args=args) as call if row_of(call).gives in ROWS:
            return row_of(call).gives != "zipped" or len(args) == 2
        case ir.ServiceCall(method="items", service=service):
            return service in program.host.globals
        case ir.BuiltinCall(args=(earlier, *_)) as call if row_of(call).keeps_elements:
            return _holds_pairs(program, earlier, stages - 1)
        case ir.Slice(base=earlier):
            return _holds_pairs(program, earlier, stages - 1)
        case ir.Comprehension(clauses=(clause,), element=ir.Name(var=var)):
            keeps = clause.targets == (var,)
            return keeps and _holds_pairs(program, clause.source, stages - 1)
        case ir.Comprehension(kind="list", element=element):
            return _is_pair(element)
        case ir.ListLiteral(items=items):
            return bool(items) and all(map(_is_pair, items))
    return False


def _is_pair(node: ir.Expr) -> bool:
    return isinstance(node, ir.ListLiteral) and len(node.items) == 2
