"""Who sends to whom and who waits for whom, as far as the text of a flow shows."""

from dataclasses import dataclass
from itertools import takewhile

from slopc.slang import tree


@dataclass(frozen=True)
class AgentOutline:
    """Names have no `@`. Both `*` and `@any` are `any`."""

    name: str
    line: int
    sends_to: tuple[str, ...]
    """Agents, `out` and `all`."""
    awaits: tuple[str, ...]
    """Agents, aliases and `any`."""
    escalates_to: tuple[str, ...]
    """Agents and `Human`."""
    first_awaits: tuple[str, ...]
    """Those it waits for before it does anything else."""
    commits: bool


@dataclass(frozen=True)
class FlowOutline:
    name: str
    line: int
    parameters: dict[str, str]
    agents: tuple[AgentOutline, ...]
    imports: dict[str, str]
    """Each path as written, by its alias."""
    delivers: tuple[str, ...]
    initially_ready: tuple[str, ...]
    blocked: tuple[str, ...]
    deadlocks: tuple[tuple[str, ...], ...]
    """Circles of agents, each of which first waits for the next."""


def outline_of(flow: tree.Flow) -> FlowOutline:
    agents = tuple(map(_outline_of_agent, tree.own(flow, tree.Agent)))
    return FlowOutline(
        name=flow.name,
        line=flow.span.line,
        parameters={field.name: field.type for field in flow.parameters},
        agents=agents,
        imports={item.alias: item.path for item in tree.own(flow, tree.Import)},
        delivers=tuple(item.call.name for item in tree.own(flow, tree.Deliver)),
        initially_ready=tuple(each.name for each in agents if not each.first_awaits),
        blocked=tuple(each.name for each in agents if each.first_awaits),
        deadlocks=_circles({each.name: each.first_awaits for each in agents}),
    )


def _outline_of_agent(agent: tree.Agent) -> AgentOutline:
    silent = (tree.Await, tree.Assign, tree.Setting)
    leading = takewhile(lambda item: isinstance(item, silent), agent.body.items)
    first = [item for item in leading if isinstance(item, tree.Await)]
    stakes, awaits = tree.within(agent, tree.Stake), tree.within(agent, tree.Await)
    return AgentOutline(
        name=agent.name,
        line=agent.span.line,
        sends_to=_names([to for stake in stakes for to in stake.recipients]),
        awaits=_names([source for item in awaits for source in item.sources]),
        escalates_to=_names([e.target for e in tree.within(agent, tree.Escalate)]),
        first_awaits=_names([source for item in first for source in item.sources]),
        commits=any(tree.within(agent, tree.Commit)),
    )


def _names(addresses: list[tree.Address]) -> tuple[str, ...]:
    return tuple({"any" if a.name == "*" else a.name: None for a in addresses})


def _circles(waits: dict[str, tuple[str, ...]]) -> tuple[tuple[str, ...], ...]:
    """One circle for each agent at which a depth-first search closes one."""
    circles: dict[str, tuple[str, ...]] = {}
    seen: set[str] = set()
    path = {"": iter(waits)}
    while path:
        name = next(path[next(reversed(path))], None)
        if name is None:
            path.popitem()
        elif name in path and name not in circles:
            names = tuple(path)
            circles[name] = names[names.index(name) :]
        elif name in waits and name not in seen:
            seen.add(name)
            path[name] = iter(waits[name])
    return tuple(circles.values())
