"""What reaches a model is written in the module."""

import subprocess
import sys

import pytest

import slopc
from slop_runtime.flow import agent
from slopc.pipeline import import_code
from slopc.slang import lower_agents
from tests.slang.helpers import Model

SOURCE = """\
flow "t" (topic: "string") {
  agent A {
    let private = "secret"
    let inA = 1  let in = 2  let _x = 3  let Run = 4  let RunA = 5
    when topic == "never" { let skipped = 6 }
    await note <- @B
    stake first(topic, variables: 7, hidden: 8)
    let note = "mine"
    repeat until late { stake second()  let late = true }
    escalate @B
  }
  agent B {
    stake greet() -> @A
    await news <- @A
    commit news.context
  }
}
"""
# As the release of contract 1 words them. Its journals hold this text.
KNOWN = "[note] hello\n[RunA] 5\n[Run] 4\n[_x] 3\n[inA] 1\n[in] 2\n{}[private] secret"
PROMPTS = [
    "Task: first\n\nArguments:\n[argument 1] tides\n[variables] 7\n[hidden] 8\n\n"
    "Parameters of the workflow:\n[topic] tides\n\n"
    "What you know so far:\n" + KNOWN.format(""),
    "Task: second\n\nParameters of the workflow:\n[topic] tides\n\n"
    "What you know so far:\n" + KNOWN.format("[note] mine\n"),
]


def check(code):
    model = Model(B=["hello"])
    result = import_code(code, "flow").run({"topic": "tides"}, llm=model)
    assert [request.prompt for request in model.requests["A"]] == PROMPTS
    context = result.agents["B"].output
    assert (context["note"], context["late"]) == ("mine", True)
    assert "skipped" not in context


@pytest.fixture
def code():
    return slopc.compile_source(SOURCE, "t.slang")


def test_each_stake_lists_its_variables_and_no_frame_is_read(code, monkeypatch):
    monkeypatch.delattr(agent, "read_scope")
    assert code.count('"private": private') == 3
    check(code)


def test_a_linter_s_fixes_change_no_prompt(code):
    fix = "ruff check --isolated --select F,RET,SIM,C4,PIE --fix --unsafe-fixes -q -"
    command = [sys.executable, "-m", *fix.split()]
    check(subprocess.run(command, input=code, capture_output=True, text=True).stdout)


def test_a_long_agent_keeps_its_variables_in_maps(monkeypatch):
    monkeypatch.setattr(lower_agents, "MOST_LISTED", 5)
    code = slopc.compile_source(SOURCE, "t.slang")
    assert 'variables["private"] = private' in code
    check(code)


def test_a_missing_parameter_is_none_but_stands_for_itself_as_an_argument():
    source = 'flow "t" (a: "string") { agent A { stake f(a)  commit [a] } }'
    model = Model()
    result = import_code(slopc.compile_source(source, "t.slang"), "t").run(llm=model)
    assert result.agents["A"].output == [None]
    assert "[argument 1] a" in model.requests["A"][0].prompt
