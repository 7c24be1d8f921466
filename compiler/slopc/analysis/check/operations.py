"""Operators, indices and loops that fail whenever they are reached."""

from collections.abc import Callable, Iterator
from typing import Any

from slop_runtime.values import access, arithmetic, comparison, faults
from slop_runtime.values.iteration import snapshot
from slopc import ir
from slopc.analysis.check.binding import of_wrong_kind
from slopc.analysis.check.kinds import ALL_KINDS, in_words, is_known
from slopc.analysis.check.probes import refusal
from slopc.analysis.check.program import Program
from slopc.facts.inference import types as t
from slopc.source import habits
from slopc.source.diagnostics import Diagnostic, Guess, warning

MAX_READS_EXAMINED = 50
_BINARY: dict[str, Callable[..., Any]] = {
    "+": arithmetic.add,
    "-": arithmetic.subtract,
    "*": arithmetic.multiply,
    "/": arithmetic.divide,
    "%": arithmetic.remainder,
    "**": arithmetic.power,
    "<": comparison.less,
    "<=": comparison.less_equal,
    ">": comparison.greater,
    ">=": comparison.greater_equal,
    "in": comparison.is_in,
    "not in": comparison.is_in,
}
_UNARY: dict[str, Callable[..., Any]] = {
    "-": arithmetic.negate,
    "+": arithmetic.positive,
}
_MODIFIER_KINDS = {
    "limit": t.NUMBER,
    "parallel": t.NUMBER,
    "rate": t.NUMBER,
    "timeout": t.NUMBER | t.STR,
}


def kinds_of(program: Program, value: ir.Expr) -> int:
    """The kinds that a value may have where it is used; all of them if in doubt."""
    known = program.type_of(value)
    if not is_known(known) or program.is_tested(value):
        return ALL_KINDS
    if known.kinds == t.NONE and not _is_unguarded(program, value):
        return ALL_KINDS
    return known.kinds


def _is_unguarded(program: Program, value: ir.Expr) -> bool:
    """Code that handles a value is dead, not wrong, if a test of that value guards it."""
    if not isinstance(value, ir.Name):
        return isinstance(value, ir.Const)
    parent = program.tree.parent
    tests = (ir.Branch, ir.Conditional, ir.Logical, ir.Compare, ir.Unary, ir.While)
    reads = program.variables.reads[value.var]
    if len(reads) > MAX_READS_EXAMINED:
        return False
    return not any(isinstance(parent[read], tests) for read in reads)


def _constant(program: Program, value: ir.Expr) -> ir.Const | None:
    match program.facts.origins(value):
        case [ir.Const() as constant] if _is_unguarded(program, value):
            return None if program.is_tested(value) else constant
    return None


def must_fail(
    program: Program,
    node: ir.Node,
    reason: str,
    code: str = "K403",
    hint: str | None = None,
) -> Iterator[Diagnostic]:
    """Nothing inside `try`, where the author may be counting on the failure."""
    below = node
    for above in program.tree.ancestors(node):
        if isinstance(above, ir.Try) and not isinstance(below, ir.Handler):
            return
        below = above
    yield warning(code, f"this always fails: {reason}", node.span, hint)


def findings(program: Program) -> Iterator[Diagnostic]:
    for node, reason in _failures(program):
        if reason is not None:
            yield from must_fail(program, node, reason, hint=_hint(program, node))
    for modifiers in program.nodes(ir.Modifiers):
        for name, kinds in _MODIFIER_KINDS.items():
            if value := getattr(modifiers, name):
                yield from of_wrong_kind(program, f"`{name}`", value, kinds)


def _hint(program: Program, node: ir.Node) -> str | None:
    match node:
        case ir.Index(base=ir.BuiltinRef(name=name)):
            return habits.for_generic_type(name, program.text_at(node.span)[1:-1])
        case ir.Binary(operator="%") if program.type_of(node.left).only(t.STR):
            return 'put the value in a hole: "{count} items", or "{fixed(x, 2)}"'
    if isinstance(node, ir.Binary) and node.operator == "+":
        if program.type_of(node.right).only(t.STR):
            return "to join text, put `str(...)` around the left side"
    if isinstance(node, (ir.For, ir.Clause)) and program.type_of(node.source).only(
        t.INT
    ):
        return Guess("did you mean `range(...)`?")
    return None


def _failures(program: Program) -> Iterator[tuple[ir.Node, str | None]]:
    def probe(function: Callable[..., Any], *values: ir.Expr) -> str | None:
        return refusal(function, tuple(kinds_of(program, value) for value in values))

    def probe_operator(operator: str, *operands: ir.Expr) -> str | None:
        reason = probe(_BINARY[operator], *operands)
        known = [
            k for value in operands if (k := kinds_of(program, value)) != ALL_KINDS
        ]
        if reason and len(known) == 1:
            symbol = operator.removeprefix("not ")
            return faults.bad_operands(symbol, in_words(known[0])).message
        return reason

    for binary in program.nodes(ir.Binary):
        yield binary, probe_operator(binary.operator, binary.left, binary.right)
        if binary.operator in "/%" and (divisor := _constant(program, binary.right)):
            if divisor.value == 0 and divisor.value is not False:
                yield binary, faults.division_by_zero().message
    for unary in program.nodes(ir.Unary):
        if unary.operator in _UNARY:
            yield unary, probe(_UNARY[unary.operator], unary.operand)
    for compare in program.nodes(ir.Compare):
        left = compare.first
        for operator, right in compare.links:
            if operator in _BINARY:
                yield compare, probe_operator(operator, left, right)
            left = right
    for loop in program.nodes(ir.For):
        yield loop, probe(snapshot, loop.source)
    for clause in program.nodes(ir.Clause):
        yield clause, probe(snapshot, clause.source)
    yield from _of_parts(program, probe)


def _of_parts(
    program: Program, probe: Callable[..., str | None]
) -> Iterator[tuple[ir.Node, str | None]]:
    targets: set[ir.Node] = set()
    for assign in program.nodes(ir.Assign):
        targets.update(assign.targets)
        count, value = len(assign.targets), assign.value
        if (
            count > 1
            and isinstance(value, ir.ListLiteral)
            and len(value.items) != count
        ):
            amount = "few" if len(value.items) < count else "many"
            yield assign, faults.wrong_count(amount, count).message
        elif count > 1 and not (kinds := kinds_of(program, value)) & t.LIST:
            yield assign, faults.not_unpackable(in_words(kinds)).message
    for field in program.nodes(ir.Field):
        kinds = kinds_of(program, field.base)
        if field in targets and not kinds & t.MAP:
            yield field, f"cannot set `{field.name}` on {in_words(kinds)}"
        elif kinds == t.NONE and not field.optional:
            yield field, f"cannot read `{field.name}` of none"
    for index in program.nodes(ir.Index):
        if index in targets:
            yield index, probe(access.set_index, index.base, index.index, index.index)
        else:
            read = access.optional_index if index.optional else access.index
            yield index, probe(read, index.base, index.index) or _past_end(
                program, index
            )
    for part in program.nodes(ir.Slice):
        if not (kinds := kinds_of(program, part.base)) & (t.LIST | t.STR):
            yield part, f"cannot slice {in_words(kinds)}"


def _past_end(program: Program, node: ir.Index) -> str | None:
    """A constant index beyond a list that never changes, where nothing can have tested it."""
    at = node.index.value if isinstance(node.index, ir.Const) else None
    if type(at) is not int or node.optional:
        return None
    match program.facts.origins(node.base):
        case [ir.ListLiteral(items=items) as made] if (
            not -len(items) <= at < len(items)
        ):
            changes = any(cell.mutated for cell in program.facts.type_of(made).cells)
            around = list(program.tree.ancestors(node))
            plain = all(isinstance(n, ir.Expr) for n in around[:-2])
            choices = any(isinstance(n, (ir.Conditional, ir.Logical)) for n in around)
            at_top = around[-1] in program.tree.entries
            if plain and at_top and not changes and not choices:
                return faults.out_of_range("list").message
    return None
