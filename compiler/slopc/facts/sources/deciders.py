"""Which tests decide whether a statement runs, and so pick between the values of several."""

from collections import defaultdict
from collections.abc import Iterable

from slopc import ir
from slopc.facts.tree import Tree

Decider = ir.If | ir.Match | ir.While


class Deciders:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._of_jumps: defaultdict[ir.Node, dict[Decider, None]] = defaultdict(dict)
        self._known: dict[ir.Node, dict[Decider, None]] = {}
        jumps: list[ir.Node] = [*tree.nodes(ir.Break), *tree.nodes(ir.Continue)]
        for jump in jumps:
            tests: dict[Decider, None] = {}
            for above in tree.ancestors(jump):
                if isinstance(above, (ir.For, ir.While)):
                    self._of_jumps[above] |= tests
                    break
                if isinstance(above, Decider):
                    tests[above] = None

    def of(self, node: ir.Node) -> dict[Decider, None]:
        """Those around it, and those that can cut short a round of a loop around it."""
        if node not in self._known:
            found = self._known[node] = {}
            for above in self._tree.ancestors(node):
                if isinstance(above, Decider):
                    found[above] = None
                found |= self._of_jumps.get(above, {})
        return self._known[node]

    def between(self, sites: Iterable[ir.Node], user: ir.Node | None) -> list[Decider]:
        """Those of the sites that are not also the user's."""
        shared = self.of(user) if user else {}
        found = {each: None for site in sites for each in self.of(site)}
        return [each for each in found if each not in shared]
