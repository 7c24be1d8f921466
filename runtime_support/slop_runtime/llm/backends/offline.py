"""Backends that ask no model and cost nothing."""

import json
from collections.abc import Mapping

from slop_runtime.base.requests import Request
from slop_runtime.core.run import Run
from slop_runtime.llm.backends.base import Backend
from slop_runtime.llm.messages import LLMReply, LLMRequest
from slop_runtime.schemas.placeholders import placeholder

ECHOED_CHARACTERS = 200
MOCK_REPLY = "[MOCK] Default test response\nCONFIDENCE: 0.9"


class Echo(Backend):
    """Repeats the start of the prompt, or gives a placeholder that fits the schema."""

    free = True
    native_tools = True  # So that a prompt which quotes a call does not make one.

    def words(self, ask: LLMRequest) -> str:
        return f"[ECHO] Received task: {ask.prompt[:ECHOED_CHARACTERS]}"

    async def reply(
        self, ask: LLMRequest, request: Request, run: Run, strict: bool
    ) -> LLMReply:
        if ask.schema is None:
            return LLMReply(self.words(ask))
        written = json.dumps(placeholder(ask.schema))
        return LLMReply(
            written if strict else f"```json\n{written}\n```\n{self.words(ask)}"
        )


class Mock(Echo):
    """Gives each agent of a flow its own fixed reply, and the others a default one."""

    native_tools = False

    def __init__(self, replies: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._replies = dict(replies or {})

    def words(self, ask: LLMRequest) -> str:
        return MOCK_REPLY

    async def reply(
        self, ask: LLMRequest, request: Request, run: Run, strict: bool
    ) -> LLMReply:
        if ask.agent in self._replies:
            return LLMReply(self._replies[ask.agent])
        return await super().reply(ask, request, run, strict)
