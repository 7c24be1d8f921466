"""Puts the layers that a host asked for around a run's handlers."""

from typing import Any

from slop_runtime.requests import CallNext, Request
from slop_runtime.run import Run


def install_layers(run: Run, whole: bool = True) -> None:
    """Innermost first: dry run, middleware, trace, spans. A journal goes outside them.

    A run that is not `whole` performs one request of a run that lives elsewhere.
    """
    options, host = run.options, run.host
    if options.get("dry"):
        from slop_runtime.dry_run import dry_layer

        host.wrap(dry_layer(run))
    if middleware := options.get("middleware"):
        for layer in reversed(middleware):
            host.wrap(layer)

        async def around_middleware(request: Request, call_next: CallNext) -> Any:
            await host.need_loop()
            return host.received(request, await call_next(request))

        host.wrap(around_middleware)
    if options.get("trace") or run.on_event is not None:
        from slop_runtime.tracing import trace_layer

        host.wrap(trace_layer(run))
    if options.get("otel"):
        from slop_runtime.otel import span_layer

        host.wrap(span_layer(run, whole))
