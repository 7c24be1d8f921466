import pytest

from slop_runtime import RunError
from tests.support import build, outputs


def test_the_store_copies_both_ways():
    assert outputs("""
        xs = [1]
        store_set("k", xs)
        xs.append(2)
        store_get("k").append(3)
        emit(load("k"))
    """) == [[1]]


def test_the_store_lasts_one_run_unless_the_host_passes_one():
    counter = build('store_set("n", store_get("n", 0) + 1)\nemit(store_get("n"))')
    assert [counter.run().outputs for _ in range(2)] == [[1], [1]]
    kept = {}
    assert [counter.run(store=kept).outputs for _ in range(2)] == [[1], [2]]
    assert kept == {"n": 2}


def test_what_the_host_stored_arrives_plain():
    assert outputs('emit(type(load("pair")))', store={"pair": (1, 2)}) == ["list"]


def test_a_function_cannot_be_stored():
    with pytest.raises(RunError, match="only data"):
        outputs('store_set("f", x -> x)')


def test_a_dynamic_call_is_a_counted_service_call():
    services = {"task-board": {"get": lambda **named: named}}
    program = build('emit(__mcp_call__("task-board", "get", {id: 3}))')
    result = program.run(services=services)
    assert (result.outputs, result.usage.service_calls) == ([{"id": 3}], 1)
    with pytest.raises(RunError, match="no service `task-board`"):
        program.run()
