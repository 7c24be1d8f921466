"""Replaying a recording offline, and what is said when the program has changed."""

import asyncio
import json
import random
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slop_runtime import JournalError, Limits, RunError
from slop_runtime.layers.journal.encoding import decode, dumps, encode
from slop_runtime.layers.journal.history import read_history
from slop_runtime.testing.replay import assert_replays
from slopc.cli.commands.replay import replayed
from tests.support import build

SOURCE = """\
hits = web.get({query: "tides", page: 1})
note = llm.call("Sum up {hits.query} for {who}", schema: {text: string})
emit(note.text, uuid())
"""


@pytest.fixture
def recorded(journal, web):
    options = {"llm": "echo", "services": {"web": web}, "globals": {"who": "Ada"}}
    return build(SOURCE).run(journal=journal, **options)


def replay(journal, source):
    return replayed(build(source).program, read_history(journal), {})


def test_a_replay_needs_nothing_and_gives_the_same_result(journal, recorded):
    assert replay(journal, SOURCE) == recorded
    assert assert_replays(build(f"# moved down\n{SOURCE}"), journal) == recorded


@pytest.mark.parametrize(
    "old, new, line, words",
    [
        ("page: 1", "page: 1.0", 1, "has 1.0 for argument 1.page, but 1 was recorded"),
        ("web.get", "web.put", 1, "it calls web.put("),
        ("Sum up", "Rate", 2, 'has "Rate tides for Ada" for `prompt`'),
        ("emit(", "web.get(2)\nemit(", 3, "the recording has no call web.get(2)"),
        ("note = ", "stop\nnote = ", 2, "does not make the recorded call llm.call("),
        ("uuid()", "now()", 3, "reads something here"),
    ],
)
def test_the_first_difference_is_named(journal, recorded, old, new, line, words):
    changed = SOURCE.replace(old, new)
    with pytest.raises(JournalError) as raised:
        replay(journal, changed)
    assert raised.value.line == line and words in raised.value.message
    with pytest.raises(AssertionError, match=f"agent.slop:{line}"):
        assert_replays(build(changed), journal)


def test_changed_outputs_fail_the_helper_and_a_replay(journal, recorded):
    changed = SOURCE.replace("note.text", "7")
    with pytest.raises(JournalError, match=r"has 7 for outputs\[0\]") as raised:
        replay(journal, changed)
    assert (raised.value.code, raised.value.result.outputs[0]) == ("E551", 7)
    with pytest.raises(AssertionError, match=r"has 7 for outputs\[0\]"):
        assert_replays(build(changed), journal)


def test_the_order_in_which_calls_finished_is_kept(journal):
    agent = build("""
        order = []
        for n in range(20) with parallel(6), rate(2000/s):
            order.append(web.get(n))
            web.get(len(order) + random_int(0, 999))
        emit(order)
        """)
    chance = random.Random(1)

    async def get(n):
        return await asyncio.sleep(chance.uniform(0, 0.03), n)

    result = agent.run(journal=journal, services={"web": {"get": get}})
    assert assert_replays(agent, journal).outputs == result.outputs


def test_a_flow_replays_with_its_tools_deliverers_and_deadline(journal):
    agent = build(
        """
        flow "f" {
          agent Quick { tools: [look]  stake go() -> @out  commit }
          agent Slow { stake go() -> @out  commit }
          budget: time(1s)
          deliver: send()
        }
        """,
        ".slang",
    )

    async def model(request):
        await asyncio.sleep(600 if request.agent == "Slow" else 0)
        return "done" if len(request.messages) > 1 else "TOOL_CALL: look({})"

    handlers = {"tools": {"look": lambda: 1}, "deliverers": {"send": lambda *_: None}}
    result = agent.run(journal=journal, llm=model, **handlers)
    assert (result.status, result.outputs) == ("budget_exceeded", ["done"])
    assert assert_replays(agent, journal) == result


@pytest.mark.parametrize(
    "source, limits",
    [
        ("web.get(1)\nweb.missing()", {}),
        ("web.get(1)\nweb.get(2)", {"service_calls": 1}),
        ("web.get(1)\nwhile true:\n    pass", {"seconds": 0.3, "iterations": None}),
    ],
)
def test_a_failed_run_replays_to_its_failure(journal, web, source, limits):
    with pytest.raises(RunError) as first:
        build(source).run(
            journal=journal, services={"web": web}, limits=Limits(**limits)
        )
    with pytest.raises(type(first.value)) as again:
        replay(journal, source)
    assert again.value.as_json() == first.value.as_json()
    assert assert_replays(build(source), journal).status == "failed"


def test_a_cancelled_endless_run_replays_to_its_end(journal):
    agent, cancel = build("while true:\n    pass\n"), threading.Event()
    threading.Timer(0.1, cancel.set).start()
    result = agent.run(journal=journal, cancel=cancel, limits=Limits(iterations=None))
    assert assert_replays(agent, journal) == result


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sets(st.integers() | st.text(), max_size=1),
    lambda inner: st.lists(inner, max_size=3)
    | st.dictionaries(
        st.sampled_from(["$set", "$map", "$int", "b", "a"]), inner, max_size=2
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(VALUES)
def test_values_come_back_exactly(value):
    assert repr(decode(json.loads(dumps(encode(value))))) == repr(value)


@pytest.mark.parametrize("value", [-(2**100_000), "\ud800", {1, "a", None}], ids=type)
def test_awkward_values_come_back(value):
    assert decode(json.loads(dumps(encode(value)).encode())) == value
