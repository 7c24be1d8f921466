import os
import shlex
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


@pytest.mark.parametrize("name", ["resume", "replay", "show"])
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


TALK = """\
note = llm.call("Greet {who}", system: "Be brief")
kind = llm.classify(note, ["warm", "cold"])
ok = pause({say: note}, schema: bool)
"""


def test_the_printed_command_answers_once(slopc, write):
    write("a.slop", "for n in [5, 5000]:\n    ok = pause(n, schema: bool)\n")
    paused = slopc("run", "a.slop", "--journal", "it's $a run")
    command = shlex.split(paused.err.partition("To go on: slopc ")[2])
    click = ["true" if word == "VALUE" else word for word in command]
    for _ in range(2):
        assert slopc(*click, "--json").json["pause"]["reason"] == 5000


def test_show_tells_each_step_without_the_program(slopc, write):
    write("a.slop", TALK)
    slopc("run", "a.slop", "--llm", "echo", "--journal", "j", "--global", "who=\x1b[2J")
    os.remove("a.slop")
    before = Path("j").read_bytes()
    shown = slopc("show", "j")
    for words in (
        '1  a.slop:1  note = llm.call("Greet {who}", system: "Be brief")',
        "system: Be brief\n    prompt: Greet \\x1b[2J\n    reply: ",
        "prompt: Put the text in exactly one of the categories.",
        'paused: {"say": ',
        "slopc resume j --answer VALUE --pause ",
    ):
        assert words in shown.out
    assert shown.code == 0 and "\x1b" not in shown.out
    steps = slopc("show", "j", "--json").json["steps"]
    assert [(step["line"], "answer" in step) for step in steps] == [
        (1, True),
        (2, True),
        (3, False),
    ]
    assert Path("j").read_bytes() == before


def test_show_lists_which_runs_wait(slopc):
    os.makedirs("runs/old")
    for name in ("runs/a", "runs/old/b"):
        slopc("run", "a.slop", *START, "--journal", name)
    slopc("resume", "runs/a", "--answer", "1")
    Path("runs/notes.txt").write_text("not a journal")
    listed = slopc("show", "runs")
    assert listed.code == 0 and "runs/a: completed" in listed.out
    assert "runs/old/b: paused: pay?" in listed.out and "1 waiting" in listed.out
    listed = slopc("show", "runs/notes.txt", "runs/old/b", "--json")
    assert listed.code == 1 and listed.json["journals"][1]["waiting"][0]["reason"]


def test_replay_shows_each_request_with_debug(slopc):
    slopc("run", "a.slop", *START)
    assert '"name": "bank.quote"' in slopc("replay", "run.db", "--debug").err
    assert "[request]" not in slopc("replay", "run.db").err


def test_an_answer_keeps_its_digits_where_a_decimal_is_declared(slopc, write):
    source = "a = pause(1, schema: {x: decimal, y: float})\nb = pause 2\n"
    write("a.slop", source + "emit(a, [type(n) for n in b])")
    slopc("run", "a.slop", "--journal", "j")
    slopc("resume", "j", "--answer", '{"x": 12345678901234567.90, "y": 1.50}')
    done = slopc("resume", "j", "--answer", "[1.50, 1.00, 1e3, 2]", "--json")
    exact = {"x": "12345678901234567.90", "y": 1.5}
    assert done.json["outputs"] == [exact, ["float", "float", "float", "int"]]


def test_show_names_each_attachment(slopc, write):
    pdf = '{media_type: "application/pdf", data: "JVBERi0xLjQ="}'
    photo = '{media_type: "image/png", url: "https://example.com/a.png"}'
    source = f'llm.call("Sum?", attachments: [{pdf}, {photo}])\nllm.extract({pdf}, {{n: int}})'
    write("a.slop", source)
    slopc("run", "a.slop", "--llm", "echo", "--journal", "j")
    attached = [
        line for line in slopc("show", "j").out.split("\n") if "attached:" in line
    ]
    assert [line.strip().removeprefix("attached: ") for line in attached] == [
        "application/pdf, 8 bytes",
        "https://example.com/a.png",
        "application/pdf, 8 bytes",
    ]


@pytest.mark.parametrize(
    "schema, word, answer",
    [
        ("string", "42", "42"),
        ("string", "1.10", "1.10"),
        ("string", '"42"', "42"),
        ("string", '{"a": 1}', '{"a": 1}'),
        ('enum("1", "2")', "2", "2"),
        ("string?", "null", None),
        ("int", "42", 42),
        ("any", "42", 42),
    ],
)
def test_an_answer_is_text_where_only_text_fits(slopc, write, schema, word, answer):
    write("b.slop", f'code = pause("Code?", schema: {schema})\nemit([code])\n')
    pause = slopc("run", "b.slop", "--journal", "b.db", "--json").json["pause"]["id"]
    for naming in ([], ["--pause", pause]):
        done = slopc("resume", "b.db", "--answer", word, *naming, "--json")
        assert (done.code, done.json["outputs"]) == (0, [[answer]])


def test_a_word_for_a_bool_is_told_what_to_write(slopc, write):
    write("b.slop", 'ok = pause("Pay?", schema: bool)\nemit(ok)\n')
    slopc("run", "b.slop", "--journal", "b.db")
    done = slopc("resume", "b.db", "--answer", "yes")
    assert done.code == 1 and "answer true or false" in done.err
