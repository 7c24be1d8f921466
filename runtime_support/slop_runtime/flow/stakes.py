"""One stake: its model turns, its tool calls and its retries."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from slop_runtime.base.errors import ModelError, RunError, SchemaError, ServiceError
from slop_runtime.base.requests import Request
from slop_runtime.flow.contracts import Contract
from slop_runtime.flow.expressions import is_number, text_of
from slop_runtime.llm import streams
from slop_runtime.llm.messages import LLMRequest, assistant
from slop_runtime.llm.tool_calls import Call, is_refusal, objection_to, tool_message
from slop_runtime.llm.turns import as_reply, turn_request
from slop_runtime.spec.flows import MAX_TOOL_CALLS
from slop_runtime.spec.versions import FIRST_RULES

if TYPE_CHECKING:
    from slop_runtime.flow.agent import Agent

_BACKOFF_SECONDS = (1, 2, 4, 8)
_LONGEST_WAIT = 120


@dataclass(eq=False)
class Stake:
    agent: Agent
    task: str
    request: LLMRequest
    contract: Contract | None
    recipients: list[str]
    retry: int | None
    """The agent's `retry:`, if it has one."""
    round: int = 0
    in_flight: bool = False
    reply: str = ""
    _turn: Request | None = None

    @property
    def order(self) -> tuple[int, int]:
        """Replies count as having arrived in this order, whatever their latency."""
        return self.round, self.agent.index

    @property
    def attempts(self) -> int:
        return self.retry or 1

    async def perform(self) -> None:
        for attempt in range(1, self.attempts + 1):
            try:
                self.reply = await self._converse()
                return self._check()
            except (ModelError, ServiceError) as failure:
                if self._turn is not None:
                    streams.retract(self._turn, failure.message)
                if attempt == self.attempts:
                    raise self._given_up(failure) from failure.__cause__ or failure
                self.agent.report("retrying", failure.message)
                wait = _wait_after(attempt, failure)
            await self.agent.flow.rt.sleep(wait)

    def _check(self) -> None:
        if breach := self.contract and self.contract.breach(self.reply):
            message = f"the reply breaks the output contract: {breach}"
            raise SchemaError(message, code="E411", data=self.reply)

    def _given_up(self, failure: RunError) -> RunError:
        tries = f" after {self.attempts} attempts" if self.attempts > 1 else ""
        what = f"{self.agent.name} could not stake `{self.task}`{tries}"
        if failure.code == "E411":
            code, why = "E411", failure.message
        else:
            label = "E401" if isinstance(failure, ModelError) else "E405"
            code, why = "E406", f"{failure.message} ({label})"
        # The class tells a host what happened, such as a rate limit. Its own
        # subclasses may take other arguments, so the nearest of ours stands in.
        kinds = type(failure).__mro__
        kind = next(k for k in kinds if k.__module__ == RunError.__module__)
        error: RunError = kind(f"{what}: {why}", code=code, data=failure.data)
        return error

    async def _converse(self) -> str:
        await self.agent.equip(self)
        flow, request = self.agent.flow, self.request
        calls_left = MAX_TOOL_CALLS
        while True:
            # `retry:` replaces a provider's usual retries, so that they never multiply.
            tries = {} if self.retry is None else {"attempts": 1}
            self._turn = turn_request(flow.rt, "llm.stake", request, **tries)
            reply = as_reply(await self._turn, self._turn)
            flow.spending.spend(reply.input_tokens + reply.output_tokens)
            calls = reply.tool_calls[:calls_left]
            if not calls:
                return reply.text
            streams.retract(self._turn, "the model went on to call a tool")
            calls_left -= len(calls)
            asked = assistant(reply.text, calls, reply.reasoning)
            answers = [tool_message(call, await self._use_tool(call)) for call in calls]
            request = replace(request, messages=[*request.messages, asked, *answers])

    async def _use_tool(self, call: Call) -> str:
        """What the model is told. Arguments that it can correct do not fail the attempt."""
        checks = self.agent.flow.rt.rules != FIRST_RULES
        if objection := objection_to(call, self.request.tools if checks else []):
            return f"Error: {objection}"
        self.agent.report("tool", call["name"])
        tools = self.agent.flow.rt.tools
        method = tools.service_behind(call["name"])
        request = Request(
            method or call["name"],
            kwargs=dict(call["arguments"]),
            kind="service" if method else "tool",
            agent=self.agent.name,
            by_model=checks,
        )
        try:
            return text_of(await tools.send(request))
        except ServiceError as failure:
            if not is_refusal(failure):
                raise
            return f"Error: {failure.message}"


def _wait_after(attempt: int, failure: RunError) -> float:
    backoff = _BACKOFF_SECONDS[min(attempt, len(_BACKOFF_SECONDS)) - 1]
    asked: Any = isinstance(failure.data, dict) and failure.data.get("retry_after")
    return max(backoff, min(asked, _LONGEST_WAIT)) if is_number(asked) else backoff
