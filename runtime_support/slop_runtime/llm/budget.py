"""Holds model calls to the run's limits on tokens and cost.

While a call is in flight, the most that it is likely to take is set aside. Calls overlap
only while all of that fits the budget, so near the limit they go one at a time, each
with its reply capped at what is left.
"""

import math
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import replace

from slop_runtime.base.errors import LimitExceeded
from slop_runtime.base.requests import Request
from slop_runtime.core.run import Run
from slop_runtime.llm.messages import LLMReply, LLMRequest, as_text, text_of
from slop_runtime.llm.prices import PriceBook
from slop_runtime.llm.routing import Route
from slop_runtime.spec import prices
from slop_runtime.spec.model_calls import MAX_TOKENS

BYTES_PER_TOKEN = 2
"""Half of what prose has, so that the guess at a prompt's tokens errs on the high side."""
MOST_CHARACTERS_PER_TOKEN = 8
ROUNDING = 1e-12

Share = tuple[int, float]
"""Tokens and dollars."""


class InFlight:
    """What is set aside for calls in flight. Runs that share a budget share this."""

    def __init__(self) -> None:
        self.shares: list[Share] = []
        self.largest = LLMReply()
        """The most tokens in and out that any one reply has had."""
        self._waiting: deque[Future[None]] = deque()

    def release(self, share: Share) -> None:
        self.shares.remove(share)
        while self._waiting:
            waiter = self._waiting.popleft()
            if waiter.set_running_or_notify_cancel():
                waiter.set_result(None)

    def note(self, reply: LLMReply) -> None:
        self.largest = LLMReply(
            "",
            max(self.largest.input_tokens, reply.input_tokens),
            max(self.largest.output_tokens, reply.output_tokens),
        )

    async def until_released(self) -> None:
        import asyncio

        waiter: Future[None] = Future()
        self._waiting.append(waiter)
        if self.shares:
            await asyncio.wrap_future(waiter)


class SpendingLimits:
    def __init__(self, run: Run, price_book: PriceBook) -> None:
        self._run = run
        self._price_book = price_book
        self.in_flight = InFlight()

    async def within(
        self,
        request: Request,
        route: Route,
        attempt: Callable[[LLMRequest], Awaitable[LLMReply]],
        ask: LLMRequest,
    ) -> LLMReply:
        """Make the attempt once there is room, with its reply capped at what is left."""
        price = prices.FREE
        if self._run.limits.cost is not None:
            listed = await self._price_book.price(route, request)
            price = listed or _no_price(route.model)
        while not self._has_room(share := self._share(ask, price)):
            await self._run.host.need_loop()
            await self.in_flight.until_released()
        least = _least_tokens(ask) if route.backend.provider else 0
        cap, binding = self._cap(price, least)
        if least and cap < 1:
            self._run.meter.exceed(binding)
        capped = cap < (ask.max_tokens or MAX_TOKENS)
        if capped:
            ask = replace(ask, max_tokens=max(int(cap), 1))
        self.in_flight.shares.append(share)
        try:
            reply = await attempt(ask)
        finally:
            self.in_flight.release(share)
        self.in_flight.note(reply)
        if not (reply.input_tokens or reply.output_tokens or route.backend.free):
            self._run.warn(
                "a reply came with no token counts, so it counts as 0 tokens; limits on"
                " tokens and cost need them (a model function gives them in an LLMReply)"
            )
        tokens_left, cost_left = self._left()
        if tokens_left < 0 or cost_left < -ROUNDING:
            self._run.meter.exceed("tokens" if tokens_left < 0 else "cost")
        if capped and reply.finish_reason == "length":
            self._run.meter.exceed(binding)
        return reply

    def _left(self) -> tuple[float, float]:
        limits, usage = self._run.limits, self._run.meter.usage
        return (
            math.inf if limits.tokens is None else limits.tokens - usage.tokens,
            math.inf if limits.cost is None else limits.cost - usage.cost,
        )

    def _share(self, ask: LLMRequest, price: prices.Price) -> Share:
        sent = as_text([ask.system, ask.messages, ask.tools, ask.schema])
        prompt = len(sent.encode(errors="replace")) // BYTES_PER_TOKEN
        worst = LLMReply(
            "",
            max(prompt, self.in_flight.largest.input_tokens),
            ask.max_tokens or max(MAX_TOKENS, self.in_flight.largest.output_tokens),
        )
        return worst.input_tokens + worst.output_tokens, price(worst)

    def _has_room(self, share: Share) -> bool:
        tokens, cost = map(sum, zip(share, *self.in_flight.shares))
        tokens_left, cost_left = self._left()
        return not self.in_flight.shares or (
            tokens <= tokens_left and cost <= cost_left
        )

    def _cap(self, price: prices.Price, prompt: int) -> tuple[float, str]:
        """The most output tokens that the budget can pay for, and which limit says so."""
        tokens_left, cost_left = self._left()
        if prompt:
            tokens_left -= prompt
            cost_left -= price(LLMReply("", prompt))
        per_token = price(LLMReply("", 0, 1000)) / 1000
        affordable = cost_left / per_token if per_token else math.inf
        return min((tokens_left, "tokens"), (affordable, "cost"))


def _least_tokens(ask: LLMRequest) -> int:
    """A provider bills a prompt whatever the cap on the reply. This guess errs low."""
    texts = [ask.system or "", *map(text_of, ask.messages)]
    return 1 + sum(map(len, texts)) // MOST_CHARACTERS_PER_TOKEN


def _no_price(model: str | None) -> prices.Price:
    why, fix = prices.why_no_price(model)
    raise LimitExceeded(f"the run has a cost limit, but {why}: {fix}", limit="cost")
