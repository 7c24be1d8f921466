"""Loops that count their own rounds, and end at a number."""

from math import inf
from typing import TYPE_CHECKING, NamedTuple

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.sizes import intervals
from slopc.facts.sizes.conditions import (
    LENGTH,
    Place,
    asserted,
    comparisons,
    parts_of,
    place_of,
)
from slopc.facts.sizes.intervals import DOWN, UP, exactly, furthest
from slopc.ir.control_flow import Loop, Paths, is_parallel
from slopc.passes.purity import row_of

if TYPE_CHECKING:
    from slopc.facts.sizes.bounds import Sizes


class Count(NamedTuple):
    begun: float = inf
    whole: float = inf
    """Those of the rounds that do not leave the loop."""


class _Step(NamedTuple):
    least: float
    most: float


class _Counter(NamedTuple):
    """All its numbers are times `direction`, so that it only ever rises."""

    place: Place
    direction: int
    start: _Step
    steps: dict[ir.Node, _Step]
    each_round: _Step = _Step(0, 0)


class _Progress(NamedTuple):
    """What is known on a path through one round, of the counter at the round's start."""

    moved: _Step = _Step(0, 0)
    ceiling: float = inf
    avoided: float | None = None


def count(sizes: "Sizes", loop: Loop) -> Count:
    counts = [_Round(sizes, loop, each).count() for each in _counters(sizes, loop)]
    return Count(*map(min, zip(Count(), *counts))) if counts else Count()


def quotas(sizes: "Sizes", loop: Loop) -> dict[ir.Node, float]:
    """Steps that only some rounds take, each with how many of those can go on."""
    found = {}
    for counter in _counters(sizes, loop):
        for step in counter.steps if len(counter.steps) == 1 else ():
            around = sizes.facts.tree.ancestors(step)
            if next(n for n in around if isinstance(n, (Loop, ir.Try))) is loop:
                found[step] = _SteppingRound(sizes, loop, counter).count().whole
    return {step: rounds for step, rounds in found.items() if rounds < inf}


def _counters(sizes: "Sizes", loop: Loop) -> list[_Counter]:
    if is_parallel(loop):
        return []
    reads: dict[Place, ir.Expr] = {}
    for node in ir.find([loop], ir.Compare, into_functions=False):
        for each in comparisons(node, True):
            if place := place_of(each.subject):
                reads.setdefault(place, each.subject)
    if isinstance(loop, ir.While):
        for test, _ in parts_of(loop.test, True):
            if place := place_of(test):
                reads.setdefault(place, test)
    whole = [read for read in reads.values() if sizes.type_of(read).only(t.INT)]
    nodes = list(ir.walk(loop, into_functions=False)) if whole else []
    return [
        counter
        for read in whole
        for direction in (UP, DOWN)
        if (counter := _counter(sizes, loop, nodes, read, direction))
    ]


def _counter(
    sizes: "Sizes", loop: Loop, nodes: list[ir.Node], read: ir.Expr, direction: int
) -> _Counter | None:
    """None unless all that changes the place during the loop moves it that way."""
    facts, place = sizes.facts, place_of(read) or ()
    var, inside = place[0], set(nodes)
    if not isinstance(var, ir.Var) or not facts.order.changes_in_order(var):
        return None
    changes = [b.site for b in facts.order.bindings[var] if b.site in inside]
    if changes == [loop] and isinstance(loop, ir.For) and isinstance(read, ir.Name):
        return _index(sizes, loop, var, direction)
    start = _Step(-inf, inf)
    match read:
        case ir.Name():
            start = _start(sizes, loop, inside, var, direction)
        case ir.Field(base=ir.Name() as base) if not changes:
            known = sizes.type_of(read)  # Of all that the field ever holds.
            start = _Step(known.low if direction == UP else -known.high, inf)
            sites = sizes.growth.sites(sizes.type_of(base), read.name)
            if sites is None or any(s not in inside for s in sites):
                return None
            changes = [facts.tree.parent[site] for site in sites]
        case ir.BuiltinCall(args=(ir.Name() as items,)) if direction == UP:
            if not sizes.growth.never_shrinks(sizes.type_of(items)):
                return None
            start = _Step(0, inf)
            changes += [n for n in nodes if _appends_to(n, var)]
        case _:
            return None
    steps = {site: _step(sizes, site, place, direction) for site in changes}
    rising = {site: step for site, step in steps.items() if step and step.least >= 0}
    if not steps or len(rising) < len(steps):
        return None
    return _Counter(place, direction, start, rising)


def _start(
    sizes: "Sizes", loop: Loop, inside: set[ir.Node], var: ir.Var, direction: int
) -> _Step:
    facts = sizes.facts
    reads = [read for read in facts.variables.reads[var] if read in inside]
    reaching = {each for read in reads for each in facts.order.reaching(read)}
    before = [
        b for b in facts.order.bindings[var] if b in reaching and b.site not in inside
    ]
    if facts.variables.from_host(var) or not (values := facts.given_by(before)):
        return _Step(-inf, inf)
    lows, highs = zip(*(_range(sizes.behind(var), each, direction) for each in values))
    outer = next((n for n in facts.tree.ancestors(loop) if isinstance(n, Loop)), None)
    afresh = outer is None or any(
        facts.tree.always_follows(each.site, loop)
        and outer in facts.tree.ancestors(each.site)
        for each in before
    )
    return _Step(min(lows), max(highs) if afresh else inf)


def _range(sizes: "Sizes", value: ir.Expr, direction: int) -> _Step:
    return _Step(-furthest(sizes, value, -direction), furthest(sizes, value, direction))


def _index(
    sizes: "Sizes", loop: ir.For, var: ir.Var, direction: int
) -> _Counter | None:
    """The variable of a `for` that counts by itself."""
    start, step = _Step(0, 0), _Step(direction, direction)
    match loop.source:
        case _ if var is not loop.targets[0]:
            return None
        case _ if loop.indexed:
            pass
        case ir.BuiltinCall(name="enumerate", args=(_,), kwargs=(), method=None):
            pass
        case ir.BuiltinCall(name="range", args=args, kwargs=(), method=None):
            start = _range(sizes, args[0], direction) if len(args) > 1 else start
            step = _range(sizes, args[2], direction) if len(args) > 2 else step
        case _:
            return None
    return _Counter((var,), direction, start, {}, step)


def _appends_to(node: ir.Node, var: ir.Var) -> bool:
    match node:
        case ir.Evaluate(value=ir.BuiltinCall(args=(ir.Name() as items, *_)) as call):
            return items.var is var and row_of(call).changes == "adds_one"
    return False


def _step(sizes: "Sizes", site: ir.Node, place: Place, direction: int) -> _Step | None:
    """How far a statement moves the counter, if it only adds to it."""
    if isinstance(site, ir.Evaluate):
        return _Step(1, inf) if place[-1] is LENGTH else None
    match site:
        case ir.Assign(value=ir.Binary(operator="+" | "-") as value, targets=(target,)):
            own, more = value.left, value.right
        case _:
            return None
    if place[-1] is LENGTH:
        if place_of(own) != place[:-1] or value.operator != "+":
            return None
        return _Step(len(more.items) if isinstance(more, ir.ListLiteral) else 0, inf)
    if value.operator == "+" and place_of(more) == place:
        own, more = more, own
    if not place_of(target) == place_of(own) == place:
        return None
    return _range(sizes, more, direction if value.operator == "+" else -direction)


class _Round(Paths[_Progress | None]):
    """Its state is None on a path after which no round begins."""

    def __init__(self, sizes: "Sizes", loop: Loop, counter: _Counter) -> None:
        super().__init__(_Progress())
        self._sizes = sizes
        self._counted = loop
        self._counter = counter
        self._sets_flag = False

    def count(self) -> Count:
        loop, start = self._counted, self.state
        if isinstance(loop, ir.While):
            start, _ = self.outcomes(loop.test)
        left = self.follow(loop.body, start)
        end = self.merged([left.get("next"), left.get("continue")])
        if end is None or start is None:
            return Count(1, 1)
        step = _Step(*map(sum, zip(end.moved, self._counter.each_round)))
        whole = self._rounds(end, step)
        begun = min(whole + 1, self._rounds(start, step))
        return Count(begun, begun if self._sets_flag else whole)

    def _rounds(self, known: _Progress, step: _Step) -> float:
        first, ceiling = self._counter.start, known.ceiling
        if step == (1, 1) and known.avoided is not None and first.most <= known.avoided:
            ceiling = min(ceiling, known.avoided - 1)
        if step.least < 1 or ceiling == inf or first.least == -inf:
            return inf
        return max((ceiling - first.least) // step.least + 1, 0)

    def merged(self, states: list[_Progress | None]) -> _Progress | None:
        paths = [state for state in states if state]
        if not paths:
            return None
        moves, ceilings, avoided = zip(*paths)
        moved = _Step(min(m.least for m in moves), max(m.most for m in moves))
        return _Progress(
            moved, max(ceilings), avoided[0] if len({*avoided}) == 1 else None
        )

    def never_returns(self, value: ir.Expr) -> bool:
        return self._sizes.facts.exits.never_returns(value)

    def evaluate(self, node: ir.Node) -> None:
        if self.state is None:
            return
        if step := self._counter.steps.get(node):
            moved = _Step(*map(sum, zip(self.state.moved, step)))
            self.state = self.state._replace(moved=moved)
        elif outcome := asserted(node):
            self.state = self._passing(*outcome)
        elif self._ends_by_flag(node):
            self.state, self._sets_flag = None, True

    def outcomes(self, test: ir.Expr) -> tuple[_Progress | None, _Progress | None]:
        return self._passing(test, True), self._passing(test, False)

    def _passing(self, test: ir.Expr, held: bool) -> _Progress | None:
        if self.state is None:
            return None
        (moved, ceiling, avoided), sizes = self.state, self._sizes
        place, direction = self._counter.place, self._counter.direction
        unlike = [
            0.0 for p, true in parts_of(test, held) if true and place_of(p) == place
        ]
        for each in comparisons(test, held):
            if place_of(each.subject) == place:
                limit = intervals.limit(sizes, each, direction)
                ceiling = min(ceiling, limit - moved.least)
                if each.operator == "!=":
                    value = exactly(sizes, each.other)
                    unlike += [] if value is None else [value * direction]
        if unlike and moved.least == moved.most:
            avoided = unlike[0] - moved.least
        return _Progress(moved, ceiling, avoided)

    def _ends_by_flag(self, node: ir.Node) -> bool:
        """As `done = true` does in `while not done`, if nothing can take it back."""
        loop, facts = self._counted, self._sizes.facts
        match node:
            case ir.Assign(
                value=ir.Const(value=bool(value)), targets=(ir.Name(var=var),)
            ):
                pass
            case _:
                return False
        if not isinstance(loop, ir.While) or not facts.order.changes_in_order(var):
            return False
        tests = {(place_of(test), held) for test, held in parts_of(loop.test, True)}
        start: ir.Node = node
        for above in facts.tree.ancestors(node):
            if above is loop:
                break
            start = above if isinstance(above, Loop) else start
        first, last = facts.tree.position[start], facts.tree.end(loop)
        return ((var,), not value) in tests and all(
            isinstance(each.value, ir.Const) and each.value.value is value
            for each in facts.order.bindings[var]
            if first < facts.tree.position[each.site] <= last
        )

    def begin_rounds(self, loop: Loop) -> None:
        self.state = self.interrupted(loop.body, self.state)

    def interrupted(self, body: ir.Block, start: _Progress | None) -> _Progress | None:
        if start and not self._counter.steps.keys().isdisjoint(ir.walk(*body)):
            return start._replace(moved=_Step(start.moved.least, inf))
        return start


class _SteppingRound(_Round):
    """Follows only the paths that take the counter's one step."""

    def merged(self, states: list[_Progress | None]) -> _Progress | None:
        stepped = [state for state in states if state and state.moved.least > 0]
        return super().merged([*stepped] or states)
