"""How large a number can be, and how long a collection. No bound is `inf`."""

from collections.abc import Callable, Hashable, Mapping
from math import inf
from typing import Any, NamedTuple

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.program import Facts
from slopc.facts.sizes import counters, intervals, lengths
from slopc.facts.sizes.conditions import Conditions
from slopc.facts.sizes.growth import Growth
from slopc.facts.sizes.intervals import DOWN, UP
from slopc.passes.purity import row_of

LARGEST = 10**24
"""A larger bound tells a reviewer nothing, and counts as none."""
MAX_NESTING = 500
"""Bounds that wait for one another on Python's stack. Those below are put off, not lost."""


class Argument(NamedTuple):
    """What one call says about a parameter."""

    initial: float
    most: float
    least: float


class _Question(NamedTuple):
    sizes: "Sizes"
    work: Callable[[Any], float]
    subject: Hashable


class _PutOff(Exception):
    """Unwinds the stack, and gathers the questions that were open on it."""

    def __init__(self) -> None:
        self.questions: list[_Question] = []


class Sizes:
    """Those of a whole program or, given `arguments`, those in one call of `function`."""

    def __init__(
        self,
        facts: Facts,
        whole: "Sizes | None" = None,
        function: ir.Function | None = None,
        arguments: Mapping[ir.Var, Argument] | None = None,
    ) -> None:
        self.facts = facts
        self.type_of = facts.type_of
        self.whole: Sizes = whole or self
        self.growth: Growth = whole.growth if whole else Growth(self)
        self.conditions: Conditions = whole.conditions if whole else Conditions(self)
        self._function = function
        self._arguments = arguments or {}
        self._known: dict[Hashable, float] = {}
        self._nesting = 0

    def remembered(self, work: Callable[[Any], float], subject: Hashable) -> float:
        """`work(subject)`, worked out once. A bound that depends on itself is none."""
        key = work.__name__, subject
        if key not in self._known:
            self._known[key] = inf
            if self.whole._nesting:
                self._answer(work, subject)
            else:
                self._answer_all([_Question(self, work, subject)])
        return self._known[key]

    def _answer_all(self, questions: list[_Question]) -> None:
        while questions:
            sizes, work, subject = questions.pop()
            try:
                sizes._answer(work, subject)
            except _PutOff as unwound:
                questions += reversed(unwound.questions)

    def _answer(self, work: Callable[[Any], float], subject: Hashable) -> None:
        self.whole._nesting += 1
        try:
            if self.whole._nesting > MAX_NESTING:
                raise _PutOff
            bound = work(subject)
        except _PutOff as unwinding:
            unwinding.questions.append(_Question(self, work, subject))
            raise
        finally:
            self.whole._nesting -= 1
        bound = inf if bound > LARGEST else max(bound, -LARGEST)
        self._known[work.__name__, subject] = bound

    def _for(self, function: ir.Function) -> "Sizes":
        return self if function is self._function else self.whole

    def behind(self, source: ir.Var | ir.Expr) -> "Sizes":
        """The sizes for what a variable or a call was given.

        In a function that calls itself, another call's values may reach it.
        """
        source = source.var if isinstance(source, ir.Name) else source
        calls = (
            self.facts.tree.direct_calls.get(self._function) if self._function else ()
        )
        if not any(
            self.facts.tree.function_of[c] is self._function for c in calls or ()
        ):
            return self
        if isinstance(source, ir.Var) and source not in self._arguments:
            if isinstance(self.facts.variables.introduced.get(source), ir.Parameter):
                return self.whole
        return self.whole if isinstance(source, ir.Call) else self

    def _sees_whole_variable(self, read: ir.Name) -> bool:
        """If not, its bound is that of the few assignments that reach it."""
        order = self.facts.order
        reaching = order.reaching(read)
        if read.maybe_unset or len(reaching) == len(order.bindings[read.var]):
            return True
        values = [each.value for each in reaching if each.value]
        grows = len(values) > 1 and any(self._added(read.var, v) for v in values)
        return grows or len(values) < len(reaching)

    def argument(self, value: ir.Expr) -> Argument:
        return Argument(self.initial(value), self.most(value), self.least(value))

    # Numbers

    def least(self, node: ir.Expr) -> float:
        known = self.type_of(node)
        if not (known.only(t.INT | t.NONE) and known.may(t.INT)):
            return -inf
        if known.low == known.high:
            return known.low
        sizes = self._for(self.facts.tree.function_of[node])
        return max(known.low, -sizes.remembered(sizes._most_below_zero, node))

    def _most_below_zero(self, node: ir.Expr) -> float:
        match node:
            case ir.Name(var=var) if var in self._arguments:
                least = self._arguments[var].least
            case ir.Binary(operator="+"):
                least = self.least(node.left) + self.least(node.right)
            case ir.Binary(operator="-"):
                least = self.least(node.left) - self.most(node.right)
            case _:
                choices = self.facts.choices(node) or ()
                least = min(map(self.behind(node).least, choices), default=-inf)
        return intervals.narrowed(self, node, -max(least, self.type_of(node).low), DOWN)

    def most(self, node: ir.Expr) -> float:
        """Where this is finite, the value is such a number, or is none."""
        sizes = self._for(self.facts.tree.function_of[node])
        return sizes.remembered(sizes._most, node)

    def _most(self, node: ir.Expr) -> float:
        known = self.type_of(node)
        inferred = known.high if known.only(t.INT | t.NONE) else inf
        most = min(inferred if inferred < t.EXACT_RANGE else inf, self._written(node))
        return intervals.narrowed(self, node, most, UP)

    def _written(self, node: ir.Expr) -> float:
        match node:
            case ir.Const(value=float(value)) if value.is_integer():
                return int(value)
            case ir.Name(var=var) if self._sees_whole_variable(node):
                sizes = self.behind(var)._for(self.facts.variables.owner[var])
                return sizes.remembered(sizes._most_in, var)
            case ir.Binary():
                return self._most_of_arithmetic(node)
            case ir.BuiltinCall(kwargs=()) if self.is_builtin(node):
                return self._most_of_builtin(node)
        choices = self.facts.choices(node) or ()
        return max(map(self.behind(node).most, choices), default=inf)

    def _most_in(self, var: ir.Var) -> float:
        if var in self._arguments:
            return self._arguments[var].most
        match self._loop_over(var):
            case ir.BuiltinCall(name="range", args=(stop,) | (_, stop)):
                return self.most(stop) - 1
        return max(map(self.most, self.facts.values_of(var) or ()), default=inf)

    def _most_of_arithmetic(self, node: ir.Binary) -> float:
        left, right = self.most(node.left), node.right
        if left == inf:
            return inf
        match node.operator:
            case "+":
                return left + self.most(right)
            case "-":
                return left - self.least(right)
            case "*" if self.least(right) >= 0:
                return lengths.multiplied(max(left, 0), self.most(right))
            case "*" if self.least(node.left) >= 0:
                return lengths.multiplied(left, max(self.most(right), 0))
            case "/" if self.least(right) > 0:
                return lengths.parts(left, self.least(right))
        return inf

    def _most_of_builtin(self, call: ir.BuiltinCall) -> float:
        match row_of(call).gives, call.args:
            case "size", (items,):
                return self.length(items)
            case "least", (_, _, *_):
                return min(map(self.most, call.args))
            case "greatest", (_, _, *_):
                return max(map(self.most, call.args))
            case ("whole", (number,)) | ("between", (_, number)):
                return self.most(number)
        return inf

    # Collections

    def is_builtin(self, call: ir.BuiltinCall) -> bool:
        return call not in self.facts.dynamic_methods

    def length(self, node: ir.Expr) -> float:
        """The most elements that the value has, at any time that it may be looked at."""
        initial = self.initial(node)
        if initial == inf or lengths.makes_new(self, node):
            return initial
        return self._within_tests(
            node, initial + self.growth.of(self.type_of(node)), True
        )

    def _within_tests(self, read: ir.Expr, length: float, now: bool = False) -> float:
        """With `now`, only the tests since which the collection cannot have grown."""
        for passed in self.conditions.on(read, length=True):
            if now and not self.conditions.none_between(
                self.growth.sites(self.type_of(read)), passed.comparison.subject, read
            ):
                continue
            tested = intervals.limit(self, passed.comparison, UP)
            if passed.repair:
                tested = max(tested, self.length(passed.repair.value))
            length = min(length, max(tested, 0))
        return length

    def initial(self, node: ir.Expr) -> float:
        """The most elements that the value had when it was made."""
        sizes = self._for(self.facts.tree.function_of[node])
        return sizes.remembered(sizes._initial, node)

    def _initial(self, node: ir.Expr) -> float:
        return self._within_tests(node, self._as_made(node))

    def _as_made(self, node: ir.Expr) -> float:
        if lengths.makes_new(self, node):
            return lengths.of_new(self, node)
        if isinstance(node, ir.Name) and self._sees_whole_variable(node):
            sizes = self.behind(node)._for(self.facts.variables.owner[node.var])
            written = sizes.remembered(sizes._initial_in, node.var)
        else:
            choices = self.facts.choices(node) or ()
            written = max(map(self.behind(node).initial, choices), default=inf)
        known = self.type_of(node)
        if written < inf or not known.kinds or known.may(t.STR):
            return written
        return self.whole.remembered(self.whole._initial_of_cells, known.cells)

    def _initial_in(self, var: ir.Var) -> float:
        if var in self._arguments:
            return self._arguments[var].initial
        match self._loop_over(var):
            case ir.BuiltinCall(args=(first, second)) as call if row_of(
                call
            ).length in ("chunks", "windows"):
                return max(min(self.most(first), self.most(second)), 0)
        values = self.facts.values_of(var) or []
        additions = {v: added for v in values if (added := self._added(var, v))}
        starts = [value for value in values if value not in additions]
        start = max(map(self.initial, starts), default=inf)
        if start == inf or not additions:
            return start
        return start + self.growth.by_joining(var, starts, additions)

    def _added(self, var: ir.Var, value: ir.Expr) -> ir.Expr | None:
        """`more`, in `var = var + more` on lists."""
        match value:
            case ir.Binary(operator="+", left=ir.Name() as left) if left.var is var:
                owner = self.facts.tree.parent[value]
                if isinstance(owner, ir.Assign) and self.type_of(left).only(t.LIST):
                    return value.right
        return None

    def _initial_of_cells(self, cells: frozenset[t.Cell]) -> float:
        return max(map(self._initial_of_cell, cells), default=0)

    def _initial_of_cell(self, cell: t.Cell) -> float:
        if isinstance(cell.shape, ir.ListShape):
            return lengths.stated(cell.shape)
        return max(map(self.initial, self.growth.makers.get(cell, ())), default=inf)

    def _loop_over(self, var: ir.Var) -> ir.Expr | None:
        """What a loop variable goes through, if that is one call of a builtin."""
        loop = self.facts.variables.introduced.get(var)
        if isinstance(loop, (ir.For, ir.Clause)) and len(loop.targets) == 1:
            source = loop.source
            if isinstance(source, ir.BuiltinCall) and self.is_builtin(source):
                if not source.kwargs and not self.facts.variables.assignments[var]:
                    return source
        return None

    # Repetition

    def rounds(self, loop: ir.For | ir.While | ir.Clause) -> float:
        rounds = inf if isinstance(loop, ir.While) else self.length(loop.source)
        modifiers = None if isinstance(loop, ir.Clause) else loop.modifiers
        if modifiers is not None and modifiers.limit is not None:
            rounds = min(rounds, self.most(modifiers.limit))
        if not isinstance(loop, ir.Clause):
            sizes = self._for(self.facts.tree.function_of[loop])
            rounds = min(rounds, sizes.remembered(sizes._counted, loop))
        return max(rounds, 0)

    def _counted(self, loop: ir.For | ir.While) -> float:
        return counters.count(self, loop).begun

    def whole_rounds(self, loop: ir.For | ir.While) -> float:
        """How many of its rounds may end without leaving the loop."""
        return min(self.rounds(loop), counters.count(self, loop).whole)
