"""One connection for many runs, and MCP tools in a model's hands."""

import asyncio
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from slop_runtime import ServiceError, connect_mcp
from slop_runtime.testing import ScriptedModel, assert_replays, tool_call
from tests.mcp_protocol.helpers import is_running, own_server, third_party
from tests.support import build, wait_until

pytest.importorskip("mcp", reason="the mcp extra is not installed")

PID = "emit(kitchen.pid())"
TOKYO = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}


def test_runs_on_any_thread_or_loop_share_a_server_and_outlive_its_death():
    agent, meeting = build(PID), build(f"kitchen.meet()\n{PID}")

    async def together(mcp):
        hung = asyncio.create_task(build("kitchen.hang()").arun(mcp_config=mcp))
        results = await asyncio.gather(*(meeting.arun(mcp_config=mcp) for _ in "abc"))
        hung.cancel()
        await asyncio.wait([hung])
        return results

    with connect_mcp({"kitchen": own_server("kitchen")}) as mcp:
        results = asyncio.run(together(mcp))
        with ThreadPoolExecutor(3) as threads:
            results += threads.map(lambda _: agent.run(mcp_config=mcp), range(3))
        [first] = {result.outputs[0] for result in results}
        os.kill(first, signal.SIGTERM)
        wait_until(lambda: not is_running(first))
        [second] = agent.run(mcp_config=mcp).outputs
        assert second != first
    assert not is_running(second)
    with pytest.raises(ServiceError, match="connection is not open"):
        agent.run(mcp_config=mcp)


def test_closing_fails_the_calls_in_flight():
    async def serve():
        async with connect_mcp({"kitchen": own_server("kitchen")}) as mcp:
            hung = asyncio.create_task(build("kitchen.hang()").arun(mcp_config=mcp))
            [pid] = (await build(PID).arun(mcp_config=mcp)).outputs
        assert not is_running(pid)
        await hung

    with pytest.raises(ServiceError, match="closed during the call"):
        asyncio.run(serve())


@pytest.fixture(scope="module")
def mcp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    subprocess.run(["git", "init", "-q", folder], check=True)
    (folder / "notes.txt").write_text("x")
    config = {
        "time": third_party("mcp-server-time"),
        "the-git": third_party("mcp-server-git"),
        "other": {"type": "ws", "url": "ws://127.0.0.1:9"},
    }
    with connect_mcp(config) as connection:
        connection.repository = str(folder)
        yield connection


@pytest.mark.parametrize(
    "written", ["time.convert_time", "convert_time", '"time.convert_time"']
)
def test_a_flow_reaches_an_mcp_tool(mcp, written, tmp_path):
    name, events = written.strip('"'), []
    source = (
        f'flow "f" {{ agent A {{ tools: [{written}] stake go() -> @out commit }} }}'
    )
    model = ScriptedModel([tool_call(name, time=12), tool_call(name, **TOKYO), "done"])
    agent, journal = build(source, ".slang"), tmp_path / "journal"
    result = agent.run(
        llm=model, mcp_config=mcp, journal=journal, on_event=events.append
    )
    first, told, last = model.requests
    assert set(first.tools[0]["parameters"]["required"]) == TOKYO.keys()
    assert name in first.system
    assert "the tool was not run" in told.messages[-1]["content"]
    assert "T21:00:00+09:00" in last.messages[-1]["content"]
    names = [event.value["name"] for event in events if event.kind == "request"]
    assert [name for name in names if name != "llm.stake"] == ["time.convert_time"]
    assert result.usage.service_calls == 1
    assert_replays(agent, journal)


def test_a_script_offers_and_calls_mcp_tools(mcp):
    source = """
        done = llm.complete("x", tools: ["the-git.git_status"], confirm: false, classifier: false)
        emit(done.history[2].content, tools.call("time.convert_time", input).target.datetime)
    """
    call = tool_call("the-git.git_status", repo_path=mcp.repository)
    agent = build(source)
    status, there = agent.run(
        TOKYO, llm=ScriptedModel([call, "done"]), mcp_config=mcp
    ).outputs
    assert "notes.txt" in status and there.endswith("T21:00:00+09:00")
    [tool] = agent.start(mcp_config=mcp).request.kwargs["tools"]
    assert "repo_path" in tool["parameters"]["properties"]
    with pytest.raises(ServiceError, match="there is no tool `time.nope`"):
        build('llm.complete("x", tools: ["time.nope"])').run(mcp_config=mcp)
