"""What a model charges: the host's `prices=`, or else the genai-prices list."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

from slop_runtime.base.errors import InputError
from slop_runtime.base.extras import how_to_install
from slop_runtime.spec.model_calls import ALIASES


class Tokens(NamedTuple):
    input_tokens: int
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


Counted = Any
"""`Tokens`, or a reply, which has the same fields."""
Price = Callable[[Counted], float]
"""The cost of a reply, in US dollars."""


def flat_price(per_input: float, per_output: float, reply: Counted) -> float:
    return (
        float(reply.input_tokens * per_input + reply.output_tokens * per_output) / 1e6
    )


FREE: Price = partial(flat_price, 0, 0)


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
    listed = (listed_price(model, provider, hour) for hour in hours)
    sample = Tokens(1000, 1000)
    return max(filter(None, listed), key=lambda price: price(sample), default=None)


def listed_price(model: str, provider: str | None, at: Any = None) -> Price | None:
    """This blocks for a moment on first use, and never touches the network."""
    try:
        from genai_prices import Usage, calc_price
    except ImportError:
        return None

    def price(reply: Counted) -> float:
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
        known = price(Tokens(1000, 1000)) > 0 or model.endswith(":free")
    except LookupError:
        return None
    return price if known else None
