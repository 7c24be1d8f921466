import asyncio
import signal
import socket
import subprocess
import sys

import pytest

import slopc
from slop_runtime import ServiceError
from slop_runtime.layers.mcp.client import describe_servers
from tests.mcp_protocol.helpers import SERVERS, is_running, own_server, third_party
from tests.support import build, outputs, wait_until

pytest.importorskip("mcp", reason="the mcp extra is not installed")

CONFIG = {
    "mcpServers": {
        "kitchen": own_server("kitchen", env={"DISH": "${TEST_DISH:-soup}"}),
        "long-list": own_server("paged"),
        "unused": {"command": "no-such-command", "env": {"KEY": "${NO_SUCH_VARIABLE}"}},
    }
}


def test_results_arrive_as_values_and_the_server_ends_with_the_run(monkeypatch):
    monkeypatch.setenv("PRIVATE", "not for servers")
    *values, picture, pid = outputs(
        """
        emit(kitchen.get_sum(a: 1, b: 2), kitchen.get_sum(4, b: 1))
        emit(__mcp_call__("kitchen", "get-sum", {a: 7}))
        emit(kitchen.total({2, 1}), kitchen.echo("[1]"), kitchen.judge())
        emit(kitchen.blocks(['{"a": 1}']), kitchen.blocks(["12", "1.10", "NaN", "hi"]))
        emit(kitchen.blocks([]), kitchen.variable("DISH"), kitchen.variable("PRIVATE"))
        for i in range(3) with parallel(3):
            kitchen.meet()
        emit(kitchen.picture(), kitchen.pid())
        """,
        mcp_config=CONFIG,
    )
    assert values == [
        *(3, 5, 7),
        *([1, 2, 3], "[1]", {"result": "fine"}),
        *({"a": 1}, [12, "1.10", "NaN", "hi"]),
        *(None, "soup", "unset"),
    ]
    assert picture == {"type": "image", "data": "cG5n", "mime_type": "image/png"}
    assert not is_running(pid)


def test_failures_can_be_caught_and_a_dead_server_starts_again():
    source = """\
        emit(kitchen.pid())
        for attempt in [
            () -> kitchen.refuse(),
            () -> kitchen.get_sum("x"),
            () -> kitchen.get_sum(1, 2, 3),
            () -> kitchen.get_sum(1, a: 2),
            () -> kitchen.bake(),
            () -> kitchen.die(),
        ]:
            try:
                attempt()
            catch error:
                emit(error.message)
        emit(kitchen.pid())
        try:
            kitchen.hang()
        catch TimeoutError:
            emit("gave up")
        kitchen.hang()
    """
    with pytest.raises(ServiceError, match="hang timed out after 2 seconds") as failure:
        outputs(source, mcp_config={"kitchen": own_server("kitchen", timeout="2s")})
    first, *messages, second, last = failure.value.result.outputs
    wanted = [
        "the oven is cold",
        "valid integer",
        "takes a, b, but was given 3",
        "was given `a` twice",
        "there is no tool `kitchen.bake` (available: blocks, die,",
        "closed the connection during kitchen.die; it last wrote:",
    ]
    for message, words in zip(messages, wanted, strict=True):
        assert words in message
    assert "out of gas" in messages[-1]
    assert (failure.value.line, last) == (19, "gave up")
    assert first != second and not is_running(first) and not is_running(second)


def test_every_page_of_tools_is_read_and_noise_is_ignored(capfd):
    assert outputs(
        "emit(long-list.third(dry_run: true), long-list.latecomer())", mcp_config=CONFIG
    ) == [["third", {"dry-run": True}], ["latecomer", {}]]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "server, words",
    [
        (
            {"command": "no-such-command"},
            "could not start: No such file.*no-such-command",
        ),
        ({"command": "${NO_SUCH_VARIABLE}"}, "variable NO_SUCH_VARIABLE is not set"),
        (
            {"command": sys.executable, "args": ["-c", "exit('bad key ${TEST_KEY}')"]},
            r"could not start.*it last wrote: bad key \$\{TEST_KEY\}",
        ),
        (
            {
                "command": sys.executable,
                "args": ["-c", "import sys; sys.stdin.read()"],
                "startupTimeout": 0.3,
            },
            "did not start within 0.3 seconds",
        ),
    ],
)
def test_a_server_that_does_not_start_is_explained(server, words, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "sk-very-secret")
    with pytest.raises(ServiceError, match=words) as failure:
        outputs("x = 1\nbroken.call()", mcp_config={"broken": server})
    assert failure.value.line == 2 and "sk-very-secret" not in failure.value.message


@pytest.mark.parametrize("kind, path", [("streamable-http", "mcp"), ("sse", "sse")])
def test_http_sends_headers_and_notices_a_lost_server(kind, path, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "sk-very-secret")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    url = f"http://127.0.0.1:{port}"
    config = {
        "web": {
            "type": kind,
            "url": f"{url}/{path}",
            "headers": {"X-Key": "Bearer ${TEST_KEY}"},
        },
        "astray": {"url": f"{url}/wrong"},
    }
    server = subprocess.Popen([sys.executable, SERVERS / "kitchen.py", kind, str(port)])
    try:
        wait_until(listening)
        with pytest.raises(ServiceError, match="could not be reached.*HTTP 404"):
            outputs("astray.pid()", mcp_config=config)
        with pytest.raises(ServiceError, match="closed the connection") as failure:
            outputs('emit(web.header("X-Key"))\nweb.die()', mcp_config=config)
        assert failure.value.result.outputs == ["Bearer sk-very-secret"]
    finally:
        server.kill()
        server.wait()


HANGING = "emit(kitchen.pid())\nkitchen.hang(input.started)"


def test_cancelling_a_run_ends_a_server_that_hangs(tmp_path):
    started, events = tmp_path / "started", []
    program = build(HANGING)

    async def cancel_midway():
        running = asyncio.create_task(
            program.arun(
                {"started": str(started)}, mcp_config=CONFIG, on_event=events.append
            )
        )
        await asyncio.to_thread(wait_until, lambda: started.exists() or running.done())
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running
        return asyncio.all_tasks()

    assert len(asyncio.run(cancel_midway())) == 1
    (pid,) = [event.value for event in events if event.kind == "emit"]
    assert not is_running(pid)


def test_ctrl_c_ends_a_server_that_hangs(tmp_path):
    (tmp_path / "agent.py").write_text(slopc.compile_source(HANGING))
    host = f"""
import agent, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    agent.run({{"started": "started"}}, mcp_config={CONFIG})
except KeyboardInterrupt as interrupt:
    print(*interrupt.result.outputs)
"""
    with subprocess.Popen(
        [sys.executable, "-c", host], cwd=tmp_path, stdout=subprocess.PIPE
    ) as process:
        wait_until(
            lambda: (tmp_path / "started").exists() or process.poll() is not None
        )
        process.send_signal(signal.SIGINT)
        assert not is_running(int(process.communicate(timeout=60)[0]))


def test_a_run_that_calls_no_server_does_not_load_the_sdk(tmp_path):
    source = "if input.needed:\n    kitchen.pid()"
    (tmp_path / "agent.py").write_text(slopc.compile_source(source))
    host = f"import agent, sys; agent.run(mcp_config={CONFIG}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", host], cwd=tmp_path).split()
    assert b"mcp" not in loaded and b"asyncio" not in loaded


def test_servers_are_described_as_a_program_sees_them():
    described = describe_servers(CONFIG, ["kitchen", "long-list", "other"])
    assert list(described["long-list"]) == ["first", "second", "third"]
    assert described["long-list"]["first"]["output_schema"] is None
    tool = described["kitchen"]["get-sum"]
    assert tool["input_schema"]["required"] == ["a"]
    assert tool["output_schema"]["type"] == "integer"


def test_time_and_git_servers_chain_in_one_script(tmp_path):
    config = {
        "time": third_party("mcp-server-time"),
        "git": third_party("mcp-server-git", "-r", str(tmp_path)),
    }
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for command in (["init"], [*author, "commit", "--allow-empty", "-m", "Begin"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True, capture_output=True)
    (branches,) = outputs(
        """
        there = time.convert_time(
            source_timezone: "UTC", time: "12:00", target_timezone: "Asia/Tokyo"
        )
        name = "release-" + time_format(there.target.datetime, "1504")
        git.git_create_branch(input.repo, branch_name: name)
        emit(git.git_branch(repo_path: input.repo, branch_type: "local"))
        """,
        {"repo": str(tmp_path)},
        mcp_config={"mcpServers": config},
    )
    assert "release-2100" in branches
