"""`start`: a host answers one request at a time."""

import asyncio
import threading
import time

import pytest

from slop_runtime import InputError, LimitExceeded, Limits, LLMReply, ServiceError
from tests.support import build

FLOW = """
flow "pair" {
  agent A { stake draft("x") -> @out  commit }
  agent B { stake check("y") -> @out  commit }
  converge when: all_committed
  budget: time(%s)
}
"""


def drive(handle, answer):
    names = []
    while handle.request is not None:
        names.append(handle.request.name)
        handle.answer(answer(handle.request))
    return names


def test_each_kind_of_request_is_shown_and_counted():
    handle = build("""
        emit(web.search("tides", limit: 2))
        sleep(600)
        emit(llm.call("Rate it", schema: {stars: int}).stars)
        ok = pause "Go on?"
        emit(ok)
        """).start()
    request = handle.request
    assert (request.args, request.kwargs, request.line) == (("tides",), {"limit": 2}, 2)
    assert handle.result is None
    answers = {"web.search": ("a", "b"), "llm.call": {"stars": 4}, "pause": "yes"}
    names = drive(handle, lambda request: answers.get(request.name))
    assert names == ["web.search", "sleep", "llm.call", "pause"]
    result = handle.result
    assert (result.status, result.outputs) == ("completed", [["a", "b"], 4, "yes"])
    assert (result.usage.llm_calls, result.usage.service_calls) == (1, 1)


def test_a_parallel_loop_shows_one_request_at_a_time():
    handle = build(
        "for n in range(4) with parallel(3):\n    emit(web.get(n))\n"
    ).start()
    drive(handle, lambda request: request.args[0] * 2)
    assert handle.result.outputs == [0, 2, 4, 6]


def test_a_flow_is_stepped_and_its_timer_is_not_shown():
    handle = build(FLOW % "600s", ".slang").start()
    names = drive(handle, lambda request: LLMReply(request.agent, 1, 2))
    result = handle.result
    assert (names, result.outputs) == (["llm.stake"] * 2, ["A", "B"])
    assert (result.status, result.usage.tokens) == ("converged", 6)


def test_a_flows_time_budget_holds():
    handle = build(FLOW % "0.3", ".slang").start()
    time.sleep(0.35)
    drive(handle, lambda request: "late")
    assert (handle.result.status, handle.outputs) == ("budget_exceeded", ["late"])


def test_fail_is_caught_by_name_or_else_raised():
    handle = build("try:\n    a.b()\ncatch TimeoutError:\n    emit(1)\na.c()\n").start()
    handle.fail(TimeoutError())
    with pytest.raises(ServiceError, match="a.c failed: down") as raised:
        handle.fail("down")
    assert raised.value.line == 5
    assert (handle.request, handle.result.status, handle.outputs) == (
        None,
        "failed",
        [1],
    )


def test_limits_hold():
    handle = build("while true:\n    a.b()\n").start(limits=Limits(service_calls=2))
    handle.answer(1)
    with pytest.raises(LimitExceeded, match="2 service calls"):
        handle.answer(2)


def test_an_unusable_answer_leaves_the_request_waiting():
    handle = build("emit(a.b())").start()
    with pytest.raises(InputError, match="the answer to a.b"):
        handle.answer(object())
    with pytest.raises(TypeError, match="an exception or a message"):
        handle.fail(None)
    handle.answer(1)
    assert handle.result.outputs == [1]
    with pytest.raises(RuntimeError, match=r"has ended \(completed\)"):
        handle.answer(2)


def test_cancel_passes_every_catch():
    handle = build('emit(1)\ntry:\n    a.b()\ncatch:\n    emit("caught")\n').start()
    handle.cancel()
    handle.cancel()
    assert (handle.request, handle.result.status) == (None, "cancelled")
    assert handle.result.outputs == [1]


def test_another_thread_cancels_a_pure_loop():
    handle = build("a.b()\nwhile true:\n    pass\n").start(
        limits=Limits(iterations=None)
    )
    threading.Timer(0.1, handle.cancel).start()
    handle.answer()
    assert handle.result.status == "cancelled"


def test_an_answer_that_another_threads_cancel_overtook_is_dropped():
    handle = build("emit(a.b())").start()
    canceller = threading.Thread(target=handle.cancel)
    canceller.start()
    canceller.join()
    handle.answer(1)
    assert (handle.result.status, handle.result.outputs) == ("cancelled", [])


def test_middleware_sits_between_the_program_and_the_host():
    async def shout(request, call_next):
        return (await call_next(request.replace(args=("changed",)))).upper()

    handle = build("emit(a.b(1))").start(middleware=[shout])
    drive(handle, lambda request: request.args[0])
    assert handle.result.outputs == ["CHANGED"]


def test_middleware_that_waits_on_asyncio_gets_an_error():
    async def wait(request, call_next):
        await asyncio.sleep(0.01)

    async def inside_a_loop():
        build("a.b()").start(middleware=[wait])

    with pytest.raises(ServiceError, match="no event loop"):
        asyncio.run(inside_a_loop())
