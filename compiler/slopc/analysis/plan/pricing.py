"""What requests cost at most. Nothing that is compiled depends on this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import ceil

from slop_runtime.spec.model_calls import ALIASES
from slop_runtime.spec.prices import (
    Price,
    Tokens,
    dearest_listed,
    host_price,
    list_name,
)
from slopc.analysis.plan.amounts import PER_DOLLAR
from slopc.facts.model_calls import ANY_NAME, DEFAULT_MODEL

ASSUMPTIONS = {
    "input": "the input, and any answer of a person's, is at most {:,} bytes of JSON",
    "tool": "a tool's description, and all that tools answer to one reply, are each at most {:,} bytes",
    "attachment": "the attachments of one message take at most {:,} tokens",
}


@dataclass(frozen=True)
class Pricing:
    """`prices` has dollars per million tokens in and out, and wins over the list.

    `assume` gives sizes that no source can state, by the names in `ASSUMPTIONS`.
    """

    default_model: str | None = None
    prices: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    assume: Mapping[str, int] = field(default_factory=dict)

    def model(self, name: str) -> str | None:
        """None if it is not known which."""
        if name == DEFAULT_MODEL and name not in self.prices:
            return self.default_model
        return None if name == ANY_NAME else name

    def given(self, name: str) -> Price | None:
        model = self.model(name)
        return host_price(self.prices, model, ALIASES.get(model or ""))

    def price(self, name: str) -> Price | None:
        model = self.model(name)
        return self.given(name) or (dearest_listed(model) if model else None)

    def source(self, name: str) -> str | None:
        """Where its price comes from."""
        if self.given(name):
            return "as given"
        return list_name() if self.price(name) else None

    def of_request(
        self, name: str, tokens_in: int, tokens_out: int, caches: bool
    ) -> int:
        """To write a prompt to a cache costs more than to send it."""
        price = self.price(name)
        assert price is not None
        written = (0, tokens_in) if caches else (0,)
        replies = (Tokens(tokens_in, tokens_out, cache_write_tokens=n) for n in written)
        return ceil(max(map(price, replies)) * PER_DOLLAR)
