"""What one call that leaves the program can spend."""

from functools import cached_property
from math import inf

from slop_runtime.llm.verbs import table as verbs
from slop_runtime.spec.builtins import dotted_row
from slop_runtime.spec.model_calls import GUARD_RETRIES, OWN_SERVICES
from slopc import ir
from slopc.analysis.plan import amounts
from slopc.analysis.plan.amounts import Amount, Cause, Cost, Measure, Unbounded
from slopc.facts.inference import types as t
from slopc.facts.program import Facts
from slopc.facts.sizes.bounds import Sizes

_PARAMETERS = {
    "llm.call": ("prompt", "schema"),
    "models.use": ("name", "options"),
    "models.get": ("name",),
    "models.infer": ("prompt", "second"),
    "models.chat": ("messages", "options"),
    "tools.call": ("alias", "args"),
} | {
    f"llm.{name}": tuple(verb.signature.parameters)
    for name, verb in verbs.VERBS.items()
}
Arguments = dict[str, ir.Expr]


def own_arguments(call: ir.ServiceCall) -> Arguments | None:
    """The arguments by name, if this is `llm.call`, a verb, `models.*` or `tools.call`."""
    parameters = _PARAMETERS.get(f"{call.service}.{call.method}")
    if parameters is None:
        return None
    return dict(zip(parameters, call.args)) | dict(call.kwargs)


def is_dotted_builtin(service: str, method: str) -> bool:
    return dotted_row(service, method) is not None


def _may_name_tools(given: Arguments) -> bool:
    options = given.get("options")
    if "tools" not in given and isinstance(options, ir.MapLiteral):
        keys = [key for key, _ in options.entries]
        return any(not isinstance(k, ir.Const) or k.value == "tools" for k in keys)
    return "tools" in given or options is not None


def one_call(name: str) -> Cost:
    return {Measure("service", name): 1}


def model_calls(calls: Amount, requests: Amount, tokens_each: Amount) -> Cost:
    cost = {
        amounts.LLM_CALLS: calls,
        amounts.LLM_REQUESTS: requests,
        amounts.OUTPUT_TOKENS: amounts.product(requests, tokens_each),
    }
    return {measure: each for measure, each in cost.items() if each != 0}


def _lacks_cap(value: ir.Expr, name: str) -> Cause:
    hint = f"write `min(..., N)` around `{name}`"
    return Cause(value.span, "argument", f"`{name}` has no known maximum", hint)


class Requests:
    def __init__(self, facts: Facts, whole: Sizes) -> None:
        self._facts = facts
        self._whole = whole
        self._type_of = facts.type_of

    def of_service_call(self, call: ir.ServiceCall, sizes: Sizes) -> Cost:
        name, given = f"{call.service}.{call.method}", own_arguments(call)
        if given is None:
            return self._of_method(call.service, call.method, call.span)
        if call.service == "llm":
            return self._of_verb(call.method, given, sizes)
        cost: Cost = {Measure("overridable", name): 1}
        if name == "tools.call":
            aliases = self._facts.texts(given["alias"]) if "alias" in given else []
            cost |= _tool_calls(aliases, 1)
        elif call.method in ("infer", "chat"):
            # A chat's bad tool calls are sent back, as a reply that misfits a schema is.
            has_tools = call.method == "chat" and _may_name_tools(given)
            cost |= model_calls(
                1, verbs.worst_requests(schema=has_tools), self._tokens(given, sizes)
            )
        return cost

    def of_runtime_call(self, call: ir.RuntimeCall) -> Cost:
        calls, requests, services = call.cost
        cost = model_calls(calls, requests, verbs.DEFAULT_MAX_TOKENS)
        return cost | {Measure("service", name): count for name, count in services}

    def of_mcp_call(self, call: ir.BuiltinCall) -> Cost:
        given = dict(zip(("server", "tool"), call.args)) | dict(call.kwargs)
        servers, tools = (
            self._facts.texts(given[part]) if part in given else []
            for part in ("server", "tool")
        )
        if servers is None or tools is None:
            return self.of_anything(call.span, reaches_models=False)
        return {Measure("service", f"{s}.{tool}"): 1 for s in servers for tool in tools}

    def of_host_value(self, callee: ir.Expr, method: str | None = None) -> Cost:
        """Calling a value that may be the host's, or the `method` of one."""
        costs = []
        for origin in self._facts.origins(callee):
            match origin, method:
                case ir.HostName(name=name), None:
                    costs.append(one_call(name))
                case (ir.HostName(name=service), str(called)) | (
                    ir.Field(base=ir.HostName(name=service), name=called),
                    None,
                ):
                    costs.append(self._of_method(service, called, callee.span))
                case _ if method or self._type_of(origin).may(t.HOST_FUNCTION):
                    return self.of_anything(callee.span)
        return amounts.dearest(costs)

    def _of_method(self, service: str, method: str, span: ir.Span) -> Cost:
        name = f"{service}.{method}"
        if name in _PARAMETERS:
            return self.of_anything(span)
        if is_dotted_builtin(service, method):
            return {Measure("overridable", name): 1}
        return one_call(name)

    def of_anything(self, span: ir.Span, reaches_models: bool = True) -> Cost:
        message = "what this calls is decided while the program runs"
        hint = "call each service by its name, as in `web.search(...)`"
        endless = Unbounded(Cause(span, "dynamic", message, hint))
        cost: Cost = {amounts.ANY_METHOD: endless}
        if reaches_models and self._models_are_values:
            cost |= model_calls(endless, endless, endless)
        return cost

    @cached_property
    def _models_are_values(self) -> bool:
        names = (
            n.name for n in self._facts.tree.function_of if isinstance(n, ir.HostName)
        )
        return any(name in OWN_SERVICES and name != "tools" for name in names)

    # Model calls

    def _of_verb(self, name: str, given: Arguments, sizes: Sizes) -> Cost:
        tokens, verb = self._tokens(given, sizes), verbs.VERBS.get(name)
        if verb is not None and verb.calls == "rounds":
            rounds = self._rounds(given, sizes)
            classifier = not _is(given.get("classifier"), False)
            each = verbs.complete_bounds(1, classifier)
            cost = model_calls(each.calls, each.requests, tokens)
            cost |= _tool_calls(self._listed(given.get("tools")), each.tool_calls)
            return amounts.times(rounds, cost)
        has_schema = not _is(given.get("schema"), None) and "schema" in given
        if verb is not None and name != "synthesize":
            has_schema = verb.repairable
        requests = verbs.worst_requests(
            schema=has_schema,
            guards="guards" in given,
            custom_guards=self._may_hold_function(given.get("guards")),
        )
        cost = model_calls(1, requests, tokens)
        return amounts.times(self._questions(name, given, sizes), cost)

    def _questions(self, name: str, given: Arguments, sizes: Sizes) -> Amount:
        verb = verbs.VERBS.get(name)
        if verb is None or verb.calls != "per_source" or "sources" not in given:
            return 1
        sources = given["sources"]
        message = f"`llm.{name}` makes one call for each of any number of sources"
        cause = Cause(sources.span, "argument", message, "pass `take(sources, N)`")
        return amounts.amount(sizes.length(sources), cause)

    def _rounds(self, given: Arguments, sizes: Sizes) -> Amount:
        value = given.get("max_iterations")
        return self._capped(value, "max_iterations", verbs.DEFAULT_ITERATIONS, sizes)

    def guard_calls(self, call: ir.ServiceCall, sizes: Sizes) -> Amount:
        """How often a model call may call the functions among its guards."""
        given = own_arguments(call) or {}
        guards = given.get("guards")
        if guards is None or not self._may_hold_function(guards):
            return 0
        count = sizes.length(guards) if self._type_of(guards).may(t.LIST) else 1
        message, hint = "there may be any number of guards", "list them in the call"
        cause = Cause(guards.span, "argument", message, hint)
        each = amounts.amount(2 * max(count, 1), cause)  # A check and a retry.
        if call.method == "complete":
            return amounts.product(each, self._rounds(given, sizes))
        questions = self._questions(call.method, given, sizes)
        return amounts.product(each, amounts.product(questions, 1 + GUARD_RETRIES))

    def _may_hold_function(self, value: ir.Expr | None) -> bool:
        if value is None:
            return False
        inside = self._facts.store.contents(self._type_of(value))
        return bool(inside.kinds & (t.FUNCTION | t.HOST_FUNCTION))

    def _listed(self, tools: ir.Expr | None) -> list[str] | None:
        """The names in a list of tools, or None if they may be any."""
        if tools is None or not self._type_of(tools).only(t.LIST):
            return None
        names: list[str] = []
        for origin in self._facts.origins(tools):
            changes = any(cell.mutated for cell in self._type_of(origin).cells)
            if changes or not isinstance(origin, ir.ListLiteral):
                return None
            for texts in map(self._facts.texts, origin.items):
                if texts is None:
                    return None
                names += texts
        return names

    def _capped(
        self, value: ir.Expr | None, name: str, default: Amount, sizes: Sizes
    ) -> Amount:
        if value is None:
            return default
        most = amounts.amount(sizes.most(value), _lacks_cap(value, name))
        may_be_none = self._type_of(value).kinds & t.NONE
        return amounts.larger(most, default) if may_be_none else most

    def _tokens(
        self, given: Arguments, sizes: Sizes, default: Amount | None = None
    ) -> Amount:
        """The cap on one reply."""
        default = self._default_tokens if default is None else default
        options = given.get("options")
        if options is not None and given.keys() & {"messages", "name"}:
            default = self._tokens_in(options, default)
        return self._capped(given.get("max_tokens"), "max_tokens", default, sizes)

    def _tokens_in(self, options: ir.Expr, default: Amount) -> Amount:
        known, store = self._type_of(options), self._facts.store
        cap = store.values(known, "max_tokens")
        most = cap.high if not cap.kinds or cap.only(t.INT | t.NONE) else inf
        written = amounts.amount(most, _lacks_cap(options, "max_tokens"))
        always = known.only(t.MAP) and store.has_key(known, "max_tokens")
        if always and cap.only(t.INT):
            return written
        return amounts.larger(written, default)

    @cached_property
    def _default_tokens(self) -> Amount:
        """`models.use` can raise it for the calls after it."""
        most: Amount = verbs.DEFAULT_MAX_TOKENS
        for node in self._facts.tree.function_of:
            match node:
                case ir.ServiceCall(service="models", method="use"):
                    given = own_arguments(node) or {}
                    most = amounts.larger(most, self._tokens(given, self._whole, 0))
        return most


def _tool_calls(names: list[str] | None, count: int) -> Cost:
    if names is None:
        return {amounts.ANY_TOOL: count}
    return {Measure("service", name): count for name in names}


def _is(value: ir.Expr | None, constant: bool | None) -> bool:
    return isinstance(value, ir.Const) and value.value is constant
