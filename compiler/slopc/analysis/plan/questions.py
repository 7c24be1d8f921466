"""What one call of a model can spend, with its retries, repairs and tools."""

from slop_runtime.llm.verbs import table as verbs
from slop_runtime.spec.model_calls import GUARD_RETRIES
from slopc import ir
from slopc.analysis.plan import amounts
from slopc.analysis.plan.amounts import Amount, Cause, Cost, Measure, Unbounded
from slopc.facts.inference import types as t
from slopc.facts.model_calls import (
    ANY_NAME,
    Arguments,
    ModelCalls,
    Route,
    own_arguments,
)
from slopc.facts.sizes.bounds import Sizes


def of_any_question(endless: Unbounded) -> Cost:
    totals = (amounts.LLM_CALLS, amounts.LLM_REQUESTS, amounts.OUTPUT_TOKENS)
    return dict.fromkeys((*totals, Measure("model", ANY_NAME)), endless)


def _lacks_cap(value: ir.Expr, name: str) -> Cause:
    hint = f"write `min(..., N)` around `{name}`"
    return Cause(value.span, "argument", f"`{name}` has no known maximum", hint)


def _is(value: ir.Expr | None, constant: bool | None) -> bool:
    return isinstance(value, ir.Const) and value.value is constant


class Questions:
    def __init__(self, whole: Sizes) -> None:
        self._facts = whole.facts
        self._whole = whole
        self._calls = ModelCalls(whole.facts)

    def of_stake(self, call: ir.RuntimeCall) -> Cost:
        return self._asked(call, self._whole, 1, call.cost.llm_requests)

    def of_call(self, call: ir.ServiceCall, sizes: Sizes) -> Cost:
        given = own_arguments(call) or {}
        if call.method == "complete":
            return self._of_complete(call, given, sizes)
        requests = verbs.worst_requests(
            schema=self._may_repair(call, given),
            guards="guards" in given,
            custom_guards=self._may_hold_function(given.get("guards")),
        )
        cost = self._asked(call, sizes, 1, requests)
        return amounts.times(self._count(call.method, given, sizes), cost)

    def _may_repair(self, call: ir.ServiceCall, given: Arguments) -> bool:
        if call.method == "chat":  # Bad tool calls are sent back, as a misfit is.
            return bool(self._calls.tools(call))
        if call.method in verbs.VERBS and call.method != "synthesize":
            return verbs.VERBS[call.method].repairable
        return "schema" in given and not _is(given["schema"], None)

    def _of_complete(
        self, call: ir.ServiceCall, given: Arguments, sizes: Sizes
    ) -> Cost:
        rounds = self._rounds(given, sizes)
        each = verbs.complete_bounds(1, not _is(given.get("classifier"), False))
        calls, requests, tool_calls = (amounts.product(rounds, n) for n in each)
        cost, tools = self._asked(call, sizes, calls, requests), self._calls.tools(call)
        reach = [Measure("service", name) for name in tools.names]
        reach += [amounts.ANY_TOOL] * (tools.all_of_hosts or tools.unknown)
        return cost | dict.fromkeys(reach, tool_calls) if rounds != 0 else {}

    def _asked(
        self,
        call: ir.ServiceCall | ir.RuntimeCall,
        sizes: Sizes,
        calls: Amount,
        requests: Amount,
    ) -> Cost:
        cost: Cost = {amounts.LLM_CALLS: calls, amounts.LLM_REQUESTS: requests}
        tools = self._calls.tools(call)
        names = [*tools.names, *[ANY_NAME] * (tools.all_of_hosts or tools.unknown)]
        cost |= {Measure("offered", name): 1 for name in names}
        routes = self._calls.routes(call)
        return cost | amounts.dearest(self._by(r, sizes, requests) for r in routes)

    def _by(self, route: Route, sizes: Sizes, requests: Amount) -> Cost:
        cap: Amount = verbs.DEFAULT_MAX_TOKENS
        if (given := route.max_tokens) is not None:
            cap = amounts.amount(sizes.most(given), _lacks_cap(given, "max_tokens"))
        return {
            Measure("model", route.model): requests,
            Measure("cap", str(cap) if isinstance(cap, int) else ANY_NAME): 1,
            amounts.OUTPUT_TOKENS: amounts.product(requests, cap),
        }

    def _count(self, name: str, given: Arguments, sizes: Sizes) -> Amount:
        verb = verbs.VERBS.get(name)
        if verb is None or verb.calls != "per_source" or "sources" not in given:
            return 1
        sources = given["sources"]
        message = f"`llm.{name}` makes one call for each of any number of sources"
        cause = Cause(sources.span, "argument", message, "pass `take(sources, N)`")
        return amounts.amount(sizes.length(sources), cause)

    def _rounds(self, given: Arguments, sizes: Sizes) -> Amount:
        if (value := given.get("max_iterations")) is None:
            return verbs.DEFAULT_ITERATIONS
        return amounts.amount(sizes.most(value), _lacks_cap(value, "max_iterations"))

    # Guards

    def guard_calls(self, call: ir.ServiceCall, sizes: Sizes) -> Amount:
        """How often a model call may call the functions among its guards."""
        given = own_arguments(call) or {}
        guards = given.get("guards")
        if guards is None or not self._may_hold_function(guards):
            return 0
        count = sizes.length(guards) if self._facts.type_of(guards).may(t.LIST) else 1
        message, hint = "there may be any number of guards", "list them in the call"
        cause = Cause(guards.span, "argument", message, hint)
        each = amounts.amount(2 * max(count, 1), cause)  # A check and a retry.
        if call.method == "complete":
            return amounts.product(each, self._rounds(given, sizes))
        questions = self._count(call.method, given, sizes)
        return amounts.product(each, amounts.product(questions, 1 + GUARD_RETRIES))

    def _may_hold_function(self, value: ir.Expr | None) -> bool:
        if value is None:
            return False
        inside = self._facts.store.contents(self._facts.type_of(value))
        return bool(inside.kinds & (t.FUNCTION | t.HOST_FUNCTION))
