"""What a call spends: the dearest of all that it may reach, and of what that calls back."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from slop_runtime.spec.builtins import BUILTINS, method_row
from slopc import ir
from slopc.analysis.plan import amounts, causes, exits
from slopc.analysis.plan.amounts import (
    ONE_ITERATION,
    Cause,
    Cost,
    Unbounded,
    charge,
    dearest,
    times,
)
from slopc.analysis.plan.requests import Requests, of_memory
from slopc.facts.analysis import Analysis
from slopc.facts.inference import types as t
from slopc.facts.model_calls import own_arguments
from slopc.facts.program import Targets
from slopc.facts.sizes import lengths
from slopc.passes.purity import row_of

if TYPE_CHECKING:
    from slopc.analysis.plan.costs import Costs

MCP_CALL = "__mcp_call__"

CALLS = (
    ir.Call,
    ir.MethodCall,
    ir.BuiltinCall,
    ir.ServiceCall,
    ir.RuntimeCall,
    ir.Pause,
)
"""The kinds that `Calls.of` has a case for."""


class Calls:
    def __init__(self, costs: "Costs", analysis: Analysis) -> None:
        self._costs = costs
        self._facts = costs.whole.facts
        self._cycle_of = analysis.effects.cycle_of
        self._questions = costs.questions
        self._requests = Requests(self._facts, costs.questions)
        self._of_many: dict[Targets, tuple[Cost, Iterable[ir.Function]]] = {}

    def of(self, node: ir.Node) -> Cost:
        """What the node itself spends, once its parts have their values."""
        match node:
            case ir.Call() if function := self._facts.tree.direct.get(node):
                return exits.worst(self._costs.called(function, node))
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
        costs = [others, *(exits.worst(self._costs.called(f, site)) for f in recursive)]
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
                    costs.append(exits.worst(self._costs.called(function, site)))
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
        count = lengths.callback_calls(self._costs.sizes, call)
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
        cost = self._requests.of_service_call(call, self._costs.sizes)
        if (given := own_arguments(call)) is not None:
            count = self._questions.guard_calls(call, self._costs.sizes)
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
            cost = exits.worst(self._costs.called(function, call))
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
