import os
from importlib.metadata import version
from pathlib import Path

import pytest

from slopc.cli import COMMANDS

REFUNDS = 'for n in range(3):\n    tickets.refund(llm.call(prompt: "how much?"))\n'


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(slopc, name):
    assert f"  {name} " in slopc("--help").out
    done = slopc(name, "--help")
    assert done.code == 0 and done.out.startswith(f"usage: slopc {name}")


def test_version(slopc):
    assert slopc("--version") == (0, f"slopc {version('slopc')}\n", "")


@pytest.mark.parametrize(
    "words, said",
    [
        ("", "name a file"),
        ("chekc a.slop", "did you mean `check`"),
        ("run", "FILE"),
        ("a.slop --bogus", "--bogus"),
        ("a.slop -I gone", "not a folder"),
        ("notes.txt", ".slop or .slang"),
        (".", "-o DIR"),
        (". -o all.py", "must name a folder"),
        ("run a.slop --llm gpt", "echo"),
        ("run a.slop --max-iterations -1", "whole number"),
        ("run a.slop --max-cost nan", "not a number"),
        ("run a.slop --concurrency 0", "at least 1"),
        ("run a.slop --global x", "NAME=VALUE"),
        ("run a.slop --input [] --param a=1", "JSON object"),
        ("run a.slop --api-key k", "needs --llm"),
        ("run a.slop --temporal 127.0.0.1:1 --llm echo", "slopc worker"),
        ("plan a.slop --max-service-calls 3", "SERVICE.METHOD=N"),
        ("worker a.slop", "--temporal"),
        ("worker a.slop x/a.py --temporal 127.0.0.1:1", "both be served"),
    ],
)
def test_wrong_usage_exits_2(slopc, write, words, said):
    write("a.slop", "emit(1)\n")
    write("notes.txt", "emit(1)\n")
    done = slopc(*words.split())
    assert (done.code, done.out) == (2, "") and said in done.err


def test_wrong_usage_as_json(slopc):
    assert "FILE" in slopc("run", "--json").json["error"]["message"]


@pytest.mark.parametrize(
    "name", ["compile", "plan", "parse", "ir", "graph", "run", "test"]
)
def test_a_missing_file_is_an_error_in_both_forms(slopc, name):
    done = slopc(name, "gone.slop")
    assert done.code == 1 and done.err.startswith("gone.slop:1:1:")
    assert slopc(name, "gone.slop", "--json").json["error"]["code"] == "F100"


def test_check_reports_on_every_file(slopc, write):
    write("src/a.slop", "emit(]\n")
    write("src/b.slang", 'flow "f" {\n  agent A {\n    stake f() -> @Nobody\n  }\n}\n')
    write("c.slop", "emit(1)\n")
    done = slopc("check", "src", "c.slop", "--json")
    errors = [d for d in done.json["diagnostics"] if d["severity"] == "error"]
    assert done.code == 1
    assert [(d["file"], d["line"]) for d in errors] == [
        ("src/a.slop", 1),
        ("src/b.slang", 3),
    ]
    assert slopc("check", "c.slop") == (0, "1 file checked: no problems\n", "")


def test_check_of_an_empty_folder_does_not_pass(slopc):
    assert slopc("check", ".").code == 1


def test_check_learns_about_the_host_from_flags(slopc, write):
    write("a.slop", "emit(web.get(user_message))\n")
    write("host.py", "print('loaded')\nservices = {'web': {'get': lambda query: 1}}\n")
    words = ("check", "a.slop", "--strict", "--json", "--services", "host.py")
    undeclared = slopc(*words)
    assert (
        undeclared.code == 1
        and "user_message" in undeclared.json["diagnostics"][0]["message"]
    )
    assert slopc(*words, "--global", "user_message")[:2] == (0, '{"diagnostics": []}\n')


def test_a_cycle_of_awaits_fails_check_but_compiles(slopc, write):
    write(
        "f.slang",
        'flow "f" {\n  agent A { await x <- @B commit }\n  agent B { await y <- @A commit }\n}\n',
    )
    checked, compiled = slopc("check", "f.slang"), slopc("f.slang")
    assert checked.code == 1 and "error[R301]" in checked.err
    assert compiled.code == 0 and "warning[R301]" in compiled.err


def test_plan_gives_the_bounds(slopc, write):
    write("a.slop", REFUNDS)
    report = slopc("plan", "a.slop", "--json").json
    assert (report["llm_calls"], report["service_calls"]) == (3, {"tickets.refund": 3})
    assert "tickets.refund" in slopc("plan", "a.slop").out


@pytest.mark.parametrize(
    "flag, code",
    [
        ("--max-llm-calls=100", 0),
        ("--max-llm-calls=2", 1),
        ("--max-service-calls=tickets.refund=3", 0),
        ("--max-service-calls=tickets.refund=2", 1),
    ],
)
def test_plan_enforces_ceilings(slopc, write, flag, code):
    write("a.slop", REFUNDS)
    assert slopc("plan", "a.slop", flag).code == code


def test_plan_points_out_a_mistyped_ceiling(slopc, write):
    write("a.slop", REFUNDS)
    done = slopc("plan", "a.slop", "--max-service-calls", "ticket.refund=1")
    assert "did you mean `tickets.refund`" in done.err


def test_the_static_views(slopc, flow):
    assert "Critic" in str(slopc("parse", flow).json)
    assert "Critic" in slopc("ir", flow).out
    assert slopc("graph", flow).out.startswith("flowchart")


def test_ir_shows_the_guards_and_the_wiring(slopc, write, flow):
    source = "def f(n):\n  f(n)\ns = 'a'\nwhile input:\n  s = s + s\nfor i in range(5000):\n  i\n"
    write("a.slop", source + "f(1)")
    shown = slopc("ir", "a.slop").out
    assert "<depth checked> def f(n):" in shown
    assert "<charged each round> while input:" in shown
    assert "s = (<size checked> s + s)" in shown
    assert "<charged in one go> for i in" in shown
    assert "agent Critic <- Writer" in slopc("ir", flow).out


@pytest.mark.parametrize("name", ["parse", "ir"])
def test_views_of_a_long_chain(slopc, write, name):
    write("a.slop", "emit(" + " + ".join(["input"] * 1500) + ")\n")
    done = slopc(name, "a.slop")
    assert done.code == 0 and done.out.count("input") >= 1500


@pytest.mark.parametrize("mark", "=:")
def test_mock_replies_may_hold_commas(slopc, flow, mark):
    verdict = '{"approved": true, "why": "short, clear"}'
    replies = f"Writer{mark}one,two=2, confidence: 1,Critic{mark}{verdict}"
    done = slopc("test", flow, "--mock", replies, "--json")
    assert (done.code, done.json["passed"], done.json["outputs"]) == (
        0,
        True,
        [verdict],
    )
    assert done.json["agents"]["Writer"]["output"] == "one,two=2, confidence: 1"


def test_a_failed_expectation_exits_1_at_its_line(slopc, flow, monkeypatch):
    monkeypatch.setenv("SLANG_ADAPTER", "not consulted")
    done = slopc("test", flow)
    assert done.code == 1 and done.err.startswith("review.slang:13:3: error[E407]")
    assert done.out == "FAIL  expect @Critic.committed\n0 passed, 1 failed (deadlock)\n"


@pytest.mark.parametrize("replies", ["Critc=x", "Writer=x,Critc=x"])
def test_a_mistyped_mock_agent(slopc, flow, replies):
    done = slopc("test", flow, "--mock", replies)
    assert done.code == 2 and "did you mean `Critic`" in done.err


def test_init_writes_programs_that_run_and_never_overwrites(slopc):
    created = slopc("init", "new", "--json").json["created"]
    programs = [name for name in created if name.endswith((".slop", ".slang"))]
    assert {os.path.splitext(name)[1] for name in programs} == {".slop", ".slang"}
    for name in programs:
        assert slopc("run", name, "--llm", "echo").code == 0
    Path(created[0]).write_text("mine")
    assert slopc("init", "new", "--json").json == {"created": [], "kept": created}
    assert Path(created[0]).read_text() == "mine"


def test_prompt(slopc):
    assert "stake" in slopc("prompt").out


def test_a_mock_answers_for_the_person(slopc, write):
    agent = "agent A { stake draft()  await v <- @Human  commit if v.approved }"
    write("a.slang", f'flow "a" {{ {agent}  expect @A.committed }}')
    assert slopc("test", "a.slang").code == 1
    for answer, code in [("true", 0), ("false", 1)]:
        mock = f'Human={{"approved": {answer}}}'
        assert slopc("test", "a.slang", "--mock", f"A=x,{mock}").code == code
        assert slopc("test", "a.slang", "--mock", mock, "--llm", "echo").code == code
