"""Resuming after a crash, a pause, an outage and a limit."""

import asyncio
import time

import pytest

from benchmarks import crashes
from slop_runtime import (
    JournalError,
    LimitExceeded,
    Limits,
    LLMReply,
    ModelError,
    ScriptError,
    ServiceError,
)
from slop_runtime.layers.journal.history import read_history
from slop_runtime.testing import assert_replays
from slopc.cli import main
from tests.support import build

FOUR_CALLS = "for n in range(4):\n    emit(web.get(n))\n"
APPROVAL = """
log_info("drafting")
draft = web.get("draft")
checkpoint("drafted", draft)
log_info("asking")
ok = pause "Send {draft}?"
log_info("sending")
emit(web.get(ok))
"""
FLOW = """
flow "pair" {
  agent A { stake one() -> @out  stake two() -> @out  commit }
  agent B { stake three() -> @out  escalate @Human reason: "Unsure" if stuck }
  deliver: send()
}
"""


def test_killed_runs_resume_to_the_same_outputs_with_no_finished_call_repeated():
    assert [value for _, value, *_ in crashes.rows(runs=4)] == [0, 0]


def test_only_the_call_in_flight_is_made_again_under_the_same_key(journal, web):
    agent = build(FOUR_CALLS)
    with web.crash_at(2):
        agent.run(journal=journal, services={"web": web})
    web.recover()
    assert agent.resume(journal, services={"web": web}).outputs == [0, 1, 2, 3]
    assert web.calls == [2, 3]
    assert web.keys[2] == web.keys[3] and len(set(web.keys)) == 4


def test_a_pause_gives_its_answer_and_nothing_is_logged_twice(journal, web, capsys):
    agent, services = build(APPROVAL), {"web": web}
    result = agent.run(journal=journal, services=services)
    assert (result.status, result.reason) == ("paused", "Send draft?")
    result = asyncio.run(
        agent.aresume(journal, answer={"by": "Ada"}, services=services)
    )
    assert (result.status, result.outputs) == ("completed", [{"by": "Ada"}])
    assert web.calls == ["draft", {"by": "Ada"}]
    assert capsys.readouterr().err.split()[1::2] == ["drafting", "asking", "sending"]
    marks = read_history(journal).of_kind("checkpoint")
    assert [(mark["name"], mark["value"]) for mark in marks] == [("drafted", "draft")]


def test_each_resume_passes_one_pause(journal):
    agent = build('a = pause "first"\nb = pause "second"\nemit(a, b)\n')
    agent.run(journal=journal)
    assert agent.resume(journal).reason == "second"
    assert agent.resume(journal, answer=2).outputs == [None, 2]


def test_an_answer_never_goes_to_a_pause_that_nobody_has_seen(journal, web):
    agent = build(APPROVAL)
    with web.crash_at("draft"):
        agent.run(journal=journal, services={"web": web})
    web.recover()
    result = agent.resume(journal, answer="yes", services={"web": web})
    assert result.status == "paused" and "answer was not used" in result.warnings[0]


def test_a_finished_journal_gives_its_result_again_and_is_not_changed(journal, web):
    agent = build(FOUR_CALLS)
    first = agent.run(journal=journal, services={"web": web})
    recorded = journal.read_bytes()
    assert agent.resume(journal) == first
    assert journal.read_bytes() == recorded


def test_what_the_run_read_from_the_world_is_read_once(journal, web):
    agent = build("""
        mem_save("bank", "visits", (mem_load("bank", "visits") or 0) + 1)
        rounds = 0
        while true with timeout(5ms):
            rounds += 1
        seen = [now(), uuid(), random_int(0, 10 ** 9), rounds, who, input.n]
        web.get(seen)
        pause
        emit(seen, mem_load("bank", "visits"), greet())
        """)
    hosts = {"who": "Ada", "greet": lambda: "old"}
    agent.run({"n": 1.0}, journal=journal, services={"web": web}, globals=hosts)
    result = agent.resume(journal, globals={"who": "Bob", "greet": lambda: "new"})
    assert result.outputs == [web.calls[0], 1, "new"]


def test_a_hosts_store_is_updated_once(journal):
    agent = build(
        'store_set("n", store_get("n") + 1)\npause\nstore_set("m", store_get("n"))'
    )
    store = {"n": 1}
    agent.run(journal=journal, store=store)
    agent.resume(journal, store=store)
    assert store == {"n": 2, "m": 2}


@pytest.mark.parametrize(
    "source, repeated",
    [
        (FOUR_CALLS, [2, 3]),
        ("for n in range(4) with parallel(4):\n    emit(web.get(n))\n", [2]),
        (
            """
            def patiently(n):
                for attempt in range(3):
                    try:
                        return web.get(n)
                    catch:
                        sleep(0.001)
                error("gave up")
            for n in range(4):
                emit(patiently(n))
            """,
            [2, 3],
        ),
    ],
)
def test_a_run_that_failed_on_an_outage_goes_on(journal, web, source, repeated):
    agent, services = build(source), {"web": web}
    web.down = {"2": ConnectionError("down")}
    with pytest.raises((ServiceError, ScriptError)):
        agent.run(journal=journal, services=services)
    with pytest.raises((ServiceError, ScriptError)):
        agent.resume(journal, services=services)
    web.recover()
    assert agent.resume(journal, services=services).outputs == [0, 1, 2, 3]
    assert web.calls == repeated


def test_every_round_that_an_outage_ended_is_tried_again(journal, web):
    agent = build(
        "for n in range(3) with parallel(3):\n    emit(web.get(web.get(n) + 10))"
    )
    web.down = {"0": OSError(), "1": OSError()}
    with pytest.raises(ServiceError):
        agent.run(journal=journal, services={"web": web}, concurrency=1)
    web.recover()
    assert agent.resume(journal, services={"web": web}).outputs == [10, 11, 12]
    assert sorted(web.calls) == [0, 1, 10, 11]


def test_a_failure_that_the_program_got_past_stays_as_it_was(journal, web):
    agent = build("""
        try:
            web.get("a")
        catch OSError:
            web.get("fallback")
        try:
            web.get("q")
        catch error:
            emit(error.type, error.message, error.data, error.line)
        emit(web.get("b"), web.get("c"))
        """)

    class Quota(ServiceError):
        pass

    web.down = {"a": TimeoutError(), "q": Quota("spent", data={1}), "c": OSError()}
    with pytest.raises(ServiceError):
        agent.run(journal=journal, services={"web": web})
    web.recover()
    result = agent.resume(journal, services={"web": web})
    assert (result.outputs, web.calls) == (["Quota", "spent", {1}, 7, "b", "c"], ["c"])


def test_the_budget_carries_over_and_can_be_raised(journal):
    agent = build('for n in range(4):\n    emit(llm.call("q"))\n    pause\n')
    model = {"llm": lambda request: LLMReply("a", 2, 3)}
    agent.run(journal=journal, limits=Limits(llm_calls=2, depth=7), **model)
    agent.resume(journal, **model)
    with pytest.raises(LimitExceeded, match="2 model calls"):
        agent.resume(journal, **model)
    agent.resume(journal, limits=Limits(llm_calls=4, depth=7), **model)
    usage = agent.resume(journal, **model).usage
    assert (usage.llm_calls, usage.tokens, usage.iterations) == (4, 20, 4)


def test_a_limit_flag_on_a_resume_leaves_the_other_limits(journal, tmp_path):
    source = tmp_path / "agent.slop"
    source.write_text("pause\n")
    build("pause\n").run(journal=journal, limits=Limits(llm_calls=2, depth=7))
    assert main(["resume", str(journal), str(source), "--max-llm-calls", "4"]) == 0
    assert read_history(journal).limits == Limits(llm_calls=4, depth=7)


def test_running_time_carries_over_but_time_spent_paused_does_not(journal):
    agent = build("sleep(0.3)\npause\npause\nsleep(1.3)\n")
    agent.run(journal=journal, limits=Limits(seconds=1.5))
    time.sleep(1.3)
    assert agent.resume(journal).status == "paused"
    with pytest.raises(LimitExceeded, match="1.5 seconds"):
        agent.resume(journal)


def test_a_forgotten_service_is_an_error_that_no_catch_turns_into_history(journal, web):
    agent = build('pause\ntry:\n    emit(web.get(1))\ncatch:\n    emit("lost")\n')
    agent.run(journal=journal, services={"web": web})
    with pytest.raises(JournalError, match="the service `web`: supply that again"):
        agent.resume(journal)
    assert agent.resume(journal, services={"web": web}).outputs == [1]


def test_so_is_a_forgotten_model(journal):
    agent = build('pause\ntry:\n    emit(llm.call("q"))\ncatch:\n    emit("lost")\n')
    agent.run(journal=journal, llm=lambda request: "a")
    with pytest.raises(JournalError, match="a model of its host's"):
        agent.resume(journal)
    assert agent.resume(journal, llm=lambda request: "a").outputs == ["a"]


@pytest.mark.parametrize(
    "other", ['web.get("memo")\npause', "emit(1)", "emit(1 / input.n)"]
)
def test_the_wrong_program_leaves_the_journal_as_it_was(journal, web, other):
    build(APPROVAL).run(journal=journal, services={"web": web})
    recorded = journal.read_bytes()
    with pytest.raises((JournalError, ScriptError)):
        build(other).resume(journal, answer="yes", services={"web": web})
    assert journal.read_bytes() == recorded


def test_a_bug_can_be_fixed_before_resuming(journal, web):
    with pytest.raises(ScriptError):
        build("emit(web.get(1) / 0)").run(journal=journal, services={"web": web})
    assert (build("emit(web.get(1) / 1)").resume(journal).outputs, web.calls) == (
        [1],
        [1],
    )


def test_a_flow_goes_on_after_an_outage_and_delivers_once(journal):
    agent, asked, sent = build(FLOW, ".slang"), [], []

    def model(request):
        asked.append(request.agent)
        if asked.count("A") == 2 and request.agent == "A":
            raise ConnectionError("down")
        return request.agent

    options = {"llm": model, "deliverers": {"send": lambda out, args: sent.append(out)}}
    with pytest.raises(ModelError):
        agent.run(journal=journal, **options)
    result = agent.resume(journal, **options)
    assert (result.status, result.outputs) == ("converged", ["A", "B", "A"])
    assert agent.resume(journal) == result
    assert (sorted(asked), sent) == (["A", "A", "A", "B"], ["A"])


def test_an_escalated_flow_keeps_its_reason(journal):
    agent = build(FLOW, ".slang")
    agent.run({"stuck": True}, journal=journal, llm="echo")
    result = agent.resume(journal)
    assert (result.status, result.reason) == ("escalated", "Unsure")


def test_a_stepped_run_can_be_left_and_resumed(journal, web):
    agent = build(FOUR_CALLS)
    handle = agent.start(journal=journal)
    handle.answer("by hand")
    handle.cancel()
    assert agent.resume(journal, services={"web": web}).outputs == ["by hand", 1, 2, 3]


def test_cancelling_arun_releases_the_journal(journal, web):
    agent = build(FOUR_CALLS)

    async def scenario():
        reached = asyncio.Event()

        async def get(n):
            if n == 2:
                reached.set()
                await asyncio.sleep(600)
            return n

        running = asyncio.create_task(
            agent.arun(journal=journal, services={"web": {"get": get}})
        )
        await reached.wait()
        running.cancel()
        await asyncio.wait([running])
        return await agent.aresume(journal, services={"web": web})

    assert (asyncio.run(scenario()).outputs, web.calls) == ([0, 1, 2, 3], [2, 3])


def test_a_spent_budget_loses_no_parallel_call(tmp_path):
    agent = build('for n in range(20) with parallel(6):\n    emit(llm.call("{n}"))\n')
    journal, asked = tmp_path / "run.journal", []

    def model(request):
        asked.append(request.prompt)
        time.sleep(0.01)
        return LLMReply(request.prompt, 1, 1)

    with pytest.raises(LimitExceeded) as raised:
        agent.run(llm=model, limits=Limits(llm_calls=8), journal=journal)
    so_far = raised.value.result
    assert (so_far.outputs, so_far.usage.tokens) == ([*map(str, range(8))], 16)
    assert assert_replays(agent, journal).outputs == so_far.outputs
    with pytest.raises(LimitExceeded):
        agent.resume(journal, llm=model)
    result = agent.resume(journal, llm=model, limits=Limits())
    assert result.outputs == [*map(str, range(20))]
    assert len(asked) == result.usage.llm_calls == 20
