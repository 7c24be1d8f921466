"""A division of two ints, where the program goes on as if it had kept the fraction."""

from collections.abc import Iterator

from slopc import ir
from slopc.analysis.check.kinds import name_of, whole_span, words_in
from slopc.analysis.check.program import Program
from slopc.facts.inference import types as t
from slopc.source.diagnostics import Diagnostic, note

_FRACTIONS = {"ratio", "fraction", "probability", "accuracy", "precision", "recall"}
_HINT = "make one side a float first: `float(a) / b`"


def findings(program: Program) -> Iterator[Diagnostic]:
    cut = {node for node in program.nodes(ir.Binary) if _cuts(program, node)}
    for value, how in _wanting_fractions(program) if cut else ():
        for origin in program.facts.origins(value):
            if origin in cut and isinstance(origin, ir.Binary):
                cut.remove(origin)
                message = f"`/` on two ints drops the fraction, before the result {how}"
                yield note("K405", message, whole_span(origin), _HINT)


def _cuts(program: Program, node: ir.Binary) -> bool:
    left, right = (program.type_of(n).without_none() for n in (node.left, node.right))
    if node.operator != "/" or not (left.only(t.INT) and right.only(t.INT)):
        return False
    match node.left, node.right:
        case ir.Const(value=int(whole)), ir.Const(value=int(parts)) if parts:
            return whole % parts != 0
        case _, ir.Const(value=-1 | 0 | 1):
            return False
    return True


def _wanting_fractions(program: Program) -> Iterator[tuple[ir.Expr, str]]:
    for compare in program.nodes(ir.Compare):
        operands = [compare.first, *(operand for _, operand in compare.links)]
        if any(_has_fraction(program, each) for each in operands):
            yield from ((each, "is compared with a float") for each in operands)
    for product in program.nodes(ir.Binary):
        pairs = (product.left, product.right), (product.right, product.left)
        for value, factor in pairs if product.operator == "*" else ():
            if program.type_of(factor).only(t.FLOAT):
                yield value, "is multiplied by a float"
            elif _is_hundred(factor) and not _is_rounding_down(program, value):
                yield value, "is made a percentage"
    for name, _, given in program.calls_of("float", "round", "ceil", "fixed"):
        for value in list(given.values())[:1]:
            yield value, f"reaches `{name}`"
    for assign in program.nodes(ir.Assign):
        if words_in(name := name_of(assign.targets[0])) & _FRACTIONS:
            if not any(map(_is_hundred, ir.walk(assign.value))):
                yield assign.value, f"is kept as `{name}`"


def _has_fraction(program: Program, value: ir.Expr) -> bool:
    if not program.type_of(value).without_none().only(t.FLOAT):
        return False
    return not all(
        isinstance(each, ir.Const) and str(each.value).endswith(".0")
        for each in program.facts.origins(value)
    )


def _is_hundred(node: ir.Node) -> bool:
    return isinstance(node, ir.Const) and node.value == 100


def _is_rounding_down(program: Program, value: ir.Expr) -> bool:
    """As in `n / 100 * 100`."""
    origins = program.facts.origins(value)
    return any(isinstance(o, ir.Binary) and _is_hundred(o.right) for o in origins)
