"""What a backend is asked, and what it answers."""

from dataclasses import dataclass, field
from typing import Any

Message = dict[str, Any]


@dataclass(frozen=True)
class LLMRequest:
    """`messages` are maps with `role` and `content`. `schema` is JSON Schema.

    Each of `tools` has `name`, `description` and `parameters`. An assistant message may
    hold `tool_calls`, and a `tool` message answers one by its `tool_call_id`. An
    assistant message also holds the `reasoning` of the reply that it repeats, if any.
    `thinking` is a bool or a level, and None leaves it to the model. `stream` says that
    the host is reading the text as it comes.
    """

    messages: list[dict[str, Any]]
    system: str | None = None
    model: str | None = None
    schema: dict[str, Any] | None = None
    agent: str | None = None
    tools: list[dict[str, Any]] = field(default_factory=list)
    temperature: float | None = None
    max_tokens: int | None = None
    thinking: bool | str | None = None
    cache: bool | None = None
    stream: bool | None = None

    @property
    def prompt(self) -> str:
        """The text of the last user message."""
        for message in reversed(self.messages):
            if message["role"] == "user":
                return text_of(message)
        return ""


@dataclass(frozen=True)
class LLMReply:
    """Each of `tool_calls` has `id`, `name` and parsed `arguments`.

    A call whose arguments were no JSON object has empty `arguments`, and the text that
    the model wrote as `unreadable`. It must not be run.

    `finish_reason` is `stop`, `tool_calls`, `length` (cut off) or `refusal`. The two
    cache counts are parts of `input_tokens`, and matter only to the price.
    `thinking_tokens` is a part of `output_tokens`, and `cost` is what the provider says
    that it charged. `reasoning` is plain data that only the backend reads: it comes back
    with this reply in the later turns of a conversation.
    """

    text: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    finish_reason: str = "stop"
    model: str | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    thinking_tokens: int = 0
    cost: float | None = None
    reasoning: dict[str, Any] | None = None


def user(content: Any) -> Message:
    return {"role": "user", "content": content}


def assistant(
    content: str,
    tool_calls: list[dict[str, Any]] | None = None,
    reasoning: dict[str, Any] | None = None,
) -> Message:
    message: Message = {"role": "assistant", "content": content}
    if tool_calls:
        message["tool_calls"] = tool_calls
    if reasoning:
        message["reasoning"] = reasoning
    return message


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


def joined(*paragraphs: str | None) -> str:
    return "\n\n".join(filter(None, paragraphs))


def as_text(value: Any) -> str:
    """A value as a model should read it: a string as it is, anything else as JSON."""
    if isinstance(value, str):
        return value
    from slop_runtime.values.json_text import dumps

    return dumps(value)
