"""Runs on a real Temporal server, which these tests start on loopback."""

import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from decimal import Decimal

import pytest

pytest.importorskip("temporalio", reason="the temporal extra is not installed")

from temporalio.client import Client  # noqa: E402

import slopc  # noqa: E402
from benchmarks import temporal_workers  # noqa: E402
from slop_runtime import (  # noqa: E402
    AnswerError,
    InputError,
    LimitExceeded,
    Limits,
    LLMReply,
    PauseError,
    ServiceError,
)
from slop_runtime.temporal import driver, worker  # noqa: E402
from slop_runtime.temporal.client import RemoteRun, start  # noqa: E402
from slop_runtime.temporal.protocol import connected  # noqa: E402
from slopc.pipeline import import_code  # noqa: E402
from tests.declared import desk, refunds  # noqa: E402
from tests.durable import together  # noqa: E402
from tests.durable.test_answers import TWO_PAYMENTS  # noqa: E402
from tests.support import build  # noqa: E402

pytestmark = pytest.mark.skipif(
    shutil.which("temporal") is None,
    reason="`temporal` (conda-forge temporalio-cli) is not on PATH",
)


@pytest.fixture(scope="module")
def address():
    with temporal_workers.dev_server() as address:
        yield address


class Served:
    """One program under a name of its own."""

    def __init__(self, address, source, suffix=".slop"):
        self.address, self.name = address, f"agent-{os.urandom(4).hex()}"
        self.agent = build(source, suffix)

    @asynccontextmanager
    async def worker(self, **options):
        programs = {self.name: self.agent.program}
        serving = asyncio.create_task(
            worker.serve(programs, self.address, lost_after=3, **options)
        )
        try:
            async with asyncio.timeout(90):
                yield
        finally:
            serving.cancel()
            await asyncio.wait([serving])
        assert serving.cancelled()

    def start(self, input=None, **settings):
        return start(self.address, self.name, input, **settings)

    def run(self, input=None, limits=None, **options):
        async def scenario():
            async with self.worker(**options):
                return await (await self.start(input, limits=limits)).wait()

        return asyncio.run(scenario())


def test_a_script_gives_what_it_gives_locally(address):
    served = Served(
        address,
        """
        for n in range(3) with parallel(3), rate(50/s):
            emit(web.get({z: n, a: [2 ** 80, 1.0, {1}]}))
        try:
            web.get()
        catch TypeError:
            emit(llm.call(input.q, schema: {ok: bool}))
        """,
    )
    options = {"services": {"web": {"get": lambda value: value}}, "llm": "echo"}
    local = served.agent.run({"q": "Well?"}, **options)
    assert repr(served.run({"q": "Well?"}, **options)) == repr(local)


def test_a_flow_overlaps_its_stakes_and_keeps_its_deadline(address):
    source = """
        flow "f" {
          agent A { stake go() -> @out  commit }
          agent B { stake go() -> @out  stake hang() -> @out  commit }
          budget: time(4s)
        }
    """
    together = asyncio.Barrier(2)

    async def model(request):
        await (asyncio.sleep(600) if "hang" in request.prompt else together.wait())
        return request.agent

    result = Served(address, source, ".slang").run(llm=model)
    assert (result.status, result.outputs) == ("budget_exceeded", ["A", "B"])
    assert result.agents["A"].status == "committed"


def test_a_failure_fails_the_workflow_and_is_not_retried(address, web):
    web.down = {"1": OSError("down")}
    with pytest.raises(ServiceError, match="down") as raised:
        Served(address, "emit(0)\nweb.get(1)\n").run(services={"web": web})
    assert (raised.value.line, raised.value.result.outputs, web.calls) == (2, [0], [1])


@pytest.mark.parametrize("limits", [Limits(llm_calls=20), Limits(tokens=200)])
def test_budgets_hold_across_activities_and_repairs(address, limits):
    source = """
        for n in range(30) with parallel(8):
            try:
                llm.call("q", schema: {ok: bool})
            catch:
                pass
    """
    asked = []

    async def model(request):
        asked.append(request)
        return LLMReply("never JSON", 4, 6)

    with pytest.raises(LimitExceeded) as raised:
        Served(address, source).run(llm=model, limits=limits)
    assert (len(asked), raised.value.result.usage.tokens) == (20, 200)


def test_another_worker_takes_over_a_paused_run_with_all_that_it_read(
    address, web, journal
):
    served = Served(
        address,
        """
        mem_save("bank", "visits", (mem_load("bank", "visits") or 0) + 1)
        rounds = 0
        while true with timeout(2.5s):
            rounds += len(str(2 ** 3000)) % 2 + 1
        seen = web.get([rounds, now(), uuid(), random_int(0, 10 ** 9)])
        ok = pause "Go on?"
        emit(seen[0] == rounds, ok, mem_load("bank", "visits"))
        """,
    )

    async def scenario():
        async with served.worker(services={"web": web}):
            remote = await served.start()
            paused = await remote.wait()
        async with served.worker(services={"web": web}):
            again = RemoteRun(await Client.connect(address), remote.id)
            await again.answer({"b": 1, "a": 2})
            result = await again.wait()
            with pytest.raises(InputError, match="not waiting at a pause"):
                await again.answer("twice")
        return paused, result

    paused, result = asyncio.run(scenario())
    assert (paused.status, paused.reason, len(web.calls)) == ("paused", "Go on?", 1)
    assert repr(result.outputs) == "[True, {'b': 1, 'a': 2}, 1]"


@pytest.mark.parametrize("rest", ["web.hang()", "while true:\n    pass"])
def test_cancel_stops_a_call_or_a_loop(address, rest):
    served = Served(address, f"emit(1)\nweb.note()\n{rest}\n")

    async def scenario():
        noted = asyncio.Event()

        async def note():
            noted.set()

        services = {"web": {"note": note, "hang": lambda: asyncio.sleep(600)}}
        async with served.worker(services=services):
            remote = await served.start(limits=Limits(iterations=None), task_seconds=3)
            await noted.wait()
            await asyncio.sleep(0.5)
            await remote.cancel()
            return await remote.wait()

    assert asyncio.run(scenario()).status == "cancelled"


@pytest.mark.parametrize(
    "source, limit, line",
    [
        ('emit(0)\nweb.get("x" * 3000000)', "payload", 2),
        ("emit(0)\nweb.big()", "payload", 2),
        ('emit("x" * 3000000)', "payload", None),
        ("while true:\n    web.get(1)", "history", 2),
        ("emit(0)\nwhile true:\n    pass", "seconds", 2),
        ("emit(0)\nsleep(600)", "seconds", 2),
    ],
)
def test_limits_give_a_clear_error(address, monkeypatch, source, limit, line):
    monkeypatch.setattr(driver, "MAX_HISTORY_EVENTS", 20)
    limits = Limits(iterations=None, seconds=0.5 if limit == "seconds" else None)
    services = {"web": {"get": str, "big": lambda: "x" * 3_000_000}}
    with pytest.raises(LimitExceeded) as raised:
        Served(address, source).run(services=services, limits=limits)
    assert (raised.value.limit, raised.value.line) == (limit, line)


ASKS = 'emit(web.get(1), llm.call("Old"))\nok = pause "Pay 5?"\nemit(ok)\n'


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("get(1)", "get(2)", "web.get"),
        ("Old", "New", "--reworded"),
        ("Pay 5", "Pay 5000", "another reason"),
    ],
)
def test_a_changed_program_leaves_the_run_to_a_worker_that_fits(
    address, web, old, new, words
):
    served, host = Served(address, ASKS), {"services": {"web": web}, "llm": "echo"}
    fitting, said = served.agent, asyncio.Queue()

    async def scenario():
        async with served.worker(**host):
            remote = await served.start(task_seconds=4)
            paused = await remote.wait()
        served.agent = build(ASKS.replace(old, new))
        async with served.worker(**host):
            await remote.answer("yes", pause=paused.pause.id)
            watcher = RemoteRun(await Client.connect(address), remote.id)
            watcher.on_warning = said.put_nowait
            waiting = asyncio.create_task(watcher.wait())
            message = await said.get()
            assert "waits for a worker that fits" in message and words in message
        served.agent = fitting
        async with served.worker(**host):
            return paused.outputs, await waiting

    before, result = asyncio.run(scenario())
    assert (result.outputs, web.calls) == ([*before, "yes"], [1])


def test_a_reworded_worker_keeps_the_replies(address, web):
    served, host = Served(address, ASKS), {"services": {"web": web}, "llm": "echo"}
    typed = ASKS.replace('pause "Pay 5?"', 'pause("Pay 5?", schema: bool)')

    async def scenario():
        async with served.worker(**host):
            remote = await served.start()
            paused = await remote.wait()
        served.agent = build(typed.replace("Old", "New"))
        async with served.worker(reworded=True, **host):
            with pytest.raises(InputError, match="does not fit"):
                await remote.answer("yes", pause=paused.pause.id)
            await remote.answer(True, pause=paused.pause.id)
            return paused.outputs, await remote.wait()

    before, result = asyncio.run(scenario())
    assert result.outputs == [*before, True]
    assert "program has changed" in result.warnings[0]


def test_an_answer_goes_to_the_pause_that_it_names_once(address, web):
    served = Served(address, TWO_PAYMENTS)

    async def scenario():
        async with served.worker(services={"web": web}):
            remote = await served.start()
            first = await remote.wait()
            assert first.pause.id.startswith(first.run_id) and first.run_id
            assert first.pause.schema == {"type": "boolean"}
            await remote.answer()
            handle = (await Client.connect(address)).get_workflow_handle(remote.id)
            await handle.signal("answer_pause", args=[first.pause.id, "no"])
            click = {"pause": first.pause.id}
            await asyncio.gather(*(remote.answer(True, **click) for _ in range(2)))
            second = (await remote.wait()).pause
            await remote.answer(True, **click)
            assert (await remote.wait()).pause == second
            assert second.reason == {"pay": 5000}
            with pytest.raises(InputError, match="not waiting at the pause"):
                await remote.answer(True, pause="other:3")
            await remote.answer(False, pause=second.id)
            result = await remote.wait()
            await remote.answer(False, pause=second.id)
            with pytest.raises(InputError, match="has been answered, with false"):
                await remote.answer(True, pause=second.id)
            return first.run_id, result

    run_id, result = asyncio.run(scenario())
    assert (result.status, result.run_id, web.calls) == ("completed", run_id, [5])


def test_the_namespace_comes_from_the_environment(address, monkeypatch):
    create = ["temporal", "operator", "namespace", "create", "-n", "billing"]
    subprocess.run([*create, "--address", address], check=True, capture_output=True)
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "billing")
    served = Served(address, "emit(1)")

    async def scenario():
        async with served.worker():
            remote = await served.start()
            await remote.wait()
        client = await Client.connect(address, namespace="billing")
        assert (await RemoteRun(client, remote.id).wait()).outputs == [1]
        monkeypatch.setenv("TEMPORAL_NAMESPACE", "nowhere")
        for refused in (served.start(), worker.serve({}, address)):
            with pytest.raises(InputError, match="nowhere"):
                await refused

    asyncio.run(scenario())


def test_an_api_key_turns_tls_on_unless_the_profile_says_no(
    address, monkeypatch, tmp_path
):
    monkeypatch.setenv("TEMPORAL_API_KEY", "dummy-key")
    with pytest.raises(InputError, match="check its TLS settings") as refused:
        asyncio.run(connected(address))  # The dev server speaks no TLS.
    assert "dummy-key" not in str(refused.value)
    (tmp_path / "temporal.toml").write_text("[profile.default.tls]\ndisabled = true\n")
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", str(tmp_path / "temporal.toml"))
    assert asyncio.run(connected(address)).api_key == "dummy-key"


def test_runs_finish_when_one_of_two_workers_is_killed(address):
    right, most_attempts = temporal_workers.measure(address, runs=8, lost_after=4)
    assert right[1] == 8 and most_attempts[1] <= 2


def test_from_the_command_line(address, tmp_path):
    (tmp_path / "asks.slop").write_text('ok = pause("Sure?", schema: string)\nemit(ok)')
    slopc, flags = [sys.executable, "-m", "slopc"], ["--temporal", address]

    def command(*words):
        settings = {"capture_output": True, "text": True, "timeout": 90}
        return subprocess.run([*slopc, *words, *flags], cwd=tmp_path, **settings)

    with temporal_workers.child(
        *slopc, "worker", tmp_path / "asks.slop", *flags
    ) as serving:
        paused = command("run", "asks.slop")
        assert paused.returncode == 3 and "Sure?" in paused.stderr
        words = paused.stderr.split("`")[-2].replace("VALUE", "4.20").split()
        assert "--pause" in words
        done = command(*words[1:])
        assert done.returncode == 0 and "4.20" in done.stdout
        serving.terminate()
        assert serving.wait(30) == 0


REFUND = 'ok = pause "Refund?"\nif ok: emit("paid")\n'


def test_a_no_that_counts_as_true_leaves_the_run_paused(address):
    served = Served(address, REFUND)

    async def scenario():
        async with served.worker():
            remote = await served.start()
            await remote.wait()
            with pytest.raises(InputError, match="true or false"):
                await remote.answer("no")
            client = await Client.connect(address)
            await client.get_workflow_handle(remote.id).signal("answer", "no")
            await remote.answer(False)
            return await remote.wait()

    result = asyncio.run(scenario())
    assert (result.status, result.outputs) == ("completed", [])


def test_a_no_that_an_unmarked_module_took_replays_as_it_ran(address):
    source = f"{REFUND}pause\n"
    served, marked = Served(address, source), build(source)
    code = slopc.compile_source(source, "agent.slop").replace(", yes_or_no=True", "")
    served.agent = import_code(code, "agent")

    async def scenario():
        async with served.worker():
            remote = await served.start()
            await remote.wait()
            await remote.answer("no")
            await remote.wait()
        served.agent = marked
        async with served.worker():
            await remote.answer()
            return await remote.wait()

    result = asyncio.run(scenario())
    assert (result.status, result.outputs) == ("completed", ["paid"])


def test_what_the_worker_lacks_is_a_warning(address):
    result = Served(address, "if input.go: web.get()\nemit(1)").run()
    assert "`web`" in result.warnings[0]


def test_declared_services_keep_their_types_and_are_checked(address):
    served = Served(address, "")
    served.agent = refunds
    options, calls = desk.host()
    amount = Decimal("12345678901234567.910")
    result = served.run({"tip": Decimal("0.010")}, **options)
    assert repr(result.outputs[:2]) == repr([desk.TICKET, amount])
    assert repr(calls) == repr(["get", (amount, desk.Place("Ely"))])
    options, calls = desk.host({"id": 1})
    with pytest.raises(AnswerError, match="`id` must be a string"):
        served.run(**options)
    assert calls == ["get"]
    with pytest.raises(InputError, match="the service `help-desk`"):
        served.run(globals=desk.GLOBALS)


def test_a_service_is_a_tool_and_a_reply_streams_to_the_worker(address):
    source = """
        llm.complete("x", tools: ["web.get"], max_iterations: 1)
        emit(llm.call("y", stream: true))
    """
    got, events = [], []

    async def model(request):
        yield LLMReply(tool_calls=[{"name": "web.get", "arguments": {"n": 1}}])
        for piece in "ab":
            yield piece

    services = {"web": {"get": lambda n: got.append(n)}}
    result = Served(address, source).run(
        llm=model, services=services, on_event=events.append
    )
    assert (got, result.outputs, result.usage.service_calls) == ([1], ["ab"], 1)
    assert [e.value["text"] for e in events if e.kind == "text"] == ["a", "b"]


def test_a_flow_that_a_script_runs_waits_for_a_person_outside_its_time(address):
    flow = """flow "f" {
      agent A { stake draft()  await v <- @Human  stake send(v) -> @out  commit }
      budget: time(4s)
    }"""
    served = Served(address, "")
    served.agent = build("===USE: ./f===\nemit(f.run())", loader={"f.slang": flow}.get)

    async def scenario():
        async with served.worker(llm=lambda request: request.prompt[:11].strip()):
            remote = await served.start()
            paused = await remote.wait()
            await asyncio.sleep(4.1)
            await remote.answer("go", pause=paused.pause.id)
            return paused, await remote.wait()

    paused, result = asyncio.run(scenario())
    assert paused.pause.reason == "Task: draft"
    sent = {"status": "converged", "outputs": ["Task: send"], "value": "Task: send"}
    assert result.outputs == [sent]


def test_agents_in_a_parallel_loop_wait_and_are_answered_by_id(address):
    served = Served(address, "")
    served.agent = together.desk()
    host = together.Host()

    async def scenario():
        async with served.worker(**host.options):
            remote = await served.start(together.INPUT)
            result = await remote.wait()
            with pytest.raises(InputError, match="does not fit") as refusal:
                await remote.answer("much", pause=result.pause.id)
            assert not isinstance(refusal.value, PauseError)
            while pause := result.pause:
                for _ in range(2):
                    await remote.answer(
                        together.answer_to(pause.reason), pause=pause.id
                    )
                with pytest.raises(PauseError, match="has been answered"):
                    await remote.answer(7, pause=pause.id)
                result = await remote.wait()
            return result

    host.check(asyncio.run(scenario()))
