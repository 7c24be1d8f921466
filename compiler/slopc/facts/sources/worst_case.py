"""The calls of a program that is too tangled to trace: each argument has every source."""

from collections.abc import Iterator

from slop_runtime.spec.builtins import dotted_row
from slopc import ir
from slopc.facts.model_calls import ANY_NAME, ModelCalls, is_own_method
from slopc.facts.program import Facts
from slopc.facts.sources.requests import may_leave, tool_names
from slopc.facts.sources.state import ANY_ARGUMENT, Outgoing, State
from slopc.facts.sources.values import CHOICE, INPUT, MEMORY, MODEL, PAUSE, Source, Step


def calls(state: State) -> list[Outgoing]:
    facts = state.facts
    found = [
        call
        for node in facts.tree.function_of
        if isinstance(node, ir.Expr) and may_leave(facts, node)
        for call in _made_by(facts, node)
    ]
    names = {INPUT, MODEL, CHOICE, PAUSE, MEMORY}
    names.update(call.name for call in found if not call.overridable)
    names.update(each.name for each in facts.tree.nodes(ir.HostName))
    names.update(n.var.name for n in facts.tree.nodes(ir.Name) if n.maybe_unset)
    names.update(n.name for n in facts.tree.nodes(ir.BuiltinRef) if n.unless_global)
    untrusted = sorted(n for n in names if not (state.trust and state.trust.trusted(n)))
    for call in found:
        sources = {Source(name): Step(call.node.span, None) for name in untrusted}
        call.arguments, call.is_traced = dict.fromkeys(call.arguments, sources), False
    return found


def _made_by(facts: Facts, node: ir.Expr) -> Iterator[Outgoing]:
    declared = facts.tree.module.declared.calls
    if isinstance(node, ir.ServiceCall) and not is_own_method(
        node.service, node.method
    ):
        name = f"{node.service}.{node.method}"
        places = list(declared[name].parameters) if name in declared else []
        places += map(str, range(len(places), len(node.args)))
        given = [*places[: len(node.args)], *dict(node.kwargs)]
        is_builtin = name not in declared and dotted_row(node.service, node.method)
        arguments = {key: dict[Source, Step]() for key in given}
        yield Outgoing(node, name, overridable=bool(is_builtin), arguments=arguments)
        return
    tools = tool_names(ModelCalls(facts).tools(node))
    has_guards = "guards" in dict(getattr(node, "kwargs", ()))
    for name in [*tools, *[ANY_NAME] * (has_guards or not tools)]:
        call = Outgoing(node, name, name in tools, arguments={ANY_ARGUMENT: {}})
        call.any_service = isinstance(node, ir.RuntimeCall) and "." not in name
        yield call
