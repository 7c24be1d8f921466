"""What one call that leaves the program can spend."""

from collections.abc import Iterable
from functools import cached_property

from slop_runtime.spec.builtins import Builtin, dotted_row, method_row
from slop_runtime.spec.model_calls import OWN_SERVICES
from slopc import ir
from slopc.analysis.plan import amounts
from slopc.analysis.plan.amounts import Cause, Cost, Measure, Unbounded
from slopc.analysis.plan.questions import Questions, of_any_question, of_tools
from slopc.facts.inference import types as t
from slopc.facts.model_calls import (
    ANY_NAME,
    ModelCalls,
    asks_model,
    is_own_method,
    own_arguments,
)
from slopc.facts.program import Facts
from slopc.facts.sizes.bounds import Sizes

_WRITE_MEMORY = ("mem_save", "mem_delete")


def is_dotted_builtin(service: str, method: str) -> bool:
    return dotted_row(service, method) is not None


def one_call(name: str) -> Cost:
    return {Measure("service", name): 1}


def of_memory(row: Builtin | None, banks: Iterable[str] = (ANY_NAME,)) -> Cost:
    if row is None or row.category != "Memory":
        return {}
    if row.name in _WRITE_MEMORY:
        return {Measure("write", bank): 1 for bank in banks}
    return {Measure("read", bank): 1 for bank in banks}


class Requests:
    def __init__(self, facts: Facts, questions: Questions) -> None:
        self._facts = facts
        self._questions = questions

    def of_service_call(self, call: ir.ServiceCall, sizes: Sizes) -> Cost:
        name, given = call.full_name, own_arguments(call)
        if given is None:
            return self._of_method(call.service, call.method, call.span)
        cost = self._questions.of_call(call, sizes) if asks_model(call) else {}
        if call.service != "llm":
            cost[Measure("overridable", name)] = 1
        if name == "tools.call":
            tools = ModelCalls(self._facts).called_tools(call)
            cost |= of_tools(tools, 1)
        return cost

    def of_runtime_call(self, call: ir.RuntimeCall) -> Cost:
        cost = self._questions.of_stake(call) if asks_model(call) else {}
        services = call.cost.service_calls
        return cost | {Measure("service", name): count for name, count in services}

    def of_builtin_memory(self, call: ir.BuiltinCall, row: Builtin) -> Cost:
        if row.category != "Memory":
            return {}
        code = row.function.__code__
        given = dict(zip(code.co_varnames, call.args)) | dict(call.kwargs)
        banks = self._facts.texts(given["bank"]) if "bank" in given else None
        return of_memory(row, [bank or ANY_NAME for bank in banks or [ANY_NAME]])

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
                case _ if method or self._facts.type_of(origin).may(t.HOST_FUNCTION):
                    return self.of_anything(callee.span)
        return amounts.dearest(costs)

    def _of_method(self, service: str, method: str, span: ir.Span) -> Cost:
        name = f"{service}.{method}"
        if is_own_method(service, method):
            return self.of_anything(span)
        is_declared = name in self._facts.tree.module.declared.calls
        if is_dotted_builtin(service, method) and not is_declared:
            return {Measure("overridable", name): 1}
        # The name may be a global of the host's, and the method a builtin's.
        return one_call(name) | of_memory(method_row(method))

    def of_anything(self, span: ir.Span, reaches_models: bool = True) -> Cost:
        message = "what this calls is decided while the program runs"
        hint = "call each service by its name, as in `web.search(...)`"
        endless = Unbounded(Cause(span, "dynamic", message, hint))
        cost: Cost = {amounts.ANY_METHOD: endless}
        if reaches_models and self._models_are_values:
            cost |= of_any_question(endless)
        return cost

    @cached_property
    def _models_are_values(self) -> bool:
        names = (node.name for node in self._facts.tree.nodes(ir.HostName))
        return any(name in OWN_SERVICES and name != "tools" for name in names)
