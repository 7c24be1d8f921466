"""Asks the client's own model, in whichever way its version of the protocol has.

Older clients take a request from the server. Newer ones are sent the questions as the
tool's result, and call the tool again with the answers; the run waits in between.
"""

import asyncio
import secrets
from collections.abc import Callable, Coroutine
from itertools import count
from typing import Any

from mcp import types
from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError

from slop_runtime.base.errors import ModelError
from slop_runtime.spec.backends import PROVIDERS
from slopc.mcp_server.wire import Message

ANSWERS_BY_CALLING_AGAIN = "2026-07-28"
"""The first version of the protocol in which a server sends no requests."""
GATHERING_SECONDS = 0.05
"""Clients allow few rounds, so questions that are asked together go out together."""
UNCOLLECTED_REPORTS = 16
"""A run may end while it waits. Its client may still come back for the report."""

_NO_SAMPLING = (
    "this MCP client does not offer its model (sampling): pass `adapter` as"
    f" {', '.join(PROVIDERS)} or echo, or start `slopc mcp` with --llm, or with a"
    " provider's key in its environment"
)


class Sampler:
    """The model of one run."""

    def __init__(self, context: Context[Any, Any]) -> None:
        self._context = context
        self._numbers = count()
        self._answers: dict[str, asyncio.Future[Any]] = {}
        self.unsent: dict[str, Any] = {}
        self.stirred = asyncio.Event()

    @property
    def is_offered(self) -> bool:
        capabilities = self._context.client_capabilities
        return capabilities is not None and capabilities.sampling is not None

    async def sample(self, question: Message) -> Message:
        if not self.is_offered:
            raise ModelError(_NO_SAMPLING)
        params = types.CreateMessageRequestParams.model_validate(question)
        request = types.CreateMessageRequest(params=params)
        if (self._context.protocol_version or "") >= ANSWERS_BY_CALLING_AGAIN:
            reply = await self._by_next_call(request)
        else:
            reply = await self._by_request(request)
        blocks = reply.content if isinstance(reply.content, list) else [reply.content]
        return {
            "text": "".join(block.text for block in blocks if block.type == "text"),
            "model": reply.model,
            "finish_reason": "length" if reply.stop_reason == "maxTokens" else "stop",
        }

    async def _by_request(self, request: types.CreateMessageRequest) -> Any:
        session = self._context.session
        try:
            return await session.send_request(request, types.CreateMessageResult)
        except MCPError as refusal:
            raise ModelError(f"the client's model did not answer: {refusal}") from None

    async def _by_next_call(self, request: types.CreateMessageRequest) -> Any:
        key = str(next(self._numbers))
        self._answers[key] = answer = asyncio.get_running_loop().create_future()
        self.unsent[key] = request
        self.stirred.set()
        return await answer

    def take_answers(self, responses: Any) -> None:
        """Settle each question that was sent."""
        for key in set(self._answers) - set(self.unsent):
            answer, reply = self._answers.pop(key), (responses or {}).get(key)
            if answer.done():
                continue
            if hasattr(reply, "stop_reason"):
                answer.set_result(reply)
            else:
                answer.set_exception(ModelError("the client's model did not answer"))


Running = tuple[Sampler, asyncio.Task[Message]]


class SampledRuns:
    """The runs that wait for their client to call again."""

    def __init__(self) -> None:
        self._waiting: dict[str, Running] = {}

    async def advance(
        self,
        context: Context[Any, Any],
        start: Callable[[Sampler], Coroutine[Any, Any, Message]],
    ) -> Message | types.InputRequiredResult:
        """Start a run or go on with one, up to its report or its next questions."""
        if context.request_state is None:
            sampler = Sampler(context)
            task = asyncio.create_task(start(sampler))
            task.add_done_callback(lambda _: sampler.stirred.set())
        elif context.request_state in self._waiting:
            sampler, task = self._waiting.pop(context.request_state)
            sampler.take_answers(context.input_responses)
        else:
            gone = ModelError(
                "the run that asked these questions is over: start it again"
            )
            return {"error": gone.as_json()}
        try:
            await sampler.stirred.wait()
            await asyncio.wait([task], timeout=GATHERING_SECONDS)
        except asyncio.CancelledError:
            task.cancel()
            raise
        if task.done():
            return task.result()
        sampler.stirred.clear()
        questions, sampler.unsent = sampler.unsent, {}
        state = secrets.token_hex(16)
        self._waiting[state] = sampler, task
        ended = [key for key, (_, run) in self._waiting.items() if run.done()]
        for key in ended[:-UNCOLLECTED_REPORTS]:
            del self._waiting[key]
        return types.InputRequiredResult(input_requests=questions, request_state=state)
