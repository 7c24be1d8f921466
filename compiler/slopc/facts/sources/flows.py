"""Follows sources through a flow: its parameters, stakes, messages, outputs and imports."""

from slop_runtime.spec.flows import ALL, ANY, FLOW_STATE, OUT
from slopc import ir
from slopc.facts.model_calls import ModelCalls
from slopc.facts.sources import requests
from slopc.facts.sources.state import Arguments, At, State
from slopc.facts.sources.values import CHOICE, NOTHING, Member, Slot, Value, union

_ADDRESSES = {"OUT": OUT, "ALL": ALL, "ANY": ANY}
_SILENT = ("role", "model", "retry", "tools", "budget", "converge", "expect", "finish")


def value_of(state: State, at: At, node: ir.RuntimeCall | ir.RuntimeAttribute) -> Value:
    if isinstance(node, ir.RuntimeAttribute):
        members = _members(state, at, node.base)
        return union(*(each.attribute(node.name) for each in members))
    given = Arguments(
        [state.evaluate(each, at.frame) for each in node.args],
        {name: state.evaluate(each, at.frame) for name, each in node.kwargs},
    )
    if isinstance(node.callee, ir.RuntimeAttribute):
        name, members = node.callee.name, _members(state, at, node.callee.base)
        return union(*(each.method(name, node, given) for each in members))
    match node.callee.name:
        case "run_agent":
            return state.map_of(at, _run_agent(state, at, given))
        case "Flow":
            flow = _Member(state, at, Member(state.made(at, "flow")))
            flow.keep(given.by_place[2], "parameters")
            return {flow.member: None}
        case "dot":
            return _dotted(state, given.by_place[0], [*map(_word, node.args[1:])])
        case "fields":
            return given.by_place[0]
        case "both" | "either":
            return union(*given.all)
    return _unknown(state, at, given)


def _run_agent(state: State, at: At, given: Arguments) -> dict[str, Value]:
    """Each side gets copies, which it may change."""
    heap, (_, callee, input) = state.heap, given.by_place
    value = state.call_back(at, callee, state.opaque(at, input, "input"))
    agents = [part for part in callee if isinstance(part, ir.Function)]
    keys = [*agents, *(state.frame_for(at, each) for each in agents)]
    outputs, status = (
        union(*(heap.read(heap.slot(what, key)) for key in keys))
        for what in ("outputs", "status")
    )
    return {
        "status": status,
        "outputs": state.list_of(at, state.opaque(at, outputs, "output")),
        "value": state.opaque(at, value, "value"),
    }


def _unknown(state: State, at: At, given: Arguments) -> Value:
    mixed = state.blend(at, *given.all)
    return state.blend(at, mixed, state.call_back(at, union(*given.all), mixed))


def _members(state: State, at: At, base: ir.Expr) -> list["_Member"]:
    value = state.evaluate(base, at.frame)
    return [_Member(state, at, part) for part in value if isinstance(part, Member)]


def _word(node: ir.Expr) -> str:
    if isinstance(node, ir.RuntimeValue):
        return _ADDRESSES.get(node.name.name, node.name.name)
    return str(node.value) if isinstance(node, ir.Const) else ANY


def _dotted(state: State, value: Value, fields: list[str]) -> Value:
    for field in fields:
        value = state.heap.field(value, field)
    return value


class _Member:
    """A flow or an agent, at one use of it."""

    def __init__(self, state: State, at: At, member: Member) -> None:
        self._state, self._at, self._heap = state, at, state.heap
        self.member = member
        self._name = member.name

    def _slot(self, *key: str | None) -> Slot:
        return self._heap.slot(self.member.flow, *key)

    def _read(self, *key: str | None) -> Value:
        return self._heap.read(self._slot(*key))

    def keep(self, value: Value, *key: str | None) -> None:
        self._heap.write(self._slot(*key), value, self._at.node.span)

    def attribute(self, name: str) -> Value:
        state, at = self._state, self._at
        steered = state.source(CHOICE, at.node.span)
        match name:
            case "flow":
                return {Member(self.member.flow): None}
            case "output":
                return self._read("output", self._name)
            case "state":
                output = self._read("output", self._name)
                fields = {"output": output, "committed": steered, "status": steered}
                return state.map_of(at, fields)
            case "result":
                return self._result()
            case "parameters":
                return self._read("parameters")
        assert name in (*FLOW_STATE, "committed", "status"), name
        return steered

    def _result(self) -> Value:
        """An `@out` value, one agent's output or a map of several."""
        outputs = self._read("outputs")
        return union(outputs, self._state.list_of(self._at, outputs, "result"))

    def method(self, name: str, node: ir.RuntimeCall, given: Arguments) -> Value:
        state, at, flow = self._state, self._at, self.member.flow
        words = [*map(_word, node.args)]
        match name:
            case "run":
                status = state.from_agent("status", node, at.frame)
                self._heap.write(status, state.source(CHOICE, node.span))
                for agent, function in given.by_name.items():
                    state.call_back(at, function, {Member(flow, agent): None})
            case "agent":
                return {Member(flow, words[0]): None}
            case "subflow":
                return {Member(state.made(at, "flow")): None}
            case "include":
                inner = state.call_back(at, given.by_place[1], {Member(flow): None})
                for part in inner:
                    if isinstance(part, Member):
                        self._imported(words[0], _Member(state, at, part)._result())
            case "include_script":
                ran = _run_agent(state, at, given)
                last = self._heap.elements(ran["outputs"])
                self._imported(words[0], union(last, ran["outputs"], ran["value"]))
            case "param":
                return self._heap.field(self._read("parameters"), words[0])
            case "lookup" | "argument":
                return self._lookup(name, words[0], given)
            case "stake":
                return self._stake(node, given)
            case "receive" | "receive_all":
                return self._receive(words or [ANY], bool(node.kwargs) or not words)
            case "commit":
                self._set_output(union(*given.all))
            case "escalate":
                known = union(*given.all, self._read("output", self._name))
                self._send(self._name, words[0], state.blend(at, known))
            case "deliver":
                self._deliver(words[0], given.by_place[1])
            case _ if name not in _SILENT:
                return _unknown(state, at, given)
        return NOTHING

    def _imported(self, alias: str, result: Value) -> None:
        self.keep(result, "import", alias)
        self.keep(result, "output", alias)
        self._send(alias, ALL, result)

    def _lookup(self, method: str, written: str, given: Arguments) -> Value:
        name, *fields = written.split(".")
        holders = (self._read("parameters"), *given.by_name.values())
        found = [self._heap.field(each, name) for each in holders]
        found.append(self._read("import", name))
        if name == "confidence":
            found.append(self._heap.field(self._read("output", self._name), name))
        if method == "argument" and self._name is None:
            found += [self._read("output", name), self._result()]
        return _dotted(self._state, union(*found), fields)

    def _stake(self, node: ir.RuntimeCall, given: Arguments) -> Value:
        state, at, options = self._state, self._at, dict(node.kwargs)
        tools = ModelCalls(state.facts).tools(node)
        text = requests.reply_to(
            state, at, [*given.all, self._read("parameters")], tools, given
        )
        contract, pick = options.get("output"), state.source(CHOICE, node.span)
        reply = text
        if isinstance(contract, ir.SchemaRef):
            reply = requests.shaped(state, at, contract.shape, text, pick)
        self._set_output(reply)
        to = options.get("to")
        for each in to.items if isinstance(to, ir.ListLiteral) else [to] if to else []:
            self._send(self._name, _word(each), reply)
            if _word(each) == OUT:
                self._heap.write(state.from_agent("outputs", node, at.frame), reply)
        return reply

    def _set_output(self, value: Value) -> None:
        self.keep(value, "output", self._name)
        self.keep(value, "outputs")

    def _send(self, sender: str | None, recipient: str, value: Value) -> None:
        for source in (sender, ANY):
            self.keep(value, "mail", source, recipient)

    def _receive(self, sources: list[str], several: bool) -> Value:
        state, at = self._state, self._at
        mail = {
            source: union(*(self._read("mail", source, to) for to in (self._name, ALL)))
            for source in sources
        }
        if len(sources) > 1:
            return state.map_of(at, mail)
        message = mail[sources[0]]
        return state.blend(at, message) if several else message

    def _deliver(self, name: str, arguments: Value) -> None:
        """The handler gets the result, and a map in which `arg0` is the first by place."""
        named, node = {"result": self._result()}, self._at.node
        assert isinstance(node, ir.RuntimeCall)
        assert isinstance(node.args[1], ir.MapLiteral)
        for place, (key, _) in enumerate(node.args[1].entries):
            word = _word(key)
            label = str(place) if word == f"arg{place}" else word
            value = self._heap.field(arguments, word)
            named[label] = union(named.get(label, NOTHING), value)
        self._state.note_call(self._at, name, named)
