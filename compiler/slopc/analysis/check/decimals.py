"""Arithmetic on a `Decimal` that no declaration covers, or of a decimal with a float."""

from collections.abc import Iterator

from slopc import ir
from slopc.analysis.check.operations import must_fail
from slopc.analysis.check.program import Program
from slopc.facts.inference import types as t
from slopc.facts.sizes.lengths import all_arguments
from slopc.passes.purity import row_of
from slopc.source.diagnostics import Diagnostic, note, warning

_ORDERINGS = ("<", "<=", ">", ">=")
_HINT = "declare it as `decimal` in ===SERVICES===; `slopc interface` writes that"


def findings(program: Program) -> Iterator[Diagnostic]:
    for node, word, operands in _operations(program):
        if any(each.kinds & t.HOST_DECIMAL for each in operands):
            message = (
                f"`{word}` gets a `Decimal` that is not declared,"
                " which arrives as text or as an inexact float"
            )
            yield warning("K404", message, node.span, _HINT)
    proven = program.analysis.facts.type_of  # The checker's own facts know no decimals.
    for node in program.nodes(ir.Binary):
        left, right = (proven(n).without_none() for n in (node.left, node.right))
        if {left.kinds, right.kinds} == {t.DECIMAL, t.FLOAT}:
            reason = f"`{node.operator}` cannot mix a decimal with a float"
            hint = "use ints, as in `price * 108 / 100`"
            yield from must_fail(program, node, reason, hint=hint)
        elif node.operator == "/" and left.kinds == t.INT | t.DECIMAL:
            if right.only(t.INT) and (left.low or left.high):
                message = (
                    "this may be an int, not a decimal, and then `/` drops the fraction"
                )
                hint = "divide the decimal before it is mixed with the int"
                yield note("K405", message, node.span, hint)


def _operations(program: Program) -> Iterator[tuple[ir.Node, str, list[t.Type]]]:
    type_of = program.type_of
    for binary in program.nodes(ir.Binary):
        operands = [type_of(binary.left), type_of(binary.right)]
        if binary.operator != "+" or not any(each.only(t.STR) for each in operands):
            yield binary, binary.operator, operands
    for unary in program.nodes(ir.Unary):
        if unary.operator != "not":
            yield unary, unary.operator, [type_of(unary.operand)]
    for chain in program.nodes(ir.Compare):
        left = chain.first
        for operator, right in chain.links:
            if operator in _ORDERINGS:
                yield chain, operator, [type_of(left), type_of(right)]
            left = right
    for call in program.nodes(ir.BuiltinCall):
        row = row_of(call)
        if row.category == "Math" or row.calls == "order" or row.gives == "mean":
            yield call, call.method or call.name, _worked_on(program, call)


def _worked_on(program: Program, call: ir.BuiltinCall) -> list[t.Type]:
    """With a key, that is the key's results."""
    facts, given = program.facts, all_arguments(call)
    targets = facts.targets(call)
    if targets:
        return [facts.result_of(function) for function in targets.functions]
    return [*map(facts.type_of, given), *map(facts.elements, given)]
