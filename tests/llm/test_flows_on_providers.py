"""Flows through both SDKs, against a scripted server on loopback."""

import json

import pytest

from slop_runtime import RunError
from slop_runtime.llm.backends import resolve
from tests.llm.loopback import KEY, completion, failure, message
from tests.slang.helpers import flow, skipping_sleeps

ADDER = """
    agent A {
        role: "An accountant"
        model: "the-agents-model"
        tools: [add]
        stake total() -> @out output: { sum: "number" }
        commit
    }
"""


def add(a: int, b: int):
    """Add two numbers."""
    return a + b


@pytest.fixture(params=["anthropic", "openai"])
def provider(request, server):
    """A backend, and the function that makes a reply in its format."""
    backend = resolve(
        request.param, model="the-hosts-model", base_url=server.url, api_key=KEY
    )
    return backend, message if request.param == "anthropic" else completion


def test_tools_are_native_and_every_turn_counts(server, provider):
    backend, reply = provider
    server.answers = [reply(tools=[("add", {"a": 40, "b": 2})]), reply('{"sum": 42}')]
    result = flow(f"{ADDER} expect tokens_used == 30").run(
        llm=backend, tools={"add": add}
    )
    assert (result.outputs, result.rounds) == (['{"sum": 42}'], 1)
    assert result.expectations[0].passed
    first, second = (seen.body for seen in server.seen)
    assert first["model"] == "the-agents-model"
    assert "Add two numbers." in json.dumps(first["tools"])
    assert "An accountant" in json.dumps(first) and "TOOL_CALL" not in json.dumps(first)
    assert '"42"' in json.dumps(second["messages"][-1])


def test_the_last_reply_stands_when_the_model_never_stops_calling(server, provider):
    backend, reply = provider
    server.answers = [reply("again", tools=[("add", {"a": 1, "b": 1})])]
    module = flow("agent A { tools: [add] stake total() -> @out }")
    result = module.run(llm=backend, tools={"add": add})
    assert result.outputs == ["again"]
    assert (len(server.seen), result.usage.service_calls) == (11, 10)


def test_retry_counts_every_request_that_is_sent(server, provider):
    backend, reply = provider
    module = flow('agent A { retry: 3 stake f() -> @out output: { sum: "number" } }')
    server.answers = [failure(500), reply("no JSON"), reply('{"sum": 1}')]
    waits = []
    result = module.run(llm=backend, middleware=skipping_sleeps(waits))
    assert (result.outputs, waits, len(server.seen)) == (['{"sum": 1}'], [1, 2], 3)
    assert server.seen[0].body == server.seen[2].body

    server.answers = [failure(429)]
    with pytest.raises(RunError) as raised:
        module.run(llm=backend, middleware=skipping_sleeps(waits))
    assert (raised.value.code, len(server.seen)) == ("E406", 6)


def test_a_resumed_flow_repeats_no_turn_and_no_tool(server, provider, tmp_path):
    backend, reply = provider
    module, journal, added = flow(ADDER), tmp_path / "run.journal", []
    options = {"llm": backend, "tools": {"add": lambda a, b: added.append(a) or a + b}}
    server.answers = [reply(tools=[("add", {"a": 40, "b": 2})]), failure(400)]
    with pytest.raises(RunError):
        module.run(journal=journal, **options)
    server.answers = [reply('{"sum": 42}')]
    assert module.resume(journal, **options).outputs == ['{"sum": 42}']
    assert (added, len(server.seen)) == ([40], 3)
    assert server.seen[2].body == server.seen[1].body
