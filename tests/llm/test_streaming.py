"""A reply's text as it is written: from both SDKs, and from a generator."""

import asyncio
import threading
from contextlib import aclosing

import openai
import pytest

from slop_runtime import (
    LimitExceeded,
    Limits,
    LLMReply,
    ModelError,
    OutputGuardError,
    RateLimitError,
)
from slop_runtime.testing import ScriptedModel, assert_replays, tool_call
from tests.llm.loopback import DROP, KEY, Stream, completion, failure, on, response
from tests.support import build

CALL = 'emit(llm.call("x", stream: true))'
CHAT = """
    for turn in range(3):
        said = pause("next?")
        emit(llm.call(said, stream: true))
"""
FLOW = """
    flow "f" {
      agent A { stake draft() -> @B commit }
      agent B {
        tools: [work]
        retry: 2
        await draft <- @A
        stake finish(draft) -> @out
          output: { n: "number" }
        commit
      }
    }
"""


def delta(index, **fields):
    return {"type": "content_block_delta", "index": index, "delta": fields}


def block(index, **fields):
    return {"type": "content_block_start", "index": index, "content_block": fields}


def anthropic_events(*pieces, more=()):
    opening = {"model": "served", "usage": {"input_tokens": 10, "output_tokens": 1}}
    return [
        {"type": "message_start", "message": opening},
        block(0, type="text", text=""),
        *(delta(0, type="text_delta", text=p) if type(p) is str else p for p in pieces),
        *more,
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"output_tokens": 5},
        },
    ]


def chunk(finish=None, **fields):
    return {
        "model": "served",
        "choices": [{"index": 0, "delta": fields, "finish_reason": finish}],
    }


def chat_events(*pieces):
    return [
        *(chunk(content=p) if type(p) is str else p for p in pieces),
        chunk("stop") | {"usage": {"prompt_tokens": 10, "completion_tokens": 5}},
    ]


def response_events(*pieces):
    whole = response("".join(p for p in pieces if type(p) is str)).body
    kind = "response.output_text.delta"
    return [
        *({"type": kind, "delta": p} if type(p) is str else p for p in pieces),
        {"type": "response.completed", "response": whole},
    ]


EVENTS = {
    "anthropic": anthropic_events,
    "openai": chat_events,
    "azure": response_events,
}


@pytest.fixture(params=[*EVENTS, "blocking client"])
def provider(request, server):
    if request.param in EVENTS:
        return on(server, request.param), EVENTS[request.param]
    return openai.OpenAI(base_url=server.url, api_key=KEY), chat_events


def story(events):
    """The text events as their text, and the others that matter by their kind."""
    return [
        event.value["text"] if event.kind == "text" else event.kind.upper()
        for event in events
        if event.kind in ("text", "retract", "emit")
    ]


def told(source, suffix=".slop", **options):
    events = []
    result = build(source, suffix).run(on_event=events.append, **options)
    return story(events), result


def streamed(agent, **options):
    async def read():
        return [event async for event in agent.astream(**options)]

    return asyncio.run(read())


def test_text_arrives_before_the_reply_ends(server, provider, tmp_path):
    backend, events_of = provider
    was_read, in_time, events = threading.Event(), [], []
    server.answers = [
        Stream(events_of("Hel", lambda _: in_time.append(was_read.wait(20)), "lo"))
    ]
    agent, journal = build(CALL), tmp_path / "journal"
    result = agent.run(
        llm=backend,
        journal=journal,
        on_event=lambda e: (events.append(e), was_read.set()),
    )
    assert story(events) == ["Hel", "lo", "EMIT"] and in_time == [True]
    assert (result.outputs, result.usage.tokens) == (["Hello"], 15)
    assert_replays(agent, journal)


@pytest.mark.parametrize("how", ["dropped", "ended early", "error event"])
def test_a_retry_in_mid_reply_is_visible(server, provider, waits, how):
    backend, events_of = provider
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "busy"}}
    ending = {"dropped": [DROP], "ended early": [], "error event": [error]}[how]
    server.answers = [
        Stream(events_of("Pay 1")[:-1] + ending),
        Stream(events_of("Pay 150")),
    ]
    said, result = told(CALL, llm=backend)
    assert said == ["Pay 1", "RETRACT", "Pay 150", "EMIT"]
    assert (result.outputs, result.usage.llm_calls) == (["Pay 150"], 2)


def test_a_reader_who_leaves_closes_the_connection(server, provider):
    backend, events_of = provider
    closed = threading.Event()

    def until_closed(connection):
        connection.settimeout(20)
        if connection.recv(1) == b"":
            closed.set()
        return DROP

    async def read_one():
        async with aclosing(build(CALL).astream(llm=backend)) as events:
            return (await anext(events)).value["text"]

    server.answers = [Stream(events_of("Hel", until_closed))]
    assert asyncio.run(read_one()) == "Hel" and closed.wait(10)


@pytest.mark.parametrize(
    "pieces, said",
    [
        (["<th", "ink>No", "?</think>", "\n\n", "Yes", "!"], ["Yes", "!"]),
        (["<", "b>Yes"], ["<b>Yes"]),
        (
            ["No?", "\n</think>\n", "Yes"],
            ["No?", "\n</think>\n", "Yes", "RETRACT", "Yes"],
        ),
    ],
)
def test_thoughts_are_not_streamed(server, pieces, said):
    server.answers = [Stream(chat_events(*pieces))]
    assert told(CALL, llm=on(server, "openai"))[0] == [*said, "EMIT"]


@pytest.mark.parametrize(
    "first", [[], [failure(400, "You must be verified to stream")]]
)
def test_a_server_that_does_not_stream_gives_one_piece(server, first):
    server.answers = [*first, completion("Hello")]
    assert told(CALL, llm=on(server, "openai"))[0] == ["Hello", "EMIT"]


def test_nothing_is_streamed_unless_it_is_asked_for_and_read(server):
    server.answers = [completion("Hello")]
    assert told('llm.call("x")', llm=on(server, "openai"))[0] == []
    build(CALL).run(llm=on(server, "openai"))
    assert not any("stream" in seen.body for seen in server.seen)


def call_piece(arguments, **more):
    name = {"name": "work"} if more else {}
    return chunk(
        tool_calls=[{"index": 0, "function": {**name, "arguments": arguments}, **more}]
    )


def thought(**fields):
    return chunk(reasoning_details=[{"type": "reasoning.text", "index": 0, **fields}])


@pytest.mark.parametrize(
    "name, events, state",
    [
        (
            "anthropic",
            anthropic_events(
                more=[
                    block(1, type="thinking", thinking="", signature=""),
                    *(
                        delta(1, type="thinking_delta", thinking=piece)
                        for piece in "Hm"
                    ),
                    delta(1, type="signature_delta", signature="S"),
                    block(2, type="tool_use", id="a", name="work", input={}),
                    *(
                        delta(2, type="input_json_delta", partial_json=p)
                        for p in ('{"n"', ": 1}")
                    ),
                    block(3, type="tool_use", id="b", name="work", input={}),
                ]
            ),
            "'signature': 'S', 'thinking': 'Hm'",
        ),
        (
            "openrouter",
            chat_events(
                thought(text="H"),
                thought(text="m", signature="S"),
                call_piece('{"n"', id="a"),
                call_piece(": 1}"),
                call_piece("", id="b"),
            ),
            "'text': 'Hm', 'signature': 'S'",
        ),
    ],
)
def test_tool_calls_and_reasoning_are_put_together(server, name, events, state):
    server.answers = [Stream(events)]
    source = 'emit(models.chat([{role: "user", content: "x"}], tools: ["work"], stream: true))'
    _, result = told(source, llm=on(server, name), tools={"work": lambda n=0: n})
    calls = result.outputs[0]["tool_calls"]
    assert [(c["id"], c["arguments"]) for c in calls] == [("a", {"n": 1}), ("b", {})]
    assert state in str(calls[0]["reasoning"])


async def spelling(request):
    for letter in request.prompt:
        yield letter
    yield LLMReply(input_tokens=3, output_tokens=2)


def test_a_generator_is_a_model():
    said, result = told(
        'emit(llm.call("ab", stream: true), llm.call("cd"))', llm=spelling
    )
    assert said == ["a", "b", "EMIT", "EMIT"]
    assert (result.outputs, result.usage.tokens) == (["ab", "cd"], 10)
    assert told(CALL, llm=lambda _: (piece for piece in "ab"))[0] == ["a", "b", "EMIT"]


def test_a_generator_that_fails_or_never_ends(waits):
    closed = []

    async def overloaded(request):
        yield "a"
        raise RateLimitError("later")

    async def endless(request):
        try:
            while True:
                yield "a" * 100
        finally:
            closed.append(True)

    events = []
    with pytest.raises(RateLimitError):
        build(CALL).run(llm=overloaded, on_event=events.append)
    assert story(events) == ["a", "RETRACT"] * 3
    with pytest.raises(LimitExceeded):
        told(CALL, llm=endless, limits=Limits(value_size=1000))
    assert closed
    with pytest.raises(ModelError, match="must yield text"):
        told(CALL, llm=lambda _: (n for n in [1]))


@pytest.mark.parametrize("guard", ['"no_markdown"', 'text -> "*" not in text'])
def test_a_guards_refusal_is_visible(guard):
    source = f'emit(llm.call("x", stream: true, guards: [{guard}]))'
    said, _ = told(source, llm=ScriptedModel(["**a**", "b"]))
    assert said == ["**a**", "RETRACT", "b", "EMIT"]
    events = []
    with pytest.raises(OutputGuardError):
        build(source).run(llm=lambda _: "**a**", on_event=events.append)
    assert story(events) == ["**a**", "RETRACT"] * 3


def test_a_repair_is_visible():
    source = 'emit(llm.call("x", {n: int}, stream: true))'
    said, _ = told(source, llm=ScriptedModel(["no", '{"n": 1}']))
    assert said == ["no", "RETRACT", '{"n": 1}', "EMIT"]


def test_parallel_replies_are_told_apart_by_their_ids():
    source = (
        'for word in ["ab", "cd"] with parallel(2):\n    llm.call(word, stream: true)'
    )
    texts = {}
    for event in streamed(build(source), llm=spelling):
        if event.kind == "text":
            texts[event.value["id"]] = (
                texts.get(event.value["id"], "") + event.value["text"]
            )
    assert sorted(texts.values()) == ["ab", "cd"]


def test_a_flow_streams_only_its_outputs(waits, tmp_path):
    def model():
        working = LLMReply("Wait.", tool_calls=tool_call("work").tool_calls)
        return ScriptedModel({"A": ["draft"], "B": [working, "none", '{"n": 1}']})

    tools, journal = {"work": lambda: 1}, tmp_path / "journal"
    said, _ = told(
        FLOW, ".slang", llm=model(), tools=tools, stream=True, journal=journal
    )
    assert said == ["Wait.", "RETRACT", "none", "RETRACT", '{"n": 1}', "EMIT"]
    assert_replays(build(FLOW, ".slang"), journal)
    assert told(FLOW, ".slang", llm=model(), tools=tools)[0] == ["EMIT"]


def test_a_chat_that_resumes_tells_old_events_from_new(tmp_path):
    agent, journal = build(CHAT), tmp_path / "journal"
    streamed(agent, llm=spelling, journal=journal)
    for turn, answer in enumerate(["ab", "cd", "ef"]):
        events = streamed(agent, llm=spelling, resume=journal, answer=answer)
        assert story(e for e in events if e.replayed) == ["EMIT"] * turn
        assert story(e for e in events if not e.replayed) == [*answer, "EMIT"]
    assert events[-1].result.outputs == ["ab", "cd", "ef"]
    *again, last = streamed(agent, resume=journal)
    assert [e.replayed for e in again] == [True] * 3 and not last.replayed


def test_a_stream_is_a_run_or_a_resume(tmp_path):
    with pytest.raises(TypeError, match="needs `resume`"):
        build(CHAT).astream(answer="a")
    with pytest.raises(TypeError, match="no input"):
        build(CHAT).astream({}, resume=tmp_path / "journal")


def test_a_resume_takes_back_half_a_reply(tmp_path):
    async def interrupted(request):
        yield "Pay 1"
        await asyncio.Event().wait()

    async def read_one():
        async with aclosing(agent.astream(llm=interrupted, journal=journal)) as events:
            return await anext(events)

    agent, journal = build(CALL), tmp_path / "journal"
    first = asyncio.run(read_one())
    events = streamed(agent, llm=spelling, resume=journal)
    assert story([first, *events]) == ["Pay 1", "RETRACT", "x", "EMIT"]
    assert events[0].value["id"] == first.value["id"]


def test_an_answer_that_no_backend_gave_comes_in_one_piece():
    async def cache(request, call_next):
        return "kept"

    assert told(CALL, middleware=[cache])[0] == ["kept", "EMIT"]
    events = []
    build(CALL).start(on_event=events.append).answer("by hand")
    assert story(events) == ["by hand", "EMIT"]
