"""Stand-ins for what the server holds: its MCP servers, the store and the client's model."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, MutableMapping
from functools import partial
from typing import Any

from slop_runtime.base.errors import ModelError
from slop_runtime.base.requests import CURRENT_REQUEST
from slop_runtime.builtins import memory_file
from slop_runtime.llm.attachments import parts_in
from slop_runtime.llm.messages import LLMReply, LLMRequest, joined, text_of
from slop_runtime.spec.model_calls import MAX_TOKENS
from slopc.mcp_server.worker.channel import Channel

CHARACTERS_PER_TOKEN = 4
"""Sampling reports no usage, so token budgets go by an estimate."""


class RemoteServer:
    def __init__(self, channel: Channel, name: str) -> None:
        self._ask = partial(channel.ask, "call", name)
        self._describe = partial(channel.ask, "describe", name)

    async def _describe_tools(self) -> Any:
        return await asyncio.wrap_future(self._describe())

    def __getattr__(self, tool: str) -> Callable[..., Awaitable[Any]]:
        async def call(*args: Any, **kwargs: Any) -> Any:
            request = CURRENT_REQUEST.get()
            assert request is not None and request.run is not None
            declared = request.run.declared
            form = declared.form_of(request) if declared else None
            asked = self._ask(tool, list(args), kwargs, form)
            value, warnings = await asyncio.wrap_future(asked)
            for warning in warnings:
                request.run.warn(warning)
            return value

        return call


class RemoteStore(MutableMapping[str, Any]):
    def __init__(self, channel: Channel) -> None:
        self._ask = channel.ask

    def __getitem__(self, key: str) -> Any:
        entry = self._ask("get", key).result()
        if entry is None:
            raise KeyError(key)
        return memory_file.decode(**entry)

    def __setitem__(self, key: str, value: Any) -> None:
        self._ask("set", key, memory_file.encode(value)).result()

    def __delitem__(self, key: str) -> None:
        self._ask("set", key, None).result()

    def __iter__(self) -> Iterator[str]:
        keys: list[str] = self._ask("keys").result()
        return iter(keys)

    def __len__(self) -> int:
        return sum(1 for _ in self)


async def sample(channel: Channel, request: LLMRequest) -> LLMReply:
    if parts_in(request.messages):
        raise ModelError(
            "sampling takes text only: for attachments, choose a provider with --llm"
        )
    turns = [(message["role"], text_of(message)) for message in request.messages]
    system = joined(request.system, *(text for role, text in turns if role == "system"))
    question = {
        "messages": [
            {
                "role": "assistant" if role == "assistant" else "user",
                "content": {"type": "text", "text": text},
            }
            for role, text in turns
            if role != "system"
        ],
        "systemPrompt": system or None,
        "maxTokens": request.max_tokens or MAX_TOKENS,
        "temperature": request.temperature,
        "modelPreferences": request.model and {"hints": [{"name": request.model}]},
    }
    given = {name: part for name, part in question.items() if part is not None}
    reply = await asyncio.wrap_future(channel.ask("sample", given))
    asked = len(request.system or "") + sum(len(text) for _, text in turns)
    return LLMReply(
        **reply,
        input_tokens=-(-asked // CHARACTERS_PER_TOKEN),
        output_tokens=-(-len(reply["text"]) // CHARACTERS_PER_TOKEN),
    )
