"""`run`: where calls happen, what middleware can do, and that runs stay apart."""

import asyncio
import dataclasses
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import slopc
from slop_runtime import InputError, Limits, Request, ServiceError, current_request
from tests.support import build

TWO_CALLS = 'first = web.get("a")\nemit(first, web.get("b"))\n'


@pytest.fixture(scope="module")
def agent():
    return build(TWO_CALLS)


def web(get):
    return {"web": {"get": get}}


async def passing(request, call_next):
    return await call_next(request)


def test_blocking_calls_need_no_event_loop_thread_or_heavy_import(tmp_path):
    (tmp_path / "agent.py").write_text(slopc.compile_source(TWO_CALLS))
    script = (
        "import sys, agent\n"
        "result = agent.run(services={'web': {'get': str.upper}})\n"
        "heavy = {'asyncio', 'concurrent', 'sqlite3', 'slopc', 'lark', 'anthropic'}\n"
        "print(result.outputs, heavy & set(sys.modules))"
    )
    shown = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert shown.decode().strip() == "['A', 'B'] set()"


@pytest.mark.parametrize("middleware", [None, [passing]])
def test_a_lone_blocking_call_stays_on_the_callers_thread(agent, middleware):
    services = web(lambda _: threading.get_ident())
    result = agent.run(services=services, middleware=middleware)
    assert result.outputs == [threading.get_ident()] * 2


def test_async_services_share_one_loop_and_run_works_inside_another(agent):
    loops = []

    async def get(key):
        await asyncio.sleep(0)
        loops.append(asyncio.get_running_loop())
        return key

    async def host():
        return agent.run(services=web(get))

    result = asyncio.run(host())
    assert (result.outputs, result.usage.service_calls) == (["a", "b"], 2)
    assert loops[0] is loops[1] and loops[0].is_closed()


@pytest.mark.parametrize("middleware", [None, [passing]])
@pytest.mark.parametrize("style", ["blocking", "async", "returns a coroutine"])
def test_a_handler_can_read_its_request(agent, style, middleware):
    def look(_):
        request = current_request()
        return [request.name, request.args, request.line, request.idempotency_key]

    async def look_later(key):
        await asyncio.sleep(0)
        return look(key)

    get = {"blocking": look, "async": look_later}.get(style, lambda k: look_later(k))
    first, second = agent.run(services=web(get), middleware=middleware).outputs
    assert (first[:3], second[:3]) == (["web.get", ["a"], 1], ["web.get", ["b"], 2])
    assert (first[3][-2:], second[3][-2:]) == (":1", ":2")
    with pytest.raises(RuntimeError, match="only inside a handler"):
        current_request()


@pytest.mark.parametrize("middleware", [None, [passing]])
def test_a_failing_service_is_located_and_keeps_its_cause(middleware):
    agent = build('emit("before")\nweb.get(1)\n')
    with pytest.raises(ServiceError) as raised:
        agent.run(services=web(lambda n: n / 0), middleware=middleware)
    error = raised.value
    assert (error.line, error.source) == (2, "web.get(1)")
    assert isinstance(error.__cause__, ZeroDivisionError)
    assert (error.result.status, error.result.outputs) == ("failed", ["before"])


@pytest.mark.parametrize("options", [{}, {"cancel": threading.Event()}])
def test_system_exit_in_a_service_leaves_the_run(agent, options):
    with pytest.raises(SystemExit):
        agent.run(services=web(sys.exit), **options)


def test_a_service_cannot_change_the_programs_values():
    agent = build("xs = [1]\nkept = web.get(xs)\nkept.append(3)\nemit(xs)\n")
    held = []

    def get(items):
        items.append(2)
        return held

    assert (agent.run(services=web(get)).outputs, held) == ([[1]], [])


def test_middleware_runs_outermost_first(agent):
    seen = []

    def watcher(name):
        async def watch(request, call_next):
            seen.append((name, request.args[0]))
            return await call_next(request)

        return watch

    agent.run(services=web(str), middleware=[watcher("outer"), watcher("inner")])
    assert seen == [("outer", "a"), ("inner", "a"), ("outer", "b"), ("inner", "b")]


@pytest.mark.parametrize(
    "change",
    [
        lambda request: request.replace(args=("z",)),
        lambda request: dataclasses.replace(request, args=("z",)),
        lambda request: Request("web.get", ("z",)),
    ],
)
def test_middleware_changes_a_request_which_keeps_its_identity(agent, change):
    events = []

    async def rewrite(request, call_next):
        return await call_next(change(request))

    services = web(lambda key: key + current_request().id)
    result = agent.run(services=services, middleware=[rewrite], on_event=events.append)
    assert result.outputs == ["z1", "z2"]
    assert [e.value["attempts"] for e in events if e.kind == "request"] == [1, 1]


def test_middleware_answers_with_plain_values_and_nothing_is_counted(agent):
    async def cached(request, call_next):
        return request.args

    result = agent.run(middleware=[cached])
    assert (result.outputs, result.usage.service_calls) == ([["a"], ["b"]], 0)


def test_middleware_refuses_and_the_program_can_catch_that():
    agent = build("""
        try:
            web.get(1)
        catch PermissionError:
            emit("refused")
        """)

    async def refuse(request, call_next):
        raise PermissionError("no")

    result = agent.run(services=web(pytest.fail), middleware=[refuse])
    assert result.outputs == ["refused"]


def test_middleware_retries_with_asyncio_and_each_attempt_counts(agent):
    attempts = []

    async def flaky(key):
        attempts.append(key)
        await asyncio.sleep(60 if len(attempts) == 1 else 0)
        return key

    async def impatient(request, call_next):
        try:
            return await asyncio.wait_for(call_next(request), 0.2)
        except TimeoutError:
            return await call_next(request)

    result = agent.run(services=web(flaky), middleware=[impatient])
    assert (result.outputs, result.usage.service_calls) == (["a", "b"], 3)


def test_a_pause_ends_the_run_unless_middleware_answers():
    agent = build('emit(1)\nok = pause "Ship it?"\nemit(ok)\n')
    result = agent.run()
    assert (result.status, result.reason, result.outputs) == ("paused", "Ship it?", [1])

    async def approve(request, call_next):
        return f"yes to {request.args[0]}"

    assert agent.run(middleware=[approve]).outputs == [1, "yes to Ship it?"]


def test_runs_at_once_do_not_touch_each_other():
    agent = build("""
        store_set("who", input.who)
        for n in range(input.who):
            web.get(n)
        gate.wait()
        emit(store_get("who"))
        """)
    services = {**web(str), "gate": {"wait": threading.Barrier(4, timeout=20).wait}}
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda n: agent.run({"who": n}, services=services), range(4))
        seen = [(r.outputs, r.usage.iterations, r.usage.service_calls) for r in runs]
    assert seen == [([n], n, n + 1) for n in range(4)]


def test_a_service_can_run_another_program(agent):
    def get(key):
        return agent.run(services=web(lambda inner: key + inner)).outputs

    assert agent.run(services=web(get)).outputs == [["aa", "ab"], ["ba", "bb"]]


@pytest.mark.parametrize(
    "options, words",
    [
        ({"service": {}}, "unknown option service"),
        ({"limits": {"seconds": 1}}, "limits must be a Limits"),
        ({"services": [print]}, "services must be a mapping"),
        ({"middleware": passing}, "middleware must be a list"),
        ({"cancel": True}, "cancel must be a threading.Event"),
    ],
)
def test_a_wrong_option_is_named(agent, options, words):
    with pytest.raises(TypeError, match=words):
        agent.run(**options)


@pytest.mark.parametrize(
    "options", [{"globals": {"x": object()}}, {"mcp_config": "no"}]
)
def test_an_unusable_option_fails_before_any_call(agent, options):
    with pytest.raises(InputError) as raised:
        agent.run(services=web(pytest.fail), **options)
    assert raised.value.result.status == "failed"


@pytest.mark.parametrize(
    "making, why",
    [
        ("xs = []\nxs.append(xs)", "contains itself"),
        ("xs = []\nfor n in range(5000):\n    xs = [xs]", "nested"),
        ("s = 'x' * 90\nxs = [s, s]", "limit of 100"),
    ],
)
def test_a_last_expression_that_cannot_be_copied_is_only_a_warning(making, why):
    limits = Limits(value_size=100) if "100" in why else Limits()
    result = build(f"emit(1)\n{making}\nxs").run(limits=limits)
    assert (result.status, result.outputs, result.value) == ("completed", [1], None)
    assert why in result.warnings[0]


@pytest.mark.parametrize(
    "call, offered", [('llm.clasify("a")', "classify"), ('json.prase("1")', "parse")]
)
def test_a_mistyped_built_in_method_lists_the_real_ones(call, offered):
    with pytest.raises(ServiceError, match=f"there is no method .*{offered}"):
        build(call).run()


def test_a_property_of_a_service_is_never_read():
    class Vault:
        @property
        def opener(self):
            raise AssertionError("the property ran")

    with pytest.raises(ServiceError, match="there is no method `vault.opener`"):
        build("vault.opener()").run(services={"vault": Vault()})


def test_a_faulty_listener_does_not_fail_a_call_that_was_made(agent):
    def listener(event):
        if event.kind != "emit":
            raise KeyError("mine")

    result = agent.run(services={"web": {"get": str}}, on_event=listener)
    assert result.outputs == ["a", "b"] and "mine" in result.warnings[0]


@pytest.mark.parametrize("rate", ['"2/s"', '"120 / min"', '"7200/h"', '"2"'])
def test_a_rate_may_be_text(rate):
    handle = build(f"r = {rate}\nfor n in range(2) with rate(r):\n    emit(n)").start()
    assert handle.request.name == "sleep" and 0 < handle.request.args[0] <= 0.5
