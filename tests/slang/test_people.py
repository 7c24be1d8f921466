"""`await x <- @Human` pauses a flow, and a resume goes on from there."""

import asyncio

import pytest

import slopc
from slop_runtime import InputError
from slopc.pipeline import analyse
from tests.slang.helpers import Model, flow

REVIEW = """
  agent Writer {
    stake draft() -> @Human
    repeat until false {
      await verdict <- @Human
      commit if verdict.approved
      stake revise(verdict.notes) -> @out
    }
  }
  agent Other { stake a()  stake b()  stake c()  commit }
"""


def findings(body):
    found = analyse(f'flow "t" {{{body}}}', "t.slang").findings
    return [(f.code, f.severity) for f in found if f.code not in ("R304", "R305")]


@pytest.mark.parametrize("budget", ["", "budget: time(600s)"])
def test_each_question_shows_the_last_output_and_no_call_is_repeated(tmp_path, budget):
    module, journal = flow(REVIEW + budget), tmp_path / "run.jsonl"
    model = Model(Writer=["first", "second"])
    result = module.run(llm=model, journal=journal)
    assert (result.status, result.pause.reason) == ("paused", "first")
    assert module.resume(journal, llm=model).status == "paused"

    result = module.resume(journal, answer={"notes": "shorter"}, llm=model)
    assert (result.status, result.pause.reason) == ("paused", "second")
    assert "shorter" in model.requests["Writer"][1].prompt

    result = module.resume(journal, answer={"approved": True}, llm=model)
    assert (result.status, result.outputs) == ("converged", ["second"])
    assert model.calls == {"Writer": 2, "Other": 3}


def test_a_time_budget_still_cancels_a_call_in_flight():
    async def slow(request):
        await asyncio.sleep(30)

    module = flow("agent A { stake f()  await v <- @Human  commit } budget: time(0.05)")
    assert module.run(llm=slow).status == "budget_exceeded"


def test_two_agents_ask_in_the_order_of_the_file(tmp_path):
    asking = "agent %s { stake f()  await v <- @Human  commit v }"
    module, journal = flow(asking % "A" + asking % "B"), tmp_path / "run.jsonl"
    model = Model(A=["a"], B=["b"])
    assert module.PLAN.pauses == 2
    assert module.run(llm=model, journal=journal).pause.reason == "a"
    assert module.resume(journal, answer=1, llm=model).pause.reason == "b"
    assert module.resume(journal, answer=2, llm=model).value == {"A": 1, "B": 2}


def test_a_no_in_words_does_not_pass_for_a_yes(tmp_path):
    module = flow("agent A { await ok <- @Human  when ok { stake pay() }  commit }")
    model, journal = Model(), tmp_path / "run.jsonl"
    module.run(llm=model, journal=journal)
    with pytest.raises(InputError, match="seems to refuse"):
        module.resume(journal, answer="no", llm=model)
    assert module.resume(journal, answer=False, llm=model).status == "converged"
    assert not model.calls


@pytest.mark.parametrize(
    "body, code",
    [
        ("agent A { await v <- @Human, @A }", "E408"),
        ("agent A { await v <- @Human (count: 2) }", "E408"),
        ("agent A { stake f() -> @Human }", "R300"),
        ("agent Human { commit }", "R306"),
    ],
)
def test_what_a_person_cannot_be(body, code):
    with pytest.raises(slopc.CompileError, match=code):
        flow(body)


def test_findings():
    assert findings(REVIEW) == []
    escalates = "agent A { escalate @Human if round > 1  %s commit } %s"
    assert findings(escalates % ("", "")) == []
    assert findings(escalates % ("", "deliver: send()")) == [("R311", "note")]
    assert findings(escalates % ("await v <- @Human", "")) == [("R312", "warning")]
