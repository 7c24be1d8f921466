import re
from pathlib import Path

import pytest

import slopc.analysis
from slopc.analysis.check import check
from tests.analysis.helpers import analysed, assert_findings

ASK = """
r = llm.call(prompt: "x", schema: {
    action: enum(search, fetch, done), score: int, note: string?,
    steps: list({tool: enum(grep, ls), text: string})
})
"""


def test_termination():
    assert_findings("""
while input.more:                       # K101 limit(N)
    pass
while input.more with limit(input.n):
    web.get(1)
while input.more with timeout(5s):
    pass
def never_called(n):
    return never_called(n) + never_called(n - 1)  # K102 never_called
for x in input.xs:
    emit(x)
for x in input.xs:                      # K103 calls the model and `web.get`
    web.get(llm.call(prompt: x))
input.xs | map(x -> web.get(x))         # K103 take(
input.xs | take(3) | map(x -> web.get(x))
emit(max(input.score, floor_score), web.find(floor_score))
""", globals=["web", "floor_score"])  # fmt: skip


def test_unknown_names():
    assert_findings("""
total = 1
emit(totl)                  # K201 did you mean `total`?
emit(totl)
emit(lenn([1]))             # K201 did you mean `len`?
emit(True)                  # K201 `true`
llm.call("a", {a: strng})   # K201 did you mean `string`?
emit(user_message, "{user_message}")
emit(other)                 # K201 --global other
emit("{totel}")             # S310 did you mean `total`?
emit(late)                  # K201 has no value here
late = 1
wbe.get(1)                  # K202 did you mean `web`?
web.get(1)
log.info("x")
log.inf("x")                # K203 did you mean `info`?
emit(map(["1"], json.parse), tools.calls)
llm.verfy("x")              # K203 did you mean `verify`?
input.name.uper()           # K203 did you mean `upper`?
""", globals=["user_message", "web"])  # fmt: skip


def test_services_that_nobody_has_described_are_listed_once():
    assert_findings("""
for ticket in tickets.first() with limit(3):  # K202 must supply the services `hotels`, `tickets`
    hotels.book(ticket)
tikets.close(1)                 # K202 did you mean `tickets`?
lm.call(prompt: "x")            # K202 did you mean `llm`?
""")


def test_a_builtin_that_hides_a_name_of_the_hosts():
    source = "emit(keys({}))  # K206\nemit(items, {a: 1}.items())"
    assert_findings(source, globals=["keys", "items"])


def test_error_names():
    assert_findings("""
try:
    emit(1)
catch TokenLimitEror:       # K205 `TokenLimitError`
    pass
catch LimitExceeded:        # K205
    pass
catch QuotaError:
    pass
""")


def test_variables_that_may_be_unset():
    assert_findings(ASK + """
if input.a:
    one = 1
emit(one)                   # K204 `one`
try:
    two = int(input.n)
catch:
    print("no")
emit(two)                   # K204
for x in input.xs:
    three = x
emit(three)                 # K204
""")


def test_variables_that_are_surely_set():
    assert_findings(ASK + """
if input.a:
    one = 1
else:
    error("no")
if r.action == "search":
    two = 1
elif r.action in ["fetch", "done"]:
    two = 2
tries = 3
for attempt in range(tries):
    emit(hint if attempt > 0 else "")
    hint = "again"
verbose = input.verbose
if verbose:
    started = 1
if verbose:
    emit(started)
emit(one, two, hint)
""")


def test_fields_that_a_schema_lacks():
    assert_findings(ASK + """
emit(r.action, r.note, r.extra, r.get("other", 1))
emit(r.acton)                           # K301 did you mean `action`?
emit("{r.zzz}")                         # K301 its fields: `action`,
emit(r["scor"])                         # K301 `score`
for i, step in enumerate(r.steps):
    emit(step.txt)                      # K301 `text`
r.steps | filter(s -> s.tol) | first    # K301 `tool`
emit(find(r.steps, s -> true).txet)     # K301 `text`
def show(answer):
    emit(answer.scoer)                  # K301 `score`
show(r)
r.extra = 1
emit(r.steps.length)                    # K301 len(
emit(llm.verify("x").pased)             # K301 `passed`
emit(llm.call(prompt: "x").answer)      # K301 give the call a `schema`
""")


def test_a_variable_that_is_reused_has_its_latest_schema():
    assert_findings("""
r = llm.call(prompt: "x", schema: {a: int})
emit(r.b)                   # K301
r = llm.call(prompt: "x", schema: {b: int})
emit(r.b)
r = input.anything
emit(r.c)
kept = llm.call(prompt: "x", schema: {a: int})
kept[input.key] = 1
emit(kept.b, {a: 1}.b)
""")


def test_input_and_output_schemas():
    assert_findings("""
===INPUT===
schema: {topic: string}
===OUTPUT===
schema: {total: int, note: string?}
===MAIN===
emit(total: len(input.topik))   # K301 `topic`
emit(totl: 1)                   # K305 `total`
emit(total: "lots")             # K305 must be an int
""")


def test_enums():
    assert_findings(ASK + """
emit(r.action == "serach")          # K302 did you mean `search`?
emit(r.action in ["done", "stop"])  # K302 its members
emit(r.action == done)              # K201 did you mean `"done"`?
emit(r.score == "5")                # K304
emit(r.score == 5.0, r.note == none, r.note == "")
match r.action:                     # K303 `done`, `fetch`
    search -> emit(1)
    fecth -> emit(2)                # K302 `fetch`
match r.action:
    search -> emit(1)
    _ -> emit(2)
match r:
    {action: "don"} -> emit(1)      # K302 `done`
kind = llm.classify("x", ["bug", "question"]).category
emit(kind == "bugs")                # K302 `bug`
emit(llm.complete("x").reason == "complete")  # K302 `completed`
""")


def test_a_member_that_has_already_left_needs_no_arm():
    assert_findings(ASK + """
if r.action == "done":
    stop
match r.action:
    search | fetch -> emit(1)
""")


def test_arguments():
    assert_findings("""
def greet(name, loud = false):
    return name
greet()                             # K401 needs a value for `name`
greet("a", lound: true)             # K401 did you mean `loud`?
greet(1, 2, 3)                      # K401 at most 2
len([1], [2])                       # K401 at most 1 argument,
sorted([1], revers: true)           # K401 `reverse`
map([1], (a, b) -> a)               # K401 with 1 value
upper(5)                            # K402 needs a string, not an int
take([1, 2], "3")                   # K402
"abc".append(1)                     # K402 needs a list
join(["a"], ",") + join(",", ["a"]) + upper(input.x)
json.parse()                        # K401
llm.call(promt: "x")                # K401 did you mean `prompt`?
llm.call("x", temperature: "hot")   # K402 a number
llm.classify("x")                   # K401 `categories`
llm.choose("a or b")                # K402 a list
llm.synthesize(["a"])               # K401 `goal`
models.use("m", temprature: 1)      # K401 `temperature`
""")


def test_operations_that_must_fail():
    assert_findings(ASK + """
n = 3
zero = 0
emit(n + " items")          # K403 str(
emit(r.score < "5")         # K403 `<` cannot be used on an int and a string
emit(input.x - "a")         # K403 `-` cannot be used on a string
emit(-r.action)             # K403
emit(n / zero)              # K403 division by zero
emit(n[0])                  # K403 cannot index an int
emit(r.steps["a"])          # K403 index must be an int
emit([1, 2][2])             # K403 out of range
emit(int("three"), int("3"))  # K403 three
emit(regex_split("(", input.x))  # K403 pattern
emit(json_parse("[1,]"))    # K403 JSON
n()                         # K403 cannot be called
a, b = [1, 2, 3]            # K403 too many
for x in n:                 # K403 range(
    pass
for x in [1] with limit("3"):  # K402
    pass
""")


def test_guarded_operations_are_left_alone():
    assert_findings("""
def size(v):
    return len(v) if is_list(v) else v
def name(user = none):
    return user.name if user else "nobody"
def share(total, count):
    return total / count if count > 0 else 0
emit(size(1), name(), share(1, 0))
best = none
for x in [1, 2]:
    if best == none or x > best:
        best = x
try:
    emit(1 / 0)
catch:
    emit("n=" + best)
""")


def test_an_index_and_a_pair_by_surprise():
    assert_findings("""
ages = {ada: 36}
pairs = items(ages)
for name, age in ages:                      # K501 items(
    pass
for name, age in pairs:                     # K501 whole pair
    pass
for name, age in items(ages) | sorted:      # K501
    pass
for k, v in input.settings:                 # K501
    pass
emit([b for a, b in [[1, 2]]])              # K501
for name, age in items(ages):
    pass
for i, pair in pairs:
    pass
for place, name in ["a"]:
    pass
""")


def test_variables_shared_by_parallel_rounds():
    assert_findings("""
total = 0
results = []
for x in [1, 2] with parallel(2):
    page = web.get(x)
    x = x + 1                   # K209
    results.append(page)        # K503
    total += page.size
    latest = page               # K502 `latest`
emit(total, results)
emit(latest)
""", globals=["web"])  # fmt: skip


DEADLOCK = """
flow "stuck" {
  agent A {
    await x <- @B  -- R301
    stake go() -> @B
    commit
  }
  agent B {
    await y <- @A
    repeat until y.ok {
      stake go() -> @A
    }
    commit
  }
  converge when: all_committed
  budget: rounds(3)
}
"""


def test_the_findings_of_a_flow_are_those_of_its_front_end():
    assert_findings(DEADLOCK, ".slang")
    assert check(analysed(DEADLOCK, ".slang"))[0].severity == "error"


@pytest.mark.parametrize("strict, severity", [(False, "warning"), (True, "error")])
def test_strict_makes_errors(strict, severity):
    (finding,) = check(analysed("emit(1 + nope)"), strict=strict)
    assert (finding.severity, finding.column) == (severity, 10)
    assert finding.source == "emit(1 + nope)"


def test_the_manual_lists_every_code():
    folder = Path(slopc.analysis.__file__).parents[1]
    code = "".join(file.read_text() for file in folder.rglob("*.py"))
    docs = Path(__file__).parents[2] / "docs"
    manual = (docs / "findings.md").read_text() + (docs / "policy.md").read_text()
    assert set(re.findall(r"K\d{3}", code)) == set(re.findall(r"K\d{3}", manual))
