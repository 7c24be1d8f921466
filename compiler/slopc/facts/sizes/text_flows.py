"""The size of what the agents of a flow hold, and send to one another."""

from collections.abc import Iterable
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
    form = "json" if form == "json" else "sent"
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
    if asks_model(node):
        return of_reply(reply_tokens(texts, node), form)
    words = [str(each.value) for each in node.args if isinstance(each, ir.Const)]
    match name_of(node), node.args:
        case "dot", (value, *_):
            return texts.size(value, form) * REPRINTED + _SHORT
        case "named" | "both" | "either", _:
            return texts.largest(node.args, form) + sum(
                of_constant(w, form) for w in words
            )
        case "receive" | "receive_all", _:
            return _of_messages(texts, node, form)
        case "param" | "lookup" | "argument", _:
            offered = texts.largest((value for _, value in node.kwargs), form, (None,))
            own = max(offered, of_input(texts), _of_imports(texts, node))
            return max(
                own * (REPRINTED if "." in words[0] else 1),
                of_constant(words[0], form),
                _SHORT,
            )
    return texts.hole(node, "service", path)


def of_input(texts: "Texts") -> float:
    """Every prompt holds it all. A flow that names no parameter is taken to get none."""
    if texts.input_bytes < inf:
        return texts.input_bytes * REPRINTED
    return (
        texts.hole(texts.facts.tree.entries[0], "flow input")
        if takes_input(texts)
        else 0
    )


def takes_input(texts: "Texts") -> bool:
    tree = texts.facts.tree
    flows = [w for e in tree.module.entries for w in (e.wiring, *e.imported) if w]
    own = {name for flow in flows for name in flow.imports}
    return (
        tree.module.input_shape is not None
        or any(
            isinstance(word := call.args[0], ir.Const)
            and str(word.value).split(".")[0] not in own
            for call in _calls(texts, "param", "argument", "lookup")
            if not call.kwargs
            and isinstance(
                tree.function_of[call].parameters[0].var.declared, ir.RuntimeName
            )
        )
        if flows
        else False
    )


def _calls(
    texts: "Texts", *names: str, by: Iterable[str] = (ANY,)
) -> list[ir.RuntimeCall]:
    tree = texts.facts.tree
    return [
        call
        for call in tree.nodes(ir.RuntimeCall)
        if name_of(call) in names and tree.function_of[call].parameters
        if ANY in by or tree.function_of[call].name in by
    ]


def _of_output(
    texts: "Texts", at: ir.Node, form: Form, by: Iterable[str] = (ANY,)
) -> float:
    committed = [
        value for call in _calls(texts, "commit", by=by) for value in call.args
    ]
    made = texts.largest([*_calls(texts, "stake", by=by), *committed], form)
    return max(made, _of_imports(texts, at)) if ANY in by else made


def _of_imports(texts: "Texts", at: ir.Node) -> float:
    """All that the agents of imported flows say, as one list."""
    if _calls(texts, "include_script"):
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


def _sent(texts: "Texts", senders: Iterable[str]) -> float:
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
    flows = [w for e in tree.module.entries for w in (e.wiring, *e.imported) if w]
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
        if any(word != "reason" for word, _ in escalation.kwargs) or _to_agent(
            escalation, agents
        ):
            told = texts.together((value for _, value in escalation.kwargs), "json")
            sender = [tree.function_of[escalation].name or ANY]
            sizes.append(told + _of_output(texts, call, "json", sender) + 2 * _SHORT)
    if not agents.issuperset(senders):
        sizes.append(_of_imports(texts, call))
    label = _SHORT + max((of_constant(name, "json") for name in agents), default=0)
    return texts.times(count, max(sizes) + label, call)


def _to_agent(escalation: ir.RuntimeCall, agents: set[str]) -> bool:
    target = escalation.args[0]
    return isinstance(target, ir.Const) and target.value in agents
