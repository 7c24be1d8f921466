"""What is said about a run once it has ended."""

from dataclasses import asdict
from typing import Any

from slop_runtime.base.result import AgentResult, Result
from slop_runtime.cli.progress import one_line
from slop_runtime.values.json_text import dumps


def shown(value: Any) -> str:
    """Text as it is, and anything else as one line of JSON."""
    return value if isinstance(value, str) else dumps(value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def result_json(result: Result) -> dict[str, Any]:
    described: dict[str, Any] = {
        "status": result.status,
        "outputs": result.outputs,
        "value": result.value,
        "reason": result.reason,
        "usage": asdict(result.usage),
        "warnings": result.warnings,
        "pause": result.pause and vars(result.pause),
        "run_id": result.run_id,
    }
    if result.agents or result.expectations:
        described["rounds"] = result.rounds
        described["agents"] = {name: vars(a) for name, a in result.agents.items()}
        described["expectations"] = [vars(each) for each in result.expectations]
    return described


def status_line(result: Result) -> str:
    reason = result.reason
    if reason and result.pause:
        reason = shown(result.pause.reason)
    return f"{result.status}: {printable(reason)}" if reason else result.status


def printable(text: str) -> str:
    """A model wrote some of this, so it must not be able to steer the terminal."""
    return "".join(
        c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text
    )


def spending_lines(result: Result) -> list[str]:
    """What the run spent and how its agents ended. Nothing for a run that called nothing."""
    usage = result.usage
    spent = [counted(result.rounds, "round")] if result.agents else []
    if usage.llm_calls or result.agents:
        spent += [
            counted(usage.llm_calls, "model call"),
            counted(usage.tokens, "token"),
        ]
    if usage.service_calls:
        spent.append(counted(usage.service_calls, "service call"))
    if usage.unpriced_calls:
        spent.append("cost unknown")
    elif usage.cost:
        spent.append(f"${usage.cost:.4f}")
    width = max(map(len, result.agents), default=0)
    agents = [
        f"  {name:{width}}  {_ending(agent)}" for name, agent in result.agents.items()
    ]
    return [f"  {', '.join(spent)}", *agents] if spent else []


def _ending(agent: AgentResult) -> str:
    if agent.status == "escalated":
        reason = f": {one_line(agent.reason)}" if agent.reason else ""
        return f"escalated to {agent.escalated_to}{reason}"
    if agent.committed and agent.output is not None:
        return f"committed: {one_line(shown(agent.output))}"
    return agent.status
