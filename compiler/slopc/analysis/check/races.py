"""Places that the rounds of a `parallel` loop may overwrite for each other.

Rounds take turns only where one awaits, so what happens between two waits is safe.
"""

from collections import defaultdict
from collections.abc import Iterator

from slopc import ir
from slopc.facts.analysis import Analysis
from slopc.facts.rounds import Place, Rounds
from slopc.ir.control_flow import Paths
from slopc.passes.purity import row_of
from slopc.source.diagnostics import Diagnostic, warning

MAX_SOURCES = 200
_COLLECT = "append each round's result to a list, and combine them afterwards"
_CALL_FIRST = "make the call first and keep its result in a variable, or use `+=`"


def findings(analysis: Analysis) -> Iterator[Diagnostic]:
    for rounds in analysis.rounds:
        turns = _Turns(analysis, rounds)
        for body in (rounds.loop.body, *(each.body for each in rounds.functions)):
            turns.follow(body, (0, 0))
        yield from turns.found.values()


def _label(place: Place) -> str:
    if isinstance(place.root, str):
        return f"an entry of the {place.root.lower()}"
    keys = (f".{key}" if isinstance(key, str) else "[...]" for key in place.keys)
    return f"`{place.root.name}{''.join(keys)}`"


class _Turns(Paths[tuple[int, int]]):
    """Its state is two sets of reads and writes, as bits: since the last wait, and before."""

    def __init__(self, analysis: Analysis, rounds: Rounds) -> None:
        super().__init__((0, 0))
        self._facts = analysis.facts.with_types()
        self._tree = self._facts.tree
        self._effects = analysis.effects
        self._rounds = rounds
        self._bits: dict[ir.Node, int] = {}
        self._writes: defaultdict[Place, list[ir.Node]] = defaultdict(list)
        self._inside = set(rounds.nodes)
        self.found: dict[Place, Diagnostic] = {}

    def merged(self, states: list[tuple[int, int]]) -> tuple[int, int]:
        recent = earlier = 0
        for each in states:
            recent, earlier = recent | each[0], earlier | each[1]
        return recent, earlier

    def _note(self, node: ir.Node) -> None:
        bit = self._bits.setdefault(node, 1 << len(self._bits))
        self.state = self.state[0] | bit, self.state[1]

    def _waited_since(self, node: ir.Node) -> bool:
        return bool(self.state[1] & self._bits.get(node, 0))

    def _report(self, place: Place, site: ir.Node, how: str, hint: str) -> None:
        message = f"the rounds of a `parallel` loop share {_label(place)}, and {how}"
        self.found.setdefault(place, warning("K502", message, site.span, hint))

    def evaluate(self, node: ir.Node) -> None:
        if isinstance(node, ir.Function):
            return
        if isinstance(node, ir.Assign):
            self.evaluate(node.value)
            for target in node.targets:
                for part in ir.children(target):
                    self.evaluate(part)
                self._write(target, node.value, node)
            return
        for child in ir.children(node):
            self.evaluate(child)
        if self._effects.awaits(node):
            self.state = 0, self.state[0] | self.state[1]
        place = self._rounds.place(node)
        if isinstance(node, ir.BuiltinCall) and place and _stores(node) and node.args:
            self._write(node, node.args[-1], node)
        elif place:
            self._read(node, place)
        elif isinstance(node, ir.Call):
            self._note(node)

    def _read(self, node: ir.Node, place: Place) -> None:
        self._note(node)
        for site in self._writes[place]:
            if self._waited_since(site) and not self._is_for_change(node, place):
                how = "another may change it before this one reads it back"
                self._report(
                    place, site, how, "keep the value in a variable of the round"
                )

    def _is_for_change(self, read: ir.Node, place: Place) -> bool:
        """Whether its statement writes the same place, and so wants the latest value."""
        for above in self._tree.ancestors(read):
            if isinstance(above, (ir.Assign, ir.Evaluate, ir.Branch)):
                return any(
                    self._rounds.place(each) == place for each in _targets(above)
                )
        return False

    def _write(self, target: ir.Node, value: ir.Expr, site: ir.Node) -> None:
        place = self._rounds.place(target)
        if place is None:
            return
        if isinstance(target, ir.Name) and self._only_stands_in(target.var, site):
            return
        used = [read for read, each in self._sources(value) if each.may_be(place)]
        tested = [
            read
            for test in self._tests_around(site)
            for read, each in self._sources(test)
            if each.may_be(place)
        ]
        if any(map(self._waited_since, used)):
            how = "this one reads it before a call and writes it after, which loses changes"
            self._report(place, site, how, _CALL_FIRST)
        elif isinstance(target, ir.Name) and not used:
            guarded = tested and not any(map(self._waited_since, tested))
            if not (guarded or self._is_flag(target.var)):
                self._report(place, site, "assign it in any order", _COLLECT)
        elif None not in place.keys and not tested and not isinstance(value, ir.Const):
            self._writes[place].append(site)
            self._note(site)

    def _sources(self, value: ir.Expr) -> Iterator[tuple[ir.Node, Place]]:
        """The shared places that a value is worked out from, each with what read it."""
        order, pending, seen = self._facts.order, [value], {value}
        while pending and len(seen) <= MAX_SOURCES:
            for node in ir.walk(pending.pop(), into_functions=False):
                if place := self._rounds.place(node):
                    yield node, place
                elif isinstance(node, ir.Name):
                    values = {each.value for each in order.reaching(node) if each.value}
                    pending += values - seen
                    seen |= values
                elif isinstance(node, ir.Call) and node in self._tree.direct:
                    results = self._tree.results[self._tree.direct[node]]
                    places = map(self._rounds.place, ir.walk(*results))
                    yield from ((node, each) for each in places if each)

    def _tests_around(self, site: ir.Node) -> list[ir.Expr]:
        around = (n for n in self._tree.ancestors(site) if n in self._inside)
        choices = (n for n in around if isinstance(n, (ir.Branch, ir.Conditional)))
        return [each.test for each in choices if not isinstance(each.test, ir.IsUnset)]

    def _is_flag(self, var: ir.Var) -> bool:
        """Whether all rounds give it one and the same constant."""
        bindings = self._facts.order.bindings[var]
        given = [each.value for each in bindings if each.site in self._inside]
        values = [o for v in given if v for o in self._facts.origins(v)]
        written = [repr(each.value) for each in values if isinstance(each, ir.Const)]
        return all(given) and len(written) == len(values) and len(set(written)) == 1

    def _only_stands_in(self, var: ir.Var, site: ir.Node) -> bool:
        """Whether it is read only in the place of a round's own, which is likely set.

        That is not likely if one branch sets it, and no test stands before the read.
        """
        bindings = self._facts.order.bindings[var]
        alone = sum(each.site in self._inside for each in bindings) == 1
        lone_branch = alone and bool(self._tests_around(site))
        for read in self._facts.variables.reads.get(var, ()):
            match self._tree.parent[read]:
                case ir.Conditional(test=ir.IsUnset()):
                    if lone_branch and not self._tests_around(read):
                        return False
                case _:
                    return False
        return True


def _stores(node: ir.Node) -> bool:
    kept = row_of(node).kept if isinstance(node, ir.BuiltinCall) else None
    return kept is not None and kept.writes


def _targets(statement: ir.Node) -> Iterator[ir.Node]:
    for node in ir.walk(statement, into_functions=False):
        if isinstance(node, ir.Assign):
            yield from node.targets
        elif _stores(node):
            yield node
