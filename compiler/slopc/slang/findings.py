"""What is probably wrong with a flow that compiles."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from slop_runtime.spec.flows import FLOW_STATE, HUMAN
from slopc import ir
from slopc.slang import misreadings, stalls, tree
from slopc.slang.checks import MOST_HINTS
from slopc.slang.contracts import Contracts, words_of
from slopc.slang.wiring import wiring_of
from slopc.source.diagnostics import (
    Diagnostic,
    did_you_mean,
    error,
    note,
    suggest,
    warning,
)
from slopc.source.habits import CONSTANTS

AGENT_FIELDS = ("output", "committed", "status")
_CONSTANTS = {
    word: suggest(word, right.replace("none", "null"))
    for word, right in (CONSTANTS | {"none": "none"}).items()
}
_ALWAYS_KNOWN = {*FLOW_STATE, "null"}
"""`null` is no keyword, but being unbound it has the value that its author means."""


def findings_in(flow: tree.Flow) -> list[Diagnostic]:
    found = [*_wiring(flow), *_Names(flow).findings(), *_missing_fields(flow)]
    found += (*_people(flow), *misreadings.findings(flow), *stalls.findings(flow))
    if not tree.own(flow, tree.Converge):
        hint = "add `converge when: all_committed`"
        found.append(
            warning("R304", "the flow has no `converge`", tree.heading(flow), hint)
        )
    if not tree.own(flow, tree.Budget):
        message = "the flow has no `budget`, so it stops after 10 rounds"
        found.append(
            warning("R305", message, tree.heading(flow), "add `budget: rounds(10)`")
        )
    for kind in (tree.Converge, tree.Budget):
        message = f"only the first `{kind.__name__.lower()}` of a flow counts"
        found += [warning("R310", message, i.span) for i in tree.own(flow, kind)[1:]]
    return sorted(found, key=lambda finding: finding.span)


def _wiring(flow: tree.Flow) -> Iterator[Diagnostic]:
    wiring = wiring_of(flow)
    agents = {agent.name: agent for agent in tree.own(flow, tree.Agent)}
    for circle in wiring.deadlocks:
        pairs = zip(circle[:20], (*circle[1:], circle[0]))
        waits = ", ".join(f"{first} waits for {second}" for first, second in pairs)
        start = tree.own(agents[circle[0]], tree.Await)[0].span
        yield error("R301", f"deadlock: {waits}", start, "one of them must stake first")

    awaits = {agent.name: set(agent.awaits) for agent in wiring.agents}
    reach = {a.name: {*a.sends_to, *a.escalates_to} for a in wiring.agents}
    for agent in wiring.agents:
        if not agent.commits:
            yield warning("R302", f"`{agent.name}` has no `commit`", agent.span)
        if _is_unheard(agent, awaits):
            message = (
                f"`{agent.name}` sends to other agents, but none of them awaits it"
            )
            yield warning("R303", message, agent.span)
        for item in tree.within(agents[agent.name], tree.Await):
            for source in item.sources:
                ways = (
                    {agent.name} if source.name == agent.name else {agent.name, "all"}
                )
                if source.name in reach and ways.isdisjoint(reach[source.name]):
                    message = f"`{source.name}` never sends anything to `{agent.name}`"
                    yield warning("R309", message, source.span)


def _people(flow: tree.Flow) -> Iterator[Diagnostic]:
    ending = [e for e in tree.within(flow, tree.Escalate) if e.target.name == HUMAN]
    for deliver in tree.own(flow, tree.Deliver) if ending else ():
        message = (
            f"`{deliver.call.name}` is also called when the flow escalates to `@Human`,"
            f" as it may on line {ending[0].span.line}"
        )
        hint = (
            'have it test `current_request().status == "converged"`, or wait for the'
            " person with `await verdict <- @Human`"
        )
        yield note("R311", message, deliver.span, hint)
    for parent in tree.within(flow, tree.Item) if ending else ():
        for block in tree.blocks_of(parent):
            for first, then in pairwise(block.items):
                if first in ending and isinstance(then, tree.Await) and then.asks_human:
                    message = "this ends the flow, so the `await` after it asks nobody"
                    hint = "remove it: `await ... <- @Human` pauses the flow by itself"
                    yield warning("R312", message, first.span, hint)


def _is_unheard(agent: ir.AgentWiring, awaits: dict[str, set[str]]) -> bool:
    if not agent.sends_to or {"out", HUMAN} & {*agent.sends_to}:
        return False
    others = (name for name in awaits if name != agent.name)
    recipients = [*agent.sends_to, *(others if "all" in agent.sends_to else ())]
    return all({agent.name, "any"}.isdisjoint(awaits.get(r, ())) for r in recipients)


class _Names:
    """Names that nothing binds, and fields that no agent has."""

    def __init__(self, flow: tree.Flow) -> None:
        self._flow = flow
        self._hints_left = MOST_HINTS

    def findings(self) -> Iterator[Diagnostic]:
        flow = self._flow
        shared = {field.name for field in flow.parameters} | _ALWAYS_KNOWN
        shared.update(item.alias for item in tree.own(flow, tree.Import))
        for item in flow.body.items:
            if not isinstance(item, tree.Agent):
                yield from self._in_item(item, shared)
                continue
            own = {*tree.variables_of(item), *tree.bindings_of(item)}
            for name in sorted(own.intersection(FLOW_STATE)):
                message = (
                    f"`{name}` always reads the flow's state, not what is assigned"
                )
                yield warning(
                    "R307", message, tree.heading(item), "choose another name"
                )
            known = {*shared, *own, "confidence"}
            for inner in tree.within(item, tree.Item):
                yield from self._in_item(inner, known)

    def _in_item(self, item: tree.Item, known: set[str]) -> Iterator[Diagnostic]:
        for expression in tree.expressions_of(item):
            if isinstance(item, tree.Deliver) and isinstance(expression, tree.Name):
                continue
            is_task = isinstance(item, tree.Stake) and expression is not item.condition
            for part in tree.parts_of(expression):
                if isinstance(part, tree.Name) and part.name not in known:
                    yield from self._unbound(part, known, is_task)
                elif isinstance(part, tree.Dotted):
                    yield from _agent_field(part)

    def _unbound(
        self, name: tree.Name, known: Iterable[str], in_task: bool
    ) -> Iterator[Diagnostic]:
        self._hints_left -= 1
        choices = known if self._hints_left >= 0 else ()
        # A task may well be given a bare word, so only a near miss is suspect there.
        close = did_you_mean(name.name, choices, 0.8 if in_task else 0.6)
        if close or not in_task:
            effect = "the model gets the bare word" if in_task else "it is null"
            message = f"nothing binds `{name.name}`, so {effect}"
            advice = "assign it, or declare it as a parameter of the flow"
            hint = _CONSTANTS.get(name.name, close or advice)
            yield warning("R307", message, name.span, hint)


def _agent_field(dotted: tree.Dotted) -> Iterator[Diagnostic]:
    base, field = dotted.base, dotted.fields[0]
    if isinstance(base, tree.Address) and field not in AGENT_FIELDS:
        message = f"an agent has only `output`, `committed` and `status`, not `{field}`"
        hint = did_you_mean(field, AGENT_FIELDS)
        hint = hint or suggest(f"@{base.name}.{field}", f"@{base.name}.output.{field}")
        yield warning("R308", message, dotted.span, hint)


def _missing_fields(flow: tree.Flow) -> Iterator[Diagnostic]:
    """Fields that are read from replies whose contracts all lack them."""
    contracts = Contracts(flow)
    for agent in tree.own(flow, tree.Agent):
        promised = {
            name: {field for stake in stakes for field in words_of(stake)}
            for name, stakes in contracts.promised(agent).items()
        }
        for item in tree.within(agent, tree.Item) if promised else ():
            for expression in tree.expressions_of(item):
                for part in tree.parts_of(expression):
                    yield from _missing_field(part, promised)


def _missing_field(
    part: tree.Expression, promised: dict[str, set[str]]
) -> Iterator[Diagnostic]:
    if isinstance(part, tree.Dotted) and isinstance(part.base, tree.Name):
        name, field = part.base.name, part.fields[0]
        if name in promised and field not in {*promised[name], "confidence"}:
            listed = ", ".join(sorted(promised[name])[:20])
            message = (
                f"the contract of `{name}` has no field `{field}` (it has {listed})"
            )
            yield warning(
                "R308", message, part.span, did_you_mean(field, promised[name])
            )
