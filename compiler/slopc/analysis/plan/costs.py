"""Walks a program and adds up the most that it can spend."""

from collections import Counter
from collections.abc import Hashable, Iterable
from math import inf
from typing import Any, assert_never

from slop_runtime.spec.builtins import BUILTINS, method_row
from slopc import ir
from slopc.analysis.plan import amounts, causes, exits
from slopc.analysis.plan.amounts import (
    Amount,
    Cause,
    Cost,
    Unbounded,
    charge,
    dearest,
    times,
)
from slopc.analysis.plan.exits import Exits
from slopc.analysis.plan.pricing import Pricing
from slopc.analysis.plan.questions import Questions
from slopc.analysis.plan.requests import Requests, of_memory
from slopc.facts.analysis import Analysis
from slopc.facts.exits import raises
from slopc.facts.inference import types as t
from slopc.facts.model_calls import own_arguments
from slopc.facts.program import Targets
from slopc.facts.sizes import intervals, lengths
from slopc.facts.sizes.bounds import Argument, Sizes
from slopc.ir.control_flow import JUMPS, is_endless, matches_everything
from slopc.passes.purity import row_of

MAX_VARIANTS = 8
"""How many sets of arguments a function is costed for; further calls share one bound."""
MAX_UNROLLED = 1000
MAX_DEPTH = 200
"""Likewise for a recursive function, in all and in one descent."""
ONE_ITERATION: Cost = {amounts.ITERATIONS: 1}
MCP_CALL = "__mcp_call__"
_FREE = (ir.Const, ir.Name, ir.Function, ir.HostName)


class _NoEnd(Exception):
    """The arguments of a recursion do not show that it ends."""


class Costs:
    def __init__(self, analysis: Analysis, pricing: Pricing | None = None) -> None:
        self._facts = facts = analysis.facts.with_types()
        self._cycle_of = analysis.effects.cycle_of
        self._sizes = self.whole = Sizes(facts)
        self.questions = Questions(self.whole, pricing)
        self._requests = Requests(facts, self.questions)
        self.sites: dict[ir.Node, Cost] = {}
        """The most that one run of each loop spends, and of each call out of the program."""
        self._of_function: dict[Hashable, Exits] = {}
        self._of_many: dict[Targets, tuple[Cost, Iterable[ir.Function]]] = {}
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

    def of_recursion(self) -> Cost:
        """What the recursive functions spend, whether or not anything calls them."""
        reached = self.of_program()
        functions = [f for f in self._cycle_of if not self._variants[f]]
        try:
            costs = [exits.worst(self._called(f, f)) for f in functions]
            return dearest([reached, *costs])
        except RecursionError:
            return causes.too_deep(self._facts.tree.entries[0])

    # Functions

    def _body(self, function: ir.Function, sizes: Sizes) -> Exits:
        """The exits that a caller sees."""
        outer, self._sizes = self._sizes, sizes
        defaults = self._cost(*function.parameters)
        found = exits.after(defaults, self._block(function.body))
        self._sizes = outer
        return exits.either(
            {
                "stop" if way == "stop" else "next": amounts.unbounded_if_huge(
                    cost, function.span
                )
            }
            for way, cost in found.items()
        )

    def _called(self, function: ir.Function, site: ir.Node) -> Exits:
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
            var: (self._sizes if given[var] in written else self.whole).argument(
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
        sizes, unrolling = self._sizes, dict(self._unrolling)
        try:
            return self._unrolled(function, site)
        except _NoEnd:
            self._sizes, self._unrolling = sizes, {}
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
            return exits.after(arguments, self._called(direct[value], value))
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
        count = amounts.amount(self._sizes.rounds(loop), causes.loop(loop))
        if modifiers and modifiers.parallel:
            most = self._sizes.most(modifiers.parallel)
            workers = count if most == inf else max(int(most), 1)
        if count == 0:
            return {"next": header}
        whole = amounts.amount(self._sizes.whole_rounds(loop), causes.loop(loop))
        round = exits.after(each, self._block(loop.body))
        found = exits.repeated(round, count, whole, workers)
        if isinstance(loop, ir.While) and is_endless(loop) and "break" not in round:
            found = exits.either(
                {"stop" if w == "next" else w: c} for w, c in found.items()
            )
        found = {w: amounts.unbounded_if_huge(c, loop.span) for w, c in found.items()}
        found = exits.after(header, found)
        self._note(loop, exits.worst(found))
        return found

    # Expressions

    def _cost(self, *nodes: ir.Node) -> Cost:
        total: Cost = {}
        for node in nodes:
            self._spend(node, total)
        return total

    def _spend(self, node: ir.Node, total: Cost) -> None:
        if isinstance(node, _FREE):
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
            charge(total, cost := self._call(node))
            leaves = isinstance(node, ir.ServiceCall) or node in self._facts.reach_host
            if cost and (leaves or not self._facts.targets(node).functions):
                self._note(node, cost)

    def _note(self, site: ir.Node, cost: Cost) -> Cost:
        self.sites[site] = dearest([self.sites.get(site, {}), cost])
        return cost

    def _decided(self, test: ir.Expr) -> bool | None:
        """Only a recursion needs this. Elsewhere, a branch that is switched off is listed."""
        return intervals.decided(self._sizes, test) if self._unrolling else None

    def _comprehension(self, node: ir.Comprehension) -> Cost:
        inner = self._cost(node.element, *([node.key] if node.key else []))
        for clause in reversed(node.clauses):
            charge(charge(inner, self._cost(*clause.conditions)), ONE_ITERATION)
            count = amounts.amount(self._sizes.rounds(clause), causes.elements(clause))
            inner = charge(times(count, inner), self._cost(clause.source))
        return amounts.unbounded_if_huge(inner, node.span)

    def _call(self, node: ir.Node) -> Cost:
        """What the node itself spends, once its parts have their values."""
        match node:
            case ir.Call() if function := self._facts.tree.direct.get(node):
                return exits.worst(self._called(function, node))
            case ir.Call():
                return self._any_target(node, [(node.callee, None)])
            case ir.MethodCall():
                return self._any_target(node, [(node.receiver, node.name)])
            case ir.BuiltinCall():
                return self._builtin(node)
            case ir.ServiceCall():
                return self._service(node)
            case ir.RuntimeCall():
                return self._runtime(node)
            case ir.Pause():
                return {amounts.PAUSES: 1}
        return {}

    def _any_target(
        self, site: ir.Expr, callees: Iterable[tuple[ir.Expr, str | None]]
    ) -> Cost:
        """One call of whichever function is dearest. `callees` may be the host's."""
        targets = self._facts.targets(site)
        others, recursive = self._of_targets(targets, site)
        costs = [others, *(exits.worst(self._called(f, site)) for f in recursive)]
        rows = [BUILTINS[name] for name in targets.builtins]
        costs += map(of_memory, rows)
        relays = any(row.calls_back for row in rows)
        reaches_host = site in self._facts.reach_host
        if MCP_CALL in targets.builtins or (relays and reaches_host):
            costs.append(self._requests.of_anything(site.span))
        elif reaches_host:
            costs += (self._requests.of_host_value(*callee) for callee in callees)
        cost = dearest(costs)
        if relays:
            return times(Unbounded(causes.relayed(site)), charge(cost, ONE_ITERATION))
        return cost

    def _of_targets(
        self, targets: Targets, site: ir.Expr
    ) -> tuple[Cost, Iterable[ir.Function]]:
        """The dearest of those that do not recurse, and one of each circle of the rest."""
        if targets not in self._of_many:
            costs, circles = [], dict[ir.Function, ir.Function]()
            for function in targets.functions:
                if circle := self._cycle_of.get(function):
                    circles.setdefault(circle[0], function)
                else:
                    costs.append(exits.worst(self._called(function, site)))
            self._of_many[targets] = dearest(costs), circles.values()
        return self._of_many[targets]

    def _builtin(self, call: ir.BuiltinCall) -> Cost:
        cost = self._requests.of_mcp_call(call) if call.name == MCP_CALL else {}
        cost |= self._requests.of_builtin_memory(call, row_of(call))
        if not self._facts.targets(call) and call not in self._facts.reach_host:
            return cost
        calls_back, given = row_of(call).calls_back, lengths.all_arguments(call)
        callees: list[tuple[ir.Expr, str | None]] = []
        if calls_back:
            callees += ((value, None) for value in self._callbacks_among(call, given))
        if call in self._facts.dynamic_methods:
            callees.append((given[0], call.method))
        if not callees:
            return cost
        each = self._any_target(call, callees)
        if not calls_back:
            return charge(cost, each)
        count = lengths.callback_calls(self._sizes, call)
        return times(
            amounts.amount(count, self._callback_cause(call)),
            charge(each, ONE_ITERATION),
        )

    def _callbacks_among(
        self, call: ir.BuiltinCall, given: list[ir.Expr]
    ) -> list[ir.Expr]:
        may_be_called = t.FUNCTION | t.HOST_FUNCTION
        if (
            row_of(call).calls == "candidates"
            and len(call.args) == 2
            and not call.kwargs
        ):
            if self._facts.type_of(given[0]).only(t.NUMBER):
                return []
        rest = given[1:] if call.args else given
        return [
            value for value in rest if self._facts.type_of(value).may(may_be_called)
        ]

    def _service(self, call: ir.ServiceCall) -> Cost:
        cost = self._requests.of_service_call(call, self._sizes)
        if (given := own_arguments(call)) is not None:
            count = self.questions.guard_calls(call, self._sizes)
            if count == 0:
                return cost
            each = self._any_target(call, [])
            if self._may_hold_host_function(given["guards"]):
                charge(each, self._requests.of_anything(call.span))
            return charge(cost, times(count, each))
        # The name may be a global of the host's, and the method a builtin's.
        row = method_row(call.method)
        if row is None or not row.calls_back:
            return cost
        values = [*call.args, *(value for _, value in call.kwargs)]
        typed = [(value, self._facts.type_of(value)) for value in values]
        each = (
            self._any_target(call, [])
            if any(k.may(t.FUNCTION) for _, k in typed)
            else {}
        )
        for value, known in typed:
            if self._facts.store.with_escaped(known).kinds & t.HOST_FUNCTION:
                charge(each, self._requests.of_host_value(value))
        if not each and not any(known.functions for _, known in typed):
            return cost
        endless = Unbounded(self._callback_cause(call))
        return charge(cost, times(endless, charge(each, ONE_ITERATION)))

    def _callback_cause(self, call: ir.BuiltinCall | ir.ServiceCall) -> Cause:
        given = (node for node in ir.children(call) if isinstance(node, ir.Expr))
        if any(self._facts.type_of(value).functions for value in given):
            return causes.elements(call)
        return causes.host_callback(call)

    def _may_hold_host_function(self, value: ir.Expr) -> bool:
        inside = self._facts.store.contents(self._facts.type_of(value))
        return bool(inside.kinds & t.HOST_FUNCTION)

    def _runtime(self, call: ir.RuntimeCall) -> Cost:
        total = self._requests.of_runtime_call(call)
        for function in self._facts.targets(call).functions:
            cost = exits.worst(self._called(function, call))
            if call.awaits_at_most is not None:
                cost = self._in_rounds(cost, function, call.awaits_at_most)
            charge(total, cost)
        return total

    def _in_rounds(self, cost: Cost, function: ir.Function, rounds: int) -> Cost:
        stake = dearest(
            self._requests.of_runtime_call(node)
            for node in self._facts.variables.own_nodes[function]
            if isinstance(node, ir.RuntimeCall) and node.cost.llm_calls
        )
        cap = {
            key: amounts.product(max(rounds, 0), each) for key, each in stake.items()
        }
        return {
            key: each for key, each in amounts.capped(cost, cap).items() if each != 0
        }
