"""The paths that control can take through a block. No other module works these out."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, Literal, TypeVar, assert_never

from slopc import ir

State = TypeVar("State")
Way = Literal["next", "break", "continue", "return", "stop"]
"""How control leaves a statement. An error that the program raises counts as `stop`."""
JUMPS: dict[type, Way] = {
    ir.Break: "break",
    ir.Continue: "continue",
    ir.Return: "return",
    ir.Stop: "stop",
}
Loop = ir.For | ir.While


def matches_everything(arm: ir.Arm) -> bool:
    return arm.guard is None and isinstance(arm.pattern, ir.CapturePattern)


def is_endless(loop: Loop) -> bool:
    if isinstance(loop, ir.For) or loop.modifiers is not None:
        return False
    return isinstance(loop.test, ir.Const) and loop.test.value is True


def is_parallel(node: ir.Node) -> bool:
    modifiers = node.modifiers if isinstance(node, ir.For) else None
    return modifiers is not None and modifiers.parallel is not None


class Paths(ABC, Generic[State]):
    """Carries a state along each path, visiting every statement once, in source order.

    A subclass says what the state is, and may know more than the syntax shows.
    """

    def __init__(self, state: State) -> None:
        self.state = state
        self._left: defaultdict[Way, list[State]] = defaultdict(list)

    @abstractmethod
    def merged(self, states: list[State]) -> State:
        """The state where paths meet. Of no paths, that of code which cannot run."""

    def evaluate(self, node: ir.Node) -> None:
        """Pass through an expression, a loop's modifiers or a simple statement."""

    def bind(self, node: ir.For | ir.Clause | ir.Handler) -> None:
        """Give the variables of a round or a handler their values."""

    def outcomes(self, test: ir.Expr) -> tuple[State, State]:
        """Evaluate a test, and give the states in which it held and in which it failed."""
        self.evaluate(test)
        return self.state, self.state

    def matched(self, subject: ir.Expr, pattern: ir.Pattern) -> tuple[State, State]:
        """The states in which a pattern fitted, and in which it did not."""
        return self.state, self.state

    def begin_rounds(self, loop: Loop) -> None:
        """Make the state one that holds at the start of every round."""

    def go_round(self, loop: Loop) -> None:
        """Note that the next round can start in the present state."""

    def interrupted(self, body: ir.Block, start: State) -> State:
        """The state when a block that began in `start` is cut short anywhere."""
        return start

    def always_chooses(self, choice: ir.If | ir.Match) -> bool:
        """Whether the tests or patterns that the author wrote cover every value."""
        return False

    def has_first_round(self, loop: ir.For) -> bool:
        return False

    def never_returns(self, value: ir.Expr) -> bool:
        return False

    def follow(self, body: Iterable[ir.Stmt], start: State) -> dict[Way, State]:
        """The state at each way out of a block."""
        outer, self._left = self._left, defaultdict(list)
        end = self._block(body, start)
        left, self._left = self._left, outer
        return {way: self.merged(states) for way, states in left.items()} | {
            "next": end
        }

    def _block(self, body: Iterable[ir.Stmt], start: State) -> State:
        self.state = start
        for statement in body:
            self._statement(statement)
        return self.state

    def _statement(self, node: ir.Stmt) -> None:
        match node:
            case ir.If():
                self._if(node)
            case ir.Match():
                self._match(node)
            case ir.For() | ir.While():
                self._loop(node)
            case ir.Try():
                self._try(node)
            case ir.Splice():
                self._block(node.body, self.state)
            case ir.Return() | ir.Stop() | ir.Break() | ir.Continue():
                self.evaluate(node)
                value = node.value if isinstance(node, ir.Return) else None
                stops = value is not None and self.never_returns(value)
                self._leave("stop" if stops else JUMPS[type(node)])
            case ir.Evaluate() | ir.Assign() | ir.Update():
                self.evaluate(node)
                if self.never_returns(node.value):
                    self._leave("stop")
            case ir.Def() | ir.Emit():
                self.evaluate(node)
            case ir.Comment() | ir.Blank():
                pass
            case _:
                assert_never(node)

    def _leave(self, way: Way) -> None:
        self._left[way].append(self.state)
        self.state = self.merged([])

    def _if(self, node: ir.If) -> None:
        ends = []
        for branch in node.branches:
            held, failed = self.outcomes(branch.test)
            ends.append(self._block(branch.body, held))
            self.state = failed
        rest = self.merged([]) if self.always_chooses(node) else self.state
        self.state = self.merged([*ends, self._block(node.otherwise, rest)])

    def _match(self, node: ir.Match) -> None:
        self.evaluate(node.subject)
        ends = []
        for arm in node.arms:
            self.state, missed = self.matched(node.subject, arm.pattern)
            if arm.guard is not None:
                self.state, refused = self.outcomes(arm.guard)
                missed = self.merged([missed, refused])
            if arm.implicit and self.always_chooses(node):
                self.state = self.merged([])
            ends.append(self._block(arm.body, self.state))
            self.state = missed
        if not (self.always_chooses(node) or any(map(matches_everything, node.arms))):
            ends.append(self.state)
        self.state = self.merged(ends)

    def _try(self, node: ir.Try) -> None:
        start = self.state
        ends = [self._block(node.body, start)]
        failed = self.interrupted(node.body, start)
        for handler in node.handlers:
            self.state = failed
            self.bind(handler)
            ends.append(self._block(handler.body, self.state))
        self.state = self.merged(ends)

    def _loop(self, loop: Loop) -> None:
        if loop.modifiers is not None:
            self.evaluate(loop.modifiers)
        if isinstance(loop, ir.For):
            self.evaluate(loop.source)
        self.begin_rounds(loop)
        before = done = self.state
        if isinstance(loop, ir.For):
            self.bind(loop)
        else:
            self.state, failed = self.outcomes(loop.test)
            done = failed if loop.modifiers is None else before
        left = self.follow(loop.body, self.state)
        self.state = self.merged(
            [left.pop(way) for way in ("continue", "next") if way in left]
        )
        self.go_round(loop)
        if isinstance(loop, ir.For) and self.has_first_round(loop):
            done = self.state
        ends = [] if is_endless(loop) else [done]
        if loop.modifiers is not None and loop.modifiers.timeout is not None:
            ends.append(self.interrupted(loop.body, before))
        for way, state in left.items():
            (ends if way == "break" else self._left[way]).append(state)
        self.state = self.merged(ends)


class Reachable(Paths[bool]):
    """Its state is only whether control can get here."""

    def merged(self, states: list[bool]) -> bool:
        return any(states)

    def ways_out(self, body: Iterable[ir.Stmt]) -> set[Way]:
        return {way for way, reached in self.follow(body, True).items() if reached}


def ways_out(body: Iterable[ir.Stmt]) -> set[Way]:
    """How control may leave a block, by its syntax alone, as Python's tools will see it.

    `Facts.exits` also knows which calls never return.
    """
    return Reachable(True).ways_out(body)


def can_end(body: Iterable[ir.Stmt]) -> bool:
    """Whether control may run off the end of a block."""
    return "next" in ways_out(body)
