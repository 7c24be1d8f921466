"""The host's side of one turn of a conversation."""

from dataclasses import replace
from itertools import count
from typing import Any

from slop_runtime.base.errors import SchemaError
from slop_runtime.base.requests import Request
from slop_runtime.llm import text_tools, turns
from slop_runtime.llm.exchange import Exchanges, first_ask, require_whole, why_cut_off
from slop_runtime.llm.messages import LLMReply, LLMRequest, assistant
from slop_runtime.llm.routing import Route
from slop_runtime.llm.tool_calls import objection_to, tool_message
from slop_runtime.spec.model_calls import ATTEMPTS

_NOT_RUN = "not run, because another call was wrong. Make this one again too."


async def answer_turn(
    exchanges: Exchanges, request: Request, route: Route, repairs: int
) -> Any:
    given = request.kwargs
    messages = request.args[0] if request.args else given["messages"]
    ask = first_ask(request, route, messages, given.get("schema"))
    reply = await _reply(exchanges, request, route, ask)
    if request.name != "models.chat":
        return turns.turn_answer(reply)
    # The program runs a chat's calls itself, so it must be given only good ones.
    for repair in count():
        objections = [objection_to(call, ask.tools) for call in reply.tool_calls]
        if not any(objections):
            break
        if repair >= repairs:
            why = next(filter(None, objections))
            raise SchemaError(
                f"the model's tool calls kept failing: {why}",
                data={"tool_calls": reply.tool_calls},
            )
        told = [
            tool_message(call, f"Error: {objection or _NOT_RUN}")
            for call, objection in zip(reply.tool_calls, objections)
        ]
        asked = assistant(reply.text, reply.tool_calls, reply.reasoning)
        ask = replace(ask, messages=[*ask.messages, asked, *told])
        reply = await _reply(exchanges, request, route, ask)
    return turns.chat_answer(reply)


async def _reply(
    exchanges: Exchanges, request: Request, route: Route, ask: LLMRequest
) -> LLMReply:
    by_text = bool(ask.tools) and not route.backend.native_tools
    if by_text:
        ask = text_tools.with_protocol(ask)
    # A flow calls a function no more often than its `retry:` says.
    once = request.name == "llm.stake" and route.backend.provider is None
    attempts = request.kwargs.get("attempts", 1 if once else ATTEMPTS)
    reply = await exchanges.reply(request, route, ask, attempts, False)
    calls = reply.tool_calls
    if by_text and not calls:
        calls = text_tools.written_calls(reply.text, request.id)
    # A chat reports cut-off text by its `finish_reason`; a cut-off call is useless.
    if request.name != "models.chat" or calls or reply.finish_reason != "length":
        require_whole(reply)
    elif reply.thinking_tokens and request.run is not None:
        request.run.warn(why_cut_off(reply))
    return replace(
        reply,
        tool_calls=turns.offered_calls(calls, request),
        input_tokens=request.usage.input_tokens,
        output_tokens=request.usage.output_tokens,
        model=reply.model or route.model,
    )
