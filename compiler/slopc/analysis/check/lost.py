"""Assignments and results that have no effect, where one was probably meant."""

from collections.abc import Iterator

from slopc import ir
from slopc.analysis.check.kinds import name_of, whole_span
from slopc.analysis.check.program import Program
from slopc.facts.inference import types as t
from slopc.passes.purity import is_plain, row_of
from slopc.source.diagnostics import Diagnostic, note, rewording

_CHECKS = ("Control", "Types", "Schemas")
"""The groups of builtins that may be called only to see whether they fail."""


def findings(program: Program) -> Iterator[Diagnostic]:
    for assign in program.nodes(ir.Assign):
        for target in assign.targets:
            if isinstance(target, ir.Name) and not target.var.invented:
                yield from _of_outer(program, assign, target)
                yield from _of_item(program, assign, target)
    for statement in program.nodes(ir.Evaluate):
        if not isinstance(program.tree.parent[statement], ir.Try):
            yield from _dropped(program, statement.value)


def _of_outer(
    program: Program, assign: ir.Assign, target: ir.Name
) -> Iterator[Diagnostic]:
    var, variables = target.var, program.variables
    if assign.updates or not isinstance(var.fallback, ir.Name):
        return
    outer, name = var.fallback.var, var.name
    function = program.tree.function_of[assign]
    if function.name is None or variables.owner.get(outer) in (None, function):
        return
    if variables.definition(outer) or not variables.reads.get(outer):
        return
    inside = set(ir.walk(assign.value))
    reads_outer = not inside.isdisjoint(variables.reads[outer])
    if not inside.issuperset(variables.reads.get(var, ())):
        # The function uses its own variable, so only a running total is suspect.
        is_step = isinstance(assign.value, ir.Binary) and assign.value.operator in "+-"
        results = ir.walk(*program.tree.results[function])
        is_result = any(isinstance(n, ir.Name) and n.var is var for n in results)
        if not (reads_outer and is_step):
            return
        if is_result and not _is_tally(program, outer, assign.value):
            return
    message = (
        f"`=` makes a new `{name}` in `{function.name}`, so the outer one never changes"
    )
    hint = f"return the value, or keep it in a map, as in `state.{name} = ...`"
    span = target.span.through(assign.value.span)
    match assign.value:
        case ir.Binary(operator=operator, left=left) if reads_outer:
            if name_of(left) == name or isinstance(left, ir.Conditional):
                wrong, right = f"= {name} {operator}", f"{operator}="
                hint = f"write `{name} {right} ...`, which updates the outer variable"
                if wrong in program.text_at(span):
                    hint = rewording(hint, wrong, right)
    yield note("K208", message, span, hint)


def _is_tally(program: Program, var: ir.Var, step: ir.Expr) -> bool:
    """Whether it starts empty or goes by ones, and is never given a call's result."""
    bindings = program.facts.order.bindings[var]
    for start in (b.value for b in bindings if not getattr(b.site, "updates", False)):
        match start, step:
            case ir.Const(value=0 | "") | ir.ListLiteral(items=()), _:
                pass
            case ir.Const(), ir.Binary(right=ir.Const(value=1)):
                pass
            case _:
                return False
    return True


def _of_item(
    program: Program, assign: ir.Assign, target: ir.Name
) -> Iterator[Diagnostic]:
    """A new value for a loop's variable, which nothing reads."""
    loop = program.variables.introduced.get(target.var)
    reads = program.variables.reads.get(target.var, [])
    if isinstance(loop, ir.For) and target.var.name != "_":
        made = program.facts.order.made_by[assign][target.var]
        if not any(made in program.facts.order.reaching(read) for read in reads):
            message = (
                f"this changes only `{target.var.name}`, not what the loop goes through"
            )
            hint = "build a new list: `xs = [... for x in xs]`"
            yield note("K209", message, target.span.through(assign.value.span), hint)


def _dropped(program: Program, value: ir.Expr) -> Iterator[Diagnostic]:
    match value:
        case ir.Compare(first=ir.Name() | ir.Field() | ir.Index(), links=[("==", _)]):
            message = "this compares, and the result is not used"
            hint = rewording("to assign, write `=`", "==", "=")
            yield note("K209", message, whole_span(value), hint)
        case ir.Name() if program.variables.definition(value.var):
            name = value.var.name
            hint = rewording(f"write `{name}()`", name, f"{name}()")
            yield note("K209", f"`{name}` is not called", value.span, hint)
        case ir.BuiltinCall(args=(first, *_)) if _only_gives(program, value):
            name, word = name_of(first), value.method or value.name
            message = f"`{word}` leaves `{name}` as it is, and its result is not used"
            yield note("K209", message, value.span, f"keep the result: `{name} = ...`")
        case ir.Comprehension(clauses=(clause,), element=element) if clause.conditions:
            name = name_of(clause.source)
            if name and is_plain(element, *clause.conditions):
                message = f"this leaves `{name}` as it is, and its result is not used"
                yield note(
                    "K209", message, value.span, f"keep the result: `{name} = ...`"
                )


def _only_gives(program: Program, call: ir.BuiltinCall) -> bool:
    row, first = row_of(call), call.args[0]
    if row.impure or row.mutates or row.parses or row.category in _CHECKS:
        return False
    if call in program.facts.dynamic_methods or not name_of(first):
        return False
    called = program.facts.targets(call).functions
    bodies = (node for function in called for node in function.body)
    calm = row.calls in (None, "order") or (called and is_plain(*bodies))
    return bool(calm) and bool(program.type_of(call).kinds & ~t.NONE)
