"""Who sends to whom in a flow, and who waits for whom. Names have no `@`."""

from typing import NamedTuple

from slopc.source.ranges import Span


class AgentWiring(NamedTuple):
    name: str
    span: Span
    sends_to: tuple[str, ...]
    """Agents, `out`, `all` and `Human`."""
    awaits: tuple[str, ...]
    """Agents, aliases, `any` and `Human`."""
    escalates_to: tuple[str, ...]
    """Agents and `Human`."""
    first_awaits: tuple[str, ...]
    """Those it waits for before it does anything else."""
    commits: bool
    model: str | None = None
    tools: tuple[str, ...] = ()


class FlowWiring(NamedTuple):
    name: str
    agents: tuple[AgentWiring, ...]
    imports: dict[str, str]
    """Each path as written, by its alias."""
    delivers: tuple[str, ...]
    rounds: int | None
    """The most that it runs. None where only the run can tell."""

    @property
    def initially_ready(self) -> tuple[str, ...]:
        return tuple(agent.name for agent in self.agents if not agent.first_awaits)

    @property
    def blocked(self) -> tuple[str, ...]:
        return tuple(agent.name for agent in self.agents if agent.first_awaits)

    @property
    def deadlocks(self) -> tuple[tuple[str, ...], ...]:
        """Circles of agents, each of which first waits for the next.

        There is one for each agent at which a depth-first search closes one.
        """
        waits = {agent.name: agent.first_awaits for agent in self.agents}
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
