"""The statuses that a flow ends with, and their reasons in words."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from slop_runtime.base.result import Status

if TYPE_CHECKING:
    from slop_runtime.flow.agent import Agent
    from slop_runtime.flow.flow import Flow

MOST_NAMED = 20


class Ending(NamedTuple):
    status: Status
    reason: str | None = None


def escalated(agents: list[Agent]) -> Ending:
    reasons = (agent.record.reason for agent in agents if agent.record.reason)
    return Ending("escalated", next(reasons, f"{agents[0].name} escalated to @Human"))


def at_rest(flow: Flow) -> Ending:
    """The end of a flow in which nobody can move."""
    stuck = [agent for agent in flow.agents.values() if not agent.finished]
    if not stuck:
        return Ending("converged")
    reasons = [_why_stuck(agent) for agent in stuck[:MOST_NAMED]]
    if len(stuck) > MOST_NAMED:
        reasons.append(f"and {len(stuck) - MOST_NAMED} more")
    return Ending("deadlock", "; ".join(reasons))


def _why_stuck(agent: Agent) -> str:
    if agent.mailbox.missing:
        return f"{agent.name} waits for {agent.awaited()}"
    return f"{agent.name} ended without reaching a `commit`"
