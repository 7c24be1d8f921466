"""`pause(reason, schema: T)`, and what a paused result says."""

import re
from decimal import Decimal

import pytest

import slopc
from slop_runtime import InputError, Usage
from tests.support import build

EXACT = Decimal("12345678901234567.910")
REFUND = """
    Verdict = {ok: bool, amount: decimal, note: string?}
    verdict = pause({order: 7, items: ["a"]}, schema: Verdict)
    emit(verdict.ok, fixed(verdict.amount * 3, 2))
"""


def test_a_paused_result_holds_the_question():
    result = build('pause({order: 7}, schema: enum(pay, "hold"))').run()
    assert result.pause.reason == {"order": 7}
    assert result.pause.schema == {"type": "string", "enum": ["pay", "hold"]}
    other = build("pause").run()
    assert (other.pause.reason, other.pause.schema) == (None, None)
    assert other.pause.id != result.pause.id and other.run_id != result.run_id
    assert build("emit(1)").run().pause is None


@pytest.mark.parametrize("infer", [True, False])
@pytest.mark.parametrize("amount", ["0.10", 0.1, Decimal("0.1")])
def test_the_answer_gets_its_declared_type(journal, amount, infer):
    agent = build(REFUND, infer=infer)
    agent.run(journal=journal)
    done = agent.resume(journal, answer={"ok": True, "amount": amount})
    assert done.outputs == [True, "0.30"]


@pytest.mark.parametrize(
    "schema, kept",
    [
        ("{due: decimal, rate: float}", {"due": EXACT, "rate": 0.5}),
        ("{due: decimal?, rate: any}", {"due": EXACT, "rate": 0.5}),
        ("any", {"due": float(EXACT), "rate": 0.5}),
        (None, {"due": float(EXACT), "rate": 0.5}),
    ],
)
def test_a_declared_decimal_keeps_every_digit(journal, schema, kept):
    call = f"pause(1, schema: {schema})" if schema else "pause"
    agent, answer = build(f"a = {call}\nemit(a)"), {
        "due": EXACT,
        "rate": Decimal("0.5"),
    }
    handle = agent.start()
    handle.answer(answer)
    click = {"answer": answer, "pause": agent.run(journal=journal).pause.id}
    results = [handle.result, *(agent.resume(journal, **click) for _ in range(2))]
    assert {repr(result.outputs) for result in results} == {repr([kept])}


@pytest.mark.parametrize("answer", ["no", "true", 1, 0, None, {"approved": True}])
def test_an_answer_that_does_not_fit_is_refused(journal, answer):
    agent = build('ok = pause("Pay?", schema: bool)\nemit(ok)')
    pause = agent.run(journal=journal).pause
    before = journal.read_bytes()
    with pytest.raises(InputError, match="does not fit") as refused:
        agent.resume(journal, answer=answer)
    assert (refused.value.result.status, refused.value.line) == ("paused", 1)
    assert refused.value.result.pause == pause and journal.read_bytes() == before
    assert agent.resume(journal, answer=False).outputs == [False]


def test_stepping_checks_the_answer_and_keeps_waiting():
    handle = build('n = pause("How many?", schema: int(min: 1))\nemit(n + 1)').start()
    assert handle.request.kwargs == {"schema": {"type": "integer", "minimum": 1}}
    with pytest.raises(InputError, match="does not fit"):
        handle.answer(0)
    handle.answer(2)
    assert handle.result.outputs == [3]


def test_middleware_cannot_slip_in_another_type():
    async def says_no(request, call_next):
        return "no"

    with pytest.raises(InputError, match="does not fit"):
        build("ok = pause(schema: bool)\nif ok: emit(1)").run(middleware=[says_no])


def test_a_schema_may_be_known_only_at_run_time():
    agent = build("who = pause(1, schema: enum(input.names))\nemit(who)")
    assert agent.run({"names": ["a", "b"]}).pause.schema["enum"] == ["a", "b"]


def test_text_that_refuses_is_still_caught_under_a_schema_for_text(journal):
    agent = build("ok = pause(1, schema: string)\nif ok: emit(1)")
    agent.run(journal=journal)
    with pytest.raises(InputError, match="seems to refuse"):
        agent.resume(journal, answer="no")


def test_a_dry_run_answers_with_what_fits():
    assert build(REFUND).run(dry=True).outputs == [True, "3.00"]


def test_the_type_reaches_the_generated_code():
    code = slopc.compile_source("v = pause(1, schema: {n: int})\nemit(v.n + 1)\n")
    assert 'rt.emit(v["n"] + 1)' in code


@pytest.mark.parametrize("call", ["pause(1, bool)", "pause(1, type: bool)"])
def test_other_arguments_are_refused(call):
    with pytest.raises(slopc.CompileError, match="and then `schema:`"):
        build(call)


def test_usages_add_up():
    first, second = Usage(llm_calls=1, cost=0.5), Usage(llm_calls=2, tokens=3)
    total = Usage(llm_calls=3, tokens=3, cost=0.5)
    assert first + second == sum([first, second]) == total
    assert first == Usage(llm_calls=1, cost=0.5)


@pytest.mark.parametrize(
    "source", ["pause {pay: 5}", "if true {\n  ok = pause {\n    pay: 5\n  }\n}"]
)
def test_a_map_needs_no_parentheses_as_the_reason(source):
    assert build(source).run().pause.reason == {"pay": 5}


@pytest.mark.parametrize(
    "code, asked, output",
    [
        ("if ASK(1): emit(2)", [1], 2),
        ("if not ASK(0): emit(2)", [0], 2),
        ("if ASK(0): stop\nelif ASK(1): emit(2)\nelif ASK(3): stop", [0, 1], 2),
        ("if true or ASK(0): emit(2)", [], 2),
        ("n = 0\nwhile n < 3 and not ASK(n): n += 1\nemit(n)", [0, 1], 1),
        ("def ask(n): ASK(n)\nemit(ask(1))", [1], True),
        ("emit([n for n in [0, 1] if ASK(n)])", [0, 1], [1]),
        ("emit(filter([0, 1], n -> ASK(n)))", [0, 1], [1]),
        ('emit("{ASK(1)} {ASK(0)}")', [1, 0], "true false"),
        ("match 1:\n    n if ASK(n) -> emit(2)", [1], 2),
    ],
)
def test_a_pause_may_stand_in_an_expression(code, asked, output):
    agent = build(re.sub(r"ASK\((\w)\)", r"pause(\1, schema: bool)", code))
    reasons = []

    async def person(request, call_next):
        reasons.append(request.args[0])
        return bool(request.args[0])

    assert agent.run(middleware=[person]).outputs == [output]
    assert reasons == asked and len(asked) <= agent.PLAN.pauses


def test_a_pause_as_a_condition_takes_no_text_for_a_yes():
    handle = build('if pause("Pay?"): emit(1)').start()
    with pytest.raises(InputError, match="true or false"):
        handle.answer("no")
