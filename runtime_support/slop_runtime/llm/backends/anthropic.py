"""Anthropic's Messages API."""

from typing import Any

from slop_runtime.base.errors import ModelError
from slop_runtime.base.extras import require
from slop_runtime.llm.backends import native_schema
from slop_runtime.llm.backends.sdk import SdkBackend, http_settings
from slop_runtime.llm.messages import LLMReply, LLMRequest, Message, joined, text_of
from slop_runtime.spec.model_calls import ALIASES, DEFAULT_ALIAS, MAX_TOKENS

CONNECT_SECONDS = 5
SECONDS_PER_TOKEN = 3600 / 128_000
"""The SDK's own figure for how long a reply may take."""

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
            http_client=anthropic.DefaultAsyncHttpxClient(**http_settings()),
        )
        _ = client.messages  # Its first use imports a great deal.
        return client

    async def send(self, client: Any, ask: LLMRequest, strict: bool) -> Any:
        from anthropic import Timeout

        system = [
            ask.system,
            *(text_of(m) for m in ask.messages if m["role"] == "system"),
        ]
        more: dict[str, Any] = {}
        if strict and ask.schema is not None:
            schema = native_schema.as_object(ask.schema)
            system.append(native_schema.instruction(schema))
            if closed := native_schema.closed(schema, frozenset(), all_required=False):
                more["output_config"] = {
                    "format": {"type": "json_schema", "schema": closed}
                }
        if any(system):
            more["system"] = joined(*system)
        if ask.tools:
            more["tools"] = [_tool(spec) for spec in ask.tools]
        if ask.temperature is not None:  # The SDK has no such parameter.
            more["extra_body"] = {"temperature": ask.temperature}
        max_tokens = ask.max_tokens or MAX_TOKENS
        seconds = max(600, max_tokens * SECONDS_PER_TOKEN)
        return await client.messages.create(
            model=ask.model,
            max_tokens=max_tokens,
            messages=_turns(ask.messages),
            # Without a timeout, the SDK refuses a large `max_tokens`.
            timeout=Timeout(seconds, connect=CONNECT_SECONDS),
            **more,
        )

    def read(self, response: Any) -> LLMReply:
        usage, stop = response.usage, response.stop_reason
        blocks = [] if stop == "schema_enforcement_failed" else response.content
        text = "".join(block.text for block in blocks if block.type == "text")
        if stop == "refusal" and response.stop_details is not None:
            text = response.stop_details.explanation or text
        read = usage.cache_read_input_tokens or 0
        written = usage.cache_creation_input_tokens or 0
        return LLMReply(
            text,
            usage.input_tokens + read + written,
            usage.output_tokens or 0,
            [
                {"id": block.id, "name": block.name, "arguments": block.input}
                for block in blocks
                if block.type == "tool_use"
            ],
            _FINISH_REASONS.get(stop, "stop"),
            response.model,
            read,
            written,
        )


def _tool(spec: dict[str, Any]) -> dict[str, Any]:
    tool = {"name": spec["name"], "input_schema": spec["parameters"]}
    return tool | ({"description": spec["description"]} if spec["description"] else {})


def _turns(messages: list[Message]) -> list[Message]:
    """The results of one round of tools must share one user turn."""
    turns: list[Message] = []
    for message in messages:
        if message["role"] == "system":
            continue
        role = "assistant" if message["role"] == "assistant" else "user"
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += _blocks(message)
        elif blocks := _blocks(message):
            turns.append({"role": role, "content": blocks})
    for turn in turns:
        if [block["type"] for block in turn["content"]] == ["text"]:
            turn["content"] = turn["content"][0]["text"]
    return turns


def _blocks(message: Message) -> list[dict[str, Any]]:
    content = message["content"]
    if isinstance(content, str):
        blocks = [{"type": "text", "text": content}] if content.strip() else []
    else:
        blocks = list(map(_block, content))
    if message["role"] == "tool":
        result = content if isinstance(content, str) else blocks
        answers = message["tool_call_id"]
        return [{"type": "tool_result", "tool_use_id": answers, "content": result}]
    return blocks + [
        {
            "type": "tool_use",
            "id": call["id"],
            "name": call["name"],
            "input": call["arguments"],
        }
        for call in message.get("tool_calls", ())
    ]


def _block(part: dict[str, Any]) -> dict[str, Any]:
    if part["type"] == "text":
        return {"type": "text", "text": part["text"]}
    url = part["image_url"]["url"]
    source = {"type": "url", "url": url}
    if url.startswith("data:"):
        kind, _, data = url.removeprefix("data:").partition(";base64,")
        source = {"type": "base64", "media_type": kind, "data": data}
    return {"type": "image", "source": source}
