"""Failures that come with status 200, and what a reply is charged."""

import pytest

from slop_runtime import (
    LimitExceeded,
    Limits,
    LLMReply,
    ModelError,
    RateLimitError,
    RefusalError,
    TokenLimitError,
)
from tests.llm.loopback import (
    KEY,
    REPLIES,
    Answer,
    completion,
    failure,
    message,
    on,
    response,
)
from tests.support import build, outputs

CALL = 'emit(llm.call("x"))'


def broken(error):
    answer = completion("Pay 1", "error")
    answer.body["choices"][0]["error"] = error
    return answer


@pytest.mark.parametrize(
    "name, answer, tokens",
    [
        ("openai", completion("Pay 1", "abort"), 30),
        ("openai", completion("Pay 1", "error"), 30),
        ("openai", completion("Pay 1", "insufficient_system_resource"), 30),
        ("openrouter", broken({"code": 502, "message": "gone"}), 30),
        ("openrouter", Answer({"error": {"code": "429", "message": "busy"}}), 15),
        (
            "anthropic",
            Answer({"type": "error", "error": {"type": "overloaded_error"}}),
            15,
        ),
        (
            "azure",
            response("Pay 1", status="failed", error={"code": "server_error"}),
            30,
        ),
    ],
)
def test_a_passing_failure_is_retried_and_its_tokens_count(
    server, waits, name, answer, tokens
):
    server.answers = [answer, REPLIES[name]("Pay 150")]
    result = build(CALL).run(llm=on(server, name))
    assert (result.outputs, result.usage.tokens) == (["Pay 150"], tokens)


@pytest.mark.parametrize(
    "error, kind, requests",
    [
        ({"code": 429}, RateLimitError, 3),
        ({"code": "insufficient_quota"}, RateLimitError, 1),
        ({"code": 402}, ModelError, 1),
        ({"code": "context_length_exceeded"}, TokenLimitError, 1),
        ({"code": "content_filter"}, RefusalError, 1),
    ],
)
def test_a_failure_is_sorted_like_its_status(server, waits, error, kind, requests):
    server.answers = [broken({**error, "message": f"its words, {KEY}"})]
    with pytest.raises(ModelError, match=r"its words, \[key\]") as raised:
        outputs(CALL, llm=on(server, "openrouter"))
    assert (type(raised.value), len(server.seen)) == (kind, requests)


@pytest.mark.parametrize(
    "answer",
    [
        failure(400, "Provider returned error", metadata={"raw": "the real cause"}),
        Answer([{"error": {"code": 400, "message": "the real cause"}}], 400),
        Answer({"detail": [{"msg": "the real cause"}]}, 422),
        Answer({"error": "the real cause"}, 404),
    ],
)
def test_the_providers_details_are_in_the_message(server, answer):
    server.answers = [answer]
    with pytest.raises(ModelError, match="the real cause"):
        outputs(CALL, llm=on(server, "openrouter"))


def test_reasoning_that_only_the_total_shows_is_counted(server):
    server.answers = [completion("hi", usage={"total_tokens": 2015})]
    assert build(CALL).run(llm=on(server, "openai")).usage.output_tokens == 2005


@pytest.mark.parametrize(
    "name, answer",
    [
        ("anthropic", message("hi", output_tokens=-9)),
        ("anthropic", message("hi", cache_read_input_tokens=-9)),
        ("openai", completion("hi", usage={"prompt_tokens": -9})),
        ("openrouter", completion("hi", usage={"cost": -9})),
        ("azure", response("hi", usage={"input_tokens": -9})),
    ],
)
def test_a_negative_count_is_refused(server, name, answer):
    server.answers = [answer]
    with pytest.raises(ModelError, match="it gives -9") as raised:
        outputs(CALL, llm=on(server, name))
    assert raised.value.result.usage.tokens == raised.value.result.usage.cost == 0


@pytest.mark.parametrize("field", ["cache_read_tokens", "cost"])
def test_a_functions_negative_count_is_refused(field):
    with pytest.raises(ModelError, match="0 or more"):
        outputs(CALL, llm=lambda _: LLMReply("hi", **{field: -1}))


def test_openrouters_reported_cost_is_used(server):
    own_key = {"is_byok": True, "cost_details": {"upstream_inference_cost": 1}}
    agent, backend = build(CALL), on(server, "openrouter")
    server.answers = [completion("hi", usage={"cost": 0.25, **own_key})]
    assert agent.run(llm=backend).usage.cost == 1.25
    server.answers = [completion("hi", usage={"cost": 0.25})]
    assert agent.run(llm=backend, model="unlisted").usage.cost == 0.25
    assert agent.run(llm=backend, model="m", prices={"m": (1e5, 0)}).usage.cost == 1
    with pytest.raises(LimitExceeded):
        agent.run(llm=backend, limits=Limits(cost=0.2))


@pytest.mark.parametrize("model", ["gpt-oss-20b", "deepseek-r1", "mistral-small"])
def test_a_local_model_gets_no_hosted_price(server, model):
    server.answers = [completion("hi")]
    agent, backend = build(CALL), on(server, "openai", model=model)
    assert agent.run(llm=backend).usage.cost == 0
    assert agent.run(llm=backend, prices={model: (1e5, 0)}).usage.cost == 1
    with pytest.raises(LimitExceeded, match="unknown"):
        agent.run(llm=backend, limits=Limits(cost=1))


def test_a_closed_model_behind_a_local_gateway_keeps_its_price(server):
    server.answers = [completion("hi")]
    assert build(CALL).run(llm=on(server, "openai", model="gpt-4o")).usage.cost > 0
