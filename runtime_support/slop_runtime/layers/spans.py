"""Shows a run and its requests as OpenTelemetry spans, in the GenAI conventions."""

from __future__ import annotations

from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from slop_runtime.base.errors import RunError
from slop_runtime.base.extras import require
from slop_runtime.base.limits import Usage
from slop_runtime.base.requests import CallNext, Middleware, Request, Unanswered
from slop_runtime.core.host import as_run_error
from slop_runtime.core.run import Run

if TYPE_CHECKING:
    from opentelemetry.trace import Span, Tracer

Attributes = dict[str, Any]
_WAITS = ("sleep", "pause")


def span_layer(run: Run, whole: bool = True) -> Middleware:
    """Also starts the span of a `whole` run. No span holds a prompt or a value."""
    require("opentelemetry.trace")
    from opentelemetry import trace

    provider = run.options.get("otel")
    tracer = trace.get_tracer(
        "slopc", tracer_provider=None if provider is True else provider
    )
    parent = trace.set_span_in_context(_run_span(run, tracer)) if whole else None

    async def layer(request: Request, call_next: CallNext) -> Any:
        # A span stays current only within one task, so the request must not move later.
        await run.host.need_loop()
        kind = (
            trace.SpanKind.CLIENT if request.kind == "llm" else trace.SpanKind.INTERNAL
        )
        span = tracer.start_span(request.name, parent, kind)
        try:
            if run.host.by_hand:  # Its answer may come from any thread.
                return await call_next(request)
            with trace.use_span(span, False, False, False):
                return await call_next(request)
        except Exception as failure:
            if not isinstance(failure, Unanswered):
                _mark_failed(span, as_run_error(request, failure))
            raise
        finally:
            _describe_request(span, request)
            span.end()

    return layer


def _run_span(run: Run, tracer: Tracer) -> Span:
    name = run.options.get("flow") or PurePath(run.source_map.file or "program").stem
    about = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    span = tracer.start_span(f"invoke_agent {name}", attributes=about)

    def end(error: RunError | None) -> None:
        outcome = {"slopc.run.id": run.id, "slopc.run.status": run.result.status}
        if error is not None:
            _mark_failed(span, error)
        _describe(span, outcome | _place(error) | _spending(run.result.usage))
        span.end()

    run.on_end.append(end)
    return span


def _describe_request(span: Span, request: Request) -> None:
    attributes: Attributes = {
        "slopc.request.name": request.name,
        "slopc.request.id": request.id,
        "slopc.run.id": request.run and request.run.id,
        "gen_ai.agent.name": request.agent,
        **_place(request.position),
    }
    if request.kind == "llm":
        details = request.details
        model, ending = details.get("model"), details.get("finish_reason")
        span.update_name(f"chat {model}" if model else "chat")
        attributes |= _spending(request.usage) | {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": details.get("provider"),
            "gen_ai.request.model": model,
            "gen_ai.response.model": details.get("response_model"),
            "gen_ai.response.finish_reasons": ending and [ending],
            "gen_ai.usage.cache_read.input_tokens": details.get("cache_read_tokens"),
            "gen_ai.usage.cache_creation.input_tokens": details.get(
                "cache_write_tokens"
            ),
        }
    elif request.kind not in _WAITS:
        span.update_name(f"execute_tool {request.target.name}")
        attributes |= {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": request.target.name,
            "gen_ai.tool.call.id": request.idempotency_key,
        }
    _describe(span, attributes)


def _place(place: Any) -> Attributes:
    if place is None:
        return {}
    return {
        "code.file.path": place.file,
        "code.line.number": place.line,
        "code.column.number": place.column,
    }


def _spending(usage: Usage) -> Attributes:
    return {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "slopc.usage.llm_calls": usage.llm_calls,
        "slopc.usage.cost": usage.cost,
    }


def _describe(span: Span, attributes: Attributes) -> None:
    span.set_attributes({k: v for k, v in attributes.items() if v is not None})


def _mark_failed(span: Span, error: Exception) -> None:
    from opentelemetry.trace import StatusCode

    span.set_attribute("error.type", type(error).__name__)
    span.set_status(StatusCode.ERROR, getattr(error, "message", None))
