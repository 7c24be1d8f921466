"""Variables that may be read before they are set.

Name resolution marks every such read that it cannot rule out. This also knows what
the host promises, and of reads that stand behind a related test.
"""

from collections import defaultdict
from collections.abc import Iterator

from slopc import ir
from slopc.analysis.check.program import Program
from slopc.facts.certainties import certainties
from slopc.passes.assignment import Assignment
from slopc.passes.variables import assigned_by, mentioned_in
from slopc.source.diagnostics import Diagnostic, warning

MAX_READS_EXAMINED = 20


def findings(program: Program) -> Iterator[Diagnostic]:
    doubtful = [
        read
        for read in program.nodes(ir.Name)
        if read.maybe_unset and not program.host.supplies(read.var.name)
    ]
    if not doubtful:
        return
    assignment = Assignment(certainties(program.facts))
    for entry in program.tree.entries:
        assignment.analyse(entry.body, entry.parameters)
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
