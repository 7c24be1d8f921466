"""The size of what the agents of a flow hold, and send to one another."""

from collections.abc import Collection
from math import inf
from typing import TYPE_CHECKING

from slop_runtime.spec.flows import ANY
from slopc import ir
from slopc.facts.model_calls import asks_model
from slopc.facts.sizes.text_sources import reply_tokens
from slopc.facts.sizes.text_units import REPRINTED, Form, Path, of_constant, of_reply

if TYPE_CHECKING:
    from slopc.facts.sizes.texts import Texts

_SHORT = 32
"""A state, a count, or the words around a message."""
_Runtime = ir.RuntimeCall | ir.RuntimeAttribute | ir.RuntimeValue


def name_of(node: ir.Node) -> str | None:
    return node.callee.name if isinstance(node, ir.RuntimeCall) else None


def size(texts: "Texts", node: _Runtime, form: Form, path: Path) -> float:
    """A part is taken to be as large as the whole."""
    printed, form = form == "printed", "json" if form == "json" else "sent"
    if not isinstance(node, ir.RuntimeCall):
        if isinstance(node, ir.RuntimeAttribute) and node.name in ("output", "state"):
            return (
                _of_output(texts, node, "json" if node.name == "state" else form)
                + 2 * _SHORT
            )
        return (
            _SHORT
            if isinstance(node, ir.RuntimeValue) or node.name != "result"
            else texts.hole(node, "other")
        )
    if node in texts.facts.tree.agent_calls:
        return _of_agent_call(texts, node, "printed" if printed else form, path)
    if asks_model(node):
        return of_reply(reply_tokens(texts, node), form)
    words = [str(each.value) for each in node.args if isinstance(each, ir.Const)]
    match name_of(node), node.args:
        case "dot" | "fields", (value, *_):
            return texts.size(value, form) * REPRINTED + _SHORT
        case "named" | "both" | "either", _:
            return texts.largest(node.args, form) + sum(
                of_constant(w, form) for w in words
            )
        case "receive" | "receive_all", _:
            return _of_messages(texts, node, form)
        case "param" | "lookup" | "argument", _:
            offered = texts.largest((value for _, value in node.kwargs), form, (None,))
            own = max(offered, of_input(texts, node), _of_imports(texts, node))
            return max(
                own * (REPRINTED if "." in words[0] else 1),
                of_constant(words[0], form),
                _SHORT,
            )
    return texts.hole(node, "other")


def _of_agent_call(
    texts: "Texts", call: ir.RuntimeCall, form: Form, path: Path
) -> float:
    """A script's status, its value, or one of its outputs."""
    tree = texts.facts.tree
    agent, _ = tree.agent_calls[call]
    changes = texts.changes_within(texts.facts.type_of(call), call, form)
    if path[:1] == ("status",):
        return _SHORT + changes
    if any(tree.script_of(each) is agent for each in _calls(texts, "run")):
        return texts.hole(call, "other")
    if path[:1] == ("value",):
        return max(texts.largest(tree.results[agent], form, path[1:]), _SHORT) + changes
    if path[:2] != ("outputs", None):
        return texts.hole(call, "other")
    sizes = [float(_SHORT)]
    for emit in tree.nodes(ir.Emit):
        if tree.function_of[emit] not in tree.entries:
            values = [*emit.args, *(value for _, value in emit.kwargs)]
            if emit.kwargs or len(values) != 1:
                names = sum(of_constant(name, "json") for name, _ in emit.kwargs)
                sizes.append(
                    texts.together(values, form) + names + _SHORT * len(values)
                )
            else:
                sizes.append(texts.size(values[0], form, path[2:]))
    return max(sizes) + changes


def of_input(texts: "Texts", at: ir.Node) -> float:
    """Every prompt holds it all. A flow that names no parameter is taken to get none."""
    flow = texts.facts.tree.script_of(at)
    if flow.agent:
        return texts.largest(texts.inputs_of(flow), "json") * REPRINTED
    if texts.input_bytes < inf:
        return texts.input_bytes * REPRINTED
    return texts.hole(flow, "flow input") if takes_input(texts) else 0


def takes_input(texts: "Texts") -> bool:
    tree = texts.facts.tree
    aliases = {name for flow in flows_of(tree.module) for name in flow.imports}
    reads = (c for c in _calls(texts, "param", "argument", "lookup") if not c.kwargs)
    names = {
        str(word.value).partition(".")[0]
        for call in reads
        if isinstance(word := call.args[0], ir.Const)
        if tree.function_of[call] not in tree.entries  # A `deliver` is in no prompt.
    }
    return tree.module.input_shape is not None or bool(names - aliases)


def flows_of(module: ir.Module) -> list[ir.FlowWiring]:
    return [w for entry in module.entries for w in (entry.wiring, *entry.imported) if w]


def _calls(
    texts: "Texts", *names: str, by: Collection[str] = (ANY,)
) -> list[ir.RuntimeCall]:
    tree = texts.facts.tree
    return [
        call
        for call in tree.nodes(ir.RuntimeCall)
        if name_of(call) in names and tree.function_of[call].parameters
        if ANY in by or (tree.function_of[call].name or "") in by
    ]


def _of_output(
    texts: "Texts", at: ir.Node, form: Form, by: Collection[str] = (ANY,)
) -> float:
    committed = [
        value for call in _calls(texts, "commit", by=by) for value in call.args
    ]
    made = texts.largest([*_calls(texts, "stake", by=by), *committed], form)
    return max(made, _of_imports(texts, at)) if ANY in by else made


def _of_imports(texts: "Texts", at: ir.Node) -> float:
    """All that the agents of imported flows say, as one list."""
    in_script = texts.facts.tree.script_of(at).agent and _calls(texts, "include")
    if in_script or _calls(texts, "include_script"):
        return texts.hole(at, "other")
    flows = [
        flow for entry in texts.facts.tree.module.entries for flow in entry.imported
    ]
    agents = [agent.name for flow in flows for agent in flow.agents]
    each = (
        _of_output(texts, at, "json", agents)
        + _SHORT
        + max(map(len, agents), default=0) * 6
    )
    return texts.times(_sent(texts, agents), each, at) if agents else 0


def _sent(texts: "Texts", senders: Collection[str]) -> float:
    """How many things they can say in all."""
    calls, tree = (
        _calls(texts, "stake", "escalate", "commit", by=senders),
        texts.facts.tree,
    )
    return sum(
        texts.sizes.growth.runs(call, tree.function_of[call])
        for call in calls
        if call.args
    )


def _of_messages(texts: "Texts", call: ir.RuntimeCall, form: Form) -> float:
    tree = texts.facts.tree
    flows = flows_of(tree.module)
    agents = {agent.name for flow in flows for agent in flow.agents}
    senders = [str(a.value) if isinstance(a, ir.Const) else ANY for a in call.args] or [
        ANY
    ]
    count: float = len(senders)
    if name_of(call) == "receive_all":
        count = _sent(texts, [ANY]) + sum(len(flow.imports) for flow in flows)
    elif call.kwargs:
        count = texts.sizes.most(call.kwargs[0][1])
    form = "json" if count > 1 or call.kwargs else form
    sizes = [texts.largest(_calls(texts, "stake", by=senders), form)]
    for escalation in _calls(texts, "escalate", by=senders):
        if isinstance(escalation.args[0], ir.Const):  # Not to a person.
            told = texts.together((value for _, value in escalation.kwargs), "json")
            sender = [tree.function_of[escalation].name or ANY]
            sizes.append(told + _of_output(texts, call, "json", sender) + 2 * _SHORT)
    if not agents.issuperset(senders):
        sizes.append(_of_imports(texts, call))
    names = {tree.function_of[each].name for each in _calls(texts, "stake", "escalate")}
    label = _SHORT + max((of_constant(n, "json") for n in agents | names), default=0)
    return texts.times(count, max(sizes) + label, call)
