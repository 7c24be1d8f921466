"""Variables that may be read before they are set.

Name resolution marks every such read that it cannot rule out. This also knows of
`error(...)`, of choices that cover an enum, of loops that have a first round, and of
reads that stand behind a related test.
"""

from collections.abc import Iterator

from slopc import ir
from slopc.analysis.check import enums
from slopc.analysis.check.program import Program
from slopc.facts.inference import types as t
from slopc.passes.purity import row_of
from slopc.passes.variables import assigned_by, mentioned_in
from slopc.source.diagnostics import Diagnostic, warning

MAX_READS_EXAMINED = 20
_NEXT = frozenset(["next"])
Ways = frozenset[str]
"""The ways out of a statement, `next`, `break` or `continue`, that leave a variable unset."""


def findings(program: Program) -> Iterator[Diagnostic]:
    for var, reads in program.variables.reads.items():
        doubtful = [read for read in reads if read.maybe_unset]
        if not doubtful or program.host.supplies(var.name):
            continue
        setting = _Setting(program, var)
        unset = (r for r in doubtful[:MAX_READS_EXAMINED] if not setting.precedes(r))
        if read := next(unset, None):
            message = f"`{var.name}` may be read before it is set"
            hint = "give it a first value above, such as `none`"
            yield warning("K204", message, read.span, hint)


class _Setting:
    def __init__(self, program: Program, var: ir.Var) -> None:
        self._program = program
        self._var = var
        origins = program.origins
        sites = origins.assignments.get(var, ())
        around = {node for site in sites for node in origins.ancestors(site)}
        statements = (node for node in around if isinstance(node, ir.Stmt))
        self._certain = [s for s in statements if "next" not in self._ways(s)]
        self._signs_of_assignment = {
            tested for site in sites for tested in self._tested_at(site)
        }
        """Variables that may show whether it has been set: a round's number, or a flag."""
        for loop in around:
            self._signs_of_assignment.update(
                loop.targets if isinstance(loop, ir.For) else ()
            )
        for block in {origins.parent[site] for site in sites}:
            if not isinstance(block, ir.Function):
                beside = (n for n in ir.children(block) if isinstance(n, ir.Assign))
                self._signs_of_assignment.update(
                    v for n in beside for v in assigned_by(n)
                )
        self._signs_of_assignment.discard(var)

    def _tested_at(self, node: ir.Node) -> set[ir.Var]:
        """The variables in the tests that decide whether a node runs."""
        tests: list[ir.Node] = []
        for above in self._program.origins.ancestors(node):
            if (
                isinstance(above, (ir.Branch, ir.Conditional))
                and node is not above.test
            ):
                tests.append(above.test)
            elif isinstance(above, ir.Logical):
                tests += above.operands[: above.operands.index(node)]
            elif isinstance(above, ir.If) and isinstance(node, ir.Stmt):
                tests += (branch.test for branch in above.branches)
            node = above
        return set(mentioned_in(tests))

    def precedes(self, read: ir.Node) -> bool:
        origins = self._program.origins
        if not self._signs_of_assignment.isdisjoint(self._tested_at(read)):
            return True
        function = origins.function_of[read]
        while function is not self._program.variables.owner[self._var]:
            if function in origins.entries:
                return False
            read, function = function, origins.function_of[function]
        return any(origins.always_follows(each, read) for each in self._certain)

    def _through(self, body: ir.Block) -> Ways:
        early: Ways = frozenset()
        for ways in map(self._ways, body):
            early |= ways - _NEXT
            if "next" not in ways:
                return early
        return early | _NEXT

    def _ways(self, node: ir.Stmt) -> Ways:
        program = self._program
        match node:
            case ir.Assign() | ir.Def() if self._var in assigned_by(node):
                return _NEXT if isinstance(node, ir.Assign) and node.updates else Ways()
            case ir.Break() | ir.Continue():
                return Ways(["break" if isinstance(node, ir.Break) else "continue"])
            case ir.Return() | ir.Stop():
                return Ways()
            case ir.Evaluate(value=value) | ir.Assign(value=value) if _fails(value):
                return Ways()
            case ir.If():
                blocks = [branch.body for branch in node.branches]
                blocks += [node.otherwise] * (
                    not enums.tests_every_member(program, node)
                )
            case ir.Match():
                blocks = [arm.body for arm in node.arms if not arm.implicit]
                blocks += [()] * (not enums.always_matches(program, node))
            case ir.Try():
                blocks = [node.body, *(handler.body for handler in node.handlers)]
            case ir.For() if _has_first_round(program, node):
                return _NEXT if self._through(node.body) else Ways()
            case _:
                return _NEXT
        return Ways().union(*map(self._through, blocks))


def _fails(value: ir.Expr) -> bool:
    return isinstance(value, ir.BuiltinCall) and row_of(value).never_returns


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
    sources = program.origins.of(loop.source)
    return (limit is None or least(limit) > 0) and all(map(is_filled, sources))
