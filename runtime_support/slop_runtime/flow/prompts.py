"""The words that a stake sends to the model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from slop_runtime.flow.contracts import Contract
from slop_runtime.flow.expressions import text_of
from slop_runtime.flow.variables import Scope
from slop_runtime.spec.flows import REPEAT_UP_TO


class Named(NamedTuple):
    name: str
    value: Any


def named(name: str, value: Any) -> Named:
    """A named argument of a stake that cannot be a keyword argument in Python."""
    return Named(name, value)


def system_prompt(
    flow: str,
    agent: str,
    role: str | None,
    contract: Contract | None,
    tools: Sequence[str],
) -> str:
    parts = [f'You are {agent}, one of the agents in the workflow "{flow}".']
    if role:
        parts.append(f"Your role: {role}")
    parts.append("Carry out the task that you are given, and reply with the result.")
    if tools:
        parts.append(f"Tools that you may use: {', '.join(tools)}.")
    if contract is not None:
        parts.append(
            "Your reply must hold a fenced json block with these fields:\n"
            f"```json\n{contract}\n```"
        )
    parts.append("Close with a line that says how sure you are:\nCONFIDENCE: <0..1>")
    return "\n\n".join(parts)


def task_prompt(
    task: str, arguments: Iterable[Any], parameters: Mapping[str, Any], scope: Scope
) -> str:
    given = [
        each if isinstance(each, Named) else Named(f"argument {place}", each)
        for place, each in enumerate(arguments, 1)
    ]
    sections: dict[str, Iterable[tuple[str, Any]]] = {
        "Arguments": given,
        "Parameters of the workflow": parameters.items(),
        "What you know so far": [*scope.hidden.items(), *scope.variables.items()],
    }
    parts = [f"Task: {task}"]
    labels: dict[str, str] = {}
    for heading, entries in sections.items():
        lines = [_entry(label, text_of(value), labels) for label, value in entries]
        if lines:
            parts.append("\n".join([f"{heading}:", *lines]))
    return "\n\n".join(parts)


def _entry(label: str, text: str, labels: dict[str, str]) -> str:
    """`labels` holds the long texts that the prompt has so far."""
    if text in labels:
        return f"[{label}] the same as [{labels[text]}] above"
    if len(text) > REPEAT_UP_TO:
        labels[text] = label
    return f"[{label}]\n{text}\n" if "\n" in text else f"[{label}] {text}"
