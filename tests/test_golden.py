"""The examples in golden/. `slopc golden -o golden` refreshes their modules."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from slop_runtime import LLMReply, ScriptError, TokenLimitError
from slop_runtime.testing import ScriptedModel

GOLDEN = Path(__file__).parent.parent / "golden"


def golden(name):
    return importlib.import_module(f"golden.{name}")


def tool(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_modules_are_fresh():
    tool("slopc", str(GOLDEN), "-o", str(GOLDEN), "--diff")


def test_modules_pass_strict_mypy(tmp_path):
    tool("mypy", "--strict", "--cache-dir", str(tmp_path), str(GOLDEN))


def test_hello():
    model = ScriptedModel([{"title": "Tides", "mood": "stormy"}])
    assert golden("hello").run({"topic": "salt"}, llm=model).outputs == ["Tides!"]
    assert "about salt." in model.requests[0].messages[0]["content"]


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
        "from extract_and_classify import run\n"
        'run({"email": "hi"}).outputs[0]["queue"].upper()\n'
        'run({"email": 1})\n'
        'run({"email": "hi"}).outputs[0]["quue"]\n'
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
    assert re.findall(r"caller.py:(\d+): error", said) == ["3", "4"]
