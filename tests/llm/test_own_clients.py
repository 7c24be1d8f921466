"""`llm=` as a client that the host made with a provider's SDK."""

import asyncio

import anthropic
import openai
import pytest

from slop_runtime import InputError, ModelError
from slop_runtime.llm.backends import resolve
from tests.llm.loopback import KEY, completion, failure, message, response
from tests.support import build

CALL = 'emit(llm.call("x"))'
OURS = {"default_headers": {"x-team": "ours"}, "max_retries": 5}


def with_key(kind):
    return lambda url: kind(base_url=url, api_key=KEY, **OURS)


def azure(url):
    return openai.AzureOpenAI(azure_endpoint=url, api_key=KEY, api_version="v", **OURS)


def vertex(url):
    place = {"region": "eu", "project_id": "p"}
    return anthropic.AnthropicVertex(base_url=url, access_token=KEY, **place, **OURS)


def bedrock(url):
    kind = anthropic.AsyncAnthropicBedrock
    return kind(base_url=url, api_key=KEY, aws_region="eu", **OURS)


CLIENTS = [
    (with_key(anthropic.Anthropic), message, "/v1/messages"),
    (with_key(anthropic.AsyncAnthropic), message, "/v1/messages"),
    (with_key(openai.OpenAI), completion, "/chat/completions"),
    (with_key(openai.AsyncOpenAI), completion, "/chat/completions"),
    (azure, response, "/openai/responses"),
    (vertex, message, "/models/m:rawPredict"),
    (bedrock, message, "/model/m/invoke"),
]


@pytest.mark.parametrize("make, reply, path", CLIENTS)
def test_a_client_serves_many_runs_and_stays_open(server, make, reply, path):
    server.answers = [reply("hi")]
    agent, client = build(CALL), make(server.url)
    results = [
        agent.run(llm=client, model="m"),
        agent.run(model="m", models={"m": client}),
        asyncio.run(agent.arun(llm=client, model="m")),
    ]
    assert [(r.outputs, r.usage.llm_calls) for r in results] == [(["hi"], 1)] * 3
    assert path in server.seen[0].path and server.seen[0].headers["x-team"] == "ours"
    assert not client.is_closed() and client.max_retries == 5


@pytest.mark.parametrize("make", [row[0] for row in CLIENTS])
def test_its_retries_are_off_and_its_key_is_blanked(server, waits, make):
    server.answers = [failure(500, f"bad {KEY}")]
    with pytest.raises(ModelError, match=r"bad \[key\]"):
        build(CALL).run(llm=make(server.url), model="m")
    assert len(server.seen) == 3


def test_a_client_takes_no_other_address(server):
    with pytest.raises(InputError, match="its own"):
        resolve(azure(server.url), base_url=server.url)
