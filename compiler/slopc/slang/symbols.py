"""Tells an editor what each name in a flow means."""

from collections.abc import Iterable
from dataclasses import replace

from slop_runtime.spec.flows import FLOW_STATE
from slopc.slang import tree
from slopc.slang.checks import addresses_in
from slopc.slang.contracts import Contracts
from slopc.slang.findings import AGENT_FIELDS
from slopc.slang.imports import Linked
from slopc.slang.repair import words_of
from slopc.source.ranges import SourceText, Span
from slopc.source.symbols import PROBE, Index, Kind, Symbol, comments_above

_OWN = {
    "round": "The number of the round that is under way.",
    "tokens_used": "The tokens that the flow has spent.",
    "committed_count": "How many agents have committed.",
    "all_committed": "Whether every agent has committed.",
    "confidence": "The confidence that the latest reply stated.",
    "null": "No value.",
    "out": "The flow's outputs.",
    "all": "Every other agent.",
    "any": "Whichever agent sends first.",
    "Human": "A person.",
}
_BUDGETS = {"tokens": "most", "rounds": "most", "time": "seconds"}


def _own(name: str, kind: Kind) -> Symbol:
    fixed = "it has a meaning of its own"
    return Symbol(name, kind, None, name, _OWN.get(name, ""), fixed=fixed)


def _fields(names: Iterable[str]) -> tuple[Symbol, ...]:
    return tuple(Symbol(name, "field") for name in names)


class Symbols:
    """Those of one flow."""

    def __init__(self, linked: Linked, index: Index) -> None:
        self._linked, self._flow, self._index = linked, linked.flow, index
        self._source = SourceText(linked.file.name, linked.file.text)
        self._lines = linked.file.text.split("\n")
        self._words = [self._source.span(*w.span()) for w in words_of(linked.file.text)]
        self._ending_at = {span[3:]: at for at, span in enumerate(self._words)}
        self._agents: dict[str, Symbol] = {}
        self._tasks: dict[str, Symbol] = {}

    def add(self) -> None:
        flow, contracts = self._flow, Contracts(self._flow)
        fixed = "a host chooses a flow by its name"
        title = Symbol(flow.name, "flow", flow.name_span, f'flow "{flow.name}"')
        self._define(replace(title, extent=flow.span, fixed=fixed))
        shared = {each.name: self._parameter(each) for each in flow.parameters}
        for included in tree.own(flow, tree.Import):
            shared[included.alias] = self._agents[included.alias] = self._alias(
                included
            )
        for agent in tree.own(flow, tree.Agent):
            self._agents[agent.name] = self._agent(agent)
        state = {name: _own(name, "variable") for name in (*FLOW_STATE, "null")}
        for item in flow.body.items:
            if not isinstance(item, tree.Agent):
                self._read(item, shared | state)
                continue
            names = {"confidence": _own("confidence", "variable")} | shared
            names = self._locals(item, contracts.promised(item), names) | state
            for inner in tree.within(item, tree.Item):
                self._read(inner, names)

    def _define(self, symbol: Symbol) -> Symbol:
        assert symbol.span
        about = (
            comments_above(self._lines, symbol.span.line, "--") if symbol.extent else ""
        )
        symbol = replace(symbol, help="\n\n".join(filter(None, (about, symbol.help))))
        self._index.mentions[symbol.span or self._flow.span] = symbol
        return symbol

    def _parameter(self, field: tree.Field) -> Symbol:
        span, detail = (
            _first_word(field.span, field.name),
            f"{field.name}: {field.type}",
        )
        fixed = "the host passes it by this name"
        return self._define(Symbol(field.name, "parameter", span, detail, fixed=fixed))

    def _alias(self, item: tree.Import) -> Symbol:
        at = self._ending_at[item.span[3:]]
        flow, script = self._linked.imports.get(item.alias), self._linked.scripts
        target = Span(script[item.alias], 1, 1) if item.alias in script else None
        alias = Symbol(
            item.alias,
            "module",
            self._words[at],
            f'import "{item.path}"',
            members=_fields(AGENT_FIELDS),
            extent=item.span,
            leads_to=flow.flow.name_span if flow else target,
        )
        path = replace(
            alias, name=item.path, span=None, fixed="it is the name of a file"
        )
        self._index.mentions[self._words[at - 2]] = path
        return self._define(alias)

    def _agent(self, agent: tree.Agent) -> Symbol:
        settings = (
            f"{each.name}: {', '.join(map(str, each.values))}"
            for each in tree.own(agent, tree.Setting)
        )
        name, about = agent.name, "\n\n".join(settings)
        members = _fields(AGENT_FIELDS)
        symbol = Symbol(name, "agent", agent.name_span, f"agent {name}", about, members)
        return self._define(replace(symbol, extent=agent.span))

    def _locals(
        self,
        agent: tree.Agent,
        promised: dict[str, list[tree.Stake]],
        outer: dict[str, Symbol],
    ) -> dict[str, Symbol]:
        """A parameter shows through a variable of its name, so the two count as one."""
        first = [*tree.variables_of(agent).items(), *tree.bindings_of(agent).items()]
        found: dict[str, Symbol] = {}
        for name, span in sorted(first, key=lambda pair: pair[1], reverse=True):
            stakes = promised.get(name, ())
            fields = {f.name: f.type for each in stakes for f in each.contract or ()}
            members = tuple(
                Symbol(k, "field", None, f"{k}: {t}") for k, t in fields.items()
            )
            listed = ", ".join(each.detail for each in members)
            detail = f"{name}: {{{listed}}}" if members else ""
            found[name] = Symbol(name, "variable", span, detail, members=members)
        given: set[str] = set()
        for item in tree.within(agent, tree.Item):
            parts = (
                p for each in tree.expressions_of(item) for p in tree.parts_of(each)
            )
            for name in {p.name for p in parts if isinstance(p, tree.Name)} - given:
                if name in found and not isinstance(item, tree.Repeat):
                    fixed = "it is read before it is set, and then comes from the input"
                    found[name] = replace(found[name], fixed=fixed)
            given.add(_assigned(item))
        return found | outer

    def _read(self, item: tree.Item, names: dict[str, Symbol]) -> None:
        if (name := _assigned(item)) in names:
            self._index.mentions[vars(item)["name_span"]] = names[name]
        if isinstance(item, (tree.Stake, tree.Deliver)):
            self._task(item.call)
        for limit in item.limits if isinstance(item, tree.Budget) else ():
            kind, unit = str(limit.name), Symbol(_BUDGETS[str(limit.name)], "parameter")
            own = replace(_own(kind, "function"), detail=f"{kind}({unit.name})")
            span = _first_word(limit.span, kind)
            self._index.mentions[span] = replace(own, members=(unit,))
        for address, special in addresses_in(item, set()):
            known = self._agents | {n: _own(n, "agent") for n in special if n != "*"}
            if address.name != "*":
                self._mention(_after_sign(address), address.name, known)
        for expression in tree.expressions_of(item):
            parts = [*tree.parts_of(expression)]
            for part in parts:
                if isinstance(part, tree.Name):
                    self._mention(part.span, part.name, names)
            for part in parts:
                if isinstance(part, tree.Dotted):
                    self._field(part)

    def _mention(self, span: Span, name: str, known: dict[str, Symbol]) -> None:
        self._index.mentions[span] = known.get(name) or Symbol(name, "unbound")
        if name == PROBE:
            self._index.in_reach = [*known.values()]

    def _field(self, dotted: tree.Dotted) -> None:
        base = dotted.base
        span = _after_sign(base) if isinstance(base, tree.Address) else base.span
        if owner := self._index.mentions.get(span):
            at = self._ending_at[dotted.span[3:]] - 2 * (len(dotted.fields) - 1)
            known = {each.name: each for each in owner.members}
            self._mention(self._words[at], dotted.fields[0], known)

    def _task(self, call: tree.Call) -> None:
        """No task is declared, so its first use stands for its signature."""
        span = _first_word(call.span, call.name)
        parameters = tuple(
            Symbol(each.name or getattr(each.value, "name", "value"), "parameter")
            for each in call.arguments
        )
        detail = f"{call.name}({', '.join(each.name for each in parameters)})"
        fixed = "the model, or the host, is asked for it by this name"
        task = Symbol(call.name, "function", span, detail, "", parameters, fixed=fixed)
        if PROBE not in detail:
            task = self._tasks.setdefault(call.name, task)
        self._index.mentions[span] = self._tasks.get(call.name, task)


def _assigned(item: tree.Item) -> str:
    if isinstance(item, (tree.Assign, tree.Stake)):
        return item.target or ""
    return item.binding if isinstance(item, tree.Await) else ""


def _first_word(span: Span, word: str) -> Span:
    return Span(span.file, span.line, span.column, 0, span.column + len(word))


def _after_sign(address: tree.Address) -> Span:
    file, line, column, end_line, end_column = address.span
    return Span(file, line, column + 1, end_line, end_column)
