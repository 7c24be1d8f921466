"""Every limit, the cancel flag and Ctrl-C."""

import asyncio
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import slopc
from slop_runtime import LimitExceeded, Limits, LLMReply, Usage
from slop_runtime.core.meter import Meter
from tests.support import build

RECURSION = "def down(n):\n    return down(n + 1)\ndown(0)"
PURE_LOOP = "while true:\n    pass"
WAITS = [PURE_LOOP, "web.block()", "web.hang()", "sleep(600)"]


def guarded(source):
    """The source from line 3, under a `catch` that must not take what stops it."""
    body = source.replace("\n", "\n    ")
    return f'emit("before")\ntry:\n    {body}\ncatch:\n    emit("caught")\n'


@pytest.fixture
def services():
    released = threading.Event()

    async def hang():
        await asyncio.sleep(600)

    yield {"web": {"get": str, "block": released.wait, "hang": hang}}
    released.set()


@pytest.mark.parametrize(
    "limit, ceiling, source, line",
    [
        ("iterations", 10, "x = 1\nfor n in range(11):\n    x += n", 4),
        ("iterations", 10, PURE_LOOP, 3),
        ("service_calls", 2, "for n in range(3):\n    web.get(n)", 4),
        ("llm_calls", 2, 'for n in range(3):\n    llm.call("q")', 4),
        ("tokens", 25, 'for n in range(9):\n    llm.call("q")', 4),
        ("cost", 25, 'for n in range(9):\n    llm.call("q", model: "m")', 4),
        ("depth", 5, RECURSION, 4),
        ("value_size", 99, 's = "a"\nfor n in range(9):\n    s = s + s', 5),
        *(("seconds", 0.1, source, 3) for source in WAITS),
    ],
)
def test_a_limit_stops_the_run_at_its_line(limit, ceiling, source, line, services):
    with pytest.raises(LimitExceeded) as raised:
        build(guarded(source)).run(
            limits=Limits(**{"iterations": None, limit: ceiling}),
            services=services,
            llm=lambda request: LLMReply("ok", 0, 10),
            prices={"m": (0, 1e6)},
        )
    error = raised.value
    assert (error.limit, error.line, error.result.outputs) == (limit, line, ["before"])


def test_a_run_may_use_a_limit_to_the_last(services):
    agent = build("for n in range(3):\n    web.get(n)\n")
    usage = agent.run(
        services=services, limits=Limits(iterations=3, service_calls=3)
    ).usage
    assert (usage.iterations, usage.service_calls) == (3, 3)


@pytest.mark.parametrize("driver", ["run", "arun"])
@pytest.mark.parametrize("source", WAITS)
def test_the_cancel_flag_stops_the_run(source, driver, services):
    cancel = threading.Event()
    outcome = getattr(build(guarded(source)), driver)(
        services=services,
        limits=Limits(iterations=None),
        cancel=cancel,
        keep_outputs=True,
        on_event=lambda event: threading.Timer(0.05, cancel.set).start(),
    )
    result = asyncio.run(outcome) if driver == "arun" else outcome
    assert (result.status, result.outputs) == ("cancelled", ["before"])


INTERRUPTED_HOST = """
import asyncio, signal, time, agent, slop_runtime
signal.signal(signal.SIGINT, signal.default_int_handler)
services = {"web": {"block": lambda: time.sleep(600), "hang": lambda: asyncio.sleep(600)}}
try:
    agent.run(services=services, limits=slop_runtime.Limits(iterations=None))
except slop_runtime.Interrupted as interrupted:
    print(interrupted.result.status, interrupted.result.outputs)
"""


@pytest.mark.parametrize(
    "source", [*WAITS, "for n in range(4) with parallel(2):\n    web.block()"]
)
def test_ctrl_c_stops_the_run_and_keeps_its_outputs(source, tmp_path):
    program = guarded(f'log_info("ready")\n{source}')
    (tmp_path / "agent.py").write_text(slopc.compile_source(program))
    command, pipe = [sys.executable, "-c", INTERRUPTED_HOST], subprocess.PIPE
    host = subprocess.Popen(command, cwd=tmp_path, stdout=pipe, stderr=pipe, text=True)
    try:
        assert "ready" in host.stderr.readline()
        threading.Timer(0.2, host.send_signal, [signal.SIGINT]).start()
        assert host.communicate(timeout=20) == ("cancelled ['before']\n", "")
    finally:
        host.kill()


LOOPS = st.tuples(
    st.sampled_from(["fuel", "prepay", "charge"]),
    st.sampled_from([0, 1, 7, 200, 4096, 5000, 70_000]),
    st.sampled_from([0, 1, 100, 10**6]),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(LOOPS, max_size=8), st.integers(0, 90_000), st.booleans())
def test_iterations_are_counted_exactly_however_they_are_charged(
    loops, ceiling, watchful
):
    meter = Meter(Limits(iterations=ceiling), Usage(), None)
    if watchful:
        meter.be_watchful()
    wanted = 0
    try:
        for how, size, break_after in loops:
            wanted += size if how == "charge" else min(size, break_after)
            if how == "charge":
                meter.charge(range(size))
                continue
            rounds = meter.prepay(range(size)) if how == "prepay" else meter.fuel
            for _ in zip(range(min(size, break_after)), rounds):
                pass
    except LimitExceeded:
        assert wanted > ceiling
    else:
        assert wanted <= ceiling
    assert meter.iterations == min(wanted, ceiling)


EXHAUST = """
import asyncio, resource, sys
from slop_runtime import LimitExceeded, Limits
from tests.support import build
agent = build("while true:\\n    emit([[1], {a: 2}])")
pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + (40 << 20), -1))
try:
    asyncio.run(getattr(agent, sys.argv[1])(limits=Limits(iterations=None)))
except LimitExceeded as error:
    print(error.limit, bool(error.result.outputs))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
@pytest.mark.parametrize("how", ["run", "arun"])
def test_running_out_of_memory_is_a_limit(how):
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", EXHAUST, how]
    assert subprocess.check_output(command, cwd=root, text=True) == "value_size True\n"
