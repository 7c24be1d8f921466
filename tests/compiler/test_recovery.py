"""Several errors in one file are all reported, with none that only follow from another."""

import json
import random
import re
from pathlib import Path

import pytest

from slopc import CompileError, compile_source, pipeline
from slopc.analysis.check import check
from slopc.cli import main

GOLDEN = Path(__file__).parents[2] / "golden"


def found(text, name="a.slop", **files):
    loader = lambda path: files.get(Path(path).stem)  # noqa: E731
    analysis = pipeline.analyse(text, name, loader=loader, past_errors=True)
    return [(each.code, each.line) for each in check(analysis)]


THREE = "a = (1 +\nb = 2\nif b >\n    emit(a)\nc = [1,, 2]\nemit(a, b, c, totl)\n"


def test_three_errors_give_three_findings_and_the_rest_is_checked(tmp_path, capsys):
    (tmp_path / "a.slop").write_text(THREE)
    assert main(["check", str(tmp_path / "a.slop"), "--json"]) == 1
    shown = json.loads(capsys.readouterr().out)["diagnostics"]
    assert [(each["code"], each["line"]) for each in shown] == [
        ("S104", 1),
        ("S201", 3),
        ("S201", 5),
        ("K201", 6),
    ]
    assert shown[2]["source"] == "c = [1,, 2]"


def test_compiling_refuses_with_every_error():
    with pytest.raises(CompileError) as refusal:
        compile_source(THREE)
    assert [each.line for each in refusal.value.diagnostics] == [1, 3, 5]


@pytest.mark.parametrize(
    "text, lines",
    [
        ("a = (1 + 2\nb = 3\nc = 4)\nemit(a, b, c)", [1, 3]),
        ('a = "open\nb = $\nc = 1.2.3x\nemit(a, b, c)', [1, 2, 3]),
        ('a = "one\ntwo"\nemit(a)', [1]),
        ('a = """one\ntwo (\nb = """x"""\nemit(a)', [3]),
        ("def f(a, b\n    return a +\nemit(f(1, 2))", [1, 2]),
        ("def f(a):\nreturn a\nemit(f(1))", [2]),
        ("for x in [1, 2]\n    break\n    emit(x,, x)", [1, 3]),
        ("whlie true:\n    break\nelse:\n    pass", [1]),
        ("if true {\n  a = )\n} else if 1 2 {\n  a = 2 2\n}\nemit(a)", [2, 3, 4]),
        ("if true {\n  if true {\n    a = 1\n}\nemit(a)\nb = ,", [1, 6]),
        ("try:\n    a = 1\nexcept Error as e:\n    emit(e)", [3]),
        ("try:\n    a = 1\nemit(a)\nemit(a)\nb = ,", [3, 5]),
        ("a = 1\n    b = 2\n    c = 3\nemit(a, b, c)", [2]),
        ("a = match 1:\n    1 => 2\n    2 -> )\n    _ -> 4\nemit(a)", [2, 3]),
        ("let a = 1\nfunction f(x) {\n  return x\n}\nemit(f(a))", [1, 2]),
        ("a = none\na = {b: 1,,}\nemit(a.b + 1)", [2]),
        ("break\n1 = 2\nemit(f(a: 1, a: 2))", [1, 2, 3]),
        ("===USE: ./absent===\nemit(absent.f(), Ticket)", [1]),
        ("===INPUT===\nschema: {a: int,,}\n===MAIN===\nemit(input.a +)", [2, 4]),
        (
            "===SERVICES===\nT = {a: int\ns.get(id: int -> T\ns.put(t: T)\n"
            "===MAIN===\ns.put(s.get(1))",
            [2, 3],
        ),
    ],
)
def test_a_script_has_one_finding_for_each_mistake(text, lines):
    assert [line for _, line in found(text)] == lines


def test_errors_in_a_used_file():
    lib = "def f(a:\n    return a\ndef g():\n    return +\n"
    text = "===USE: ./lib===\nemit(lib.f(1), lib.g(), nothing)"
    assert found(text, lib=lib) == [("K201", 2), ("S104", 1), ("S201", 4)]


FLOW = """flow "f" (topic: "string") {
  agent A {
    role: "writer"
    let draft = stake write(topic) -> @B
    commit draft
  }
  agent B {
    await draft <- @A
    when draft.ok {
      stake polish(draft) -> @out
    }
    commit
  }
  converge when: all_committed
  budget: rounds(3)
}
"""


@pytest.mark.parametrize(
    "edits, expected",
    [
        (
            {"write(topic)": "write(topic", "<- @A": "@A", "rounds(3)": "rounds 3"},
            [("P201", 4), ("P201", 8), ("P201", 15)],
        ),
        (
            {
                "let draft": "lett draft",
                "draft.ok": "draft. == ;",
                "polish(d": "polish(xd",
            },
            [("P203", 4), ("L101", 9), ("R307", 10)],
        ),
        ({'"writer"': '"writer', "-> @out": "-> @C"}, [("L100", 3), ("R300", 10)]),
        ({"draft\n  }": "draft\n"}, [("P203", 7)]),
        ({"draft\n  }": "draft\n  }}"}, [("P201", 7)]),
        ({"agent A": "agnet A"}, [("P204", 2)]),
        (
            {"commit draft": "commit (", "    commit\n": "\n"},
            [("P202", 6), ("R302", 7)],
        ),
    ],
)
def test_a_flow_has_one_finding_for_each_mistake(edits, expected):
    text = FLOW
    for old, new in edits.items():
        text = text.replace(old, new)
    assert found(text, "a.slang") == expected


@pytest.mark.parametrize(
    "path", sorted(GOLDEN.glob("*.sl*")), ids=lambda path: path.name
)
def test_a_stray_bracket_in_a_golden_is_one_finding(path):
    text = path.read_text()

    def findings(text):
        return check(pipeline.analyse(text, str(path), past_errors=True))

    before = {each.code for each in findings(text)}
    ends = [line.end() for line in re.finditer(r"(?m)^(?!===|id:)[^#\n-]*\)$", text)]
    for end in random.Random(1).sample(ends, min(3, len(ends))):
        after = findings(f"{text[:end]}]{text[end:]}")
        new = [each.line for each in after if each.code not in before]
        assert new == [text.count("\n", 0, end) + 1]


def test_a_file_full_of_errors_is_not_read_again_for_each():
    with pytest.raises(CompileError) as refusal:
        compile_source("a = = 1\n" * 20_000)
    assert 1 < len(refusal.value.diagnostics) < 10
