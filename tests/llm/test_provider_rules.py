"""Requests that a provider would refuse, against a server that does refuse them."""

import json
from dataclasses import dataclass
from typing import Literal

import pytest

from slop_runtime import InputError, Limits, ModelError, ScriptError
from slop_runtime.llm.backends import resolve
from slopc.analysis.check import check
from slopc.analysis.plan import plan
from slopc.pipeline import analyse
from tests.llm.loopback import KEY, REPLIES, completion, failure, message, on, response
from tests.llm.provider_rules import claude, deepseek, enforce, gemini, maps_in, openai
from tests.support import build, outputs

WARM = 'emit(llm.call("x", temperature: 0.5))'
TASK = 'emit(llm.complete("Go", confirm: false, classifier: false).output)'
RULES = {"anthropic": claude("adaptive", "between_tools"), "azure": openai}


@pytest.fixture(params=list(RULES))
def hosted(request, server):
    """A backend on a server with its provider's rules, and the maker of its replies."""
    server.rules = enforce(RULES[request.param])
    return on(server, request.param), REPLIES[request.param]


@pytest.mark.parametrize(
    "model", ["claude-sonnet", "claude-opus-4-7", "us.anthropic.claude-fable-5-1"]
)
def test_a_known_claude_gets_no_temperature_at_no_cost(server, model):
    server.rules, server.answers = enforce(claude()), [message("hi")]
    result = build(WARM).run(llm=on(server), model=model, limits=Limits(llm_calls=1))
    assert result.outputs == ["hi"] and "`temperature`" in result.warnings[0]


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "claude-sonnet-4-20250514"])
def test_an_older_claude_keeps_its_temperature(server, model):
    server.answers = [message("hi")]
    assert not build(WARM).run(llm=on(server), model=model).warnings
    assert server.seen[0].body["temperature"] == 0.5


def test_a_refusal_is_counted_once_and_remembered_for_that_model(server, hosted):
    backend, reply = hosted
    server.answers = [reply("hi")]
    runs = [build(WARM).run(llm=backend, model=name) for name in ("a", "a", "b")]
    assert [run.usage.llm_calls for run in runs] == [2, 1, 2] and len(server.seen) == 5
    assert all("`temperature`" in run.warnings[0] for run in runs)


@pytest.mark.parametrize(
    "words", ["temperature: range: 0..1", "Your credit balance is too low"]
)
def test_any_other_400_stays_an_error(server, words):
    server.answers = [failure(400, words)]
    with pytest.raises(ModelError, match=words):
        outputs('llm.call("x", {a: int}, temperature: 9)', llm=on(server, model="m"))
    assert len(server.seen) == 1


def test_refusals_never_pass_the_plan(server):
    source = 'llm.call("x", temperature: 1, thinking: "max", cache: true)'
    server.answers = [failure(400, "bad temperature, thinking and cache_control")]
    with pytest.raises(ModelError):
        outputs(source, llm=on(server, model="m"))
    assert len(server.seen) == plan(analyse(source, "a.slop")).as_json()["llm_requests"]


@pytest.mark.parametrize(
    "url, expected",
    [
        ("https://api.openai.com/v1", True),
        ("https://eu.api.openai.com:443/v1", True),
        ("https://ours.openai.azure.com/openai/v1", True),
        ("https://api.openai.com.example/v1", False),
        ("http://127.0.0.1:8080/v1", False),
    ],
)
def test_only_openai_and_azure_count_as_openai(url, expected):
    assert resolve("openai", base_url=url, api_key=KEY).is_openai is expected


def test_a_gateway_to_openai_gets_tools_by_the_responses_api(server):
    server.rules, server.answers = enforce(openai), [response("done")]
    backend = on(server, "openai", model="gpt-6-luna")
    assert outputs(TASK, llm=backend, tools={"work": lambda: 1}) == ["done"]
    assert [seen.path for seen in server.seen] == ["/chat/completions", "/responses"]


def test_a_gateway_to_openai_gets_the_new_name_of_the_cap(server):
    server.rules, server.answers = enforce(openai), [completion("hi")]
    assert outputs('emit(llm.call("x"))', llm=on(server, "openai")) == ["hi"]


def test_a_cap_below_the_responses_apis_least_goes_by_chat(server):
    server.rules, server.answers = enforce(openai), [completion("y")]
    outputs('llm.call("x", max_tokens: 3)', llm=on(server, "azure"))
    assert [seen.body["max_completion_tokens"] for seen in server.seen] == [3]


def test_an_azure_version_without_the_responses_api_goes_by_chat(server):
    server.answers = [failure(404, "Resource not found"), completion("hi")]
    assert outputs('emit(llm.call("x"))', llm=on(server, "azure")) == ["hi"]


def test_many_optional_fields_cost_no_request(server, hosted):
    backend, reply = hosted
    server.answers = [reply('{"f0": "a"}')]
    fields = ", ".join(f"f{n}: string?" for n in range(17))
    assert outputs(f'emit(llm.call("x", {{{fields}}}).f0)', llm=backend) == ["a"]
    assert len(server.seen) == 1


@pytest.mark.parametrize("options", [['say "hi"', "b"], ["a", 2], ["a\nb", "c"]])
def test_any_options_to_choose_from_cost_no_request(server, hosted, options):
    backend, reply = hosted
    server.answers = [reply(json.dumps({"choice": options[0], "reason": "r"}))]
    source = 'emit(llm.choose(input.options, "Which?").choice)'
    assert outputs(source, {"options": options}, llm=backend) == options[:1]
    assert len(server.seen) == 1


def test_a_refused_schema_is_still_told_and_validated(server):
    server.rules = enforce(deepseek)
    server.answers = [completion('{"stars": 9}'), completion('{"stars": 4}')]
    source = 'emit(llm.call("x", {stars: int(max: 5)}))'
    assert outputs(source, llm=on(server, "openai")) == [{"stars": 4}]
    assert ["response_format" in s.body for s in server.seen] == [True, False, False]
    assert '"maximum": 5' in server.seen[1].body["messages"][0]["content"]


def test_tools_of_any_name_are_offered_and_reached(server, hosted):
    backend, reply = hosted
    names = ["web.search", "web_search", "größe", "x" * 70, "x" * 71]

    def call_each():
        calls = []
        for tool in server.seen[-1].body["tools"]:
            schema = tool.get("input_schema") or tool["parameters"]
            calls.append((tool["name"], dict.fromkeys(schema["properties"], [1])))
        return reply(tools=calls)

    def tool_named(name):
        def tool(maß: list):
            reached.append((name, maß))

        return tool

    reached, server.answers = [], [call_each, reply("done")]
    tools = {name: tool_named(name) for name in names}
    assert outputs(TASK, llm=backend, tools=tools) == ["done"]
    assert reached == [(name, [1]) for name in names] and len(server.seen) == 2
    assert "web.search" not in str(server.seen[1].body)


def test_another_providers_call_ids_suit_anthropic(server):
    server.rules, server.answers = enforce(claude()), [message("ok")]
    source = """
        asked = {role: "assistant", tool_calls: [{id: "functions.f:0", name: "f"}]}
        answer = {role: "tool", tool_call_id: "functions.f:0", content: "1"}
        emit(models.chat([{role: "user", content: "x"}, asked, answer]).reply)
    """
    assert outputs(source, llm=on(server)) == ["ok"]
    _, asked, answer = server.seen[0].body["messages"]
    assert asked["content"][0]["id"] == answer["content"][0]["tool_use_id"]


@dataclass
class Box:
    wide: int | None
    kind: Literal["box"]


def test_gemini_gets_plainer_tool_schemas_once_it_refuses(server):
    def pack(box: Box, labels: dict[str, int], rest: list):
        pass

    server.rules, server.answers = enforce(gemini), [completion("done")]
    assert outputs(TASK, llm=on(server, "openai"), tools={"2pack": pack}) == ["done"]
    fields = server.seen[1].body["tools"][0]["function"]["parameters"]["properties"]
    assert fields["box"]["properties"]["wide"]["type"] == "integer"
    assert fields["rest"]["items"]["type"] == "string"


@pytest.mark.parametrize(
    "model, takes, wanted, sent, requests",
    [
        ("claude-sonnet", "adaptive between_tools", False, "between_tools", 1),
        ("claude-opus", "adaptive", False, "low", 1),
        ("claude-sonnet-5", "adaptive disabled", False, "disabled", 1),
        ("claude-sonnet", "adaptive", "high", "high", 1),
        ("claude-haiku-4-5", "enabled", True, "2048", 1),
        ("unheard-of", "enabled", "low", "1024", 2),
        ("unheard-of", "adaptive", False, "low", 2),
    ],
)
def test_claudes_thinking(server, model, takes, wanted, sent, requests):
    server.rules, server.answers = enforce(claude(*takes.split())), [message("hi")]
    table = {"m": {"model": model, "thinking": wanted}}
    result = build('llm.call("x")').run(llm=on(server), model="m", models=table)
    body = server.seen[-1].body
    assert sent in str([body["thinking"], body.get("output_config")])
    assert (len(server.seen), body["max_tokens"]) == (requests, 4096)
    assert bool(result.warnings) == (wanted is False and sent == "low")


@pytest.mark.parametrize(
    "name, sent",
    [
        ("azure", {"reasoning": {"effort": "none"}}),
        ("openrouter", {"reasoning": {"effort": "none"}}),
        ("openai", {"reasoning_effort": "none"}),
        ("openai", {"chat_template_kwargs": {"enable_thinking": False}}),
    ],
)
def test_a_calls_thinking_beats_the_tables(server, name, sent):
    server.answers = [REPLIES[name]("hi")]
    backend, table = on(server, name, model="m"), {"m": {"thinking": "high"}}
    outputs('llm.ask("x", "y", thinking: false)', llm=backend, models=table)
    assert sent.items() <= server.seen[0].body.items()


@pytest.mark.parametrize(
    "words, then",
    [
        ("Unsupported value: 'none' for 'reasoning.effort'.", {"effort": "low"}),
        ("Unsupported parameter: 'reasoning.effort'.", None),
    ],
)
def test_thinking_that_cannot_be_turned_off(server, words, then):
    server.answers = [failure(400, words), response("hi")]
    result = build('llm.call("x", thinking: false)').run(llm=on(server, "azure"))
    assert server.seen[1].body.get("reasoning") == then
    assert "`thinking`" in result.warnings[0]


def test_thinking_reaches_a_function_from_each_kind_of_call():
    asked = []
    source = """
        models.use("m", {thinking: "low"})
        models.infer("x")
        models.chat([{role: "user", content: "x"}], thinking: true)
        llm.complete("x", thinking: "max", confirm: false, classifier: false)
    """
    outputs(source, llm=lambda request: asked.append(request.thinking) or "ok")
    assert asked == ["low", True, "max"]


def test_a_misspelt_level_is_found_before_any_request():
    source = 'llm.call("x", thinking: "hihg")'
    [finding] = check(analyse(source, "a.slop"))
    assert "`hihg`" in finding.message and "high" in finding.hint
    assert not check(analyse('llm.call("x", thinking: false, cache: true)', "a.slop"))
    with pytest.raises(ScriptError, match="hihg"):
        outputs(source, llm="echo")
    with pytest.raises(InputError, match="low, medium"):
        outputs('llm.call("x")', llm="echo", model="m", models={"m": {"thinking": "x"}})


@pytest.mark.parametrize(
    "name, model, marks",
    [
        ("anthropic", "claude-sonnet", 2),
        ("openrouter", "claude-sonnet", 2),
        ("azure", "gpt-6-luna", 1),
        ("azure", "gpt-5.5", 0),
        ("openai", "qwen3", 0),
    ],
)
def test_cache_marks(server, name, model, marks):
    server.answers = [REPLIES[name]("hi")]
    source = (
        'llm.call("x", system: "Rules", cache: true)\nllm.call("x", system: "Rules")'
    )
    assert not build(source).run(llm=on(server, name, model=model)).warnings
    keys = {"cache_control", "prompt_cache_breakpoint"}
    found = [sum(bool(keys & set(m)) for m in maps_in(s.body)) for s in server.seen]
    assert found == [marks, 0]
