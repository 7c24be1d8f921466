"""Reads of an entry, such as `ticket.owner`, that stand behind a test of that entry.

This follows the variable only. Inference adds that the map itself never changes.
"""

from collections.abc import Callable, Iterable

from slopc import ir
from slopc.facts.branching import Branching
from slopc.facts.exits import Exits
from slopc.facts.tree import Tree
from slopc.ir.control_flow import Loop
from slopc.passes.variables import assigned_by, introduced_by

Place = tuple[ir.Var, tuple[str, ...]]
Tests = frozenset[ir.Expr]
"""On each path to a read, one of these reads has been found not to be none."""
Known = dict[Place, Tests] | None
"""None in code that cannot run."""


def place_of(node: ir.Node) -> Place | None:
    """The variable and the keys, for `x`, `x.a`, `x.a["b"]` and so on."""
    match node:
        case ir.Name(var=var, maybe_unset=False):
            return var, ()
        case ir.Field(name=key) | ir.Index(index=ir.Const(value=str(key))):
            above = place_of(node.base)
            return above and (above[0], (*above[1], key))
    return None


def tested_entries(
    tree: Tree, exits: Exits, changes_in_order: Callable[[ir.Var], bool]
) -> dict[ir.Expr, Tests]:
    walk = _Walk(exits, changes_in_order)
    for function in tree.variables.functions:
        walk.follow(function.body, {})
    return walk.found


class _Walk(Branching[Known]):
    def __init__(self, exits: Exits, steady: Callable[[ir.Var], bool]) -> None:
        super().__init__({})
        self._exits = exits
        self._is_steady = steady
        self.found: dict[ir.Expr, Tests] = {}

    def never_returns(self, value: ir.Expr) -> bool:
        return self._exits.never_returns(value)

    def merged(self, states: list[Known]) -> Known:
        reached = [each for each in states if each is not None]
        if not reached:
            return None
        first, *others = reached
        for other in others:
            first = {p: tests | other[p] for p, tests in first.items() if p in other}
        return first

    def _forget(self, nodes: Iterable[ir.Node]) -> None:
        if self.state:
            changed = {v for n in nodes for v in (*assigned_by(n), *introduced_by(n))}
            self.state = {p: by for p, by in self.state.items() if p[0] not in changed}

    def bind(self, node: ir.Node) -> None:
        self._forget([node])

    def begin_rounds(self, loop: Loop) -> None:
        self._forget(ir.walk(*loop.body))

    def interrupted(self, body: ir.Block, start: Known) -> Known:
        self.state = start
        self._forget(ir.walk(*body))
        return self.state

    def evaluate(self, node: ir.Node) -> None:
        if not (
            self.state or ir.holds(node, ir.Logical, ir.Conditional, ir.Comprehension)
        ):
            return  # Nothing is known, and nothing in here is tested.
        match node:
            case ir.Function() | ir.Name() | ir.Const():
                return
            case ir.Logical() | ir.Conditional() | ir.Comprehension():
                return self.perhaps(node)
            case ir.Field() | ir.Index() if self.state:
                if (place := place_of(node)) and place in self.state:
                    self.found[node] = self.state[place]
        for child in ir.children(node):
            self.evaluate(child)
        if isinstance(node, (ir.Assign, ir.Def, ir.Steps)):
            self.bind(node)

    def tested(
        self, subjects: tuple[ir.Expr, ...], test: ir.Expr
    ) -> tuple[Known, Known]:
        state, entry = self.state, subjects[0]
        match test:
            case ir.Compare(links=((("==" | "!=") as how, ir.Const(value=None)),)):
                when_held = how == "!="
            case _ if test is entry:
                when_held = True
            case _:
                return state, state
        place = place_of(entry)
        if state is None or not (place and place[1] and self._is_steady(place[0])):
            return state, state
        there = {place: frozenset([entry])} | state
        return (there, state) if when_held else (state, there)
