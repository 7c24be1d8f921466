"""A tool runs only on arguments that fit, and gets the classes that it names."""

import enum
from dataclasses import dataclass
from datetime import date

import pytest
from pydantic import BaseModel, field_validator

from slop_runtime import LLMReply, SchemaError
from slop_runtime.llm.backends.tool_forms import tool_call as providers_call
from slop_runtime.testing import ScriptedModel, tool_call
from slop_runtime.testing.replay import assert_replays
from tests.support import build

FLOW = 'flow "f" { agent A { tools: [work]  stake go() -> @out  commit } }'
COMPLETE = 'emit(llm.complete("go", confirm: false, classifier: false).output)'
CHAT = """
    messages = [{role: "user", content: "go"}]
    for call in models.chat(messages, tools: ["work"]).tool_calls:
        tools.call(call.name, call.arguments)
    emit("done")
"""
LOOPS = pytest.mark.parametrize(
    "source, suffix",
    [(FLOW, ".slang"), (COMPLETE, ".slop"), (CHAT, ".slop")],
    ids=["flow", "complete", "chat"],
)


class Box(BaseModel):
    wide: int
    inner: "Box | None" = None

    @field_validator("wide")
    @classmethod
    def is_even(cls, wide):
        assert wide % 2 == 0, "it must be even"
        return wide


@dataclass
class Stop:
    day: date


class Speed(enum.Enum):
    FAST = "fast"


def played(source, suffix, work, *replies, **options):
    model = ScriptedModel([*replies, "done"])
    agent = build(source, suffix)
    assert agent.run(llm=model, tools={"work": work}, **options).outputs == ["done"]
    if options:
        assert_replays(agent, options["journal"])
    return model


@LOOPS
@pytest.mark.parametrize(
    "bad, words",
    [
        (tool_call("work", n="seven"), "`n`"),
        (LLMReply(tool_calls=[providers_call("c", "work", '{"n": 1')]), "whole JSON"),
        (LLMReply(tool_calls=[providers_call("c", "work", "[1]")]), "whole JSON"),
        ('TOOL_CALL: work({"n": "seven"})', "`n`"),
        ("TOOL_CALL: work(n=1)", "whole JSON"),
        ('TOOL_CALL: work({"n": 1', "whole JSON"),
        ('TOOL_CALL: work({"n": 1}, {"n": 2})', "whole JSON"),
        ('TOOL_CALL: work({"n": 1, "n": 2})', "whole JSON"),
    ],
)
def test_the_model_is_told_and_tries_again(source, suffix, bad, words, tmp_path):
    got = []

    def work(n: int = 0):
        got.append(n)

    good = tool_call("work", n=7)
    model = played(source, suffix, work, bad, good, journal=tmp_path / "journal")
    assert got == [7]
    assert words in model.requests[1].messages[-1]["content"]


@LOOPS
@pytest.mark.parametrize(
    "reply, n",
    [
        ("TOOL_CALL: work({'n': 7,})", 7),
        ("TOOL_CALL: work()", 0),
        ('<think>\nTOOL_CALL: work({"n": 1})\n</think>TOOL_CALL: work({"n": 7})', 7),
        (LLMReply(tool_calls=[providers_call("c", "work", '"{\\"n\\": 7}"')]), 7),
        (tool_call("work", n=None), 0),
    ],
)
def test_arguments_with_one_reading_cost_no_turn(source, suffix, reply, n):
    got = []

    def work(n: int = 0):
        got.append(n)

    played(source, suffix, work, reply)
    assert got == [n]


@LOOPS
def test_arguments_arrive_as_their_classes(source, suffix):
    got = []

    def work(box: Box, stops: list[Stop], speed: Speed, rate: float, free, **more):
        got.extend([box, stops, speed, repr(rate), free, more])

    box = {"wide": 2, "inner": {"wide": 4}}
    stops = [{"day": "2030-01-02"}]
    call = tool_call("work", box=box, stops=stops, speed="fast", rate=1, free=box, x=1)
    played(source, suffix, work, call)
    assert got == [
        Box(wide=2, inner=Box(wide=4)),
        [Stop(date(2030, 1, 2))],
        Speed.FAST,
        "1.0",
        box,
        {"x": 1},
    ]


@pytest.mark.parametrize("source, suffix", [(FLOW, ".slang"), (COMPLETE, ".slop")])
def test_what_only_the_host_can_refuse_is_told_too(source, suffix, tmp_path):
    got = []

    def work(box: Box):
        got.append(box.wide)

    calls = [
        tool_call("work", box={"wide": 3}),
        tool_call("work", box={"wide": 4}, tall=1),
        tool_call("work", box={"wide": 2}),
    ]
    model = played(source, suffix, work, *calls, journal=tmp_path / "journal")
    told = [request.messages[-1]["content"] for request in model.requests]
    assert got == [2] and "must be even" in told[1] and "no `tall`" in told[2]


def test_a_programs_own_arguments_stay_plain():
    def work(box: Box):
        return box["wide"]

    agent = build('emit(tools.call("work", {box: {wide: "any"}}))')
    assert agent.run(tools={"work": work}).outputs == ["any"]


def test_bad_calls_use_up_a_flows_turns_and_a_chats_repairs():
    def work(n: int):
        raise AssertionError("it ran")

    model = ScriptedModel([tool_call("work")], repeat=True)
    result = build(FLOW, ".slang").run(llm=model, tools={"work": work})
    assert (result.usage.llm_calls, result.usage.service_calls) == (11, 0)
    with pytest.raises(SchemaError, match="`n`") as failure:
        build(CHAT).run(llm=model, tools={"work": work})
    assert failure.value.result.usage.llm_calls == 3


def test_an_unreadable_finishing_call_does_not_end_the_task():
    source = 'emit(llm.complete("go", finish: "end", confirm: false).output)'
    model = ScriptedModel(["TOOL_CALL: end(oops)", tool_call("end", output="all")])
    assert build(source).run(llm=model).outputs == ["all"]
