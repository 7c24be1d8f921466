"""Runs and requests as OpenTelemetry spans."""

import pytest

from slop_runtime import LLMReply, ServiceError
from tests.support import build

sdk = pytest.importorskip("opentelemetry.sdk.trace")


@pytest.fixture
def traced():
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import (
        InMemorySpanExporter,
    )

    provider, exporter = sdk.TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider, lambda: {span.name: span for span in exporter.get_finished_spans()}


def test_requests_are_children_of_the_run_and_parents_of_a_services_spans(traced):
    provider, finished = traced

    def search(query):
        with provider.get_tracer("host").start_as_current_span("http"):
            return query

    build('q = llm.call("secret", model: "m")\nweb.search(q)\n').run(
        otel=provider,
        llm=lambda request: LLMReply("secret", 3, 4, model="m-1", cache_read_tokens=2),
        prices={"m": (1, 1)},
        services={"web": {"search": search}},
    )
    spans = finished()
    run, chat = spans["invoke_agent agent"], spans["chat m"]
    tool = spans["execute_tool web.search"]
    assert chat.parent.span_id == tool.parent.span_id == run.context.span_id
    assert spans["http"].parent.span_id == tool.context.span_id
    assert chat.attributes["gen_ai.request.model"] == "m"
    assert chat.attributes["gen_ai.usage.output_tokens"] == 4
    assert chat.attributes["gen_ai.response.model"] == "m-1"
    assert chat.attributes["gen_ai.response.finish_reasons"] == ("stop",)
    assert chat.attributes["gen_ai.usage.cache_read.input_tokens"] == 2
    assert [span.attributes["code.line.number"] for span in (chat, tool)] == [1, 2]
    assert run.attributes["slopc.run.status"] == "completed"
    assert not any("secret" in span.to_json() for span in spans.values())


def test_a_failure_marks_the_request_and_the_run(traced):
    provider, finished = traced
    with pytest.raises(ServiceError):
        build("web.get(1)").run(otel=provider, services={"web": {"get": len}})
    assert [s.attributes["error.type"] for s in finished().values()] == [
        "ServiceError"
    ] * 2
    assert not any(span.status.is_ok for span in finished().values())


def test_a_stepped_run_has_spans_too(traced):
    provider, finished = traced
    build("web.get(1)").start(otel=provider).answer(1)
    assert list(finished()) == ["execute_tool web.get", "invoke_agent agent"]
