"""`llm.call` in compiled programs, on function backends."""

import asyncio
import json
import subprocess
import sys

import pytest

import slopc
from slop_runtime import (
    InputError,
    LimitExceeded,
    Limits,
    LLMReply,
    ModelError,
    OutputGuardError,
    RateLimitError,
    RefusalError,
    SchemaError,
    ScriptError,
    TokenLimitError,
)
from slop_runtime.llm.backends import resolve
from slop_runtime.llm.verbs.table import worst_requests
from slop_runtime.testing import ScriptedModel
from slop_runtime.verbs import Guard
from tests.support import build, outputs

SIDE = 'emit(llm.call(prompt: "Pick", schema: {side: enum(left, right)}))'


def busy():
    return RateLimitError("slow down", data={"retry_after": 0})


def test_a_function_gets_the_call_as_it_was_written():
    model = ScriptedModel([{"score": 1}])
    source = """
        r = llm.call([1, "two"], {score: float}, model: "m", system: "terse", temperature: 0.2, max_tokens: 50)
        emit(type(r.score))
    """
    assert outputs(source, llm=model) == ["float"]
    [asked] = model.requests
    assert asked.messages == [{"role": "user", "content": "[1, two]"}]
    assert (asked.model, asked.system, asked.agent) == ("m", "terse", None)
    assert (asked.temperature, asked.max_tokens) == (0.2, 50)
    assert asked.schema["properties"] == {"score": {"type": "number"}}


def test_an_async_function_works_under_run_and_arun():
    async def model(request):
        await asyncio.sleep(0)
        return request.prompt.upper()

    agent = build('emit(llm.call("hi"))')
    assert agent.run(llm=model).outputs == ["HI"]
    assert asyncio.run(agent.arun(llm=model)).outputs == ["HI"]


def test_a_blocking_function_needs_no_loop_and_no_sdk(tmp_path):
    (tmp_path / "agent.py").write_text(slopc.compile_source(SIDE))
    code = """if True:
        import sys, agent
        agent.run(llm=lambda request: '{"side": "left"}')
        print({"asyncio", "anthropic", "openai", "tenacity", "jsonschema"} & set(sys.modules))
    """
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    )
    assert printed.strip() == "set()"


def test_a_reply_that_does_not_fit_is_sent_back_with_the_reason():
    model = ScriptedModel([{"side": "up"}, "no JSON", {"side": "left"}])
    result = build(SIDE).run(llm=model)
    assert (result.outputs, result.usage.llm_calls) == ([{"side": "left"}], 3)
    assert '`side` must be one of "left", "right", got "up"' in model.prompts[1]


@pytest.mark.parametrize("repairs, calls", [(None, 3), (0, 1), (4, 5)])
def test_repairs_run_out(repairs, calls):
    with pytest.raises(SchemaError, match="`side` is missing") as raised:
        build(SIDE).run(llm=lambda request: "{}", repairs=repairs)
    assert (raised.value.line, raised.value.result.usage.llm_calls) == (1, calls)


def test_repairs_happen_below_the_seam():
    seen = []

    async def watch(request, call_next):
        seen.append((request.name, json.loads(json.dumps(request.kwargs))["prompt"]))
        return await call_next(
            request.replace(kwargs={**request.kwargs, "prompt": "new"})
        )

    model = ScriptedModel(["?", {"side": "left"}])
    assert outputs(SIDE, llm=model, middleware=[watch]) == [{"side": "left"}]
    assert (seen, model.prompts[0]) == ([("llm.call", "Pick")], "new")


def test_what_middleware_answers_is_checked_too():
    async def answer(request, call_next):
        return {"side": 3}

    with pytest.raises(SchemaError, match="the answer to llm.call does not fit"):
        outputs(SIDE, middleware=[answer])


@pytest.mark.parametrize(
    "answer", [{"side": "left"}, '{"side": "left"}', LLMReply('{"side": "left"}')]
)
def test_a_host_answers_by_hand_with_a_value_or_a_reply(answer):
    handle = build(SIDE).start()
    assert handle.request.kwargs["prompt"] == "Pick"
    handle.answer(answer)
    assert handle.result.outputs == [{"side": "left"}]


def test_a_failing_function_is_not_retried_and_keeps_its_cause():
    cause = OSError("down")
    with pytest.raises(ModelError, match="down") as raised:
        outputs(SIDE, llm=ScriptedModel([cause], repeat=True))
    assert raised.value.__cause__ is cause
    assert raised.value.result.usage.llm_calls == 1


def test_the_runtimes_own_rate_limit_error_is_retried():
    model = ScriptedModel([busy(), busy(), "ok"])
    assert outputs('emit(llm.call("x"))', llm=model) == ["ok"]


@pytest.mark.parametrize(
    "reason, error", [("length", TokenLimitError), ("refusal", RefusalError)]
)
def test_a_cut_off_or_refused_reply_is_typed_and_paid_for(reason, error):
    with pytest.raises(error) as raised:
        outputs(SIDE, llm=lambda request: LLMReply("{", 3, 4, finish_reason=reason))
    assert raised.value.result.usage.tokens == 7


@pytest.mark.parametrize("reply", [None, {"a": 1}, LLMReply(None), LLMReply("x", -1)])
def test_a_function_must_give_a_reply(reply):
    with pytest.raises(ModelError, match="LLMReply"):
        outputs('llm.call("x")', llm=lambda request: reply)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("max_tokens: input.text", "`max_tokens` of `llm.call` must be an int above 0"),
        ("temperature: input.text", "`temperature` of `llm.call` must be a number"),
        ("model: input.n", "`model` of `llm.call` must be the name of a model"),
        ("schema: input.text", "bad schema: `hot` is not a type"),
        ("guards: [input.text]", "there is no guard `hot`"),
        ("guards: [input.n]", "3 is not a guard"),
        ("temprature: 1", "`temprature`"),
    ],
)
def test_a_bad_argument_fails_before_any_call(arguments, words):
    with pytest.raises(ScriptError) as raised:
        outputs(f'llm.call("x", {arguments})', {"text": "hot", "n": 3}, llm="echo")
    assert words in raised.value.message
    assert raised.value.result.usage.llm_calls == 0


def test_with_no_backend_the_error_names_the_choices():
    with pytest.raises(ModelError, match="anthropic, openai, openrouter or echo"):
        outputs(SIDE)
    with pytest.raises(InputError, match="there is no backend `gpt`"):
        outputs(SIDE, llm="gpt")


def test_echo_repeats_the_prompt_or_fits_the_schema():
    source = """
        emit(llm.call("y" * 300))
        emit(llm.call("x", {n: int(min: 4), tags: list(string), mail: string(format: email)}))
    """
    assert outputs(source, llm="echo") == [
        "[ECHO] Received task: " + "y" * 200,
        {"n": 4, "tags": ["echo"], "mail": "echo@example.com"},
    ]


def test_the_table_routes_names_to_ids_and_backends():
    def says(word):
        return lambda request: f"{word} {request.model} {request.max_tokens}"

    table = {
        "renamed": "id-1",
        "cheap": says("cheap"),
        "strong": resolve(says("strong"), model="id-2"),
        "long": {"llm": says("long"), "model": "id-3", "max_tokens": 9},
    }
    source = """
        for name in [none, "other", "cheap", "strong", "long"]:
            emit(llm.call("x", model: name))
    """
    assert outputs(source, llm=says("main"), model="renamed", models=table) == [
        "main id-1 None",
        "main other None",
        "cheap cheap None",
        "strong id-2 None",
        "long id-3 9",
    ]


def test_named_guards_send_a_reply_back():
    model = ScriptedModel(["Sure! Done 🎉", "x" * 30, "Done"])
    source = (
        'emit(llm.call("x", guards: ["no_emoji", "no_preamble", {max_length: 20}]))'
    )
    assert outputs(source, llm=model) == ["Done"]
    assert "no emoji" in model.prompts[1] and "no greeting" in model.prompts[1]
    assert "at most 20 characters" in model.prompts[2]


def test_a_guard_can_come_from_the_host_and_cover_one_field():
    model = ScriptedModel([{"a": "x", "b": "y"}, {"a": "X", "b": "y"}])
    source = 'emit(llm.call("x", {a: string, b: string}, guards: [{name: "loud", field: "a"}]))'
    guards = {"loud": Guard(str.isupper, "Shout.")}
    assert outputs(source, llm=model, guards=guards) == [{"a": "X", "b": "y"}]
    assert "Shout." in model.prompts[1]


def test_a_guard_can_be_written_in_slop_and_call_a_service():
    source = """
        def known(reply):
            return db.has(reply)
        emit(llm.call("Name one", guards: [{check: known, retry: r -> "{r} is unknown."}]))
    """
    model = ScriptedModel(["elk", "elm"])
    services = {"db": {"has": lambda name: name == "elm"}}
    assert outputs(source, llm=model, services=services) == ["elm"]
    said = [message["content"] for message in model.requests[1].messages]
    assert said == ["Name one", "elk", "Reply again. elk is unknown."]


@pytest.mark.parametrize("guard", ['"no_emoji"', '{check: r -> false, retry: "No."}'])
def test_guard_retries_run_out(guard):
    with pytest.raises(OutputGuardError) as raised:
        outputs(f'llm.call("x", guards: [{guard}])', llm=lambda request: "🎉")
    assert raised.value.result.usage.llm_calls == 3


def test_the_worst_case_is_reached_and_not_passed():
    replies = ["?", "?", {"a": "🎉"}, {"a": "🎉"}, {"a": "fine"}] * 3
    model = ScriptedModel(
        [step for reply in replies for step in (busy(), busy(), reply)]
    )
    with pytest.raises(OutputGuardError):
        outputs(
            'llm.call("x", {a: string}, guards: ["no_emoji", r -> false])', llm=model
        )
    assert len(model.requests) == worst_requests(schema=True, custom_guards=True)


def test_options_that_upstream_ignores_are_only_a_warning():
    result = build('emit(llm.call("p", stop: ["x"], cache: "1h", timeout: 30s))').run(
        llm=lambda request: "a"
    )
    assert (result.outputs, len(result.warnings)) == (["a"], 3)


def test_a_reply_is_held_to_the_size_limit():
    with pytest.raises(LimitExceeded, match="100 characters"):
        build('llm.call("p")').run(
            llm=lambda _: "x" * 101, limits=Limits(value_size=100)
        )
