"""What a backend is asked, and what it answers."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class LLMRequest:
    """`messages` are maps with `role` and `content`. `schema` is JSON Schema.

    Each of `tools` has `name`, `description` and `parameters`. An assistant message may
    hold `tool_calls`, and a `tool` message answers one by its `tool_call_id`.
    """

    messages: list[dict[str, Any]]
    system: str | None = None
    model: str | None = None
    schema: dict[str, Any] | None = None
    agent: str | None = None
    tools: list[dict[str, Any]] = field(default_factory=list)
    temperature: float | None = None
    max_tokens: int | None = None


@dataclass(frozen=True)
class LLMReply:
    """Each of `tool_calls` has `id`, `name` and parsed `arguments`."""

    text: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    finish_reason: str = "stop"
    model: str | None = None
