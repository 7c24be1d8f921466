"""SmolLM2 on llama-server. This proves the wire formats, not the quality of answers."""

import asyncio
import os
import shutil
import socket
import subprocess
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Literal

import pytest

from slop_runtime import LimitExceeded, Limits, TokenLimitError, Verbs
from slop_runtime.llm.backends import resolve
from tests.support import build, outputs

START_SECONDS = 120
BRIEF = {"temperature": 0, "max_tokens": 150}


def is_healthy(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    with suppress(OSError), closing(connection):
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    model = os.environ.get("SLOPC_TEST_MODEL")
    if not model:
        pytest.skip("SLOPC_TEST_MODEL is not set: see .ci/local_model/prepare.sh")
    if not shutil.which("llama-server"):
        pytest.skip("llama-server is not on PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["llama-server", "-m", model, "--host", "127.0.0.1", "--port", str(port)]
    command += ["-c", "2048", "-np", "1", "-t", "1", "--jinja", "--temp", "0"]
    log = tmp_path_factory.mktemp("llama") / "log"
    with log.open("wb") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + START_SECONDS
        while not is_healthy(port):
            assert (
                server.poll() is None and time.monotonic() < deadline
            ), log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def on(address, name="openai"):
    url = f"{address}/v1" if name == "openai" else address
    return resolve(name, model="smol", base_url=url, api_key="dummy-key")


def test_a_compiled_agent_gets_a_constrained_reply(address):
    source = """
        for review in ["I love it", "It broke"]:
            emit(llm.call("Rate this review: {review}", {mood: enum(good, bad), stars: int(min: 1, max: 5)}, max_tokens: 60))
    """
    result = build(source).run(llm=on(address))
    assert [set(rating) for rating in result.outputs] == [{"mood", "stars"}] * 2
    assert result.usage.llm_calls == 2
    assert result.usage.input_tokens > result.usage.output_tokens > 0


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_text_and_truncation(address, name):
    source = 'emit(llm.call("What is the capital of France? Answer in one word.", max_tokens: input.cap))'
    assert "Paris" in outputs(source, {"cap": 150}, llm=on(address, name))[0]
    with pytest.raises(TokenLimitError) as raised:
        outputs(source, {"cap": 1}, llm=on(address, name))
    assert raised.value.result.usage.output_tokens == 1
    with pytest.raises(TokenLimitError, match="context"):
        outputs('llm.call("word " * 3000)', llm=on(address, name))


def test_a_token_budget_cuts_a_real_reply_short(address):
    with pytest.raises(LimitExceeded) as raised:
        outputs(
            'llm.call("Tell a long story")', llm=on(address), limits=Limits(tokens=8)
        )
    assert 0 < raised.value.result.usage.output_tokens < 8


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_a_native_tool_round(address, name):
    def weather(city: str):
        """Get the weather in a city."""
        return f"Rain in {city}"

    source = """
        messages = [{role: "user", content: "Use a tool to get the weather in Paris."}]
        asked = models.chat(messages, {tools: ["weather"], max_tokens: 60}).tool_calls[0]
        found = tools.call(asked.name, asked.arguments)
        messages.append({role: "assistant", tool_calls: [{id: asked.id}]})
        messages.append({role: "tool", tool_call_id: asked.id, content: found})
        emit(found, models.chat(messages, {max_tokens: 20}).reply)
    """
    found, reply = outputs(source, llm=on(address, name), tools={"weather": weather})
    assert found == "Rain in Paris" and reply


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_streaming(address, name):
    events = []
    source = """
        question = "What is the capital of France? Answer in one word."
        emit(llm.call(question, stream: true, thinking: false, cache: true, max_tokens: 150))
    """
    result = build(source).run(llm=on(address, name), on_event=events.append)
    pieces = [event.value["text"] for event in events if event.kind == "text"]
    assert len(pieces) > 1 and ["".join(pieces)] == result.outputs
    assert result.usage.llm_calls == 1 and result.usage.output_tokens >= len(pieces)


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_a_local_model_costs_nothing_under_a_hosted_name(address, name):
    source = """
        earlier = [{role: "user", content: "My name is Ada."}, {role: "assistant", content: "Hello."}]
        emit(models.chat(earlier + [{role: "user", content: "Who am I?"}], max_tokens: 5))
    """
    result = build(source).run(llm=on(address, name), model="claude-haiku")
    assert result.usage.tokens > 0 and result.usage.cost == 0


def test_a_flow(address):
    source = """
        flow "capital" {
          agent Asker {
            stake answer("What is the capital of France? Answer in one word.") -> @Checker
            commit
          }
          agent Checker {
            await city <- @Asker
            stake say_yes_or_no(city) -> @out
            commit
          }
        }
    """
    table = {"smol": {"max_tokens": 400}}
    result = build(source, ".slang").run(llm=on(address), models=table)
    assert (result.status, result.usage.llm_calls) == ("converged", 2)
    assert result.outputs[0].strip() and result.usage.tokens > 0


def test_the_verbs(address):
    @dataclass
    class Person:
        age: int
        role: Literal["cook", "pilot"]

    async def use(verbs):
        return (
            await verbs.verify("2 + 2 = 4", **BRIEF),
            await verbs.classify("I love it", ["positive", "negative"], **BRIEF),
            await verbs.extract("Ada, 36, is a pilot.", Person, **BRIEF),
            await verbs.complete(
                "What is the capital of France?", max_iterations=1, **BRIEF
            ),
        )

    verdict, found, person, ended = asyncio.run(use(Verbs(on(address))))
    assert type(verdict.passed) is bool and found.category in ("positive", "negative")
    assert type(person) is Person and type(person.age) is int
    assert ended.iterations == 1 and ended.output
