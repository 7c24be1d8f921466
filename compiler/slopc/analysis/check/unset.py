"""Variables that may be read before they are set.

Name resolution marks every such read that it cannot rule out. This also knows of
calls that never return, of choices that cover an enum, of loops that have a first round, and of
reads that stand behind a related test.
"""

from collections import defaultdict
from collections.abc import Iterator

from slopc import ir
from slopc.analysis.check import enums
from slopc.analysis.check.program import Program
from slopc.facts.inference import types as t
from slopc.passes.assignment import Assignment
from slopc.passes.variables import assigned_by, mentioned_in
from slopc.source.diagnostics import Diagnostic, warning

MAX_READS_EXAMINED = 20


class _AssignmentGivenFacts(Assignment):
    def __init__(self, program: Program) -> None:
        super().__init__()
        self._program = program
        for entry in program.tree.entries:
            self.analyse(entry.body, entry.parameters)

    def never_returns(self, value: ir.Expr) -> bool:
        return self._program.facts.exits.never_returns(value)

    def always_chooses(self, choice: ir.If | ir.Match) -> bool:
        if isinstance(choice, ir.If):
            return enums.tests_every_member(self._program, choice)
        return enums.always_matches(self._program, choice)

    def has_first_round(self, loop: ir.For) -> bool:
        return _has_first_round(self._program, loop)


def findings(program: Program) -> Iterator[Diagnostic]:
    doubtful = [
        read
        for read in program.nodes(ir.Name)
        if read.maybe_unset and not program.host.supplies(read.var.name)
    ]
    if not doubtful:
        return
    assignment = _AssignmentGivenFacts(program)
    unset: defaultdict[ir.Var, list[ir.Name]] = defaultdict(list)
    for read in doubtful:
        if assignment.status(read, read.var) != "assigned":
            unset[read.var].append(read)
    for var, reads in unset.items():
        signs = _signs_of_assignment(program, var)
        for read in reads[:MAX_READS_EXAMINED]:
            if signs.isdisjoint(_tested_at(program, read)):
                message = f"`{var.name}` may be read before it is set"
                hint = "give it a first value above, such as `none`"
                yield warning("K204", message, read.span, hint)
                break


def _signs_of_assignment(program: Program, var: ir.Var) -> set[ir.Var]:
    """Variables that may show whether it has been set: a round's number, or a flag."""
    sites = [binding.site for binding in program.facts.order.bindings[var]]
    signs = {tested for site in sites for tested in _tested_at(program, site)}
    for loop in {node for site in sites for node in program.tree.ancestors(site)}:
        signs.update(loop.targets if isinstance(loop, ir.For) else ())
    for block in {program.tree.parent[site] for site in sites}:
        if not isinstance(block, ir.Function):
            beside = (n for n in ir.children(block) if isinstance(n, ir.Assign))
            signs.update(other for node in beside for other in assigned_by(node))
    return signs - {var}


def _tested_at(program: Program, node: ir.Node) -> list[ir.Var]:
    """The variables in the tests that decide whether a node runs."""
    tests: list[ir.Node] = []
    for above in program.tree.ancestors(node):
        if isinstance(above, (ir.Branch, ir.Conditional)) and node is not above.test:
            tests.append(above.test)
        elif isinstance(above, ir.Logical):
            tests += above.operands[: above.operands.index(node)]
        elif isinstance(above, ir.If) and isinstance(node, ir.Stmt):
            tests += (branch.test for branch in above.branches)
        node = above
    return mentioned_in(tests)


def _has_first_round(program: Program, loop: ir.For) -> bool:
    def least(node: ir.Expr) -> float:
        known = program.type_of(node)
        return known.low if known.only(t.INT) else 0

    def is_filled(source: ir.Expr) -> bool:
        match source:
            case ir.ListLiteral(items=items):
                return bool(items)
            case ir.BuiltinCall(name="range", args=(stop,)):
                return least(stop) > 0
            case ir.BuiltinCall(name="range", args=(ir.Const(value=int(start)), stop)):
                return least(stop) > start >= 0
        return False

    limit = loop.modifiers.limit if loop.modifiers else None
    sources = program.facts.origins(loop.source)
    return (limit is None or least(limit) > 0) and all(map(is_filled, sources))
