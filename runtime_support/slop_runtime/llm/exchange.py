"""One exchange with a model: counted, priced, held to the limits and retried.

Prices, spending limits and retries each load when a run first needs them.
"""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from slop_runtime.base import parts
from slop_runtime.base.errors import RefusalError, TokenLimitError
from slop_runtime.base.requests import Request
from slop_runtime.core.run import Run
from slop_runtime.llm.backends.base import Billed, Transient
from slop_runtime.llm.messages import LLMReply, LLMRequest, Message
from slop_runtime.llm.routing import Route
from slop_runtime.schemas.reasons import show

if TYPE_CHECKING:
    from slop_runtime.llm.budget import SpendingLimits
    from slop_runtime.llm.prices import PriceBook


class Exchanges:
    def __init__(self, run: Run) -> None:
        self._run = run

    @cached_property
    def _price_book(self) -> PriceBook:
        from slop_runtime.llm.prices import PriceBook

        return PriceBook(self._run)

    @cached_property
    def spending(self) -> SpendingLimits:
        from slop_runtime.llm.budget import SpendingLimits

        return SpendingLimits(self._run, self._price_book)

    async def reply(
        self,
        request: Request,
        route: Route,
        ask: LLMRequest,
        attempts: int,
        strict: bool,
    ) -> LLMReply:
        attempt = partial(self._counted, request, route, strict)
        if self._run.limits.tokens is not None or self._run.limits.cost is not None:
            attempt = partial(self.spending.within, request, route, attempt)
        if ask.stream:
            attempt = partial(_shown, request, attempt)
        try:
            return await attempt(ask)
        except Transient as failure:
            first = failure
        await self.preload(request, "tenacity")
        from slop_runtime.llm.retries import retry

        return await retry(self._run, partial(attempt, ask), first, attempts)

    def would_block(self, module: str) -> bool:
        """Whether importing this slow module here would stall an event loop."""
        return not self._run.host.inline and module not in sys.modules

    async def preload(self, request: Request, module: str) -> None:
        if self.would_block(module):
            await self._run.host.invoke(request, import_module, module)

    async def _counted(
        self, request: Request, route: Route, strict: bool, ask: LLMRequest
    ) -> LLMReply:
        meter = self._run.meter
        meter.reserve(request)
        failure = None
        try:
            reply = await route.backend.reply(ask, request, self._run, strict)
        except Billed as billed:
            failure, reply = billed.failure, billed.usage
        if reply.input_tokens or reply.output_tokens or reply.cost:
            meter.spend(request, reply.input_tokens, reply.output_tokens, 0.0)
            meter.spend(
                request, 0, 0, await self._price_book.cost(route, request, reply)
            )
        _describe(request.details, reply)
        if failure is not None:
            request.details["finish_reason"] = "error"
            raise failure
        request.details["reply"] = reply.text
        if len(reply.text) > self._run.max_size:
            meter.exceed("value_size")
        return reply


async def _shown(
    request: Request,
    attempt: Callable[[LLMRequest], Awaitable[LLMReply]],
    ask: LLMRequest,
) -> LLMReply:
    try:
        reply = await attempt(ask)
    except Transient as failure:
        parts.streams.retract(request, failure.error.message)
        raise
    if reply.finish_reason != "refusal":
        parts.streams.complete(request, reply.text)
    return reply


def _describe(details: dict[str, Any], reply: LLMReply) -> None:
    """For spans: the last reply's model and ending, and the tokens of all of them."""
    details.update(response_model=reply.model, finish_reason=reply.finish_reason)
    for name in ("cache_read_tokens", "cache_write_tokens"):
        details[name] = details.get(name, 0) + getattr(reply, name)


def first_ask(
    request: Request,
    route: Route,
    messages: list[Message],
    schema: dict[str, Any] | None,
) -> LLMRequest:
    given = request.kwargs
    ask = LLMRequest(
        # Copies, because a model function may edit what it is given.
        [dict(message) for message in messages],
        given.get("system"),
        route.model,
        schema,
        request.agent,
        given.get("tools") or [],
        given.get("temperature", route.temperature),
        given.get("max_tokens", route.max_tokens),
        given.get("thinking", route.thinking),
        given.get("cache", route.cache),
        given.get("stream") and bool(request.run and request.run.on_event),
    )
    request.details.update(
        provider=route.backend.provider,
        model=ask.model,
        system=ask.system,
        prompt=ask.prompt,
        messages=messages,
        schema=schema,
    )
    return ask


def why_cut_off(reply: LLMReply) -> str:
    what = "the reply was cut off at its token limit"
    if not reply.thinking_tokens:
        return f"{what}; raise max_tokens or ask for less"
    return (
        f"{what}, and thinking took about {reply.thinking_tokens} of its tokens;"
        ' raise max_tokens, or set `thinking` to "low" or false'
    )


def require_whole(reply: LLMReply) -> None:
    if reply.finish_reason == "length":
        raise TokenLimitError(why_cut_off(reply), data={"reply": reply.text})
    if reply.finish_reason == "refusal":
        said = f": {show(reply.text)}" if reply.text else ""
        raise RefusalError(f"the model refused{said}", data={"reply": reply.text})
