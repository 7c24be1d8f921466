"""How many elements a collection can gain after it is made."""

from collections import defaultdict
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

from slop_runtime.spec.builtins import BUILTINS
from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.sizes import lengths
from slopc.facts.sizes.lengths import multiplied
from slopc.passes.purity import row_of

if TYPE_CHECKING:
    from slopc.facts.sizes.bounds import Sizes

Site = ir.BuiltinCall | ir.Field | ir.Index
"""A call that adds to its first argument, or a target that may add a key to a map."""


class Growth:
    def __init__(self, sizes: "Sizes") -> None:
        self._sizes = sizes
        self._facts = sizes.facts

    @cached_property
    def makers(self) -> dict[t.Cell, list[ir.Expr]]:
        """Several, for the rows of a long literal table."""
        makers: dict[t.Cell, list[ir.Expr]] = {}
        for node in self._facts.tree.function_of:
            if lengths.makes_new(self._sizes, node) and isinstance(node, ir.Expr):
                for cell in self._sizes.type_of(node).cells:
                    makers.setdefault(cell, []).append(node)
        return makers

    @cached_property
    def _sites(self) -> defaultdict[t.Cell | str, list[Site]]:
        """By the cell that each may grow, or by whether it may grow what has escaped."""
        sites: defaultdict[t.Cell | str, list[Site]] = defaultdict(list)
        for node in self._facts.tree.function_of:
            for site in _sites_in(node):
                target = self._sizes.type_of(_receiver(site))
                is_call = isinstance(site, ir.BuiltinCall)
                cells = [cell for cell in target.cells if is_call or cell.kind == "map"]
                for cell in cells:
                    sites[cell].append(site)
                if target.kinds & t.UNKNOWN:
                    sites["unknown"].append(site)
                elif any(cell.escaped for cell in cells):
                    sites["escaped"].append(site)
        return sites

    @cached_property
    def _grows_unseen(self) -> bool:
        """Whether `append` or its like is passed around as a value."""
        names = (c for c in self._facts.store.callees if isinstance(c, str))
        return any(BUILTINS[name].adds for name in names)

    def of(self, value: t.Type) -> float:
        return max(self._by_cell(value), default=0)

    def _by_cell(self, value: t.Type) -> list[float]:
        found = [
            self._at(cell) + (self._at("unknown") if cell.escaped else 0)
            for cell in value.cells
            if cell.mutated
        ]
        if value.kinds & t.UNKNOWN:
            found.append(self._at("unknown") + self._at("escaped"))
        return found

    def _at(self, place: t.Cell | str) -> float:
        return self._sizes.remembered(self._added_at, place)

    def _added_at(self, place: t.Cell | str) -> float:
        if place == "unknown" and self._grows_unseen:
            return inf
        return sum(map(self._added_by, self._sites[place]))

    def _added_by(self, site: Site) -> float:
        each: float = 1
        if isinstance(site, ir.BuiltinCall) and row_of(site).changes == "adds_all":
            each = sum(map(self._sizes.length, lengths.all_arguments(site)[1:]))
        receiver, since = _receiver(site), None
        if isinstance(receiver, ir.Name):
            match self._facts.values_of(receiver.var):
                case [only] if lengths.makes_new(self._sizes, only):
                    since = self._restart(receiver.var, only, site)
        return multiplied(each, self._runs(site, since))

    def by_joining(
        self, var: ir.Var, starts: list[ir.Expr], additions: dict[ir.Expr, ir.Expr]
    ) -> float:
        """What the statements `var = var + more` add, with what the copies had gained."""
        total = sum(self._by_cell(self._facts.type_of_var(var)))
        restarts = len(starts) == 1 and self._facts.order.changes_in_order(var)
        for site, more in additions.items():
            since = self._restart(var, starts[0], site) if restarts else None
            total += multiplied(self._sizes.length(more), self._runs(site, since))
        return total

    def _restart(self, var: ir.Var, start: ir.Expr, site: ir.Node) -> ir.Node | None:
        """The construct in each run of which `var` begins afresh before `site`."""
        facts = self._facts
        assignment = facts.tree.parent[start]
        if not isinstance(assignment, ir.Assign) or var in facts.variables.introduced:
            return None
        follows = facts.tree.always_follows(assignment, site)
        return facts.tree.parent[assignment] if follows else None

    # How often things run

    def _runs(self, node: ir.Node, since: ir.Node | None = None) -> float:
        """How often a node may run: in all, or each time that `since` runs its body."""
        count: float = 1
        below = node
        for above in self._facts.tree.ancestors(node):
            if above is since:
                break
            count = multiplied(count, self._repeats(above, below))
            below = above
        return count

    def _repeats(self, above: ir.Node, below: ir.Node) -> float:
        sizes = self._sizes
        match above:
            case ir.For() if isinstance(below, ir.Stmt):
                return sizes.rounds(above)
            case ir.While() if not isinstance(below, ir.Modifiers):
                return sizes.rounds(above) + (below is above.test)
            case ir.Clause() if below is not above.source:
                return sizes.rounds(above)
            case ir.Comprehension():
                count: float = 1
                for clause in above.clauses:
                    if clause is below:
                        break
                    count = multiplied(count, sizes.rounds(clause))
                return count
            case ir.Function():
                return sizes.remembered(self._calls, above)
        return 1

    def _calls(self, function: ir.Function) -> float:
        facts = self._facts
        # No container outlives one call of an agent.
        if function in facts.tree.entries or function.agent:
            return 1
        calls = facts.tree.calls_of(function)
        return inf if calls is None else sum(map(self._runs, calls))


def _sites_in(node: ir.Node) -> list[Site]:
    if isinstance(node, ir.BuiltinCall):
        return [node] if row_of(node).adds and lengths.positional(node) else []
    if isinstance(node, ir.Assign):
        return [target for target in node.targets if not isinstance(target, ir.Name)]
    return []


def _receiver(site: Site) -> ir.Expr:
    return (
        lengths.positional(site)[0] if isinstance(site, ir.BuiltinCall) else site.base
    )
