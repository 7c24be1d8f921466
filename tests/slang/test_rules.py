"""Rules of the language that no conformance case pins."""

import json

import pytest

from slop_runtime import RunError
from tests.slang.helpers import Model, flow, skipping_sleeps, value_of

RECORD = json.dumps({"m": {"k": "v", "length": 7}, "l": [None], "s": '{"k": 1}'})


@pytest.mark.parametrize(
    ("reply", "expression", "value"),
    [
        (".", r'"a\n\t\"\\\q{x}"', 'a\n\t"\\q{x}'),
        (".", '["10" < "9", "10" > 9, "-1" < 0]', [True] * 3),
        (".", '[r < 1, r >= 1, "" < 1, "1e3" > 1, true > 0, x <= x]', [False] * 6),
        (".", "[[1, [2]] == [1.0, [2]], [1] == [true], x == y]", [True, False, True]),
        (".", '[12 contains 2, [["ab"]] contains "b", "1" contains 1.0]', [True] * 3),
        (RECORD, '[r.m contains "v", r.m contains "k"]', [True, False]),
        (RECORD, "[r.l.length, r.m.length, r.length, r.s.k]", [1, 7, None, 1]),
        (RECORD, "[r.m.approved, r.l.score, x.confidence]", [None] * 3),
        ('{"score": null} score: 3', "[r.score]", [None]),
        ('{"a": 1}\n```json\nbroken\n```', "r.a", 1),
        ('```json\n[1]\n```\n{"a": 1}', "[r.a]", [1]),
        ('{x} {"a": 1}', "[r.a]", [1]),
        ('{"a": NaN, "b": 1}', "[r.b]", [None]),
        ("APPROVED = TRUE Score=.5 score: 9", "[r.approved, r.score]", [True, 0.5]),
        ("confidence = 0.9 score: -3", "[confidence, r.score]", [0.5, 0]),
    ],
)
def test_expression(reply, expression, value):
    found = value_of(f"let r = stake f() commit {expression}", reply=reply)
    assert json.dumps(found) == json.dumps(value)


@pytest.mark.parametrize("word", "count tokens time reason output role retry s".split())
def test_a_soft_keyword_is_a_name_wherever_a_name_can_stand(word):
    operations = f"let {word} = 1 stake {word}({word}: {word}) commit {word}"
    assert value_of(operations) == 1


def test_a_setting_may_follow_a_bare_commit():
    model = Model(A=["reply"])
    result = flow('agent A { stake f() commit role: "A poet" }').run(llm=model)
    assert result.value == "reply" and "A poet" in model.prompts("A")[0]


def test_the_first_converge_and_the_first_budget_count():
    agent = "agent A { stake f() stake f() stake f() commit }"
    for items, status in [
        ("converge when: round == 2 converge when: round == 1", "converged"),
        ("budget: rounds(2.5) budget: rounds(1)", "budget_exceeded"),
    ]:
        result = flow(f"{agent} {items}").run(llm=Model())
        assert (result.status, result.rounds) == (status, 2)


@pytest.mark.parametrize(
    ("awaits", "value"),
    [
        ("when true { await x <- * }", ["B", "C"]),
        ("await x <- * when false { await y <- @B }", "b"),
        ("await x <- * (count: 1)", ["B"]),
    ],
)
def test_only_the_last_await_in_the_text_takes_all(awaits, value):
    senders = "agent B { stake f() -> @A } agent C { stake f() -> @A }"
    module = flow(f"{senders} agent A {{ {awaits} commit x }}")
    if isinstance(value, list):
        value = [{"source": name, "value": name.lower()} for name in value]
    assert module.run(llm=Model(B=["b"], C=["c"])).value == value


def test_the_last_attempt_decides_the_code():
    module = flow('agent A { retry: 2 stake f() output: { a: "number" } }')
    replies = ['{"a": true}', RuntimeError("down")]
    for script, code in [(replies, "E406"), (replies[::-1], "E411")]:
        with pytest.raises(RunError) as raised:
            module.run(llm=Model(A=script), middleware=skipping_sleeps([]))
        assert raised.value.code == code


def test_only_the_first_tool_call_in_a_text_is_read():
    reply, called = "TOOL_CALL: other()\nTOOL_CALL: mine()", []
    tools = dict.fromkeys(("mine", "other"), lambda: called.append(1))
    module = flow("agent A { tools: [mine] stake f() -> @out }")
    assert module.run(llm=Model(A=[reply]), tools=tools).outputs == [reply]
    assert not called
