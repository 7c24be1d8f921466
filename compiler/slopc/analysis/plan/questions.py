"""What one call of a model can spend, with its retries, repairs and tools."""

from collections.abc import Callable

from slop_runtime.llm.verbs import table as verbs
from slop_runtime.spec.model_calls import GUARD_RETRIES
from slopc import ir
from slopc.analysis.plan import amounts, holes
from slopc.analysis.plan.amounts import Amount, Cause, Cost, Measure, Unbounded
from slopc.analysis.plan.pricing import ASSUMPTIONS, Pricing
from slopc.analysis.plan.prompts import Prompting, Prompts
from slopc.facts.inference import types as t
from slopc.facts.model_calls import (
    ANY_NAME,
    Arguments,
    ModelCalls,
    Tools,
    own_arguments,
)
from slopc.facts.sizes.bounds import LARGEST, Sizes
from slopc.facts.sizes.text_flows import takes_input
from slopc.facts.sizes.text_units import Hole

_Call = ir.ServiceCall | ir.RuntimeCall
_Prompter = Callable[[Prompting, float], Prompts]
"""Gives a call's prompts, from the cap on its replies."""


def of_any_question(endless: Unbounded) -> Cost:
    totals = [amounts.LLM_CALLS, amounts.LLM_REQUESTS, amounts.OUTPUT_TOKENS]
    totals += amounts.INPUT_TOKENS, amounts.COST
    kinds: list[amounts.Kind] = ["model", "model input", "model output", "model cost"]
    return dict.fromkeys([*totals, *(Measure(k, ANY_NAME) for k in kinds)], endless)


def _lacks_cap(value: ir.Expr, name: str) -> Cause:
    hint = f"write `min(..., N)` around `{name}`"
    return Cause(value.span, "argument", f"`{name}` has no known maximum", hint)


def _is(value: ir.Expr | None, constant: bool | None) -> bool:
    return isinstance(value, ir.Const) and value.value is constant


def of_tools(tools: Tools, calls: Amount) -> Cost:
    """A list that cannot be read may name any method."""
    reach = [Measure("service", name) for name in tools.names]
    if tools.unknown:
        named: Cost = dict.fromkeys(reach, 0)
        return named | {amounts.ANY_METHOD: calls}
    return dict.fromkeys(reach + [amounts.ANY_TOOL] * tools.all_of_hosts, calls)


class Questions:
    def __init__(self, whole: Sizes, pricing: Pricing | None) -> None:
        self._facts = whole.facts
        self._whole = whole
        self._calls = ModelCalls(whole.facts)
        self._pricing = pricing
        self._prompting = Prompting(whole, pricing.assume if pricing else {})

    def assumptions(self) -> list[str]:
        if self._pricing is None:
            return []
        assumed = self._pricing.assume
        found = [ASSUMPTIONS[name].format(size) for name, size in assumed.items()]
        is_flow = any(entry.wiring for entry in self._facts.tree.module.entries)
        if (
            is_flow
            and "input" not in assumed
            and not takes_input(self._prompting.texts)
        ):
            found.append("the flow gets no input, since it names no parameter")
        return found

    def of_stake(self, call: ir.RuntimeCall) -> Cost:
        requests = call.cost.llm_requests
        return self._asked(
            call, self._whole, 1, requests, lambda p, cap: p.of_stake(call, cap)
        )

    def of_call(self, call: ir.ServiceCall, sizes: Sizes) -> Cost:
        given = own_arguments(call) or {}
        if call.method == "complete":
            return self._of_complete(call, given, sizes)
        repairs = self._may_repair(call, given)
        own = self._may_hold_function(given.get("guards"))
        requests = verbs.worst_requests(
            schema=repairs, guards="guards" in given, custom_guards=own
        )
        cost = self._asked(
            call,
            sizes,
            1,
            requests,
            lambda p, cap: p.of_question(call, cap, repairs, own),
        )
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
        if (rounds := self._rounds(given, sizes)) == 0:
            return {}
        classifies = not _is(given.get("classifier"), False)
        each = verbs.complete_bounds(1, classifies)
        calls, requests, tool_calls = (amounts.product(rounds, n) for n in each)

        def prompts(prompting: Prompting, cap: float) -> Prompts:
            assert isinstance(rounds, int)
            return prompting.of_complete(call, cap, rounds, classifies)

        cost = self._asked(call, sizes, calls, requests, prompts)
        return cost | of_tools(self._calls.tools(call), tool_calls)

    def _asked(
        self,
        call: _Call,
        sizes: Sizes,
        calls: Amount,
        requests: Amount,
        prompts: _Prompter,
    ) -> Cost:
        cost: Cost = {amounts.LLM_CALLS: calls, amounts.LLM_REQUESTS: requests}
        tools = self._calls.tools(call)
        names = [*tools.names, *[ANY_NAME] * tools.unknown]
        names += [amounts.ANY_TOOL.name] * tools.all_of_hosts
        cost |= {Measure("offered", name): 1 for name in names}
        ways = []
        for model, given in self._calls.routes(call):
            cap: Amount = verbs.DEFAULT_MAX_TOKENS
            if given is not None:
                cap = amounts.amount(sizes.most(given), _lacks_cap(given, "max_tokens"))
            output = amounts.product(requests, cap)
            way: Cost = {
                Measure("model", model): requests,
                Measure("cap", str(cap) if isinstance(cap, int) else ANY_NAME): 1,
                amounts.OUTPUT_TOKENS: output,
            }
            if self._pricing is not None:
                tokens = dollars = output
                if isinstance(cap, int) and isinstance(requests, int):
                    tokens, dollars = self._priced(
                        self._pricing, call, model, cap, prompts
                    )
                way[Measure("model output", model)] = output
                way[amounts.INPUT_TOKENS] = way[Measure("model input", model)] = tokens
                way[amounts.COST] = way[Measure("model cost", model)] = dollars
            ways.append(way)
        return cost | amounts.dearest(ways)

    def _priced(
        self, pricing: Pricing, call: _Call, model: str, cap: int, prompter: _Prompter
    ) -> tuple[Amount, Amount]:
        """Each request by itself, since a long prompt may have a higher rate."""
        prompts: Prompts = []

        def measure() -> float:
            prompts.extend(prompter(self._prompting, cap))
            return sum(count * size for count, size in prompts)

        total, found = self._prompting.texts.explained(measure)
        causes = [*map(holes.of_text, found)] or [holes.of_text(Hole(call, "other"))]
        tokens = int(total) if total <= LARGEST else Unbounded(*causes)
        if pricing.price(model) is None:
            unknown = holes.of_price(call.span, model, pricing.model(model))
            return tokens, amounts.plus(tokens, Unbounded(unknown))
        if not isinstance(tokens, int):
            return tokens, tokens
        caches = isinstance(call, ir.ServiceCall) and self._calls.may_cache(call)
        each = (
            int(n) * pricing.of_request(model, int(size), cap, caches)
            for n, size in prompts
        )
        return tokens, sum(each)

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
