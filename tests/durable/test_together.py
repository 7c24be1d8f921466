"""Agents that call agents, pauses, tools, streams and attachments, under each driver."""

import asyncio

import pytest

from slop_runtime import JournalError, LimitExceeded, Limits, LLMReply, read_journal
from slop_runtime.testing import assert_replays
from slopc.analysis.graph import mermaid
from slopc.cli import main
from slopc.pipeline import analyse
from tests.durable import together
from tests.durable.together import INPUT, OUTPUTS, Host, answer_to


@pytest.fixture(scope="module")
def desk():
    return together.desk()


def click(agent, journal, host, **options):
    pause = read_journal(journal).pause
    answer = answer_to(pause.reason)
    return agent.resume(
        journal, pause=pause.id, answer=answer, **host.options, **options
    )


@pytest.mark.parametrize("calls", range(7))
def test_a_limit_holds_through_the_agents_and_can_be_raised(desk, journal, calls):
    host = Host()
    try:
        result = desk.run(
            INPUT, journal=journal, limits=Limits(llm_calls=calls), **host.options
        )
        while result.pause:
            result = click(desk, journal, host)
    except LimitExceeded:
        assert host.calls.count("llm") == calls < 6
        result = desk.resume(journal, limits=Limits(), **host.options)
    while result.pause:
        result = click(desk, journal, host)
    host.check(result)
    assert_replays(desk, journal)
    assert desk.PLAN.pauses == 3


def test_streamed_resumes_give_each_event_as_new_once(desk, journal):
    host, new = Host(), []

    async def follow(**order):
        async for event in desk.astream(stream=True, **order, **host.options):
            if not event.replayed:
                new.append(event)
        return event.result

    result = asyncio.run(follow(input=INPUT, journal=journal))
    while pause := result.pause:
        for _ in range(2):
            answer = answer_to(pause.reason)
            result = asyncio.run(follow(resume=journal, pause=pause.id, answer=answer))
    host.check(result)
    assert [event.value for event in new if event.kind == "emit"] == OUTPUTS
    texts = sorted(event.value["text"] for event in new if event.kind == "text")
    assert texts == ["Explain a", "Explain b", "Task: polish"]


def test_stepping_shows_who_asks(desk):
    handle, host, askers = desk.start(INPUT), Host(), []
    while request := handle.request:
        if request.kind == "pause":
            askers.append(request.agent)
            handle.answer(answer_to(request.args[0]))
        elif request.kind == "service":
            method = getattr(host, request.name.removeprefix("orders."))
            handle.answer(method(*request.args, **request.kwargs))
        elif request.name == "llm.complete":
            call = {"name": "orders.get", "arguments": {"id": "z"}}
            handle.answer(LLMReply(tool_calls=[call]))
        else:
            handle.answer("Task: polish")
    assert (handle.result.outputs, askers) == (OUTPUTS, [None, None, "Writer"])


def test_an_agent_may_be_reworded_while_it_waits(desk, journal):
    host = Host()
    new = together.desk(lambda text: text.replace("Explain", "Tell of"))
    result = desk.run(INPUT, journal=journal, **host.options)
    with pytest.raises(JournalError, match="reworded"):
        click(new, journal, host)
    while result.pause:
        result = click(new, journal, host, reworded=True)
    host.check(result)


def test_a_dry_run_names_the_file_of_an_agent_s_line(desk):
    events = []
    desk.run(INPUT, dry=True, on_event=events.append)
    lines = [event.value["message"] for event in events if event.kind == "log"]
    assert lines[-1].startswith("announce.slang, line 4: Writer: pause(")


def test_a_replay_shows_the_requests_that_a_trace_would(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in {**together.FILES, "desk.slop": together.DESK}.items():
        (tmp_path / name).write_text(text)
    together.desk().run(INPUT, journal="j", **Host().options)
    main(["replay", "j", "desk.slop", "--debug"])
    shown = capsys.readouterr().err
    assert shown.count("[request]") == 6 and "tools.list" not in shown


def test_the_graph_has_the_stakes_of_a_flow_that_a_script_runs():
    analysis = analyse(together.DESK, "desk.slop", loader=together.FILES.get)
    assert mermaid(analysis).count('[["stake"]]') == 2
