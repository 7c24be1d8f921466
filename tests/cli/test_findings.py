"""Severities, ranges, and comments that silence a finding."""

import pytest

from slop_runtime.cli.command import CommandError
from slopc.analysis import check
from slopc.cli.targets import find_targets
from slopc.ir import Span
from slopc.source.diagnostics import note

TYPO = 'emit(llm.verify("a").pased)'


def codes(done):
    return [found["code"] for found in done.json["diagnostics"]]


@pytest.fixture
def suspicion(monkeypatch):
    def rule(program):
        return [note("K999", "hm", Span("a.slop", 1, 1))]

    monkeypatch.setattr(check, "_RULES", (rule,))


@pytest.mark.parametrize("command", ["check", "compile", "run", "plan", "ir"])
def test_a_note_never_fails_strict(slopc, write, suspicion, command):
    write("a.slop", "emit(1)")
    done = slopc(command, "a.slop", "--strict")
    assert done.code == 0
    assert ("note[K999]" in done.err) == (command in ("check", "compile"))


def test_check_counts_notes_apart(slopc, write, suspicion):
    write("a.slop", "emit(1)")
    assert slopc("check", "a.slop").out.endswith("0 errors, 0 warnings, 1 note\n")


def test_a_finding_has_an_end_and_is_underlined_to_it(slopc, write):
    write("a.slop", f"{TYPO}\nwhile input:  \n  emit(1)\n")
    field, loop = slopc("check", "a.slop", "--json").json["diagnostics"]
    assert (field["column"], field["end_line"], field["end_column"]) == (22, 1, 27)
    assert (loop["line"], loop["end_line"], loop["end_column"]) == (2, 3, 10)
    shown = slopc("check", "a.slop").err
    assert f"\n    {' ' * 21}^^^^^\n" in shown and f"\n    {'^' * 12}\n" in shown


@pytest.mark.parametrize(
    ("source", "left"),
    [
        (f"{TYPO}  # slopc: ignore[K301]", []),
        (f"{TYPO}  # new field; slopc:ignore[K101, k301]", []),
        (f"{TYPO}  # slopc: ignore[K302]", ["K301"]),
        (f"# slopc: ignore[K301]\n{TYPO}", ["K301"]),
        (f"{TYPO}  # slopc: ignore[K301]\n{TYPO}", ["K301"]),
        (f'{TYPO}; emit("# slopc: ignore[K301]")', ["K301"]),
        ('emit(\n llm.verify("a").pased,  # slopc: ignore[K301]\n)', []),
        ("while input:  # slopc: ignore[K101]\n  emit(1)", []),
        ('emit("{ghost}")  # slopc: ignore[S310]', []),
        ("emit(1 1)  # slopc: ignore[S201]", ["S201"]),
    ],
)
def test_a_comment_silences_its_code_on_its_line(slopc, write, source, left):
    write("a.slop", source)
    done = slopc("check", "a.slop", "--strict", "--json")
    assert (codes(done), done.code) == (left, bool(left))


def test_a_comment_silences_nothing_in_another_file(slopc, write):
    write("lib.slop", f"{TYPO}\n{TYPO}  # slopc: ignore[K301]")
    write("a.slop", "emit(1)  # slopc: ignore[K301]\n===USE: lib===")
    [found] = slopc("check", "a.slop", "--json").json["diagnostics"]
    assert (found["file"], found["line"]) == ("lib.slop", 1)


def test_in_a_flow_a_comment_silences_warnings_but_no_error(slopc, write):
    write(
        "a.slang",
        """flow "f" {  -- slopc: ignore[R304, R305]
          agent A { await x <- @B  stake f() -> @B  commit }  -- slopc: ignore[R301]
          agent B { await x <- @A  stake f() -> @A }  -- slopc: ignore[R302]
        }""",
    )
    assert codes(slopc("check", "a.slang", "--json")) == ["R301"]


@pytest.mark.parametrize(
    ("words", "warned"),
    [
        (["src/email.slop", "-o", "build/email.py"], 1),
        (["src/mail.slop", "-o", "random.py"], 1),
        (["src/email.slop", "-o", "mail.py"], 0),
        (["src/email.slop"], 0),
        (["src", "-o", "build", "--strict"], 2),
    ],
)
def test_a_module_named_like_the_standard_library(slopc, write, words, warned):
    for name in ("email", "mail", "games/random"):
        write(f"src/{name}.slop", "emit(1)")
    done = slopc(*words)
    assert (done.code, done.err.count("standard library")) == (0, warned)


def test_on_macos_names_that_differ_in_case_are_one_module(write, monkeypatch):
    write("Mail.slop", "")
    write("mail.slang", "")
    monkeypatch.setattr("sys.platform", "darwin")
    with pytest.raises(CommandError, match="would both be compiled"):
        find_targets(["."], "build")
