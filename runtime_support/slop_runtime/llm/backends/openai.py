"""Chat completions: OpenAI, OpenRouter, vLLM, llama.cpp, Ollama and their like."""

import os
from typing import Any

from slop_runtime.base.errors import ModelError
from slop_runtime.base.extras import require
from slop_runtime.llm.backends import native_schema
from slop_runtime.llm.backends.sdk import NO_KEY, SdkBackend, http_settings
from slop_runtime.llm.backends.tool_forms import tool_call
from slop_runtime.llm.messages import (
    LLMReply,
    LLMRequest,
    Message,
    as_text,
    joined,
    text_of,
)
from slop_runtime.spec.model_calls import ALIASES, DEFAULT_ALIAS, MAX_TOKENS

UNNAMED_MODEL = "default"
"""For a server that has one model loaded, and so takes any name."""

# Not `pattern`: one that a server cannot compile costs the whole grammar, or the call.
_ENFORCED = frozenset({"minimum", "maximum", "minItems", "maxItems"})
_FINISH_REASONS = {
    "length": "length",
    "content_filter": "refusal",
    "tool_calls": "tool_calls",
    "function_call": "tool_calls",
}


class OpenAI(SdkBackend):
    provider = "openai"

    @property
    def _is_openai(self) -> bool:
        host = self.url.split("/")[2]
        return host.endswith((".openai.com", ".openai.azure.com"))

    def model_id(self, name: str | None) -> str | None:
        if name is None and self.base_url is None:
            raise ModelError("OpenAI needs a model's name: pass --model or model=")
        return name or UNNAMED_MODEL

    def connect(self, key: str) -> Any:
        openai = require("openai", ModelError)
        client = openai.AsyncOpenAI(
            api_key=key,
            admin_api_key="",
            base_url=self.url,
            max_retries=0,
            http_client=openai.DefaultAsyncHttpxClient(**http_settings()),
        )
        _ = client.chat.completions  # Its first use imports a great deal.
        return client

    def headers(self) -> dict[str, Any]:
        return {}

    async def send(self, client: Any, ask: LLMRequest, strict: bool) -> Any:
        system, more = ask.system, dict[str, Any]()
        if strict and ask.schema is not None:
            schema = native_schema.as_object(ask.schema)
            system = joined(system, native_schema.instruction(schema))
            if schema.get("type") == "object":
                closed = native_schema.closed(schema, _ENFORCED, all_required=True)
                form = {
                    "name": "reply",
                    "strict": bool(closed),
                    "schema": closed or schema,
                }
                more["response_format"] = {"type": "json_schema", "json_schema": form}
        if ask.tools:
            more["tools"] = [
                {"type": "function", "function": spec} for spec in ask.tools
            ]
        if ask.temperature is not None:
            more["temperature"] = ask.temperature
        # OpenAI's newer models refuse the old name, and some servers know only that one.
        cap = "max_completion_tokens" if self._is_openai else "max_tokens"
        more[cap] = ask.max_tokens or MAX_TOKENS
        opening = [{"role": "system", "content": system}] if system else []
        return await client.chat.completions.create(
            model=ask.model,
            messages=opening + list(map(_turn, ask.messages)),
            extra_headers=self.headers(),
            **more,
        )

    def read(self, response: Any) -> LLMReply:
        choice, usage = response.choices[0], response.usage
        message = choice.message
        cached = getattr(usage, "prompt_tokens_details", None)
        reason = _FINISH_REASONS.get(choice.finish_reason, "stop")
        return LLMReply(
            message.refusal or text_of({"content": message.content}),
            _count(usage, "prompt_tokens"),
            _count(usage, "completion_tokens"),
            [_call(call) for call in message.tool_calls or ()],
            "refusal" if message.refusal else reason,
            response.model,
            _count(cached, "cached_tokens"),
            _count(cached, "cache_write_tokens"),
        )


class OpenRouter(OpenAI):
    provider = "openrouter"
    fallback_model = DEFAULT_ALIAS

    def model_id(self, name: str | None) -> str | None:
        if name is None or name not in ALIASES:
            return name
        line, _, minor = ALIASES[name].rpartition("-")
        return f"anthropic/{line}.{minor}"

    def headers(self) -> dict[str, Any]:
        """Leave out what the SDK takes from the environment for OpenAI itself."""
        from openai import omit

        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        names = [line.partition(":")[0].strip() for line in custom if ":" in line]
        headers: dict[str, Any] = {
            name: omit
            for name in ["OpenAI-Organization", "OpenAI-Project", *names]
            if name.lower() != "authorization"
        }
        return headers | {"Authorization": f"Bearer {self._key() or NO_KEY}"}


def _count(usage: Any, name: str) -> int:
    return int(getattr(usage, name, None) or 0)


def _call(call: Any) -> dict[str, Any]:
    return tool_call(call.id, call.function.name, call.function.arguments)


def _turn(message: Message) -> Message:
    if not message.get("tool_calls"):
        return message
    calls = [
        {
            "id": call["id"],
            "type": "function",
            "function": {"name": call["name"], "arguments": as_text(call["arguments"])},
        }
        for call in message["tool_calls"]
    ]
    return {**message, "content": message["content"] or None, "tool_calls": calls}
