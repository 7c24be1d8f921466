"""A field is read by subscript only where a contract has checked it."""

import pytest

import slopc
from slopc.pipeline import import_code
from tests.slang.helpers import Model

AUDIT = 'stake audit() %s output: { severity: "number", tags: "string[]" }'
REPLY = 'Well:\n```json\n{"severity": 9.5, "tags": ["a"]}\n```'
ASK = "let r = " + AUDIT % ""


def run(operations, other="", **replies):
    source = f'flow "t" {{ agent A {{ {operations} }} agent B {{ {other} }} }}'
    code, model = slopc.compile_source(source, "t.slang"), Model(**replies)
    return code, import_code(code, "t").run(llm=model).agents["A"].output, model


def test_the_fields_are_typed_and_the_reply_stays_text():
    operations = f"{ASK} stake next(r.severity) commit [r.severity >= 9, r.tags, r]"
    code, output, model = run(operations, A=[REPLY])
    assert 'r["severity"] >= 9' in code
    assert output == [True, ["a"], REPLY]
    assert (
        f"[argument 1] 9.5\n\nWhat you know so far:\n[r]\n{REPLY}"
        in model.prompts("A")[1]
    )


def test_so_are_those_of_a_message():
    code, output, _ = run(
        "await r <- @B commit r.severity > 9", AUDIT % "-> @A", B=[REPLY]
    )
    assert 'r["severity"] > 9' in code and output is True


@pytest.mark.parametrize(
    "operations, other",
    [
        ("let r = " + AUDIT % "if false", ""),
        (f"when false {{ {ASK} }}", ""),
        (f'{ASK} set r = "prose"', ""),
        (f'{ASK} set r = stake g() output: {{ tags: "string" }}', ""),
        ("await r <- @B", "stake chat() -> @A " + AUDIT % "-> @A"),
        ("await r <- @B", "escalate @A " + AUDIT % "-> @A"),
        ("await r <- @B (count: 1)", AUDIT % "-> @A"),
    ],
)
def test_a_name_that_may_hold_something_else_keeps_the_helpers(operations, other):
    replies = {"A": [REPLY, '{"tags": "x"}'], "B": [REPLY]}
    if "chat" in other:
        replies["B"].insert(0, "hello")
    code, output, _ = run(f"{operations} commit r.severity >= 9", other, **replies)
    assert "slang.fields" not in code and output is False


def test_a_read_that_may_come_first_is_not_a_subscript():
    loop = f"repeat until r.severity > 9 {{ {ASK} let seen = r.severity }} commit seen"
    assert run(loop, A=[REPLY])[1] == 9.5
