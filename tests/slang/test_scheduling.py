"""Overlap, order, deadlines, failures and cancellation."""

import asyncio
import threading

import pytest

from slop_runtime import RunError
from tests.slang.helpers import Model, flow
from tests.support import build

BARRIERS = pytest.mark.parametrize("barrier", ["", "budget: tokens(99999)"])
PATIENCE = 20


def agents(count, operations="stake f() -> @out commit"):
    return " ".join(f"agent A{n} {{ {operations} }}" for n in range(count))


def arun(module, **options):
    """The result or error of a run, which must leave no task behind."""

    async def main():
        try:
            return await asyncio.wait_for(module.arun(**options), PATIENCE)
        except RunError as error:
            return error
        finally:
            assert asyncio.all_tasks() == {asyncio.current_task()}

    return asyncio.run(main())


async def for_ever():
    await asyncio.Event().wait()


@BARRIERS
def test_blocking_models_overlap(barrier):
    together = threading.Barrier(3, timeout=PATIENCE)

    def model(request):
        together.wait()
        return request.agent

    assert flow(agents(3) + barrier).run(llm=model).outputs == ["A0", "A1", "A2"]


def test_the_host_caps_the_calls_in_flight():
    now, peaks = [], []

    async def model(request):
        now.append(request)
        await asyncio.sleep(0.01)
        peaks.append(len(now))
        now.pop()
        return "."

    arun(flow(agents(7)), llm=model, concurrency=3)
    assert (len(peaks), max(peaks)) == (7, 3)


CHAINS = """
    agent Slow { stake f() -> @out commit }
    agent Quick { stake a() -> @out stake b() -> @out stake c() -> @out commit }
"""


def test_a_quick_chain_runs_ahead_but_its_outputs_keep_their_place():
    last_began, quick = threading.Event(), iter("123")

    def model(request):
        if request.agent == "Slow":
            assert last_began.wait(PATIENCE)
            return "slow"
        if "Task: c" in request.messages[0]["content"]:
            last_began.set()
        return next(quick)

    assert flow(CHAINS).run(llm=model).outputs == ["slow", "1", "2", "3"]


@BARRIERS
def test_outputs_stream_before_the_flow_ends(barrier):
    emitted, counts = [], []

    def model(request):
        counts.append(len(emitted))
        return "."

    flow("agent A { stake a() -> @out stake b() -> @out }" + barrier).run(
        llm=model, on_event=lambda e: e.kind == "emit" and emitted.append(e.value)
    )
    assert counts == [0, 1]


def test_agents_see_each_other_as_at_the_barrier():
    result = flow("""
        agent A { stake f()  let seen = @B.status  stake g()  commit [seen, @B.status] }
        agent B { stake f()  let seen = @A.status  stake g()  commit [seen, @A.status] }
    """).run(llm=Model())
    assert result.value == {"A": ["idle", "idle"], "B": ["running", "committed"]}


def test_an_escalation_reaches_an_earlier_agent_in_the_next_pass():
    result = flow("""
        agent Early { await x <- @Middle  commit committed_count }
        agent Middle { escalate @Early }
        agent Late { commit committed_count }
    """).run()
    assert result.value == {"Early": 1, "Late": 0}


@BARRIERS
def test_the_deadline_cancels_calls_and_keeps_replies(barrier):
    async def model(request):
        return await for_ever() if request.agent == "A0" else "in time"

    budget = (barrier or "budget: rounds(9)") + ", time(0.5s)"
    result = arun(flow(agents(2) + budget), llm=model)
    assert (result.status, result.outputs) == ("budget_exceeded", ["in time"])
    assert [each.status for each in result.agents.values()] == ["idle", "committed"]
    assert "time(0.5s)" in result.reason


def importing(budget, sub):
    source = f'flow "t" {{ import "s" as a import "s" as b {agents(1)} {budget} }}'
    return build(source, ".slang", loader={"s.slang": f'flow "s" {{ {sub} }}'}.get)


def test_a_parents_deadline_holds_inside_an_import():
    module = importing("budget: time(0.1)", agents(1))
    result = arun(module, llm=lambda request: for_ever())
    assert (result.status, result.usage.llm_calls) == ("budget_exceeded", 1)
    assert result.reason.startswith("in the import `a`")


def test_a_parents_tokens_hold_inside_an_import():
    module = importing(
        "budget: tokens(15)", agents(1, "repeat until false { stake f() }")
    )
    assert module.run(llm=Model()).usage.llm_calls == 2


@BARRIERS
def test_the_first_declared_failure_is_reported_whichever_comes_first(barrier):
    async def model(request):
        if request.agent == "A2":
            await for_ever()
        await asyncio.sleep(0.02 if request.agent == "A0" else 0)
        raise OSError(f"{request.agent} is down")

    assert "A0 is down" in arun(flow(agents(3) + barrier), llm=model).message


def test_cancelling_leaves_nothing_running_and_keeps_the_outputs():
    cancel, stopped = threading.Event(), []

    async def model(request):
        if request.agent == "Quick" and "Task: a" in request.messages[0]["content"]:
            return "kept"
        try:
            if request.agent == "Quick":
                cancel.set()
            await for_ever()
        finally:
            stopped.append(request.agent)

    result = arun(flow(CHAINS), llm=model, cancel=cancel)
    assert (result.status, result.outputs) == ("cancelled", ["kept"])
    assert sorted(stopped) == ["Quick", "Slow"]


def test_a_deadlock_names_who_waits_for_whom():
    result = flow("""
        agent A { await x <- @B, @C }
        agent B { await x <- @A (count: 2) }
        agent C { stake f() -> @A  commit if false }
    """).run(llm=Model())
    assert result.reason == (
        "A waits for @B; B waits for 2 messages from @A;"
        " C ended without reaching a `commit`"
    )


def test_an_escalation_reports_the_first_reason():
    result = flow("""
        agent A { escalate @Human reason: "one" }
        agent B { escalate @Human reason: "two" }
    """).run()
    assert (result.status, result.reason) == ("escalated", "one")
    assert (result.agents["B"].escalated_to, result.agents["B"].reason) == (
        "Human",
        "two",
    )


def test_the_host_hears_of_each_agents_progress():
    events = []
    flow("agent A { stake f() -> @B commit } agent B { await x <- @A }").run(
        llm=Model(), on_event=events.append
    )
    changes = [tuple(event.value.values()) for event in events if event.kind == "agent"]
    assert changes == [
        ("B", "waiting", "@A", 0),
        ("A", "running", "f", 1),
        ("A", "replied", "f", 1),
        ("A", "committed", None, 1),
        ("B", "idle", None, 1),
    ]


def test_a_flow_can_be_stepped_by_hand():
    handle = flow(CHAINS + "budget: time(600)").start()
    while handle.request is not None:
        handle.answer(handle.request.agent)
    assert handle.result.outputs == ["Slow", "Quick", "Quick", "Quick"]


def test_one_of_several_flows_is_chosen_by_name():
    one = 'flow "{0}" {{ agent A {{ commit "{0}" }} }}'.format
    module = build(one("a b") + one("c"), ".slang")
    assert [module.run(flow=name).value for name in ("a b", "c")] == ["a b", "c"]
