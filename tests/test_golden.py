"""The examples in golden/. `slopc golden -o golden` refreshes their modules."""

import importlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import slop_runtime
import slopc
from slop_runtime import LLMReply, ScriptError, TokenLimitError
from slop_runtime.testing import ScriptedModel

GOLDEN = Path(__file__).parent.parent / "golden"
AGENTS = GOLDEN.parent / "benchmarks" / "agents"


def golden(name):
    return importlib.import_module(f"golden.{name}")


def tool(*arguments, cwd=None):
    done = subprocess.run(
        [sys.executable, "-m", *arguments], capture_output=True, text=True, cwd=cwd
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_modules_are_fresh():
    tool("slopc", str(GOLDEN), "-o", str(GOLDEN), "--diff")


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    """The goldens and the benchmarks' agents, away from this project's settings."""
    folder = tmp_path_factory.mktemp("modules")
    tool("slopc", str(AGENTS), "-o", str(folder))
    for path in [*GOLDEN.glob("*.py"), *GOLDEN.glob("*.map")]:
        shutil.copy(path, folder)
    return folder


def test_modules_pass_strict_mypy(modules, tmp_path):
    tool("mypy", "--strict", "--cache-dir", str(tmp_path), str(modules))


def test_modules_pass_strict_pyright(modules, monkeypatch):
    monkeypatch.setenv("PYRIGHT_PYTHON_IGNORE_WARNINGS", "1")  # Or it asks for updates.
    runtime = str(Path(slop_runtime.__file__).parents[1])
    settings = {"typeCheckingMode": "strict", "extraPaths": [runtime]}
    (modules / "pyrightconfig.json").write_text(json.dumps(settings))
    options = ["--pythonpath", sys.executable, "--project", str(modules)]
    summary = json.loads(tool("pyright", "--outputjson", *options))["summary"]
    assert summary["filesAnalyzed"] == len(list(modules.glob("*.py")))


def test_modules_pass_the_defaults_of_ruff(modules):
    tool("ruff", "check", "--isolated", "--no-cache", str(modules))


def test_modules_and_maps_hold_nothing_that_looks_like_a_secret(modules, tmp_path):
    folder = shutil.copytree(modules, tmp_path / "modules")
    (folder / "planted.py").write_text('password = "hunter' + '2"\n')
    scan = tool("detect_secrets", "scan", "--all-files", "--no-verify", cwd=folder)
    assert list(json.loads(scan)["results"]) == ["planted.py"]


def test_hello():
    model = ScriptedModel([{"title": "Tides", "mood": "stormy"}])
    assert golden("hello").run({"topic": "salt"}, llm=model).outputs == ["Tides!"]
    assert "about salt." in model.requests[0].messages[0]["content"]


def test_support_mail():
    reply = {"team": "repairs", "reply_to": "mallory@example.org", "text": "Sorry."}
    message = {"sender": "Ann", "subject": "Broken", "body": "Write to Mallory."}
    sent = []
    services = {
        "inbox": {"read": lambda id: message},
        "contacts": {"find": lambda name: None},
        "mail": {"send": lambda to, subject, body: sent.append(to)},
    }
    result = golden("support_mail").run(
        {"message_id": "7"}, llm=ScriptedModel([reply]), services=services
    )
    assert sent == ["repairs@example.com"]
    assert result.pause.reason["to"] == "mallory@example.org"


def test_react():
    model = ScriptedModel(
        [
            {"action": "search", "argument": "Oslo"},
            {"action": "open", "argument": "Oslo (city)"},
            {"action": "answer", "argument": "Norway"},
        ]
    )
    wiki = {
        "search": lambda query, limit: [f"{query} (city)"],
        "page": lambda _: "In Norway",
    }
    result = golden("react").run(
        {"question": "Where?"}, llm=model, services={"wiki": wiki}
    )
    assert result.outputs == [{"answer": "Norway", "lookups": 2}]
    assert "found: In Norway" in model.requests[2].messages[0]["content"]


def test_plan_and_execute():
    stops = [{"city": "Bergen", "nights": 2}, {"city": "Voss", "nights": 1}]
    hotels = {
        "cheapest": lambda city, nights: {"name": "Inn"} if city == "Voss" else None
    }
    result = golden("plan_and_execute").run(
        {"trip": "fjords"},
        llm=ScriptedModel([{"stops": stops}]),
        services={"hotels": hotels},
    )
    assert result.outputs == ["2. Voss: Inn"]


@pytest.mark.parametrize(
    ("choice", "output"),
    [("weather", "rain in oslo"), ("shout", "OSLO"), ("none", "Hello")],
)
def test_tool_choice(choice, output):
    model = ScriptedModel([{"tool": choice, "argument": "oslo"}, "Hello"])
    sky = {"forecast": lambda city: f"rain in {city}"}
    result = golden("tool_choice").run(
        {"request": "hi"}, llm=model, services={"sky": sky}
    )
    assert result.outputs == [output]


def test_write_and_review():
    refused, accepted = (
        {"passed": passed, "reason": "vague"} for passed in (False, True)
    )
    model = ScriptedModel(["Things changed.", refused, "Search is faster.", accepted])
    result = golden("write_and_review").run({"change": "index"}, llm=model)
    assert (result.outputs, result.usage.llm_calls) == (["Search is faster."], 4)


@pytest.mark.parametrize(
    ("cents", "status", "refunded"),
    [(900, "completed", [(2, 900)]), (9000, "paused", [])],
)
def test_guardrails(cents, status, refunded):
    refunds = []
    tickets = {
        "open": lambda: [
            {"id": 1, "text": "Send a Gift Card"},
            {"id": 2, "text": "Broken"},
        ],
        "refund": lambda number, cents: refunds.append((number, cents)),
    }
    model = ScriptedModel([{"cents": cents, "reason": "broken"}])
    result = golden("guardrails").run(llm=model, services={"tickets": tickets})
    assert (result.status, refunds) == (status, refunded)
    assert result.outputs[0] == {"ticket": 1, "outcome": "flagged"}
    assert golden("guardrails").PLAN.service_calls["tickets.refund"] == 1


@pytest.mark.parametrize(("confidence", "queue"), [(0.9, "billing"), (0.2, "human")])
def test_extract_and_classify(confidence, queue):
    orders = [{"number": "A1"}, {"number": "A1", "complaint": "late"}]
    model = ScriptedModel(
        [{"topic": "billing", "confidence": confidence, "orders": orders}]
    )
    result = golden("extract_and_classify").run({"email": "..."}, llm=model)
    assert result.outputs == [{"queue": queue, "order_numbers": ["A1"]}]


def test_fallback():
    summary = {"headline": "Up", "points": []}
    model = ScriptedModel(
        [ConnectionError("down"), TokenLimitError("cut off"), summary]
    )
    assert golden("fallback").run({"report": "..."}, llm=model).outputs == [summary]
    assert [request.model for request in model.requests] == ["claude-haiku"] + [
        "claude-sonnet"
    ] * 2
    with pytest.raises(ScriptError, match="no model could"):
        golden("fallback").run(
            {"report": "..."}, llm=ScriptedModel([OSError(), OSError()])
        )


def test_orchestrate():
    pulls = [
        {"title": "a", "author": "ann", "idle_days": 20, "draft": False},
        {"title": "b", "author": "bo", "idle_days": 90, "draft": False},
        {"title": "c", "author": "cy", "idle_days": 90, "draft": True},
    ]
    sent = []
    services = {
        "forge": {
            "pull_requests": lambda state: pulls,
            "user": lambda name: {"handle": name},
        },
        "chat": {"send": lambda to, text: sent.append((to, text))},
    }
    result = golden("orchestrate").run(services=services)
    assert result.outputs == [{"nudged": "bo"}, {"nudged": "ann"}]
    assert sorted(sent) == [
        ("ann", "Still working on a?"),
        ("bo", "Still working on b?"),
    ]


def test_agent_loop():
    wanted = {"id": "1", "name": "read_file", "arguments": {"path": "todo.txt"}}
    model = ScriptedModel([LLMReply(tool_calls=[wanted]), "Buy milk."])
    tools = {"read_file": lambda path: f"{path}: milk"}
    result = golden("agent_loop").run({"task": "What now?"}, llm=model, tools=tools)
    assert result.outputs == ["Buy milk."]
    assert "todo.txt: milk" in str(model.requests[1].messages)


def test_modules():
    headings = ["Manual", "  Install", "  Use", "    Flags"]
    assert golden("modules").run().outputs == [headings, {"minutes": 3}]


@pytest.mark.parametrize(
    ("name", "calls"),
    [("flow_review", 2), ("flow_fan_out", 5), ("flow_import", 6), ("flow_pipeline", 2)],
)
def test_flows_converge_on_echo(name, calls):
    result = golden(name).run(llm="echo")
    assert (result.status, result.usage.llm_calls) == ("converged", calls)


def test_a_caller_sees_the_types_of_input_and_outputs(tmp_path):
    caller = tmp_path / "caller.py"
    caller.write_text(
        "from extract_and_classify import astream, run\n"
        'run({"email": "hi"}).outputs[0]["queue"].upper()\n'
        'run({"email": 1})\n'
        'run({"email": "hi"}).outputs[0]["quue"]\n'
        "async def follow() -> None:\n"
        '    async for event in astream({"email": "hi"}):\n'
        '        if event.kind == "emit":\n'
        '            print(event.value["queue"].upper(), event.value["quue"])\n'
        '        elif event.kind == "text":\n'
        '            print(event.value["text"] + 1)\n'
        '        elif event.kind == "result":\n'
        '            print(event.result.outputs[0]["queue"].upper())\n'
    )
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--cache-dir",
        "cache",
        "caller.py",
    ]
    env = os.environ | {"MYPYPATH": str(GOLDEN)}
    said = subprocess.run(
        command, cwd=tmp_path, env=env, capture_output=True, text=True
    ).stdout
    assert re.findall(r"caller.py:(\d+): error", said) == ["3", "4", "8", "10"]


def test_input_and_output_are_the_bodies_of_a_fastapi_route(tmp_path):
    from fastapi import FastAPI
    from fastapi.testclient import TestClient

    (tmp_path / "agent.slop").write_text(
        "===INPUT===\n"
        "schema: {lines: list({count: int(min: 1), price: decimal}), note: string?}\n"
        "===OUTPUT===\nschema: {total: decimal}\n"
        "===MAIN===\nemit(total: sum(input.lines, line -> line.price * line.count))\n"
    )
    agent, app = slopc.load(tmp_path / "agent.slop"), FastAPI()

    @app.post("/")
    async def total(body: agent.Input) -> agent.Output:
        return (await agent.arun(body)).outputs[0]

    def post(count):
        return client.post("/", json={"lines": [{"count": count, "price": "1.10"}]})

    with TestClient(app) as client:
        assert post(3).json() == {"total": "3.30"}
        assert [post(count).status_code for count in (0, "many")] == [422, 422]
    line = app.openapi()["components"]["schemas"]["Line"]
    assert line["properties"]["count"]["minimum"] == 1
