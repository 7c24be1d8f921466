import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

pytest.importorskip("mcp", reason="the mcp extra is not installed")

from mcp.types import CreateMessageResult, TextContent  # noqa: E402

from tests.mcp_protocol.assistant import connected  # noqa: E402
from tests.mcp_protocol.helpers import own_server
from tests.support import wait_until

RELAY = """
flow "relay" (topic: "string") {
  agent Writer {
    role: "A poet"
    stake write(topic) -> @Editor
    commit
  }
  agent Editor {
    await draft <- @Writer
    stake polish(draft) -> @out
    commit draft
  }
  converge when: all_committed
}
"""
STUCK = """
flow "stuck" {
  agent A { await x <- @B
    stake f(x) -> @B }
  agent B { await y <- @A
    stake g(y) -> @A }
}
"""
TOPIC = {"topic": "tea"}
OPERATOR_KEY = "operator-key"


class Provider(ThreadingHTTPServer):
    """An OpenAI-compatible server that remembers the headers that it was sent."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Completions)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.headers_seen = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.headers_seen.append(str(self.headers))
        choice = {
            "message": {"role": "assistant", "content": "hi"},
            "finish_reason": "stop",
        }
        body = json.dumps({"choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def assistant(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "local.slang").write_text(RELAY)
    with connected(folder) as client:
        yield client


def test_a_flow_reports_in_the_shape_that_its_users_know(assistant):
    report = assistant.call("run_flow", source=RELAY, adapter="echo", input=TOPIC)
    assert (report["status"], len(report["outputs"])) == ("converged", 1)
    assert report["rounds"] >= 2 and report["tokensUsed"] >= 0
    editor = report["agents"]["Editor"]
    assert "tea" in editor.pop("output")
    assert editor == {
        "status": "committed",
        "committed": True,
        "escalatedTo": None,
        "escalateReason": None,
    }
    assert "Editor committed" in report["log"]


def test_a_client_without_sampling_is_told_what_to_do(assistant):
    error = assistant.call("run_flow", source=RELAY, input=TOPIC)["error"]
    assert "pass `adapter`" in error["message"] and error["line"] == 5


def test_parsing_checking_and_the_prompt(assistant):
    assert assistant.call("parse_flow", source=RELAY)["flows"][0]["name"] == "relay"
    for tool in ("parse_flow", "check_flow"):
        assert (
            assistant.call(tool, source='flow "x" {\n  agent {')["error"]["line"] == 2
        )
    assert "stake" in assistant.raw("get_zero_setup_prompt").content[0].text

    good = assistant.call("check_flow", source=RELAY)
    assert (good["ok"], good["initiallyReady"]) == (True, ["Writer"])
    assert good["agents"]["Editor"]["awaitsFrom"] == ["Writer"]
    bad = assistant.call("check_flow", source=STUCK)
    assert (bad["ok"], bad["blocked"]) == (False, ["A", "B"])
    assert bad["deadlocks"] == [["A", "B"]]
    assert {"level", "message"} <= bad["diagnostics"][0].keys()


def test_a_flow_reads_no_local_file(assistant):
    source = 'flow "x" {\n  import "local.slang" as local\n  agent A { commit }\n}'
    error = assistant.call("run_flow", source=source, adapter="echo")["error"]
    assert error["code"] == "E409" and "imports are off" in error["note"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_clients_own_model_answers_by_default(tmp_path, mode):
    asked = []

    async def sample(context, params):
        asked.append(params)
        content = TextContent(text=f"reply {len(asked)}")
        return CreateMessageResult(role="assistant", content=content, model="host")

    with connected(tmp_path, sampling_callback=sample, mode=mode) as assistant:
        report = assistant.call("run_flow", source=RELAY, input=TOPIC, model="small")
        assert (report["outputs"], len(asked)) == (["reply 2"], 2)
        assert report["tokensUsed"] > 0 and "A poet" in asked[0].system_prompt
        assert asked[0].model_preferences.hints[0].name == "small"
        assert "reply 1" in asked[1].messages[-1].content.text

        script = (
            'for i in range(12) with parallel(12):\n    emit(llm.call(prompt: "hi"))'
        )
        assert len(assistant.run(script)["outputs"]) == 12


def test_a_run_that_ends_while_it_waits_keeps_its_report(tmp_path):
    async def sample(context, params):
        await asyncio.to_thread(wait_until, (tmp_path / "home").exists)
        await asyncio.sleep(1)
        return CreateMessageResult(
            role="assistant", content=TextContent(text=""), model="m"
        )

    script = """
for i in range(2) with parallel(2):
    if i == 0:
        sleep(0.5)
        mem_save("b", "k", 1)
        error("meanwhile")
    llm.call(prompt: "hi")
"""
    with connected(tmp_path, sampling_callback=sample) as assistant:
        assert assistant.run(script)["error"]["message"] == "meanwhile"


def test_the_operators_key_goes_only_to_the_operators_server(tmp_path):
    pytest.importorskip("openai", reason="the openai extra is not installed")
    with Provider() as operators, Provider() as submitted:
        flags = (
            "--llm",
            "openai",
            "--base-url",
            operators.url,
            "--api-key",
            OPERATOR_KEY,
        )
        env = dict.fromkeys(("OPENAI_API_KEY", "SLANG_API_KEY"), OPERATOR_KEY)
        env["OPENAI_CUSTOM_HEADERS"] = f"X-Gateway: {OPERATOR_KEY}"
        with connected(tmp_path, *flags, env=env) as assistant:
            own_key = {"base_url": submitted.url, "api_key": "own-key"}
            for choice in ({}, {"base_url": submitted.url}, own_key):
                report = assistant.call("run_flow", source=RELAY, input=TOPIC, **choice)
                assert report["outputs"] == ["hi"]
    assert [OPERATOR_KEY in seen for seen in operators.headers_seen] == [True] * 2
    assert [OPERATOR_KEY in seen for seen in submitted.headers_seen] == [False] * 4
    assert "Bearer own-key" in submitted.headers_seen[-1]


def test_a_providers_key_is_used_when_the_client_has_no_sampling(tmp_path):
    pytest.importorskip("openai", reason="the openai extra is not installed")
    with Provider() as provider:
        env = {"OPENAI_API_KEY": OPERATOR_KEY, "OPENAI_BASE_URL": provider.url}
        with connected(tmp_path, "--model", "small", env=env) as assistant:
            assert assistant.run('emit(llm.call("x"))')["outputs"] == ["hi"]
            asked = {"source": RELAY, "input": TOPIC, "adapter": "sampling"}
            assert "sampling" in assistant.call("run_flow", **asked)["error"]["message"]
    assert [OPERATOR_KEY in seen for seen in provider.headers_seen] == [True]


def test_a_model_is_given_the_tools_of_the_servers(tmp_path):
    config = {"mcpServers": {"kitchen": own_server("kitchen")}}
    (tmp_path / "mcp.json").write_text(json.dumps(config))

    async def sample(context, params):
        text = 'TOOL_CALL: kitchen.get-sum({"a": 20, "b": 3})'
        if len(params.messages) > 1:
            text = params.messages[-1].content.text
        content = TextContent(text=text)
        return CreateMessageResult(role="assistant", content=content, model="host")

    flow = 'flow "f" { agent A { tools: ["kitchen.get-sum"]  stake go() -> @out } }'
    declared = "===SERVICES===\nkitchen.get-sum(a: int, b: int?) -> int\n===MAIN===\n"
    script = 'llm.complete("x", tools: ["kitchen.get-sum"], max_iterations: 1).history'
    flags = "--mcp-config", "mcp.json"
    with connected(tmp_path, *flags, sampling_callback=sample) as assistant:
        assert "23" in assistant.call("run_flow", source=flow)["outputs"][0]
        for source in (script, declared + script):
            assert assistant.run(source)["value"][-1]["content"] == "23"
