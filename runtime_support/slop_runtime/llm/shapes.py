"""The results that programs get from `models`. The compiler trusts these."""

from typing import Any, NotRequired, TypedDict


class ToolCall(TypedDict):
    id: str
    name: str
    arguments: dict[str, Any]
    unreadable: NotRequired[str]
    reasoning: NotRequired[dict[str, Any]]


class Metrics(TypedDict):
    input_tokens: int
    output_tokens: int


class Chat(TypedDict):
    reply: str | None
    tool_calls: list[ToolCall] | None
    finish_reason: str
    model: str | None
    metrics: Metrics


class ModelHandle(TypedDict):
    name: str
    model_id: str
    description: str | None
    context: int | None
    thinking: bool | str | None
    temperature: float | None
    max_tokens: int | None
