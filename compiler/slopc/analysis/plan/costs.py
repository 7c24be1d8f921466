"""Walks a program and adds up the most that it can spend."""

from collections import Counter
from collections.abc import Hashable, Iterable
from math import inf
from typing import Any, assert_never

from slopc import ir
from slopc.analysis.plan import amounts, causes, exits
from slopc.analysis.plan.amounts import (
    ONE_ITERATION,
    Amount,
    Cause,
    Cost,
    Unbounded,
    charge,
    dearest,
    times,
)
from slopc.analysis.plan.calls import CALLS, Calls
from slopc.analysis.plan.exits import Exits
from slopc.analysis.plan.pricing import Pricing
from slopc.analysis.plan.questions import Questions
from slopc.facts.analysis import Analysis
from slopc.facts.exits import raises
from slopc.facts.model_calls import asks_model
from slopc.facts.sizes import counters, intervals
from slopc.facts.sizes.bounds import Argument, Sizes
from slopc.ir.control_flow import JUMPS, is_endless, matches_everything

MAX_VARIANTS = 8
"""How many sets of arguments a function is costed for; further calls share one bound."""
MAX_UNROLLED = 1000
MAX_DEPTH = 200
"""Likewise for a recursive function, in all and in one descent."""
MAX_NESTED_QUOTAS = 2
_SPENDERS = (*CALLS, ir.Comprehension)


class _NoEnd(Exception):
    """The arguments of a recursion do not show that it ends."""


class Costs:
    def __init__(
        self,
        analysis: Analysis,
        pricing: Pricing | None = None,
        idle_rounds: bool = True,
    ) -> None:
        """Without `idle_rounds`, a comprehension that spends nothing else is not counted."""
        self._idle_rounds = idle_rounds
        self._facts = facts = analysis.facts.with_types()
        self._cycle_of = analysis.effects.cycle_of
        self.sizes = self.whole = Sizes(facts)
        self.questions = Questions(self.whole, pricing)
        self._calls = Calls(self, analysis)
        self.sites: dict[ir.Node, Cost] = {}
        """The most that one run of each loop spends, and of each call of a model."""
        self._dead_ends: list[ir.Node] = []
        """Statements whose paths are left out for now."""
        self._of_function: dict[Hashable, Exits] = {}
        self._variants: Counter[ir.Function] = Counter()
        self._unrolling: dict[tuple[Any, ...], None] = {}
        """The recursive calls being costed: each is a function, then its arguments."""
        self._recursive_calls: dict[ir.Function, list[Cause]] = {}
        """For each circle of functions being costed, by its first, the calls back into it."""

    def of_program(self) -> Cost:
        entries = self._facts.tree.entries
        try:
            return dearest(exits.worst(self._body(f, self.whole)) for f in entries)
        except RecursionError:
            return causes.too_deep(entries[0])

    def of_recursion(self, reached: Cost) -> Cost:
        """`of_program`'s cost, with that of the recursive functions that nothing calls."""
        functions = [f for f in self._cycle_of if not self._variants[f]]
        try:
            costs = [exits.worst(self.called(f, f)) for f in functions]
            return dearest([reached, *costs])
        except RecursionError:
            return causes.too_deep(self._facts.tree.entries[0])

    # Functions

    def _body(self, function: ir.Function, sizes: Sizes) -> Exits:
        """The exits that a caller sees."""
        outer, self.sizes = self.sizes, sizes
        defaults = self._cost(*function.parameters)
        found = exits.after(defaults, self._block(function.body))
        self.sizes = outer
        return exits.either(
            {
                "stop" if way == "stop" else "next": amounts.unbounded_if_huge(
                    cost, function.span
                )
            }
            for way, cost in found.items()
        )

    def called(self, function: ir.Function, site: ir.Node) -> Exits:
        if circle := self._cycle_of.get(function):
            return self._recursive(function, circle, site)
        arguments = self._arguments(function, site)
        key = function, *arguments.values()
        if key not in self._of_function and self._variants[function] >= MAX_VARIANTS:
            key, arguments = (function,), {}
        if key not in self._of_function:
            self._variants[function] += 1
            sizes = Sizes(self._facts, self.whole, function, arguments)
            self._of_function[key] = self._body(function, sizes)
        return self._of_function[key]

    def _arguments(
        self, function: ir.Function, site: ir.Node
    ) -> dict[ir.Var, Argument]:
        facts = self._facts
        if not (isinstance(site, ir.Call) and site in facts.tree.direct):
            return {}
        given = facts.tree.arguments(site)
        written = {*site.args, *(value for _, value in site.kwargs)}
        return {
            var: (self.sizes if given[var] in written else self.whole).argument(
                given[var]
            )
            for var in (parameter.var for parameter in function.parameters)
            if not facts.variables.assignments[var]
        }

    def _recursive(
        self, function: ir.Function, circle: list[ir.Function], site: ir.Node
    ) -> Exits:
        if circle[0] in self._recursive_calls:
            self._recursive_calls[circle[0]].append(causes.recursion(site, function))
            return {"next": {}}
        if any(self._cycle_of[open[0]] is circle for open in self._unrolling):
            return self._unrolled(function, site)
        sizes, unrolling = self.sizes, dict(self._unrolling)
        try:
            return self._unrolled(function, site)
        except _NoEnd:
            self.sizes, self._unrolling = sizes, {}
            found = self._without_depth(function, circle)
            self._unrolling = unrolling
            return found

    def _unrolled(self, function: ir.Function, site: ir.Node) -> Exits:
        """Follows each call with its own arguments, until a test of them ends the descent."""
        arguments = self._arguments(function, site)
        key = function, *arguments.values()
        if key not in self._of_function:
            self._variants[function] += 1
            too_many = self._variants[function] > MAX_UNROLLED
            if too_many or key in self._unrolling or len(self._unrolling) > MAX_DEPTH:
                raise _NoEnd
            self._unrolling[key] = None
            sizes = Sizes(self._facts, self.whole, function, arguments)
            cost = exits.worst(self._body(function, sizes))
            self._of_function[key] = {"next": charge(cost, ONE_ITERATION)}
            del self._unrolling[key]
        return self._of_function[key]

    def _without_depth(self, function: ir.Function, circle: list[ir.Function]) -> Exits:
        if function not in self._of_function:
            calls = self._recursive_calls[circle[0]] = []
            bodies = [exits.worst(self._body(each, self.whole)) for each in circle]
            del self._recursive_calls[circle[0]]
            # The call graph is cautious, so the circle may turn out to have no real call.
            depth: Amount = Unbounded(*calls) if calls else 1
            cost = times(depth, charge(dearest(bodies), ONE_ITERATION))
            self._of_function.update({each: {"next": cost} for each in circle})
        return self._of_function[function]

    # Statements

    def _block(self, body: ir.Block) -> Exits:
        return exits.in_turn(map(self._statement, body))

    def _statement(self, node: ir.Stmt) -> Exits:
        if node in self._dead_ends:
            return {}
        match node:
            case ir.If():
                choices = [(branch.test, branch.body) for branch in node.branches]
                return self._first_of([*choices, (None, node.otherwise)], True)
            case ir.Match():
                arms = [(arm.guard, arm.body) for arm in node.arms]
                if not any(map(matches_everything, node.arms)):
                    arms.append((None, ()))
                return exits.after(self._cost(node.subject), self._first_of(arms))
            case ir.For() | ir.While():
                return self._loop(node)
            case ir.Try():
                body = self._block(node.body)
                handlers = exits.either(self._block(h.body) for h in node.handlers)
                return exits.either([body, exits.after(exits.worst(body), handlers)])
            case ir.Evaluate():
                return self._ending_in(node.value)
            case ir.Return(value=value) if value is not None:
                found = self._ending_in(value).items()
                return {"stop" if way == "stop" else "return": c for way, c in found}
            case ir.Return() | ir.Stop() | ir.Break() | ir.Continue():
                return {JUMPS[type(node)]: {}}
            case ir.Assign() | ir.Update() | ir.Emit():
                return {"next": self._cost(node)}
            case ir.Def() | ir.Comment() | ir.Blank():
                return {"next": {}}
            case ir.Splice():
                return self._block(node.body)
        assert_never(node)

    def _ending_in(self, value: ir.Expr) -> Exits:
        """An expression that may be a call which does not come back."""
        direct = self._facts.tree.direct
        if isinstance(value, ir.Call) and value in direct:
            arguments = self._cost(*ir.children(value))
            return exits.after(arguments, self.called(direct[value], value))
        return {"stop" if raises(value) else "next": self._cost(value)}

    def _first_of(
        self,
        choices: Iterable[tuple[ir.Expr | None, ir.Block]],
        choices_end: bool = False,
    ) -> Exits:
        """With `choices_end`, a test that holds is all that it takes to be chosen."""
        tests: Cost = {}
        found = []
        for test, body in choices:
            if test is not None:
                self._spend(test, tests)
            outcome = self._decided(test) if test is not None and choices_end else None
            if outcome is not False:
                found.append(exits.after(tests, self._block(body)))
            if outcome:
                break
        return exits.either(found)

    def _loop(self, loop: ir.For | ir.While) -> Exits:
        modifiers = loop.modifiers
        header = self._cost(modifiers) if modifiers else {}
        each = dict(ONE_ITERATION)
        workers: Amount = 1
        if isinstance(loop, ir.For):
            self._spend(loop.source, header)
        else:
            # The test runs once before the loop and once after each round.
            test = self._cost(loop.test)
            charge(header, test)
            charge(each, test)
        count = amounts.amount(self.sizes.rounds(loop), causes.loop(loop))
        if modifiers and modifiers.parallel:
            most = self.sizes.most(modifiers.parallel)
            workers = count if most == inf else max(int(most), 1)
        if count == 0:
            return {"next": header}
        whole = amounts.amount(self.sizes.whole_rounds(loop), causes.loop(loop))
        round = exits.after(each, self._block(loop.body))
        found = exits.repeated(round, count, whole, workers)
        if count != 1 and self._facts.tree.function_of[loop] not in self._cycle_of:
            found = self._within_quotas(loop, found, round, count, each)
        if isinstance(loop, ir.While) and is_endless(loop) and "break" not in round:
            found = exits.either(
                {"stop" if w == "next" else w: c} for w, c in found.items()
            )
        found = {w: amounts.unbounded_if_huge(c, loop.span) for w, c in found.items()}
        found = exits.after(header, found)
        self._note(loop, exits.worst(found))
        return found

    def _within_quotas(
        self,
        loop: ir.For | ir.While,
        found: Exits,
        round: Exits,
        count: Amount,
        each: Cost,
    ) -> Exits:
        """What only counted rounds spend has a bound, however many others there are."""
        if len(self._dead_ends) > MAX_NESTED_QUOTAS:
            return found
        for step, counted in counters.quotas(self.sizes, loop).items():
            self._dead_ends.append(step)
            idle = exits.after(each, self._block(loop.body))
            self._dead_ends.pop()
            most = charge(
                times(count, exits.going_on(idle)),
                times(int(counted), exits.going_on(round)),
            )
            charge(most, exits.worst(exits.ending(round)))
            found = {way: amounts.capped(cost, most) for way, cost in found.items()}
        return found

    # Expressions

    def _cost(self, *nodes: ir.Node) -> Cost:
        total: Cost = {}
        for node in nodes:
            self._spend(node, total)
        return total

    def _spend(self, node: ir.Node, total: Cost) -> None:
        if isinstance(node, ir.Function) or not ir.holds(node, *_SPENDERS):
            return
        if isinstance(node, ir.Conditional):
            self._spend(node.test, total)
            outcome, ways = self._decided(node.test), {
                True: node.then,
                False: node.otherwise,
            }
            taken = ways.values() if outcome is None else [ways[outcome]]
            charge(total, dearest(map(self._cost, taken)))
        elif isinstance(node, ir.Logical):
            for operand in node.operands:
                self._spend(operand, total)
                if self._decided(operand) is (node.operator == "or"):
                    break
        elif isinstance(node, ir.Comprehension):
            charge(total, self._note(node, self._comprehension(node)))
        else:
            for child in ir.children(node):
                self._spend(child, total)
            cost = self._calls.of(node)
            charge(total, self._note(node, cost) if asks_model(node) else cost)

    def _note(self, site: ir.Node, cost: Cost) -> Cost:
        self.sites[site] = dearest([self.sites.get(site, {}), cost])
        return cost

    def _decided(self, test: ir.Expr) -> bool | None:
        """Only a recursion needs this. Elsewhere, a branch that is switched off is listed."""
        return intervals.decided(self.sizes, test) if self._unrolling else None

    def _comprehension(self, node: ir.Comprehension) -> Cost:
        inner = self._cost(node.element, *([node.key] if node.key else []))
        for clause in reversed(node.clauses):
            if charge(inner, self._cost(*clause.conditions)) or self._idle_rounds:
                rounds = self.sizes.rounds(clause)
                count = amounts.amount(rounds, causes.elements(clause))
                inner = times(count, charge(inner, ONE_ITERATION))
            charge(inner, self._cost(clause.source))
        return amounts.unbounded_if_huge(inner, node.span)
