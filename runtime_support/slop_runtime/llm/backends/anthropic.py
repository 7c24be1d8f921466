"""Anthropic's Messages API."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from slop_runtime.base.errors import ModelError
from slop_runtime.base.extras import require
from slop_runtime.llm.attachments import media_of
from slop_runtime.llm.backends import native_schema, tool_forms
from slop_runtime.llm.backends.assembly import MessageEvents
from slop_runtime.llm.backends.choices import Choices, Form
from slop_runtime.llm.backends.reasoning import CALL, TEXT, in_order, layout_of
from slop_runtime.llm.backends.sdk import SdkBackend, http_client
from slop_runtime.llm.backends.wire import CACHE_MARK, Json, Wire, count, thinking_forms
from slop_runtime.llm.messages import LLMReply, LLMRequest, Message, joined, text_of
from slop_runtime.spec.model_calls import ALIASES, DEFAULT_ALIAS

CONNECT_SECONDS = 5
SECONDS_PER_TOKEN = 3600 / 128_000
"""The SDK's own figure for how long a reply may take."""
LEAST_THINKING_BUDGET = 1024
MOST_UNIONS, MOST_OPTIONAL = 16, 24
"""Of the fields in a native schema."""

FIRST_ADAPTIVE, FIRST_WITHOUT_TEMPERATURE, FIRST_ALWAYS_THINKING = (
    (4, 6),
    (4, 7),
    (5, 5),
)
"""Known rules spare a refused request. Any other is learnt from the refusal."""

_THINKING_SHARES = {"low": 0.25, "medium": 0.5, "high": 0.75}
_FINISH_REASONS = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
    "tool_use": "tool_calls",
}


class Anthropic(SdkBackend):
    provider = "anthropic"
    fallback_model = DEFAULT_ALIAS

    def model_id(self, name: str | None) -> str | None:
        return name and ALIASES.get(name, name)

    def connect(self, key: str) -> Any:
        anthropic = require("anthropic", ModelError)
        client = anthropic.AsyncAnthropic(
            api_key=key,
            base_url=self.url,
            max_retries=0,
            http_client=http_client(anthropic),
        )
        _ = client.messages  # Its first use imports a great deal.
        return client

    def wire(self, ask: LLMRequest, strict: bool, choices: Choices) -> Wire:
        return Messages(ask, strict, choices)


class Messages(Wire):
    state_name = "anthropic"
    assembly = MessageEvents

    def call(self, client: Any) -> Callable[..., Any]:
        import anthropic

        ask = self.ask
        line, version = _line_and_version(ask.model)
        more = dict(self._thinking(line, version))
        thinks = more.get("thinking", {}).get("type") in ("adaptive", "enabled")
        too_new = version is not None and version >= FIRST_WITHOUT_TEMPERATURE
        more |= self.choices.temperature(ask.temperature, thinks or too_new)
        system = joined(
            ask.system, *(text_of(m) for m in ask.messages if m["role"] == "system")
        )
        if self.schema is not None:
            schema = native_schema.as_object(self.schema)
            system = joined(system, native_schema.instruction(schema))
            if form := self._format(schema):
                more["output_config"] = {**more.get("output_config", {}), **form}
        if system:
            more["system"] = system
        if ask.tools:
            more["tools"] = list(map(_tool, tool_forms.offered(ask, self.choices)))
        turns = _turns(ask.messages, self.states())
        if self.wants_cache():
            _mark_for_cache(more, turns)
        timeout = client.timeout
        if timeout == anthropic.DEFAULT_TIMEOUT:
            # Without a timeout of our own, the SDK refuses a large `max_tokens`.
            seconds = max(600, self.max_tokens * SECONDS_PER_TOKEN)
            timeout = anthropic.Timeout(seconds, connect=CONNECT_SECONDS)
        return partial(
            client.messages.create,
            model=ask.model,
            max_tokens=self.max_tokens,
            messages=list(map(_shortest, turns)),
            extra_body=more,
            timeout=timeout,
        )

    def _format(self, schema: Json) -> Json | None:
        closed = native_schema.closed(schema, frozenset(), all_required=False)
        if closed is None:
            return None
        unions, optional = native_schema.unions_and_optional(closed)
        if unions > MOST_UNIONS or optional > MOST_OPTIONAL:
            return None
        form = {"format": {"type": "json_schema", "schema": closed}}
        return native_schema.unless_refused(self.choices, form)

    def _thinking(self, line: str, version: tuple[int, int] | None) -> Json:
        wanted = self.ask.thinking
        if wanted is None:
            return {}
        off = [{"thinking": {"type": "disabled"}}]
        if version is not None and version >= FIRST_ALWAYS_THINKING:
            # `between_tools` is Sonnet's way to do no thinking before it answers.
            between = [{"thinking": {"type": "between_tools"}}]
            off = {"sonnet": between, "haiku": off + between}.get(line, [])
        *forms, nothing = thinking_forms(wanted, off, _adaptive)
        if wanted:
            if version is not None and version < FIRST_ADAPTIVE:
                forms = []
            forms += self._fixed_budget(wanted)
        chosen: Json = self.choices.pick("thinking", *forms, nothing)
        return chosen

    def _fixed_budget(self, wanted: bool | str) -> list[Form]:
        """For older models. It comes out of `max_tokens`, which the plan relies on."""
        share = _THINKING_SHARES.get("medium" if wanted is True else str(wanted), 0.75)
        budget = max(int(self.max_tokens * share), LEAST_THINKING_BUDGET)
        form = Form({"thinking": {"type": "enabled", "budget_tokens": budget}})
        return [form] if budget < self.max_tokens else []

    def usage(self, response: Json) -> LLMReply:
        usage = response.get("usage")
        read = count(usage, "cache_read_input_tokens")
        written = count(usage, "cache_creation_input_tokens")
        return LLMReply(
            input_tokens=count(usage, "input_tokens") + read + written,
            output_tokens=count(usage, "output_tokens"),
            cache_read_tokens=read,
            cache_write_tokens=written,
            thinking_tokens=count(usage, "output_tokens_details", "thinking_tokens"),
        )

    def read(self, response: Json, usage: LLMReply) -> LLMReply:
        stop = response["stop_reason"]
        blocks = [] if stop == "schema_enforcement_failed" else response["content"]
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        if stop == "refusal":
            text = (response.get("stop_details") or {}).get("explanation") or text
        calls = [
            tool_forms.tool_call(block["id"], block["name"], block["input"])
            for block in blocks
            if block["type"] == "tool_use"
        ]
        marks = {"text": TEXT, "tool_use": CALL}
        layout = layout_of([marks.get(block["type"], block) for block in blocks])
        reason = _FINISH_REASONS.get(stop, "stop")
        reply = replace(usage, text=text, tool_calls=calls, finish_reason=reason)
        return self.with_reasoning(reply, layout)


def _line_and_version(model: str | None) -> tuple[str, tuple[int, int] | None]:
    """`sonnet` and (5, 5), also from Bedrock's or Vertex's id for that model."""
    found = re.search(r"claude-([a-z]+)-(\d{1,2})(?:[-.](\d)(?!\d))?", model or "")
    return (found[1], (int(found[2]), int(found[3] or 0))) if found else ("", None)


def _adaptive(level: str) -> Json:
    return {"thinking": {"type": "adaptive"}, "output_config": {"effort": level}}


def _mark_for_cache(more: Json, turns: list[Message]) -> None:
    """One mark ends what calls share, and one the conversation so far."""
    if "system" in more:
        more["system"] = [{"type": "text", "text": more["system"], **CACHE_MARK}]
    elif "tools" in more:
        more["tools"][-1] |= CACHE_MARK
    if turns:
        turns[-1]["content"][-1] |= CACHE_MARK


def _tool(spec: Json) -> Json:
    tool = {"name": spec["name"], "input_schema": spec["parameters"]}
    return tool | ({"description": spec["description"]} if spec["description"] else {})


def _turns(messages: list[Message], states: list[Any]) -> list[Message]:
    """The results of one round of tools must share one user turn."""
    turns: list[Message] = []
    for message, layout in zip(messages, states):
        if message["role"] == "system":
            continue
        role = "assistant" if message["role"] == "assistant" else "user"
        blocks = _blocks(message, layout or [])
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    return turns


def _shortest(turn: Message) -> Message:
    first, *others = turn["content"]
    is_bare = not others and first.keys() == {"type", "text"}
    return turn | {"content": first["text"]} if is_bare else turn


def _blocks(message: Message, layout: list[Any]) -> list[Json]:
    content = message["content"]
    if isinstance(content, str):
        blocks = [{"type": "text", "text": content}] if content.strip() else []
    else:
        blocks = list(map(_block, content))
    if message["role"] == "tool":
        result = content if isinstance(content, str) else blocks
        answers = tool_forms.safe_id(message["tool_call_id"])
        return [{"type": "tool_result", "tool_use_id": answers, "content": result}]
    calls = [
        {
            "type": "tool_use",
            "id": tool_forms.safe_id(call["id"]),
            "name": call["name"],
            "input": call["arguments"],
        }
        for call in message.get("tool_calls", ())
    ]
    return in_order(layout, blocks, calls)


def _block(part: Json) -> Json:
    if part["type"] == "text":
        return {"type": "text", "text": part["text"]}
    media = media_of(part)
    source: Json = {"type": "url", "url": media.url}
    if media.data is not None:
        source = {"type": "base64", "media_type": media.media_type, "data": media.data}
    return {"type": "document" if media.is_pdf else "image", "source": source}
