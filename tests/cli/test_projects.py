"""`[tool.slopc]`, and the commands that read it."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

PROJECT = """\
[tool.slopc]
sources = "agents"
output = "build"

[tool.slopc.policy]
allow = ["mail.send", "web.fetch"]
trusted = ["input"]
protect = ["mail.send.to"]
"""
GOOD = "page = web.fetch(url: input.url)\nmail.send(to: input.to, text: page)\n"
BAD = GOOD.replace("input.to", "page")


@pytest.fixture
def repo(write):
    write("pyproject.toml", PROJECT)
    write("agents/mailer.slop", GOOD)


def test_bare_commands_work_from_any_folder(slopc, repo, monkeypatch):
    monkeypatch.chdir("agents")
    assert slopc("--diff").code == 1
    assert slopc().code == 0
    assert Path("../build/mailer.py").is_file()
    assert [slopc(word).code for word in ("--diff", "check", "plan")] == [0, 0, 0]


def test_without_a_project_a_path_is_needed(slopc, write):
    write("pyproject.toml", "not toml [")
    write("a.slop", "emit(1)")
    assert [slopc(*words).code for words in ([], ["check"], ["plan"])] == [2, 2, 2]
    assert slopc("check", "a.slop").code == slopc("check", "--project").code == 0


def test_a_violation_fails_check_and_plan_whatever_the_sources_say(slopc, repo, write):
    write("agents/pyproject.toml", "[tool.slopc]\n")
    write("agents/bad.slop", BAD.rstrip() + "  # slopc: ignore[K604]\n")
    write("agents/helpers.slop", "def twice(x): x * 2\n")
    found = slopc("check", "--json").json["diagnostics"]
    (error,) = (each for each in found if each["severity"] == "error")
    assert (error["code"], error["line"]) == ("K604", 2)
    for paths in ([], ["agents"], ["agents/bad.slop"]):
        done = slopc("plan", *paths, "--json")
        assert (done.code, len(done.json["violations"])) == (1, 1)
    plans = slopc("plan", "--json").json["plans"]
    assert [Path(each["file"]).stem for each in plans] == ["bad", "mailer"]
    assert slopc("plan", "agents/mailer.slop").code == 0


@pytest.mark.parametrize("pattern", ["bad*", "bad", "old/*", "agents/old/bad.slop"])
def test_an_override_holds_for_the_files_that_match(slopc, repo, write, pattern):
    waiver = 'waive = { mail.send.to = "the host checks it" }'
    write(
        "pyproject.toml", f'{PROJECT}[tool.slopc.policy.agents."{pattern}"]\n{waiver}'
    )
    write("agents/old/bad.slop", BAD)
    assert slopc("plan").code == 0
    write("agents/other.slop", BAD)
    assert slopc("plan").code == 1


@pytest.mark.parametrize(
    "old, new, line, words",
    [
        ("protect", "protects", 8, "did you mean `protect`?"),
        ("slopc.policy", "slopc.polcy", 5, "did you mean `policy`?"),
        ("[tool.slopc.policy]", "", 6, "belongs under `[tool.slopc.policy]`"),
        ('trusted = ["input"]', "max_cost = 1", 7, "did you mean `max-cost`?"),
        ('trusted = ["input"]', "max-cost = nan", 7, "a number of dollars"),
        ('trusted = ["input"]', "max-llm-calls = true", 7, "a whole number"),
        ('trusted = ["input"]', 'waive = { "a.b" = "" }', 7, "a table of reasons"),
        ('["mail.send.to"]', '"mail.send.to"', 8, "a list of names"),
        ('["input"]', "[“input”]", 7, "not valid TOML"),
    ],
)
def test_a_mistake_in_the_table_is_an_error(slopc, repo, write, old, new, line, words):
    write("pyproject.toml", PROJECT.replace(old, new))
    for command in ([], ["check"], ["plan", "agents/mailer.slop"]):
        done = slopc(*command)
        assert done.code == 1 and done.err.startswith(f"pyproject.toml:{line}:")
        assert words in done.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_saved_on_windows_still_holds(slopc, repo, write, encoding):
    write("pyproject.toml", PROJECT.replace("\n", "\r\n").encode(encoding))
    write("agents/mailer.slop", BAD)
    done = slopc("plan")
    assert done.code == 1 and ("K604" in done.err or "UTF-16" in done.err)


def test_entries_that_guard_nothing(slopc, repo, write):
    write("agents/other.slop", "emit(1)\n")
    assert slopc("check", "agents/other.slop", "--strict").code == 0
    write("pyproject.toml", PROJECT.replace("send.to", "send.too"))
    done = slopc("plan")
    assert done.code == 0 and "pyproject.toml:8:13: warning[K613]" in done.err
    declared = "===SERVICES===\nmail.send(to: any, text: any)\n===MAIN===\n"
    write("agents/mailer.slop", declared + GOOD)
    done = slopc("check")
    assert done.code == 1 and "K612" in done.err and "did you mean `to`?" in done.err


def test_init_gives_a_project_that_passes_and_hides_no_other(slopc):
    assert slopc("init").code == 0
    assert [slopc(*w).code for w in ([], ["check"], ["plan"], ["--diff"])] == [0] * 4
    assert slopc("init", "more").code == 0
    assert not Path("more/pyproject.toml").exists()


def test_a_new_project_says_what_to_do_next(slopc, write):
    assert "slopc check" in slopc("init").out
    write("mine.slop", 'for n in range(99):\n    mail.send(llm.call("Hi"))\n')
    hints = slopc("check").err
    assert "add it to `allow` in pyproject.toml" in hints
    assert "`max-llm-calls` in pyproject.toml" in hints
    assert "the file `mine.slop` is there" in slopc("run", "mine").err


def git(*words):
    who = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    return subprocess.run(["git", *who, *words], check=True, capture_output=True).stdout


def commit():
    git("init", "-q")
    git("add", "-A")
    git("commit", "-qm", "base", "--no-gpg-sign", "--no-verify")


def test_review_shows_each_kind_of_change(slopc, repo, write, monkeypatch):
    write("agents/gone.slop", 'emit(llm.call("Bye"))\n')
    write("agents/same.slop", "emit(2 + 2)\n")
    write("agents/old.slop", "for n in range(3):\n    emit(web.fetch(url: n))\n")
    write("agents/user.slop", "===USE: ../lib/kit===\n===MAIN===\nemit(kit.f())\n")
    write("lib/kit.slop", "def f(): 1\n")
    commit()
    assert "0 of 5 agents changed" in slopc("review", "--base", "HEAD").out
    os.remove("agents/gone.slop")
    os.rename("agents/old.slop", "agents/renamed.slop")
    write("agents/new.slang", 'flow "f" { agent A { stake go() -> @out commit } }')
    write("agents/mailer.slop", BAD)
    write("lib/kit.slop", "def f(): web.fetch(url: 1)\n")
    write("pyproject.toml", PROJECT.replace('["input"]', '["input", "llm"]'))
    status = git("status", "--porcelain")
    done = slopc("review", "--base", "HEAD")
    assert (done.code, git("status", "--porcelain")) == (0, status)
    assert re.findall("^### (.*)", done.out, re.M) == [
        "The policy",
        "`agents/gone.slop`: removed",
        "`agents/mailer.slop`: edited",
        "`agents/new.slang`: added",
        "`agents/renamed.slop`: renamed from `agents/old.slop`",
        "`agents/user.slop`: changed through `lib/kit.slop`",
    ]
    assert "| `policy.trusted` | `input` | **`input`, `llm`** |" in done.out
    assert "`mail.send.to` | `input` | **`input`, `web.fetch`** |" in done.out
    assert "| Calls of `web.fetch` | none | **1** |" in done.out
    assert "**1 violation.**" in done.out and "error[K604]" in done.out
    monkeypatch.chdir("agents")
    assert "`mailer.slop`: edited" in slopc("review", "--base", "HEAD").out


def test_review_keeps_users_text_as_text(slopc, repo, write):
    commit()
    odd = "x|`` [a](b) <img> **c**"
    write(
        "agents/[a](b)_c_.slop",
        f'llm.call("a", model: "{odd}\\n# h")\n{BAD.rstrip()} # ```\n',
    )
    write("pyproject.toml", f'{PROJECT}models = ["{odd}"]\n')
    text = slopc("review", "--base", "HEAD").out
    html = MarkdownIt().enable("table").render(text)
    assert "<code>x|`` [a](b) &lt;img&gt; **c**\\n# h</code>" in html
    assert not re.search("<(a|img|em|h1)\\b", html)
    assert html.count("<pre>") == 1


def test_review_goes_on_past_what_does_not_compile(slopc, repo, write):
    write("pyproject.toml", PROJECT + "protcet = []\n")
    commit()
    write("pyproject.toml", PROJECT)
    write("agents/mailer.slop", "emit(")
    text = slopc("review", "--base", "HEAD").out
    assert "1 file cannot be compiled" in text and "protcet" in text
    done = slopc("review", "--base", "nowhere")
    assert done.code == 1 and "`nowhere` is no commit" in done.err
