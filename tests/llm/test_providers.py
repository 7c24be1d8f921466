"""Both SDKs against a scripted server on loopback."""

import asyncio
import subprocess
import sys
import threading
import time
import traceback

import pytest

from slop_runtime import (
    LimitExceeded,
    Limits,
    ModelError,
    RateLimitError,
    RefusalError,
    TokenLimitError,
)
from slop_runtime.llm.backends import resolve
from slopc.analysis.plan import plan
from slopc.pipeline import analyse
from tests.llm.loopback import DROP, KEY, Answer, completion, failure, message, on
from tests.support import build, outputs

HELLO = 'emit(llm.call("Hello"))'
RATING = 'emit(llm.call("Rate", {stars: int(min: 1, max: 5), note: string?}, system: "Be fair"))'
TOOL_ROUNDS = """
    messages = [{role: "system", content: "Be brief"}, {role: "user", content: "Add"}]
    first = models.chat(messages, {tools: ["add"]})
    messages.append({role: "assistant", tool_calls: [{id: c.id} for c in first.tool_calls]})
    for c in first.tool_calls:
        messages.append({role: "tool", tool_call_id: c.id, content: tools.call(c.name, c.arguments)})
    emit(models.chat(messages, {tools: ["add"]}).reply)
"""
TWO_CALLS = [("add", {"a": 1, "b": 2}), ("add", {"a": 3})]


def add(a: int, b: int = 0):
    """Add two numbers."""
    return a + b


@pytest.fixture(params=["anthropic", "openai"])
def provider(request, server):
    """A backend, and the function that makes a reply in its format."""
    return on(server, request.param), (
        message if request.param == "anthropic" else completion
    )


def test_anthropic_gets_a_native_schema_and_the_reply_is_still_checked(server):
    server.answers = [message('{"stars": 9}'), message('{"stars": 4}')]
    assert outputs(RATING, llm=on(server)) == [{"stars": 4}]
    body = server.seen[0].body
    form = body["output_config"]["format"]
    assert (form["type"], form["schema"]["required"]) == ("json_schema", ["stars"])
    assert form["schema"]["additionalProperties"] is False
    assert set(form["schema"]["properties"]["stars"]) == {"type", "description"}
    assert body["system"].startswith("Be fair") and "temperature" not in body
    assert (body["model"], body["max_tokens"]) == ("claude-sonnet-5-5", 4096)
    roles = [turn["role"] for turn in server.seen[1].body["messages"]]
    assert roles == ["user", "assistant", "user"]


def test_openai_gets_a_strict_schema(server):
    server.answers = [completion('{"stars": 4, "note": null}')]
    assert outputs(RATING, llm=on(server, "openai", model="m")) == [
        {"stars": 4, "note": None}
    ]
    form = server.seen[0].body["response_format"]["json_schema"]
    assert form["strict"] and form["schema"]["required"] == ["stars", "note"]
    assert form["schema"]["properties"]["stars"]["maximum"] == 5


def test_a_free_form_map_is_not_closed(server, provider):
    backend, reply = provider
    server.answers = [reply('{"params": {"a": 1}}')]
    source = 'emit(llm.call("x", {params: object}))'
    assert outputs(source, llm=backend) == [{"params": {"a": 1}}]
    assert "additionalProperties" not in str(server.seen[0].body)


def test_a_list_travels_inside_a_map(server, provider):
    backend, reply = provider
    server.answers = [reply('{"value": ["a", "b"]}')]
    assert outputs('emit(llm.decompose("x"))', llm=backend) == [["a", "b"]]
    assert "'required': ['value']" in str(server.seen[0].body)


def test_sampling_settings_are_sent(server, provider):
    backend, reply = provider
    server.answers = [reply("hi")]
    outputs('llm.call("x", temperature: 0, max_tokens: 60000)', llm=backend, model="m")
    assert (server.seen[0].body["temperature"], server.seen[0].body["max_tokens"]) == (
        0,
        60000,
    )


@pytest.mark.parametrize(
    "name, table, sent",
    [
        ("anthropic", None, "claude-haiku-5-5"),
        ("anthropic", {"claude-haiku": "pinned"}, "pinned"),
        ("openrouter", None, "anthropic/claude-haiku-5.5"),
    ],
)
def test_aliases_resolve_through_a_table(server, name, table, sent):
    server.answers = [message("hi") if name == "anthropic" else completion("hi")]
    result = build(HELLO).run(llm=on(server, name), model="claude-haiku", models=table)
    assert server.seen[0].body["model"] == sent
    assert (result.usage.cost > 0) == (table is None)


def test_anthropics_cached_tokens_count_and_cost_less(server):
    server.answers = [message("hi", cache_read_input_tokens=1000)]
    usage = build(HELLO).run(llm=on(server)).usage
    assert (usage.input_tokens, usage.tokens) == (1010, 1015)
    assert 0 < usage.cost < 1010 * 2 / 1e6


@pytest.mark.parametrize("trouble", [failure(429), failure(529), failure(500), DROP])
def test_a_passing_failure_is_retried(server, provider, trouble, waits):
    backend, reply = provider
    server.answers = [trouble, reply("hi")]
    result = build(HELLO).run(llm=backend)
    assert (result.outputs, result.usage.llm_calls, len(server.seen)) == (["hi"], 2, 2)


@pytest.mark.parametrize(
    "trouble, error, requests",
    [
        (failure(429), RateLimitError, 3),
        (failure(529), ModelError, 3),
        (DROP, ModelError, 3),
        (failure(401), ModelError, 1),
        (failure(400), ModelError, 1),
        (failure(400, "prompt is too long: 9 tokens > 5 maximum"), TokenLimitError, 1),
        (failure(429, code="insufficient_quota"), RateLimitError, 1),
        (failure(429, headers={"retry-after": "3600"}), RateLimitError, 1),
        (Answer({"unexpected": True}), ModelError, 1),
        (Answer("<html>"), ModelError, 1),
    ],
)
def test_there_is_one_retry_layer(server, provider, waits, trouble, error, requests):
    server.answers = [trouble]
    with pytest.raises(ModelError) as raised:
        outputs(HELLO, llm=provider[0])
    assert (type(raised.value), raised.value.line) == (error, 1)
    assert len(server.seen) == raised.value.result.usage.llm_calls == requests


def test_a_failure_sent_with_status_200_keeps_its_words(server):
    server.answers = [Answer({"error": {"message": "no such upstream"}})]
    with pytest.raises(ModelError, match="no such upstream"):
        outputs(HELLO, llm=on(server, "openrouter"))


def test_under_arun_slow_imports_stay_off_the_callers_thread(server):
    server.answers = [failure(529), message('{"stars": 4}')]
    code = f"""if True:
        import asyncio, sys, threading
        from slop_runtime import Verbs
        from slop_runtime.llm.backends import resolve

        def watch(event, details):
            slow = ("anthropic", "jsonschema", "tenacity", "genai_prices")
            if event == "import" and details[0].partition(".")[0] in slow:
                if threading.current_thread() is threading.main_thread():
                    print(details[0])

        sys.addaudithook(watch)
        verbs = Verbs(resolve("anthropic", base_url={server.url!r}, api_key={KEY!r}))
        print(asyncio.run(verbs.extract("x", {{"stars": "int(min: 1)"}})))
    """
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed == "{'stars': 4}\n"


def test_retry_after_is_obeyed(server, waits):
    server.answers = [
        failure(429, headers={"retry-after": "7"}),
        failure(529, headers={"retry-after-ms": "250"}),
        message("hi"),
    ]
    assert outputs(HELLO, llm=on(server)) == ["hi"]
    assert waits == [7, 0.25]


def test_a_retry_never_waits_past_the_deadline(server):
    server.answers = [failure(429, headers={"retry-after": "100"})]
    source = 'try:\n    llm.call("x")\ncatch RateLimitError:\n    emit("later")'
    assert outputs(source, llm=on(server), limits=Limits(seconds=60)) == ["later"]
    assert len(server.seen) == 1


def test_retries_count_against_the_call_limit(server):
    server.answers = [failure(529)]
    with pytest.raises(LimitExceeded):
        outputs(HELLO, llm=on(server), limits=Limits(llm_calls=2))
    assert len(server.seen) == 2


@pytest.mark.parametrize(
    "name, answer, error",
    [
        ("anthropic", message('{"st', "max_tokens"), TokenLimitError),
        ("anthropic", message("", "refusal"), RefusalError),
        ("openai", completion('{"st', "length"), TokenLimitError),
        ("openai", completion(refusal="I cannot"), RefusalError),
        ("openai", completion("", "content_filter"), RefusalError),
    ],
)
def test_truncation_and_refusal_are_typed_final_and_counted(
    server, name, answer, error
):
    server.answers = [answer]
    with pytest.raises(error) as raised:
        outputs(RATING, llm=on(server, name))
    assert (len(server.seen), raised.value.result.usage.tokens) == (1, 15)


def test_the_sdks_error_is_the_cause_and_can_be_caught_by_name(server, provider):
    server.answers = [failure(401, "bad key")]
    with pytest.raises(ModelError, match="answered 401: bad key") as raised:
        outputs(HELLO, llm=provider[0])
    assert raised.value.__cause__.status_code == 401
    source = 'try:\n    llm.call("x")\ncatch AuthenticationError:\n    emit("who?")'
    assert outputs(source, llm=provider[0]) == ["who?"]


def test_a_key_that_the_server_repeats_reaches_no_error_or_file(
    server, provider, tmp_path
):
    server.answers = [failure(401, f"the key {KEY} is wrong")]
    files = {"trace": tmp_path / "trace", "journal": tmp_path / "journal"}
    with pytest.raises(ModelError, match=r"the key \[key\] is wrong") as raised:
        outputs(HELLO, llm=provider[0], **files)
    assert KEY not in "".join(traceback.format_exception(raised.value)) + repr(
        provider[0]
    )
    assert not [
        path for path in tmp_path.iterdir() if KEY.encode() in path.read_bytes()
    ]


@pytest.mark.parametrize("name", ["anthropic", "openai", "openrouter"])
def test_a_key_goes_only_to_its_own_provider(server, monkeypatch, name):
    for each in ("anthropic", "openai", "openrouter"):
        monkeypatch.setenv(f"{each.upper()}_API_KEY", f"dummy-of-{each}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: dummy-of-openai")
    server.answers = [message("hi") if name == "anthropic" else completion("hi")]
    outputs(HELLO, llm=on(server, name, api_key=None))
    sent = {
        value.split()[-1]
        for value in server.seen[0].headers.values()
        if "dummy" in value
    }
    assert sent == {f"dummy-of-{name}"}


def test_an_empty_key_keeps_the_environments_key_at_home(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.answers = [completion("hi")]
    assert outputs(HELLO, llm=on(server, "openai", api_key="")) == ["hi"]
    assert KEY not in str(server.seen)


def test_a_redirect_is_not_followed(server):
    server.answers = [Answer({}, 307, {"location": f"{server.url}/elsewhere"})]
    with pytest.raises(ModelError, match="307"):
        outputs(HELLO, llm=on(server))
    assert [seen.path for seen in server.seen] == ["/v1/messages"]


def test_anthropics_key_selects_anthropic(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    server.answers = [message("hi")]
    assert outputs(HELLO) == ["hi"]


def test_a_missing_key_names_its_variable():
    with pytest.raises(ModelError, match="set OPENROUTER_API_KEY"):
        resolve("openrouter").prepare()


def test_anthropics_native_tool_round(server):
    server.answers = [message("Adding.", tools=TWO_CALLS), message("3 and 3")]
    assert outputs(TOOL_ROUNDS, llm=on(server), tools={"add": add}) == ["3 and 3"]
    body = server.seen[1].body
    assert body["system"] == "Be brief"
    assert body["tools"][0]["input_schema"]["required"] == ["a"]
    _, asked, answered = body["messages"]
    assert [block["input"] for block in asked["content"]] == [
        {"a": 1, "b": 2},
        {"a": 3},
    ]
    assert [block["tool_use_id"] for block in answered["content"]] == [
        "toolu_0",
        "toolu_1",
    ]


def test_openais_native_tool_round(server):
    server.answers = [completion(tools=TWO_CALLS), completion("3 and 3")]
    assert outputs(TOOL_ROUNDS, llm=on(server, "openai"), tools={"add": add}) == [
        "3 and 3"
    ]
    body = server.seen[1].body
    assert body["tools"][0]["function"]["description"] == "Add two numbers."
    assert body["messages"][2]["tool_calls"][1]["function"] == {
        "name": "add",
        "arguments": '{"a": 3}',
    }
    assert body["messages"][4] == {
        "role": "tool",
        "content": "3",
        "tool_call_id": "call_1",
    }


def test_an_image_reaches_anthropic_in_its_own_form(server):
    server.answers = [message("A dot")]
    source = """
        image = {type: "image_url", image_url: {url: "data:image/png;base64,AAAA"}}
        models.chat([{role: "user", content: [{type: "text", text: "What?"}, image]}])
    """
    outputs(source, llm=on(server))
    _, image = server.seen[0].body["messages"][0]["content"]
    assert image["source"] == {
        "type": "base64",
        "media_type": "image/png",
        "data": "AAAA",
    }


def test_a_cut_off_tool_round_runs_no_tool(server):
    server.answers = [message(stop="max_tokens", tools=TWO_CALLS)]
    with pytest.raises(TokenLimitError) as raised:
        outputs(TOOL_ROUNDS, llm=on(server), tools={"add": add})
    assert raised.value.result.usage.service_calls == 0


def test_parallel_calls_overlap(server):
    all_there = threading.Barrier(3, timeout=20)
    server.answers = [lambda: message(str(all_there.wait()))]
    source = 'for i in range(3) with parallel(3):\n    emit(llm.call("x"))'
    result = asyncio.run(build(source).arun(llm=on(server)))
    assert sorted(result.outputs) == ["0", "1", "2"]


def test_a_cancel_ends_a_call_in_flight(server):
    cancel, ended = threading.Event(), threading.Event()
    server.answers = [lambda: cancel.set() or ended.wait(30) and DROP]
    started = time.monotonic()
    status = build(HELLO).run(llm=on(server), cancel=cancel).status
    ended.set()
    assert status == "cancelled" and time.monotonic() - started < 25


@pytest.mark.parametrize("limits", [Limits(tokens=1000), Limits(cost=0.001)])
def test_a_prompt_that_the_budget_cannot_pay_for_is_not_sent(server, limits):
    server.answers = [message("hi")]
    backend = resolve("anthropic", base_url=server.url, api_key=KEY)
    with pytest.raises(LimitExceeded):
        build('llm.call("word " * 10000)').run(llm=backend, limits=limits)
    assert server.seen == []


@pytest.mark.parametrize(
    "setting, requests, function_calls",
    [("", 3, 1), ("retry: 1", 1, 1), ("retry: 2", 2, 2)],
)
def test_a_stake_is_retried_by_one_layer(server, setting, requests, function_calls):
    source = f'flow "f" {{\n agent A {{\n {setting}\n stake go()\n commit\n }}\n}}\n'
    agent = build(source, ".slang")
    server.answers = [failure(529)]
    with pytest.raises(ModelError) as raised:
        agent.run(llm=resolve("anthropic", base_url=server.url, api_key=KEY))
    assert len(server.seen) == raised.value.result.usage.llm_calls == requests
    assert plan(analyse(source, "f.slang")).as_json()["llm_requests"] == requests

    def overloaded(request):
        raise RateLimitError("later")

    with pytest.raises(RateLimitError) as raised:
        agent.run(llm=overloaded)
    assert raised.value.result.usage.llm_calls == function_calls
