"""What the rounds of a `parallel` loop run, and which places they share."""

from typing import NamedTuple

from slopc import ir
from slopc.facts.effects import Effects
from slopc.facts.inference import types as t
from slopc.facts.program import Facts
from slopc.ir.control_flow import Loop, Paths
from slopc.passes.purity import row_of

MAX_ALIASES = 8


class Place(NamedTuple):
    """A variable, or an entry in it. A key that is worked out is None."""

    root: ir.Var | str
    keys: tuple[ir.Scalar, ...] = ()

    def may_be(self, other: "Place") -> bool:
        if self.root != other.root or len(self.keys) != len(other.keys):
            return False
        return all(None in (a, b) or a == b for a, b in zip(self.keys, other.keys))


class Rounds:
    """Of one loop whose rounds overlap."""

    def __init__(self, loop: ir.For, facts: Facts, effects: Effects) -> None:
        self.loop = loop
        self._facts = facts
        self._effects = effects
        self.nodes = list(ir.walk(*loop.body, into_functions=False))
        self.functions = effects.reachable_from(self.nodes)
        for function in self.functions:
            self.nodes += facts.variables.own_nodes[function]
        self._inside = {loop, *self.nodes}
        self._shared_assigned = {each.var for each in facts.order.shared[loop]}

    def shares(self, var: ir.Var) -> bool:
        sites = (binding.site for binding in self._facts.order.bindings[var])
        return var in self._shared_assigned or not self._inside.issuperset(sites)

    def interruptible_updates(self) -> list[ir.Assign]:
        """Each `+=` or the like during which another round can change its target."""
        found = []
        for node in self.nodes:
            match node:
                case ir.Assign(updates=True, value=ir.Binary(right=change)):
                    (target,) = node.targets
                    shared = not isinstance(target, ir.Name) or self.shares(target.var)
                    if shared and self._effects.any_awaits([change]):
                        found.append(node)
        return found

    def after_a_wait(self) -> list[ir.Node]:
        """What a round may reach after it has let the others run."""
        waits = _Waits(self._effects)
        waits.follow(self.loop.body, False)
        own_nodes = self._facts.variables.own_nodes
        called = (node for function in self.functions for node in own_nodes[function])
        return [*waits.later, *called]

    def place(self, node: ir.Node) -> Place | None:
        """What the node reads or writes, if several rounds may mean the same by it."""
        if isinstance(node, ir.Name):
            return Place(node.var) if self.shares(node.var) else None
        return self._path(node, MAX_ALIASES)

    def holder(self, node: ir.Expr) -> Place | None:
        """As `place`, for a list or map that a round may have under a name of its own."""
        return self._path(node, MAX_ALIASES)

    def _path(self, node: ir.Node, aliases: int) -> Place | None:
        match node:
            case ir.Name() if self.shares(node.var):
                return Place(node.var)
            case ir.Name() if aliases:
                values = self._facts.choices(node) or ()
                paths = (
                    self._path(v, aliases - 1) for v in values if v in self._inside
                )
                return next(filter(None, paths), None)
            case ir.Field():
                base = self._path(node.base, aliases)
                return base and Place(base.root, (*base.keys, node.name))
            case ir.Index():
                return self._entry(self._path(node.base, aliases), node.index)
            case ir.BuiltinCall(args=(first, key, *_)) if row_of(node).gives == "entry":
                return self._entry(self._path(first, aliases), key)
            case ir.BuiltinCall() if kept := row_of(node).kept:
                place: Place | None = Place(row_of(node).category)
                for key in node.args[: kept.keys]:
                    place = self._entry(place, key)
                return place
        return None

    def _entry(self, base: Place | None, key: ir.Expr) -> Place | None:
        if base is None or self._differs_by_round(key):
            return None
        written = key.value if isinstance(key, ir.Const) else None
        return Place(base.root, (*base.keys, written))

    def _differs_by_round(self, key: ir.Expr) -> bool:
        """The round's number does, and so does a member of a range, a set or a map."""
        loop = self.loop
        for origin in self._facts.origins(key):
            if not isinstance(origin, ir.Name) or origin.var is not loop.targets[0]:
                return False
        if loop.indexed or self._facts.type_of(loop.source).only(t.MAP | t.SET):
            return True
        return all(map(_has_no_repeats, self._facts.origins(loop.source)))


class _Waits(Paths[bool]):
    def __init__(self, effects: Effects) -> None:
        super().__init__(False)
        self._effects = effects
        self.later: list[ir.Node] = []

    def merged(self, states: list[bool]) -> bool:
        return any(states)

    def begin_rounds(self, loop: Loop) -> None:
        self.state = self.state or self._effects.any_awaits(loop.body)

    def evaluate(self, node: ir.Node) -> None:
        if not isinstance(node, ir.Function):
            for child in ir.children(node):
                self.evaluate(child)
            self.later += [node] * self.state
            self.state = self.state or self._effects.awaits(node)


def _has_no_repeats(source: ir.Expr) -> bool:
    match source:
        case ir.BuiltinCall():
            return row_of(source).gives in ("range", "keys", "entries", "numbered")
        case ir.ListLiteral(items=items):
            written = {str(each.value) for each in items if isinstance(each, ir.Const)}
            return len(written) == len(items)
    return False


def overlapping_rounds(facts: Facts, effects: Effects) -> list[Rounds]:
    """A parallel loop that awaits nothing runs its rounds one after another."""
    loops = (loop for loop in facts.order.shared if effects.any_awaits(loop.body))
    return [Rounds(loop, facts, effects) for loop in loops]
