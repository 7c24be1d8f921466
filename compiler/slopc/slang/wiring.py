"""Who sends to whom and who waits for whom, as far as the text of a flow shows."""

from itertools import takewhile

from slop_runtime.spec.flows import DEFAULT_ROUNDS
from slopc import ir
from slopc.slang import tree


def wiring_of(flow: tree.Flow) -> ir.FlowWiring:
    return ir.FlowWiring(
        name=flow.name,
        agents=tuple(map(_wiring_of_agent, tree.own(flow, tree.Agent))),
        imports={item.alias: item.path for item in tree.own(flow, tree.Import)},
        delivers=tuple(item.call.name for item in tree.own(flow, tree.Deliver)),
        rounds=_most_rounds(flow),
    )


def _most_rounds(flow: tree.Flow) -> int | None:
    match flow.limits.get("rounds"):
        case tree.Literal(value=bool() | str()) | None:
            return DEFAULT_ROUNDS
        case tree.Literal(value=rounds):
            return int(rounds)
    return None


def _wiring_of_agent(agent: tree.Agent) -> ir.AgentWiring:
    silent = (tree.Await, tree.Assign, tree.Setting)
    leading = takewhile(lambda item: isinstance(item, silent), agent.body.items)
    first = [item for item in leading if isinstance(item, tree.Await)]
    stakes, awaits = tree.within(agent, tree.Stake), tree.within(agent, tree.Await)
    settings = {each.name: each.values for each in tree.own(agent, tree.Setting)}
    return ir.AgentWiring(
        name=agent.name,
        span=tree.heading(agent),
        sends_to=_names([to for stake in stakes for to in stake.recipients]),
        awaits=_names([source for item in awaits for source in item.sources]),
        escalates_to=_names([e.target for e in tree.within(agent, tree.Escalate)]),
        first_awaits=_names([source for item in first for source in item.sources]),
        commits=any(tree.within(agent, tree.Commit)),
        model=next(map(str, settings.get("model", ())), None),
        tools=tuple(dict.fromkeys(map(str, settings.get("tools", ())))),
    )


def _names(addresses: list[tree.Address]) -> tuple[str, ...]:
    return tuple({"any" if a.name == "*" else a.name: None for a in addresses})
