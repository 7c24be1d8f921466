"""Puts the layers that a host asked for around a run's handlers."""

from collections.abc import Sequence
from typing import Any

from slop_runtime.base.requests import CallNext, Middleware, Request
from slop_runtime.core.run import Run


def install_layers(run: Run, whole: bool = True) -> None:
    """Innermost first: dry run, middleware, trace, spans. A journal goes outside them.

    A run that is not `whole` performs one request of a run that lives elsewhere.
    """
    options, host = run.options, run.host
    if options.get("dry"):
        from slop_runtime.layers.dry_run import dry_layer

        host.wrap(dry_layer(run))
    if middleware := options.get("middleware"):
        host.wrap(_middleware_layer(run, middleware))
    if options.get("trace") or run.on_event is not None:
        from slop_runtime.layers.trace import trace_layer

        host.wrap(trace_layer(run))
    if options.get("otel"):
        from slop_runtime.layers.spans import span_layer

        host.wrap(span_layer(run, whole))


def _middleware_layer(run: Run, middleware: Sequence[Middleware]) -> Middleware:
    async def layer(original: Request, inner: CallNext) -> Any:
        def from_index(index: int) -> CallNext:
            async def call_next(request: Request) -> Any:
                if request is not original:
                    request.stand_in_for(original)
                if index == len(middleware):
                    return await inner(request)
                return await middleware[index](request, from_index(index + 1))

            return call_next

        await run.host.need_loop()
        return run.host.received(original, await from_index(0)(original))

    return layer
