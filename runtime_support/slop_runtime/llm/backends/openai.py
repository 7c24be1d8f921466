"""The backends on OpenAI's SDK: OpenAI, Azure, OpenRouter and compatible servers."""

import os
from typing import Any

from slop_runtime.base.errors import ModelError
from slop_runtime.base.extras import require
from slop_runtime.llm.backends import chat_completions as chat
from slop_runtime.llm.backends.choices import Choices, Form
from slop_runtime.llm.backends.responses import LEAST_MAX_TOKENS, Responses
from slop_runtime.llm.backends.sdk import NO_KEY, SdkBackend, http_client
from slop_runtime.llm.backends.wire import Wire
from slop_runtime.llm.messages import LLMRequest
from slop_runtime.spec.model_calls import ALIASES, DEFAULT_ALIAS, MAX_TOKENS

UNNAMED_MODEL = "default"
"""For a server that has one model loaded, and so takes any name."""
_OPENAIS_HOSTS = (
    ".openai.com",
    ".openai.azure.com",
    ".openai.azure.us",
    ".cognitiveservices.azure.com",
    ".services.ai.azure.com",
)


class OpenAI(SdkBackend):
    provider = "openai"

    @property
    def is_openai(self) -> bool:
        """Whether this is OpenAI itself or Azure, and no merely compatible server."""
        classes = (kind.__name__ for kind in type(self.given_client).__mro__)
        return self.host.endswith(_OPENAIS_HOSTS) or "BaseAzureClient" in classes

    def model_id(self, name: str | None) -> str | None:
        if name is None and self.url.rstrip("/") == self.row.default_url:
            raise ModelError("OpenAI needs a model's name: pass --model or model=")
        return name or UNNAMED_MODEL

    def connect(self, key: str) -> Any:
        openai = require("openai", ModelError)
        client = openai.AsyncOpenAI(
            api_key=key,
            base_url=self.url,
            max_retries=0,
            http_client=http_client(openai),
        )
        client.admin_api_key = ""  # The SDK reads one from the environment.
        _ = client.chat.completions, client.responses  # These import a great deal.
        return client

    def wire(self, ask: LLMRequest, strict: bool, choices: Choices) -> Wire:
        kinds: list[type[Wire]]
        if self.host == "openrouter.ai":
            kinds = [chat.OpenRouterChat]
        elif not self.is_openai:
            # A gateway may pass on OpenAI's refusal of tools in chat completions.
            usual = chat.SelfHostedChat if self.is_self_hosted else chat.ChatCompletions
            kinds = [usual, Responses] if ask.tools else [usual]
        elif (ask.max_tokens or MAX_TOKENS) < LEAST_MAX_TOKENS and not ask.tools:
            kinds = [chat.OpenAIChat, Responses]
        else:
            kinds = [Responses, chat.OpenAIChat]
        part = "api" if self.is_openai else "gateway's api"
        kind: type[Wire] = choices.pick(part, *map(Form, kinds))
        return kind(ask, strict, choices)


class OpenRouter(OpenAI):
    provider = "openrouter"
    fallback_model = DEFAULT_ALIAS

    def model_id(self, name: str | None) -> str | None:
        if name is None or name not in ALIASES:
            return name
        line, _, minor = ALIASES[name].rpartition("-")
        return f"anthropic/{line}.{minor}"

    def has_list_price(self, model: str) -> bool:
        return True

    def wire(self, ask: LLMRequest, strict: bool, choices: Choices) -> Wire:
        return chat.OpenRouterChat(ask, strict, choices)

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
