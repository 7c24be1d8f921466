"""Mistakes with which a flow compiles. Each line without a code is a near miss."""

import json
import random
from collections import Counter

import pytest

from slopc.analysis.check import check
from slopc.pipeline import generate, import_code
from tests.analysis.helpers import analysed, assert_findings


def flow(agents, rounds=10):
    return (
        f'flow "f" (motion: "string") {{\n{agents}\n'
        f"converge when: all_committed\nbudget: rounds({rounds})\n}}"
    )


def found_in(source):
    return check(analysed(source, ".slang", past_errors=True))


REVIEW = """
agent Writer {
  stake write() -> @Editor
  repeat until false {
    await verdict <- @Editor
    commit if verdict.approved
    stake revise(verdict) -> @Editor
  }
}
agent Editor {
  repeat until %s {
    await draft <- @Writer
    let verdict = stake review(draft) -> @Writer
    commit if verdict.approved
  }
}"""


def test_strings_contracts_and_fields():
    assert_findings(flow("""
agent A {
  role: "Argues for {motion}"                       -- R316 leave `motion` out
  model: "claude-hiaku"                             -- K408 `claude-haiku`
  stake open("debate on {motion}") -> @C            -- R316 pass `motion`
  let verdict = stake judge("{name} {a: 1} $5", motion) -> @C output: {
    ok: "bool",                                     -- R313 write "boolean"
    score: "Integer",                               -- R313 write "number"
    level: "low|high",                              -- R313 the checked types
    sure: "boolean", tags: "string[]", rows: "array"
  }
  commit if verdict                                 -- R318 `verdict.sure`
  commit if verdict contains "{motion}"
  commit
}
agent B { stake b() -> @C stake b() -> @C stake b() -> @C commit }
agent C {
  await both <- @A, @B
  await two <- @B (count: 2)
  commit if both.approved                           -- R317 both.A.approved
  commit if two.approved                            -- R317 a list
  commit if both.A.approved && two.length == 2
  commit "${both.B}"                                -- R316
}"""), ".slang")  # fmt: skip


@pytest.mark.parametrize("word", ["list", "low|high", "an ISO date"])
def test_a_type_that_only_describes_is_a_note(word):
    source = flow(f'agent A {{ stake a() output: {{ x: "{word}" }} commit }}')
    assert [(f.code, f.severity) for f in found_in(source)] == [("R313", "note")]


def test_a_comment_silences_a_field_of_a_contract():
    source = 'agent A { stake a() output: {\nok: "bool" %s\n} commit }'
    assert [f.severity for f in found_in(flow(source % ""))] == ["warning"]
    assert found_in(flow(source % "-- slopc: ignore[R313]")) == []


@pytest.mark.parametrize(
    "reader, severity",
    [
        ("await x <- @A await y <- @A commit", "warning"),
        ("await x <- @any await y <- * commit", "warning"),
        ("await x <- @A (count: 2) commit", "warning"),
        ("await x <- @A commit if x.ok await y <- @A commit", "note"),
        ("repeat until false { await x <- @A commit if x.ok }", "note"),
        ("await x <- @A when x.ok { commit } else { commit x }", None),
        ("when motion { await x <- @A } else { await y <- @A } commit", None),
        ("await x <- @A await y <- @Human commit", None),
    ],
)
def test_awaiting_more_than_is_sent(reader, severity):
    source = flow(f"agent A {{ stake a() -> @B commit }}\nagent B {{ {reader} }}")
    expected = [("R314", severity)] if severity else []
    assert [(f.code, f.severity) for f in found_in(source)] == expected


def test_a_circle_of_waits_in_the_middle_of_a_flow():
    assert_findings(flow("""
agent A { stake a() await x <- @B stake b() -> @B, @C commit }  -- R314 deadlock
agent B { stake a() await x <- @A stake b() -> @A commit }
agent C { await x <- @A commit }"""), ".slang")  # fmt: skip


@pytest.mark.parametrize(
    "until, rounds, words",
    [
        ("false", 1, "needs at least 2 rounds"),
        ("false", 3, "takes the flow to 4 rounds"),
        ("false", 4, None),
        ("round >= 8", 6, "until round 8"),
        ("round >= 6", 6, None),
    ],
)
def test_a_loop_that_is_longer_than_the_budget(until, rounds, words):
    found = found_in(flow(REVIEW % until, rounds))
    expected = [("R315", "note", True)] if words else []
    assert [(f.code, f.severity, words in f.message) for f in found] == expected


def random_steps(chance, others, depth=0):
    other = chance.choice(others)
    steps = [f"let x = stake s() -> @{other}"] * 4 + [f"await x <- @{other}"] * 3
    steps += ["let x = stake s() -> @all", "commit if x.ok", "set done = x.ok"]
    if depth == 0:
        inner = " ".join(random_steps(chance, others, 1) for _ in range(2))
        steps += [f"when x.ok {{ {inner} }}", f"repeat until done {{ {inner} }}"]
    return chance.choice(steps)


def test_what_is_said_of_every_run_holds_for_real_ones():
    chance, claims = random.Random(17), Counter()

    def reply(request):
        return json.dumps({"ok": chance.random() < 0.5})

    for _ in range(70):
        agents = ""
        for name, others in ("A", "BC"), ("B", "A"), ("C", "AB"):
            steps = " ".join(random_steps(chance, others) for _ in range(3))
            agents += f"agent {name} {{ let done = false {steps} commit }}\n"
        analysis = analysed(flow(agents, chance.choice([2, 10])), ".slang")
        said = [f for f in analysis.findings if f.code in ("R314", "R315")]
        said = [f for f in said if f.severity == "warning" or "at least" in f.message]
        if said and claims[said[0].code] < 5:
            claims[said[0].code] += 1
            module = import_code(generate(analysis, formatted=False), "flow")
            statuses = {module.run(llm=reply).status for _ in range(4)}
            assert "converged" not in statuses, agents
    assert claims["R314"] > 2 and claims["R315"] > 2


@pytest.mark.parametrize(
    "steps, words",
    [
        ("if motion { commit }", "`when`"),
        ("let r = stake f()\nif r.ok { commit }", "`when`"),
        ("commit if !motion", "`x == false`"),
        ("commit if not motion", "`x == false`"),
        ("when motion { commit } else when true { commit }", "else { when"),
        ("await x\ncommit", "`await x <- @Agent`"),
        ("let x = await @A", "`await x <- @Agent`"),
        ("stake f() -> out", "`@out`"),
        ("stake f() output: {ok: boolean}", '`"boolean"`'),
        ("commit if motion == True", "`true`"),
    ],
)
def test_habits_from_other_languages(steps, words):
    assert words in found_in(flow(f"agent A {{ {steps}\ncommit }}"))[0].hint


def test_tests_that_never_hold():
    assert_findings(flow("""
agent A {
  let done = false
  repeat until done { stake a() }                   -- R319 sets `done`
  repeat until done { set done = stake a() }
  commit if @A.status == "done"                     -- R319 committed
  commit if @A.status == "idle"
}"""), ".slang")  # fmt: skip
