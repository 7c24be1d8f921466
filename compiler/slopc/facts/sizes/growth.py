"""How many elements a collection can gain after it is made."""

from collections import defaultdict
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

from slop_runtime.spec.builtins import BUILTINS, Builtin, method_row
from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.sizes import lengths
from slopc.facts.sizes.lengths import multiplied
from slopc.passes.purity import key_of, row_of

if TYPE_CHECKING:
    from slopc.facts.sizes.bounds import Sizes

Site = ir.BuiltinCall | ir.Field | ir.Index
"""A call that adds to its first argument, or the target of an assignment into one."""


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
                for cell in target.cells:
                    sites[cell].append(site)
                if target.kinds & t.UNKNOWN:
                    sites["unknown"].append(site)
                elif any(cell.escaped for cell in target.cells):
                    sites["escaped"].append(site)
        return sites

    @cached_property
    def _grows_unseen(self) -> bool:
        """Whether `append` or its like is a value, or a method of one of the host's."""
        tree = self._facts.tree
        rows: list[Builtin | None] = [
            BUILTINS[c] for c in self._facts.store.callees if isinstance(c, str)
        ]
        values = {node.name for node in tree.nodes(ir.HostName)}
        calls = tree.nodes(ir.ServiceCall)
        rows += (method_row(call.method) for call in calls if call.service in values)
        return any(row and row.adds for row in rows)

    def sites(self, value: t.Type, key: str | None = None) -> list[Site] | None:
        """All that may put something in it, or under that key. None if some are unseen."""
        places: list[t.Cell | str] = [*value.cells]
        if value.kinds & t.UNKNOWN:
            places += "unknown", "escaped"
        elif any(cell.escaped for cell in value.cells):
            places.append("unknown")
        if "unknown" in places and self._grows_unseen:
            return None
        found = dict.fromkeys(site for place in places for site in self._sites[place])
        return [site for site in found if key is None or key_of(site) in (key, None)]

    def never_shrinks(self, value: t.Type) -> bool:
        if not value.only(t.LIST) or any(cell.escaped for cell in value.cells):
            return False
        return not any(
            value.cells & self._sizes.type_of(argument).cells
            for call in self._facts.tree.nodes(ir.BuiltinCall)
            if row_of(call).changes == "removes"
            for argument in lengths.all_arguments(call)
        )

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
        if not isinstance(site, ir.BuiltinCall):
            each = self._sizes.type_of(site.base).may(t.MAP)
        elif row_of(site).changes == "adds_all":
            each = sum(map(self._sizes.length, lengths.all_arguments(site)[1:]))
        return each and multiplied(each, self.runs_on_one(site))

    def runs_on_one(self, site: Site) -> float:
        """How often a site may change any one collection."""
        receiver, since = _receiver(site), None
        if isinstance(receiver, ir.Name):
            match self._facts.values_of(receiver.var):
                case [only] if lengths.makes_new(self._sizes, only):
                    since = self._restart(receiver.var, only, site)
        return self.runs(site, since)

    def by_joining(
        self, var: ir.Var, starts: list[ir.Expr], additions: dict[ir.Expr, ir.Expr]
    ) -> float:
        """What the statements `var = var + more` add, with what the copies had gained."""
        total = sum(self._by_cell(self._facts.type_of_var(var)))
        for site, more in additions.items():
            total += multiplied(self._sizes.length(more), self.joins(var, starts, site))
        return total

    def joins(self, var: ir.Var, starts: list[ir.Expr], site: ir.Expr) -> float:
        """How often a site may add to a variable before that begins afresh."""
        restarts = len(starts) == 1 and self._facts.order.changes_in_order(var)
        return self.runs(
            site, self._restart(var, starts[0], site) if restarts else None
        )

    def _restart(self, var: ir.Var, start: ir.Expr, site: ir.Node) -> ir.Node | None:
        """The construct in each run of which `var` begins afresh before `site`."""
        facts = self._facts
        assignment = facts.tree.parent[start]
        if not isinstance(assignment, ir.Assign) or var in facts.variables.introduced:
            return None
        follows = facts.tree.always_follows(assignment, site)
        return facts.tree.parent[assignment] if follows else None

    # How often things run

    def runs(self, node: ir.Node, since: ir.Node | None = None) -> float:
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
        return inf if calls is None else sum(map(self.runs, calls))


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
