"""Where sources begin and where they leave: services, tools, models, pauses and globals."""

from collections.abc import Iterable

from slop_runtime.schemas.hints import shape_of_hint
from slop_runtime.spec.builtins import Builtin, dotted_row, method_row
from slop_runtime.spec.model_calls import OWN_SERVICES
from slopc import ir
from slopc.facts.inference import declared
from slopc.facts.model_calls import (
    ANY_NAME,
    ModelCalls,
    Tools,
    is_own_method,
)
from slopc.facts.program import Facts
from slopc.facts.sources import builtin_rules
from slopc.facts.sources.state import ANY_ARGUMENT, Arguments, At, State
from slopc.facts.sources.values import (
    ABOVE,
    BELOW,
    CHOICE,
    MODEL,
    NOTHING,
    NUMBER,
    PAUSE,
    Source,
    Value,
    bounded,
    containers,
    only,
    union,
)
from slopc.passes import signatures
from slopc.passes.purity import row_of

ANY_TOOL = "tools.*"
_NUMBERS = ("int", "float", "number", "decimal")
_PICKED_FIELDS = {
    "classify": ("category", 1, "categories"),
    "choose": ("choice", 0, "options"),
}
"""A field of a verb's result that is one of an argument's items, and that argument."""
_SETTINGS = ("model", "max_tokens", "temperature", "thinking", "cache", "stream")
"""No text of theirs reaches the prompt."""


def may_leave(facts: Facts, node: ir.Node) -> bool:
    """Whether it may pass values to the host. A program with no such node needs no trace."""
    match node:
        case ir.ServiceCall():
            runs_tools = node.service == "tools" or node.method == "complete"
            runs_tools |= "guards" in dict(node.kwargs)
            return runs_tools or not is_own_method(node.service, node.method)
        case ir.RuntimeCall():
            return bool(node.cost.service_calls)
        case ir.BuiltinCall(name="__mcp_call__") | ir.BuiltinRef(name="__mcp_call__"):
            return True
    return node in facts.reach_host


def may_send_data(facts: Facts) -> bool:
    """If not, the host gets only literals, which have no source to trace."""
    return any(
        may_leave(facts, node)
        and not (
            isinstance(node, ir.ServiceCall)
            and node.service not in OWN_SERVICES
            and all(isinstance(argument, ir.Const) for argument in ir.children(node))
        )
        for node in facts.tree.function_of
    )


def shaped(
    state: State,
    at: At,
    shape: ir.Shape | None,
    text: Value,
    pick: Value,
    way: str = "",
    is_json: bool = False,
) -> Value:
    """A value that fits a shape. Its bools and enums have the sources `pick`.

    A float may be NaN, unless it has a bound or was read from JSON, as a model's is.
    """
    match shape:
        case ir.OptionalShape():
            return shaped(state, at, shape.inner, text, pick, way, is_json)
        case ir.EnumShape() | ir.ScalarShape(kind="bool"):
            return pick
        case ir.ScalarShape(kind="none"):
            return NOTHING
        case ir.ScalarShape(kind="string"):
            return text
        case ir.ScalarShape() if shape.kind in _NUMBERS:
            ends = dict(shape.constraints)
            known = ABOVE * ("min" in ends) | BELOW * ("max" in ends)
            if known or is_json or shape.kind in ("int", "decimal"):
                known |= NUMBER
            return bounded(text, known) if state.trust else text
        case ir.ListShape():
            item = shaped(state, at, shape.item, text, pick, f"{way}[]", is_json)
            return state.list_of(at, item, ("shaped", way))
        case ir.RecordShape():
            held = state.heap.container((at, "shaped", way), at.node, 0)
            held.is_map, held.declared = True, frozenset(dict(shape.fields))
            state.heap.write(held.keys, text)  # Fields that it does not list are kept.
            for key, inner in shape.fields:
                value = shaped(state, at, inner, text, pick, f"{way}.{key!r}", is_json)
                state.heap.fill(held, key, value)
            return {held: None}
    return state.opaque(at, text, ("shaped", way, "any"))


def choice_in(value: Value) -> Value:
    return {
        p: s for p, s in value.items() if isinstance(p, Source) and p.name == CHOICE
    }


def _shape_of(schema: ir.Expr | None) -> ir.Shape | None:
    return schema.shape if isinstance(schema, ir.SchemaRef) else None


def of_pause(state: State, at: At, pause: ir.Pause) -> Value:
    answer = state.source(PAUSE, pause.span)
    return shaped(state, at, _shape_of(pause.schema), answer, answer)


# The host's names


def _held_by_host(state: State, name: str) -> Value:
    held = state.heap.container(("host", name), None, 0)
    held.host_name = name
    return {held: None}


def host_value(state: State, at: At, name: str) -> Value:
    own = state.source(name, at.node.span, given=True)
    if value := state.facts.tree.module.declared.values.get(name):
        return shaped(state, at, value.shape, own, own)
    return union(own, _held_by_host(state, name))


def through_value(state: State, at: At, callee: Value, given: Arguments) -> Value:
    """A call of a value that may be one of the host's functions or methods."""
    if at.node not in state.facts.reach_host:
        return NOTHING
    return _call_each(state, at, callee, given)


def _call_each(state: State, at: At, callee: Value, given: Arguments) -> Value:
    results = []
    for name in [held.host_name for held in containers(callee) if held.host_name]:
        service, _, method = name.partition(".")
        if method:
            results.append(of_method(state, at, service, method, given))
        else:
            results.append(_answer(state, at, name, _named(state, name, given)))
    return union(*results)


def of_builtin(state: State, at: At, row: Builtin, given: Arguments) -> Value:
    if row.name != "__mcp_call__":
        return builtin_rules.result_of(state, at, row, given)
    node, parameters = at.node, ("server", "tool", "arguments")
    written = {}
    if isinstance(node, ir.BuiltinCall) and row_of(node) is row:
        written = dict(zip(parameters, node.args)) | dict(node.kwargs)
    servers, tools = (_texts(state, written.get(each)) for each in parameters[:2])
    names = [f"{server}.{tool}" for server in servers for tool in tools]
    values = dict(zip(parameters, given.by_place)) | given.by_name
    return _with_map(state, at, names, values.pop("arguments", NOTHING), values)


def _texts(state: State, node: ir.Expr | None) -> list[str]:
    return (state.facts.texts(node) if node else None) or [ANY_NAME]


def of_method(
    state: State, at: At, service: str, method: str, given: Arguments
) -> Value:
    name = f"{service}.{method}"
    if is_own_method(service, method):
        return _of_own_method(state, at, name, given)
    arguments = _named(state, name, given)
    if name in state.facts.tree.module.declared.calls:
        return _answer(state, at, name, arguments)
    if row := dotted_row(service, method):
        state.note_call(at, name, arguments).overridable = True
        return of_builtin(state, at, row, given)
    answer = _answer(state, at, name, arguments)
    if method == ANY_NAME and service in ("llm", "models", "tools"):
        answer = union(
            answer, reply_to(state, at, given.all, Tools(unknown=True), given)
        )
    if (row := method_row(method)) and (row.mutates or _is_data(state, service)):
        # The name may be a global, whose methods are the builtins.
        own = Arguments([_held_by_host(state, service), *given.by_place], given.by_name)
        answer = union(answer, builtin_rules.result_of(state, at, row, own))
    return answer


def _is_data(state: State, name: str) -> bool:
    """Whether the program reads it as a value, or may change it."""
    tree = state.facts.tree
    rows = (
        method_row(c.method) for c in tree.nodes(ir.ServiceCall) if c.service == name
    )
    is_read = any(each.name == name for each in tree.nodes(ir.HostName))
    return is_read or any(row and row.mutates for row in rows)


def _named(state: State, name: str, given: Arguments) -> dict[str, Value]:
    signature = state.facts.tree.module.declared.calls.get(name)
    names = list(signature.parameters) if signature else []
    names += map(str, range(len(names), len(given.by_place)))
    return dict(zip(names, given.by_place)) | given.by_name


def _answer(state: State, at: At, name: str, arguments: dict[str, Value]) -> Value:
    state.note_call(at, name, arguments)
    own, heap = state.source(name, at.node.span), state.heap
    state.may_raise(own)
    text = heap.text(*arguments.values())
    if functions := heap.functions_in(*arguments.values()):
        passed = state.opaque(at, union(own, text), "passed")
        text = union(text, heap.text(state.call_back(at, functions, passed)))
    if state.trust and state.trust.clears(name):
        text = NOTHING
    heap.write(slot := heap.slot("answer", at, name), union(own, text), at.node.span)
    signature = state.facts.tree.module.declared.calls.get(name)
    shape = signature.result if signature else None
    return shaped(state, at, shape, slot.value, slot.value, name)


def _with_map(
    state: State, at: At, names: list[str], arguments: Value, others: dict[str, Value]
) -> Value:
    """A call whose name is a value, and whose arguments are a map."""
    heap = state.heap
    named = {key: heap.field(arguments, key) for key in heap.named_fields(arguments)}
    if rest := heap.text(heap.other_fields(arguments), heap.keys(arguments)):
        named[ANY_ARGUMENT] = rest
    answers = (_answer(state, at, name, named) for name in names)
    return union(*answers, state.picked(*others.values()))


# Models


def _of_own_method(state: State, at: At, name: str, given: Arguments) -> Value:
    node, method = at.node, name.partition(".")[2]
    is_written = isinstance(node, ir.ServiceCall) and node.full_name == name
    call = node if isinstance(node, ir.ServiceCall) and is_written else None
    if name == "tools.call":
        values = dict(zip(("alias", "args"), given.by_place)) | given.by_name
        reached = ModelCalls(state.facts).called_tools(call) if call else None
        names = tool_names(reached or Tools(unknown=True))
        return _with_map(state, at, names, values.pop("args", NOTHING), values)
    if name in ("models.use", "models.get"):
        return state.opaque(at, state.heap.text(*given.all))
    tools = Tools(unknown=method == "complete")
    if call and method == "complete":
        tools = ModelCalls(state.facts).tools(call)
    prompt = [v for key, v in given.by_name.items() if key not in _SETTINGS]
    text = reply_to(state, at, [*given.by_place, *prompt], tools, given)
    pick = state.source(CHOICE, node.span)
    shape = _result_shape(call) if call else None
    reply = shaped(state, at, shape, text, pick, is_json=True)
    if call and method in _PICKED_FIELDS:
        field, place, parameter = _PICKED_FIELDS[method]
        among = union(
            *given.by_place[place : place + 1], given.by_name.get(parameter, {})
        )
        item = state.heap.elements(among)
        for held in containers(reply):
            item = (
                state.heap.text(item) if method == "classify" else state.blend(at, item)
            )
            state.heap.fill(held, field, union(item, pick))
    return reply


def tool_names(tools: Tools) -> list[str]:
    return [*tools.names, *[ANY_TOOL] * tools.all_of_hosts, *[ANY_NAME] * tools.unknown]


def _result_shape(call: ir.ServiceCall) -> ir.Shape | None:
    if (schema := signatures.schema_of(call)) is not None:
        return _shape_of(schema)
    method = signatures.own_method(call)
    if method is None or call.service != "llm":
        return None
    shape = shape_of_hint(declared.result_hint(method))
    if isinstance(shape, ir.RecordShape) and call.method in _PICKED_FIELDS:
        picked = {_PICKED_FIELDS[call.method][0]: ir.EnumShape(())}
        return ir.RecordShape(shape.name, tuple((dict(shape.fields) | picked).items()))
    return shape


def reply_to(
    state: State, at: At, prompt: Iterable[Value], tools: Tools, given: Arguments
) -> Value:
    """The sources of a model's text. It sees the answers of its tools, and its guards."""
    heap, span = state.heap, at.node.span
    slot = heap.slot("reply", at)
    heap.write(slot, union(state.source(MODEL, span), heap.text(*prompt)), span)
    text = heap.read(slot)
    for name in tool_names(tools):
        signature = state.facts.tree.module.declared.calls.get(name)
        parameters = signature.parameters if signature else {ANY_ARGUMENT: None}
        pick = state.source(CHOICE, span)
        arguments = {
            key: shaped(state, at, shape, text, pick, f"{name}({key})")
            for key, shape in parameters.items()
        }
        call = state.note_call(at, name, arguments)
        call.by_model = True
        call.any_service = isinstance(at.node, ir.RuntimeCall) and "." not in name
        heap.write(slot, state.source(name, span))
    if guards := given.by_name.get("guards"):
        heap.write(slot, heap.text(_guards(state, at, guards, text)), span)
    state.may_raise(text)
    return text


def _guards(state: State, at: At, guards: Value, text: Value) -> Value:
    """What the functions among a call's guards give, once they have seen its reply."""
    reply, heap = state.opaque(at, text, "guarded"), state.heap
    inside = heap.contents(guards)
    made = [held for held in containers(inside) if held.depth is None]
    maps: Value = dict.fromkeys(made)
    listed = heap.elements({held: None for held in made if not held.is_map})
    hosts = union(listed, heap.field(maps, "check"), heap.field(maps, "retry"))
    return union(
        state.call_back(at, only(inside, ir.Function, Builtin), reply),
        _call_each(state, at, hosts, Arguments([reply], {})),
    )
