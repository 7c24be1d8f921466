"""The prices of the models that a run uses."""

from slop_runtime.base.requests import Request
from slop_runtime.core.run import Run
from slop_runtime.llm.messages import LLMReply
from slop_runtime.llm.routing import Route
from slop_runtime.spec.backends import BACKENDS
from slop_runtime.spec.prices import FREE, Price, host_price, listed_price, why_no_price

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
                request, listed_price, *listing
            )
        return _LISTED[listing]
