import os
from pathlib import Path

import pytest

SCRIPT = 'emit(bank.quote(who))\nok = pause("pay?")\nif ok:\n    emit(bank.pay(ok))\n'
BANK = """\
from pathlib import Path

def logged(name):
    def call(value):
        with Path(__file__).with_name("calls").open("a") as file:
            print(name, file=file)
        return [name, value]
    return call

services = {"bank": {"quote": logged("quote"), "pay": logged("pay")}}
"""
START = ("--journal", "run.db", "--services", "bank.py", "--global", "who=Ann")


@pytest.fixture(autouse=True)
def files(project, write):
    write("a.slop", SCRIPT)
    write("bank.py", BANK)


@pytest.mark.parametrize("program", ["a.slop", "a.py"])
def test_resume_needs_no_flags_and_repeats_no_call(
    slopc, project, monkeypatch, program
):
    slopc("a.slop", "-o", "a.py")
    paused = slopc("run", program, *START)
    assert paused.code == 3 and "paused: pay?" in paused.err
    assert "slopc resume run.db --answer" in paused.err
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    both = '["quote", "Ann"]\n["pay", 5]\n'
    assert slopc("resume", "../run.db", "--answer", "5")[:2] == (0, both)
    assert slopc("replay", "../run.db")[:2] == (0, both)
    assert (project / "calls").read_text() == "quote\npay\n"


def test_a_limit_carries_over_until_it_is_given_again(slopc):
    slopc("run", "a.slop", *START, "--max-service-calls", "1")
    assert "1 service call" in slopc("resume", "run.db", "--answer", "true").err
    done = slopc("resume", "run.db", "--max-service-calls", "2", "--json")
    assert done.json["outputs"][-1] == ["pay", True]


def test_replay_names_the_line_that_now_differs(slopc, write):
    slopc("run", "a.slop", *START)
    write("b.slop", "\n" + SCRIPT.replace("quote(who)", "quote(1)"))
    done = slopc("replay", "run.db", "b.slop")
    assert done.code == 1 and done.err.startswith("b.slop:2:")


def test_no_secret_reaches_the_journal(slopc):
    secrets = ("--api-key", "hunter2", "--base-url", "http://me:hunter2@127.0.0.1:1")
    assert slopc("run", "a.slop", *START, "--llm", "openai", *secrets).code == 3
    assert not any(b"hunter2" in file.read_bytes() for file in Path().glob("run.db*"))
    assert "give --base-url again" in slopc("resume", "run.db", "--answer", "1").err


@pytest.mark.parametrize("name", ["resume", "replay"])
@pytest.mark.parametrize("journal", ["gone.db", "a.slop"])
def test_what_is_not_a_journal(slopc, name, journal):
    done = slopc(name, journal)
    assert done.code == 1 and journal in done.err
    assert not os.path.exists("gone.db") and Path("a.slop").read_text() == SCRIPT


def test_a_resume_goes_back_to_the_folder_of_the_run(slopc, write, monkeypatch):
    write("a.slop", 'pause\nemit(files.read("note.txt"))\n')
    write("note.txt", "kept here")
    write(
        "files.py",
        "from pathlib import Path\n"
        "services = {'files': {'read': lambda name: Path(name).read_text()}}\n",
    )
    assert slopc("run", "a.slop", "--services", "files.py", "--journal", "j").code == 3
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    assert slopc("resume", "../j", "--trace", "t.jsonl").out == "kept here\n"
    assert os.listdir() == ["t.jsonl"]
