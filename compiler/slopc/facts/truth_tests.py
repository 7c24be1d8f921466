"""The values whose truth decides something."""

from collections.abc import Iterator

from slopc import ir
from slopc.facts.program import Facts
from slopc.passes.purity import row_of


def truth_tests(facts: Facts) -> dict[ir.Expr, ir.Expr]:
    """Each such value, with the whole test that it is a part of.

    Nothing but the truth of a whole test is used, unless it is an operand of `and` or `or`.
    """
    found: dict[ir.Expr, ir.Expr] = {}

    def add(value: ir.Expr, test: ir.Expr) -> None:
        if isinstance(value, ir.Logical):
            for operand in value.operands:
                add(operand, test)
        elif isinstance(value, ir.Unary) and value.operator == "not":
            add(value.operand, test)
        else:
            found.setdefault(value, test)

    for test in _whole_tests(facts):
        add(test, test)
    for logical in facts.tree.nodes(ir.Logical):
        for operand in logical.operands[:-1]:
            add(operand, logical if logical.operator == "and" else operand)
    return found


def element_tests(facts: Facts) -> list[ir.BuiltinCall]:
    """The calls that test each element of their one argument, as `all(xs)` does."""
    return [
        call
        for call in facts.tree.nodes(ir.BuiltinCall)
        if len(call.args) == 1 and not call.kwargs
        if row_of(call).tests_each
    ]


def _whole_tests(facts: Facts) -> Iterator[ir.Expr]:
    for node in facts.tree.function_of:
        match node:
            case ir.Branch() | ir.While() | ir.Conditional():
                yield node.test
            case ir.Clause():
                yield from node.conditions
            case ir.Arm() if node.guard:
                yield node.guard
            case ir.Unary(operator="not"):
                yield node
            case ir.Comprehension(kind="any" | "all"):
                yield node.element
            case ir.BuiltinCall() if row_of(node).tests_truth:
                yield from node.args[:1]
            case ir.BuiltinCall() if (
                row_of(node).tests_each and row_of(node).calls_back
            ):
                for function in facts.targets(node).functions:
                    yield from facts.tree.results[function]
