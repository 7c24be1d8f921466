"""Parallel loops, and the `rate` and `timeout` of any loop."""

import asyncio
import threading
import time

import pytest

from slop_runtime import LimitExceeded, Limits, ServiceError
from tests.support import build, outputs


@pytest.fixture(params=["run", "arun"])
def run(request):
    def run(source, step, **options):
        agent, options["services"] = build(source), {"work": {"step": step}}
        if request.param == "run":
            return agent.run(**options)
        return asyncio.run(agent.arun(**options))

    return run


def test_blocking_calls_overlap_round_after_round(run):
    together = threading.Barrier(3, timeout=20)
    source = """
        for n in range(3) with parallel(3):
            for again in range(20):
                work.step()
            emit(n)
    """
    assert run(source, together.wait).outputs == [0, 1, 2]


@pytest.mark.parametrize("workers, cap, most", [(4, None, 4), (8, 2, 2)])
def test_no_more_than_the_cap_are_in_flight(run, workers, cap, most):
    flying, counts = set(), []
    together = asyncio.Barrier(most)

    async def step(n):
        flying.add(n)
        counts.append(len(flying))
        await together.wait()
        flying.remove(n)

    source = f"for n in range(8) with parallel({workers}):\n    work.step(n)\n"
    run(source, step, concurrency=cap)
    assert (len(counts), max(counts)) == (8, most)


def last_first(count):
    """A step that lets the rounds finish in reverse order."""
    done = [asyncio.Event() for _ in range(count + 1)]
    done[count].set()

    async def step(n):
        await done[n + 1].wait()
        done[n].set()
        return n

    return step


def test_emits_come_out_in_round_order(run):
    source = """
        for n in range(3) with parallel(3):
            emit("start {n}")
            emit(work.step(n))
    """
    expected = ["start 0", 0, "start 1", 1, "start 2", 2]
    assert run(source, last_first(3)).outputs == expected


def test_nested_loops_keep_their_order(run):
    source = """
        for a in range(2) with parallel(2):
            for b in range(2) with parallel(2):
                emit(work.step(a * 2 + b))
    """
    assert run(source, last_first(4)).outputs == [0, 1, 2, 3]


@pytest.mark.parametrize("ending, after", [("break", ["after"]), ("stop", [])])
def test_rounds_under_way_finish_but_no_more_start(run, ending, after):
    source = f"""
        for n in range(9) with parallel(3):
            emit(work.step(n))
            if n == 2:
                {ending}
        emit("after")
    """
    result = run(source, last_first(3))
    assert (result.status, result.outputs) == ("completed", [0, 1, 2, *after])


def test_the_earliest_round_to_return_gives_the_value(run):
    source = """
        def pick():
            for n in range(3) with parallel(3):
                return work.step(n)
        emit(pick())
    """
    assert run(source, last_first(3)).outputs == [0]


def test_the_earliest_failure_is_raised_with_its_line(run):
    in_reverse = last_first(3)

    async def step(n):
        if await in_reverse(n):
            raise OSError(f"round {n}")

    source = "for n in range(3) with parallel(3):\n    work.step(n)\n    emit(n)\n"
    with pytest.raises(ServiceError, match="round 1") as raised:
        run(source, step)
    assert (raised.value.line, raised.value.result.outputs) == (2, [0])


def test_a_limit_on_iterations_cancels_the_calls_in_flight(run):
    cancelled = []

    async def step(n):
        try:
            await asyncio.sleep(600)
        finally:
            cancelled.append(n)

    source = """
        for n in range(4) with parallel(4):
            if n < 3:
                work.step(n)
            sleep(0.1)
            while true:
                pass
    """
    with pytest.raises(LimitExceeded) as raised:
        run(source, step, limits=Limits(iterations=100))
    assert (sorted(cancelled), raised.value.result.usage.service_calls) == (
        [0, 1, 2],
        3,
    )


def test_a_limit_in_one_round_does_not_cut_short_the_loops_of_another(run):
    source = """
        for n in range(2) with parallel(2):
            for i in range(1000):
                for j in range(1000):
                    pass
            emit("finished")
    """
    with pytest.raises(LimitExceeded) as raised:
        run(source, print, limits=Limits(iterations=50))
    assert raised.value.result.outputs == []


@pytest.mark.parametrize("modifiers", ["rate(20/s)", "rate(20/s), parallel(4)"])
def test_rate_spaces_the_rounds(run, modifiers):
    began = time.monotonic()
    source = f"for n in range(4) with {modifiers}:\n    emit(work.step())\n"
    times = run(source, time.monotonic).outputs
    assert len(times) == 4 and max(times) - began >= 0.15


def test_timeout_ends_a_loop_silently(run):
    source = """
        for n in range(9) with timeout(300ms):
            emit(n)
            work.step(0.35)
        emit("after")
    """
    assert run(source, time.sleep).outputs == [0, "after"]


def test_timeout_ends_a_pure_while_loop():
    source = 'while true with timeout(20ms):\n    pass\nemit("out")\n'
    assert outputs(source, limits=Limits(iterations=None)) == ["out"]


@pytest.mark.parametrize("ending", ["break", 'error("no")'])
def test_a_spent_budget_outranks_an_earlier_round(ending):
    source = (
        "try:\n    for n in range(3) with parallel(3):\n"
        f"        emit(web.get(n))\n        {ending}\ncatch:\n    emit('caught')\n"
    )
    with pytest.raises(LimitExceeded) as raised:
        build(source).run(
            services={"web": {"get": str}}, limits=Limits(service_calls=2)
        )
    assert raised.value.result.outputs == ["0", "1"]
