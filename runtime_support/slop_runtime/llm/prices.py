"""What a model charges: the host's `prices=`, or else the genai-prices list."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib import import_module
from typing import Any

from slop_runtime.base.errors import InputError
from slop_runtime.base.extras import how_to_install
from slop_runtime.base.requests import Request
from slop_runtime.core.run import Run
from slop_runtime.llm.messages import LLMReply
from slop_runtime.llm.routing import Route
from slop_runtime.spec.backends import BACKENDS
from slop_runtime.spec.model_calls import ALIASES

Price = Callable[[LLMReply], float]
"""The cost of a reply, in US dollars."""


def flat_price(per_input: float, per_output: float, reply: LLMReply) -> float:
    return (reply.input_tokens * per_input + reply.output_tokens * per_output) / 1e6


FREE: Price = partial(flat_price, 0, 0)
_LISTED: dict[tuple[str, str | None], Price | None] = {}
"""What the list has said, by model and provider."""


class PriceBook:
    """The prices that one run has needed."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._found: dict[Route, Price | None] = {}

    async def price(self, route: Route, request: Request) -> Price | None:
        if route not in self._found:
            self._found[route] = await self._find(route, request)
        return self._found[route]

    async def cost(self, route: Route, request: Request, reply: LLMReply) -> float:
        """The host's own price wins over what was reported, and that over the list."""
        if reply.cost is not None and self._given(route) is None:
            return reply.cost
        if route.model is None and reply.model is not None:
            route = route._replace(model=reply.model)
        if price := await self.price(route, request):
            return price(reply)
        for usage in (self._run.meter.usage, request.usage):
            usage.unpriced_calls += 1
        if route.model is not None and route.backend.has_list_price(route.model):
            why, fix = why_no_price(route.model)
            self._run.warn(
                f"the cost is unknown, and `usage.cost` leaves calls out, since {why}: {fix}"
            )
        return 0.0

    def _given(self, route: Route) -> Price | None:
        return host_price(self._run.options.get("prices"), route.name, route.model)

    async def _find(self, route: Route, request: Request) -> Price | None:
        given = self._given(route)
        if route.backend.free:
            return FREE
        if given is not None or route.model is None:
            return given
        if not route.backend.has_list_price(route.model):
            return None
        row = BACKENDS.get(route.backend.provider or "")
        listing = route.model, row.price_list if row else None
        if listing not in _LISTED:
            _LISTED[listing] = await self._run.host.invoke(
                request, _listed_price, *listing
            )
        return _LISTED[listing]


def why_no_price(model: str | None) -> tuple[str, str]:
    """The reason, and what to do."""
    fix = "give its price with prices={name: (dollars per million tokens in, out)}"
    if model is None:
        return "the model has no name", f"name it with model= and {fix}"
    if list_name() is None:
        fix = f"install {how_to_install('genai_prices')}; or {fix}"
    return f"the price of `{model}` is unknown", fix


def host_price(prices: Mapping[str, Any] | None, *names: str | None) -> Price | None:
    for name in names:
        if prices and name is not None and name in prices:
            match prices[name]:
                case (int() | float() as given, int() | float() as got) if (
                    given >= 0 and got >= 0
                ):
                    return partial(flat_price, given, got)
            raise InputError(
                f"the price of `{name}` must be two numbers: dollars per million"
                " tokens in, and out"
            )
    return None


def list_name() -> str | None:
    """The price list that is installed."""
    from importlib.metadata import version

    try:
        import_module("genai_prices")
    except ImportError:
        return None
    return f"genai-prices {version('genai-prices')}"


@cache
def dearest_listed(model: str) -> Price | None:
    """Some models cost less at some hours, which a bound cannot count on."""
    from datetime import UTC, datetime

    provider = "openrouter" if "/" in model else None
    hours = (datetime.now(UTC).replace(hour=hour) for hour in range(0, 24, 2))
    listed = (_listed_price(model, provider, hour) for hour in hours)
    sample = LLMReply("", 1000, 1000)
    return max(filter(None, listed), key=lambda price: price(sample), default=None)


def _listed_price(model: str, provider: str | None, at: Any = None) -> Price | None:
    """This blocks for a moment on first use, and never touches the network."""
    try:
        from genai_prices import Usage, calc_price
    except ImportError:
        return None

    def price(reply: LLMReply) -> float:
        cached = min(reply.cache_read_tokens, reply.input_tokens)
        usage = Usage(
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cache_read_tokens=cached,
            cache_write_tokens=min(
                reply.cache_write_tokens, reply.input_tokens - cached
            ),
        )
        listed = calc_price(
            usage,
            ALIASES.get(model, model),
            provider_id=provider,
            genai_request_timestamp=at,
        )
        return float(listed.total_price)

    try:
        # The list has models with no figures, which must not count as free.
        known = price(LLMReply("", 1000, 1000)) > 0 or model.endswith(":free")
    except LookupError:
        return None
    return price if known else None
