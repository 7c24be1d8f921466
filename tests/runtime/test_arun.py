"""`arun` and `astream`: the caller's loop keeps turning, and nothing is left on it."""

import asyncio
import sqlite3
import threading
from contextlib import aclosing, closing

import pytest

from slop_runtime import Limits, ScriptError
from slop_runtime.core.scheduler import Scheduler
from slop_runtime.drivers.streaming import BACKLOG
from tests.support import build

ENDLESS = Limits(iterations=None, service_calls=None)


def on_a_loop(scenario):
    async def checked():
        outcome = await asyncio.wait_for(scenario, 30)
        assert asyncio.all_tasks() == {asyncio.current_task()}
        return outcome

    return asyncio.run(checked())


def test_a_blocking_service_does_not_block_the_loop():
    agent = build("emit(door.wait())")

    async def scenario():
        entered, opened = threading.Event(), threading.Event()

        def wait():
            entered.set()
            return opened.wait(20)

        running = asyncio.create_task(agent.arun(services={"door": {"wait": wait}}))
        while not entered.is_set():
            await asyncio.sleep(0.001)
        opened.set()
        return await running

    assert on_a_loop(scenario()).outputs == [True]


@pytest.mark.parametrize(
    "source",
    [
        "emit(0)\nwhile true:\n    pass\n",
        "emit(0)\nweb.hang()\n",
        "emit(0)\nsleep(600)\n",
        "emit(0)\nfor n in range(9) with parallel(3):\n    web.hang()\n",
        "emit(0)\ntry:\n    web.hang()\ncatch:\n    web.hang()\n",
    ],
)
def test_cancelling_the_task_stops_the_run(source):
    agent = build(source)

    async def scenario():
        events = []
        services = {"web": {"hang": lambda: asyncio.sleep(600)}}
        running = asyncio.create_task(
            agent.arun(services=services, limits=ENDLESS, on_event=events.append)
        )
        while not events:
            await asyncio.sleep(0.05)
        running.cancel()
        await asyncio.wait([running])
        return running.cancelled()

    assert on_a_loop(scenario())


def test_many_runs_wait_together_on_one_loop():
    agent = build('emit(llm.call("q{input.n}"))')

    async def scenario():
        everyone = asyncio.Barrier(200)

        async def model(request):
            await everyone.wait()
            return request.messages[-1]["content"]

        runs = (agent.arun({"n": n}, llm=model) for n in range(200))
        return [result.outputs[0] for result in await asyncio.gather(*runs)]

    assert on_a_loop(scenario()) == [f"q{n}" for n in range(200)]


def test_events_arrive_as_they_happen():
    agent = build('emit("first")\nemit(door.wait())\n')

    async def scenario():
        seen, kinds = asyncio.Event(), []
        async for event in agent.astream(services={"door": {"wait": seen.wait}}):
            kinds.append(event.kind)
            seen.set()
        return kinds, event.result.outputs

    kinds, outputs = on_a_loop(scenario())
    assert (kinds, outputs) == (["emit", "request", "emit", "result"], ["first", True])


def test_a_failure_is_raised_after_the_events_so_far():
    agent = build('emit(1, 2)\nerror("broken")\n')

    async def scenario():
        values = []
        with pytest.raises(ScriptError, match="broken"):
            async for event in agent.astream():
                values.append(event.value)
        return values

    assert on_a_loop(scenario()) == [1, 2]


@pytest.mark.parametrize("statement", ["emit(1)", "web.get()"])
def test_an_endless_program_waits_for_its_reader_and_stops_with_it(statement):
    agent = build(f"while true:\n    {statement}\n")

    async def scenario():
        made = []
        stream = agent.astream(
            services={"web": {"get": str}}, limits=ENDLESS, on_event=made.append
        )
        async with aclosing(stream):
            for _ in range(300):
                await anext(stream)
            await asyncio.sleep(0.3)
            return len(made)

    assert 300 <= on_a_loop(scenario()) <= 300 + BACKLOG + 2


def test_streamed_outputs_of_an_endless_run_are_not_kept():
    agent = build("for n in range(input.count):\n    emit(n)\n")

    def ending(count, limits=ENDLESS, **options):
        async def stream():
            events = agent.astream({"count": count}, limits=limits, **options)
            return [event async for event in events]

        *events, last = on_a_loop(stream())
        assert [e.value for e in events if e.kind == "emit"] == list(range(count))
        return last.result

    assert ending(3).outputs == [0, 1, 2]
    for limits in (ENDLESS, Limits(llm_calls=None)):
        result = ending(1000, limits)
        assert result.outputs == [] and "keep_outputs" in result.warnings[0]
    assert len(ending(1000, keep_outputs=True).outputs) == 1000
    assert len(ending(1000, Limits()).outputs) == 1000


class SlowStore(dict):
    """Makes the program itself wait, as a slow builtin would."""

    def __init__(self):
        self.entered, self.go_on, self.reads = threading.Event(), threading.Event(), 0

    def get(self, key, default=None):
        self.reads += 1
        self.entered.set()
        assert self.go_on.wait(20)
        return default


@pytest.mark.parametrize("how", ["task", "event"])
@pytest.mark.parametrize("loop", ["range(100)", "range(1000) with limit(100)"])
def test_a_short_slow_loop_leaves_the_event_loop_free_and_stops_at_once(loop, how):
    agent = build(f'for n in {loop}:\n    store_get("k")\n')
    store, flag = SlowStore(), threading.Event()

    async def scenario():
        cancel = flag if how == "event" else None
        running = asyncio.create_task(agent.arun(store=store, cancel=cancel))
        while not store.entered.is_set():
            await asyncio.sleep(0.001)
        flag.set() if how == "event" else running.cancel()
        await asyncio.sleep(0.1)
        store.go_on.set()
        await asyncio.wait([running])
        return running.cancelled() or running.result().status == "cancelled"

    assert on_a_loop(scenario())
    assert store.reads == 1


def test_waiting_for_the_memory_file_is_off_the_loop_and_can_be_cancelled(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("SLOPC_HOME", str(tmp_path))
    agent = build(
        'emit(0)\nmem_save("notes", "k", input.n)\nemit(mem_load("notes", "k"))'
    )
    agent.run({"n": 0})

    async def scenario(other):
        other.execute("BEGIN EXCLUSIVE")
        unwanted, wanted = (asyncio.create_task(agent.arun({"n": n})) for n in (1, 2))
        await asyncio.sleep(0.4)
        unwanted.cancel()
        await asyncio.wait([unwanted])
        other.execute("COMMIT")
        return unwanted.cancelled(), (await wanted).outputs

    with closing(sqlite3.connect(tmp_path / "memory.sqlite3")) as other:
        assert on_a_loop(scenario(other)) == (True, [0, 2])


def test_a_waiting_run_holds_no_thread():
    agent, before = build("emit(door.wait())"), threading.active_count()

    async def scenario():
        everyone = asyncio.Barrier(501)
        services = {"door": {"wait": everyone.wait}}
        runs = asyncio.gather(*(agent.arun(services=services) for _ in range(500)))
        while everyone.n_waiting < 500:
            await asyncio.sleep(0.01)
        threads = threading.active_count() - before
        await asyncio.gather(everyone.wait(), runs)
        return threads

    assert on_a_loop(scenario()) < 50


def test_a_flow_that_loops_computes_off_the_event_loop(monkeypatch):
    """Each round may read a long reply again."""
    source = """
        flow "f" { agent A { let t = stake go()  repeat until t.done { } commit } }
    """
    threads, advance = set(), Scheduler.advance

    def watched(scheduler):
        threads.add(threading.get_ident())
        advance(scheduler)

    monkeypatch.setattr(Scheduler, "advance", watched)
    assert asyncio.run(build(source, ".slang").arun(llm="echo")).status == "converged"
    assert threads and threading.get_ident() not in threads
