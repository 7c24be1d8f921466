import asyncio

import pytest

from slop_runtime import LLMReply, OutputGuardError, RateLimitError, Verbs
from slop_runtime.llm.verbs import steering
from slop_runtime.llm.verbs.table import complete_bounds
from slop_runtime.testing import ScriptedModel, assert_replays, tool_call
from slop_runtime.verbs import no_emoji
from tests.support import build


def state(name):
    return {"category": name, "confidence": 1, "reason": ""}


DONE = state("completed")


def read_file(path: str):
    """Read a file."""
    if path == "gone":
        raise FileNotFoundError("no such file")
    return {"text": f"inside {path}"}


TOOLS = {"read_file": read_file}


def complete(replies, **arguments):
    model = ScriptedModel(replies)
    ended = asyncio.run(Verbs(model).complete("The task", **arguments))
    assert len(model.requests) == len(replies)
    return ended


def told(ended, role="user"):
    return [turn["content"] for turn in ended.history[1:] if turn["role"] == role]


def test_done_is_confirmed_and_needs_no_tools():
    ended = complete(["It is 4.", DONE, "Yes."])
    assert (ended.completed, ended.output, ended.iterations) == (True, "It is 4.", 2)
    assert told(ended) == [steering.CONFIRM]
    assert complete(["It is 4.", DONE], confirm=False).completed
    assert complete(["It is 4."], confirm=False, classifier=False).completed


def test_a_confirmation_that_contradicts_itself_is_pushed_back():
    replies = ["Done.", DONE, "Done, but let me continue.", "It is 5.", DONE, "Yes"]
    ended = complete(replies)
    assert (ended.completed, ended.output) == (True, "It is 5.")
    assert told(ended)[1] == steering.CONTRADICTED


@pytest.mark.parametrize(
    "reply, remains",
    [
        ("Yes, all done. Let me know if you need more.", False),
        ("No further work is needed.", False),
        ("Yes. There is no more work.", False),
        ("No.", True),
        ("Yes, though I still need to run the tests", True),
        ("Done! Next I'll check the logs", True),
        ("Not yet", True),
    ],
)
def test_what_counts_as_a_contradiction(reply, remains):
    assert steering.says_more_remains(reply) is remains


def test_tools_run_and_their_failures_go_back_to_the_model():
    replies = [
        tool_call("read_file", path="gone"),
        'TOOL_CALL: read_file({"path": "a"})',
        *("Read it.", DONE, "Yes"),
    ]
    ended = complete(replies, tools=TOOLS)
    assert told(ended, "tool") == [
        "Error: read_file failed: no such file",
        '{"text": "inside a"}',
    ]
    assert (ended.completed, ended.iterations) == (True, 4)


def test_a_tool_call_in_place_of_a_confirmation_cancels_the_claim():
    replies = ["Done", DONE, tool_call("read_file", path="a"), "Now done", DONE, "Yes"]
    assert complete(replies, tools=TOOLS).output == "Now done"


def test_a_call_written_as_text_is_nudged_three_times_without_the_classifier():
    written = 'read_file("a")'
    ended = complete([written] * 4 + [state("stuck")], tools=TOOLS, max_iterations=4)
    assert told(ended) == [steering.WRITTEN_CALL] * 3 + [steering.NUDGES["stuck"]]
    assert complete(["I used read_file for it.", DONE, "Yes"], tools=TOOLS).completed


def test_nudges_back_off_and_the_limit_is_not_an_error():
    ended = complete(["May I?", state("asking")] * 7, max_iterations=7)
    nudged = [n for n, said in enumerate(told(ended), 1) if said != steering.GO_ON]
    assert (nudged, ended.reason, ended.completed) == (
        [1, 4, 7],
        "limit_reached",
        False,
    )


def test_a_classifier_that_fails_means_go_on():
    ended = complete(["Hm", "?", "?", "?"], max_iterations=1)
    assert told(ended) == [steering.NUDGES["wants_continue"]]


@pytest.mark.parametrize(
    "status, reason", [("completed", "completed"), ("Stuck", "failed")]
)
def test_a_finishing_tool_is_called_twice_and_the_second_call_wins(status, reason):
    replies = ["Done", DONE, *(tool_call("end", status=status, output=n) for n in "12")]
    ended = complete(replies, finish="end")
    assert (ended.reason, ended.output, ended.terminal_data["output"]) == (
        reason,
        "2",
        "2",
    )
    assert "call `end`" in told(ended)[0]


def test_a_finishing_call_cannot_confirm_itself_in_the_same_round():
    twice = LLMReply(tool_calls=tool_call("end", output="x").tool_calls * 2)
    ended = complete([twice], finish="end", max_iterations=1)
    assert (ended.reason, told(ended, "tool")[1]) == ("limit_reached", steering.NOT_RUN)


@pytest.mark.parametrize("input_tokens, warns", [(12, True), (400, False), (0, False)])
def test_too_few_input_tokens_warn_that_tools_are_ignored(input_tokens, warns):
    result = build('llm.complete("x", max_iterations: 1, classifier: false)').run(
        llm=lambda request: LLMReply("Hm", input_tokens), tools=TOOLS
    )
    assert any("ignore tools" in warning for warning in result.warnings) is warns


def test_guards_cover_the_output():
    assert complete(["🎉", DONE, "4", DONE, "Yes"], guards=[no_emoji]).output == "4"
    with pytest.raises(OutputGuardError):
        complete(["🎉", DONE] * 3, guards=[no_emoji])


def test_the_bounds_are_reached_and_not_passed():
    agent = build('llm.complete("x", max_iterations: 2)')
    busy = RateLimitError("busy", data={"retry_after": 0})
    usage = agent.run(llm=ScriptedModel([busy, busy, "Hm"] * 8)).usage
    assert usage.llm_calls == complete_bounds(2).requests
    flood = LLMReply(
        tool_calls=[{"name": "read_file", "arguments": {"path": "a"}}] * 20
    )
    usage = agent.run(llm=lambda request: flood, tools=TOOLS).usage
    assert usage.service_calls == complete_bounds(2).tool_calls


def test_a_recording_replays_with_no_model_tools_or_guards(tmp_path):
    agent = build('emit(llm.complete("x", guards: ["loud"]).output)')
    model = ScriptedModel(
        [tool_call("read_file", path="a"), "a", DONE, "A", DONE, "Yes"]
    )
    journal = tmp_path / "journal"
    agent.run(llm=model, tools=TOOLS, guards={"loud": str.isupper}, journal=journal)
    assert assert_replays(agent, journal).outputs == ["A"]
