import asyncio
import threading

import pytest

from slop_runtime import LimitExceeded, Limits, LLMReply, Verbs
from slop_runtime.testing import ScriptedModel
from tests.support import build, outputs

ONE = 'emit(llm.call("x"))'
LOOP = 'for i in range(50):\n    emit(llm.call("x"))'
PARALLEL = (
    'for i in range(50) with parallel(10):\n    emit(llm.call("x", max_tokens: 10))'
)


def ten_tokens(request):
    return LLMReply("ok", 4, 6)


async def ten_tokens_slowly(request):
    await asyncio.sleep(0.001)
    return ten_tokens(request)


def exceeded(source, limits, **options):
    with pytest.raises(LimitExceeded) as raised:
        outputs(source, limits=limits, **options)
    return raised.value


@pytest.mark.parametrize("source", [LOOP, PARALLEL])
@pytest.mark.parametrize(
    "limits, name",
    [
        (Limits(llm_calls=12), "llm_calls"),
        (Limits(tokens=120), "tokens"),
        (Limits(cost=12), "cost"),
    ],
)
def test_a_budget_holds_in_parallel_as_in_sequence(source, limits, name):
    pricing = {"model": "m", "prices": {"m": (100_000, 100_000)}}
    error = exceeded(source, limits, llm=ten_tokens_slowly, **pricing)
    assert (error.limit, error.result.usage.llm_calls) == (name, 12)
    assert error.result.usage.tokens <= 120


def test_calls_still_overlap_while_the_budget_has_room():
    all_there = threading.Barrier(10, timeout=20)

    def model(request):
        all_there.wait()
        return ten_tokens(request)

    assert len(outputs(PARALLEL, llm=model, limits=Limits(tokens=10_000))) == 50


def test_a_final_reply_that_overshoots_fails_the_run():
    assert outputs(ONE, llm=ten_tokens, limits=Limits(tokens=10)) == ["ok"]
    error = exceeded(ONE, Limits(tokens=9), llm=ten_tokens)
    assert (error.limit, error.result.usage.tokens) == ("tokens", 10)


def test_a_reply_is_capped_at_what_is_left_and_no_catch_takes_the_cut():
    model = ScriptedModel(
        [LLMReply("a", 0, 70), LLMReply("b", 0, 30, finish_reason="length")]
    )
    source = 'llm.call("x")\ntry:\n    llm.call("y")\ncatch:\n    emit("caught")'
    error = exceeded(source, Limits(tokens=100), llm=model)
    assert [request.max_tokens for request in model.requests] == [100, 30]
    assert (error.line, error.result.outputs) == (3, [])


def test_a_cost_limit_caps_a_reply_too():
    model = ScriptedModel([LLMReply("a", 1, 1)])
    outputs(
        ONE, llm=model, model="m", prices={"m": (0, 1000)}, limits=Limits(cost=0.25)
    )
    assert model.requests[0].max_tokens == 250


def test_repairs_and_the_classifier_count():
    error = exceeded('llm.call("x", {n: int})', Limits(tokens=20), llm=ten_tokens)
    assert error.result.usage.llm_calls == 2
    model = ScriptedModel(
        ["done", {"category": "completed", "confidence": 1, "reason": ""}]
    )
    assert (
        exceeded('llm.complete("x")', Limits(llm_calls=2), llm=model).limit
        == "llm_calls"
    )


def test_cost_comes_from_the_price_list_unless_the_host_overrides_it():
    agent = build(ONE)
    settings = {
        "llm": lambda request: LLMReply("", 1000, 100),
        "model": "claude-sonnet",
    }
    assert agent.run(**settings).usage.cost == pytest.approx(0.003)
    assert agent.run(**settings, prices={"claude-sonnet": (1, 0)}).usage.cost == 0.001


@pytest.mark.parametrize(
    "model, words", [("home-made", "`home-made` is unknown"), (None, "no name")]
)
def test_an_unknown_price_under_a_cost_limit_fails_before_the_call(model, words):
    error = exceeded(ONE, Limits(cost=100), llm=ten_tokens, model=model)
    assert words in error.message and "prices=" in error.message
    assert error.result.usage.llm_calls == 0


def test_echo_is_free():
    assert build(ONE).run(llm="echo", limits=Limits(cost=0.01)).usage.cost == 0


def test_plain_text_under_a_token_limit_gives_a_warning():
    result = build(ONE).run(llm=lambda request: "ok", limits=Limits(tokens=5))
    assert "counts as 0 tokens" in result.warnings[0]


def test_the_limits_of_verbs_hold_over_all_its_calls():
    verbs = Verbs(ten_tokens_slowly, limits=Limits(tokens=30))

    async def many():
        calls = [verbs.instruct("x") for _ in range(8)]
        return await asyncio.gather(*calls, return_exceptions=True)

    ended = asyncio.run(many())
    assert ended.count("ok") == 3
    assert sum(isinstance(each, LimitExceeded) for each in ended) == 5
    assert verbs.usage.tokens == 30
