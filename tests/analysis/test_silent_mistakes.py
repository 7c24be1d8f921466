"""Mistakes with which a script runs to its end. Each line without a code is a near miss."""

import json

import pytest
from genai_prices.data import providers

from slopc.analysis.check import check
from slopc.analysis.check.model_names import respelt
from slopc.pipeline import analyse, generate, import_code
from tests.analysis.helpers import analysed, assert_findings


def outputs(source, **options):
    code = generate(analyse(source, "agent.slop"), formatted=False)
    return import_code(code, "agent").run(**options).outputs


def mended(source):
    """The source after its one finding's quick fix."""
    (found,) = check(analysed(source))
    lines, fix = source.split("\n"), found.suggestion
    line, start, end = lines[found.line - 1], found.column - 1, found.end_column - 1
    assert fix.wrong in line[start:end]
    changed = line[start:end].replace(fix.wrong, fix.right, 1)
    lines[found.line - 1] = line[:start] + changed + line[end:]
    return "\n".join(lines)


def test_a_value_that_is_always_true():
    assert_findings("""
claims = take(input.claims, 3)
if llm.verify(input.claim): pass                    # K306 `.passed`
verdict = input.claim | llm.verify("is polite")
if not verdict: pass                                # K306 `verdict.passed`
while input.more and verdict with limit(2): pass    # K306
emit(claims | filter(c -> llm.verify(c)))           # K306
emit(any(claims, c -> llm.verify(c)))               # K306
emit([c for c in claims if llm.verify(c)])          # K306
emit(all([verdict]))                                # K306 each element
assert(verdict, "untrue")                           # K306
emit(verdict == true)                               # K306 never equals
def holds(claim):
    if claim == "": return false
    return llm.verify(claim)
emit(1 if holds(input.claim) else 2)                # K306 may be a map
if validate_schema(input, {a: int}): pass           # K306 `.valid`
if llm.classify("a", ["b", "c"]): pass              # K306 `category`
reply = llm.call("a", schema: {answer: enum(yes, no)})
if reply.answer: pass                               # K306 `== "yes"`
both = input.more and llm.verify("a")
if both: pass                                       # K306
def judge(n): {ok: n > 1}
if judge(input.n): pass                             # K306 `.ok`
if holds: pass                                      # K306 call it
if input.kind == "a" or "b": pass                   # K306 `x in [a, b]`
if llm.ask("text", "Is it spam?"): pass             # K307 "no"
if input.text.find("a"): pass                       # K307 -1

if verdict.passed or llm.call("a", schema: bool): pass
if verdict and verdict.passed: pass
last = verdict if input.more else none
if last: emit(last.reason)
text = llm.call("a")
if text: emit(text, llm.call("b") or "nothing")
if llm.decompose("a") or match(input.text, "{a}"): pass
emit(input.kind == "a" or true, input.name or "b")
""")


def test_a_misspelt_key_of_the_programs_own_map():
    assert_findings("""
cfg = {dry_run: true, max_size: 3, db: {host: "a"}, step1: 1}
same = cfg
def wanted(options): options["dry_rnu"]     # K301 did you mean `dry_run`?
emit(cfg.dryrun, wanted(same))              # K301 did you mean `dry_run`?
emit("{same.db.hots}")                      # K301 `host`
emit(cfg.get("dryRun", false))              # K308 `dry_run`
emit(cfg.dryrun or false)                   # K308
emit("maxsize" in cfg)                      # K308
emit(merge(cfg, {more: 1}).dryrun)          # K301
for row in [{name: "a"}]: emit(row.nmae)    # K301
cfg.max_sizee = 4                           # K308 `max_size` stays

emit(cfg.verbose, cfg.min_size, cfg.step2, cfg.is_dry_run or false)
emit(merge(cfg, input.options).dryrun)
""")
    assert_findings("""
later = {dry_run: true}
later.dryrun = 1
open = {dry_run: true}
open[input.key] = 1
updated = {dry_run: true}
updated.update(input.options)
emit(later.dryrun, open.dryrun, updated.dryrun)
""")


def test_a_division_that_loses_its_fraction():
    assert_findings("""
bad = len(input.bad)
read = len(input.read)
if bad / read > 0.05: pass                  # K405 float(a) / b
def share(a, b): a / b                      # K405
most = 0.5
emit(most < share(bad, read))
emit(bad / read * 100)                      # K405 percentage
emit(round(bad / read, 2))                  # K405 `round`
emit(ceil(read / 10))                       # K405 `ceil`
ratio = bad / read                          # K405 `ratio`

emit(read / 2, read / 2 > 3, bad * 100 / read > 5, read / 100 * 100)
emit(float(bad) / read > 0.05, bad * 1.0 / read > 0.05, input.bad / read > 0.05)
""")


def test_formats_of_other_languages():
    assert_findings(r"""
x = 1.5
emit("{x:.2f}")                                 # S313 fixed(x, 2)
emit("{input.row.price:>8,.1f}")                # S313 pad_left(fixed(input.row.price, 1), 8)
emit("{', '.join(input.tags)}")                 # S313 {(', '.join(input.tags))}
emit("{x!r}")                                   # S313
emit(format("{:.2f}", x))                       # K406 fixed
emit(format("%d items", 3))                     # K406
layout = "%Y-%m-%d"                             # K406 "2006-01-02"
emit(time_format(now(), layout))
emit(time.parse(input.t, "DD/MM/YYYY HH:mm"))   # K406 "02/01/2006 15:04"
emit(time_format(now(), "2024-01-31"))          # K406 garbled
emit(regex_replace("(a)", input.t, "\1"))       # K406 ${1}
emit(regex_test("/a+/i", input.t))              # K406 (?i)a+
emit(split(input.t, "\s+"))                     # K406 regex_split

emit("{x: 1} {x:1} \{x:.2f\} {{x:.2f}} {y:.2f} {x:red}", match(input.t, "{x:int}"))
emit(time_format(now(), "Monday, Jan 2, added at 3PM"), format("{}%s", 1))
emit(regex_test("/api/[a-z]+/", input.t), replace(input.t, "[x]", ""))
""")


def test_swapped_arguments():
    assert_findings(r"""
line = input.line
emit(regex_match(line, "[0-9]+"))               # K407 regex_match(pattern, text)
emit(line | regex_test("ERROR"))                # K407
emit(regex.find_all(input.q, "\d+"))            # K407
emit(regex_replace("\s+", " ", line))           # K407 `text` and `replacement`
emit(time_format("2006-01-02", now()))          # K407
emit(split(",", line))                          # K407
emit(startswith("http", input.url))             # K407
emit(llm.ask("Who wrote it?", input.text))      # K407
def send(to, body): emit(to, body)
send(input.body, input.to)                      # K407 send(to, body)

emit(regex_match("[0-9]+", line), regex_test(input.pattern, "[a-z]+"))
emit(time_parse("2006-03-04", input.layout), contains("aeiou", input.letter))
def minus(a, b): a - b
emit(minus(input.b, input.a), split("a,b", ","))
""")


def test_braces_that_are_filled_as_a_hole():
    assert_findings(r"""
L = 1
HOME = input.home
id = 3
emit("\\p{L}+")                                 # K409 `\p`
emit("cd ${HOME}")                              # K409 `$`
emit("ls ${PWD}")                               # K409
emit("query { user {id} }")                     # K409 `{ id }`
emit("{ user(id: 1) {id} }")                    # K409

price = input.price
emit("${price} ${id} user {id}", '{"id": {id}, "note": "user {id}"}', "\\p\{L\}")
emit("{ user(id: {id}) { id } }", "f() { return {id} }", "C:\\logs\\run{id}")
""", globals=["PWD"])  # fmt: skip


def test_assignments_and_results_that_are_lost():
    assert_findings("""
count = 0
found = false
text = " a"
def bump():
    count = count + 1               # K208 count += ...
    return count
def look(): found = true            # K208 never changes
def show():
    text = text + "!"               # K208
    emit(text)
def tidy():
    text = text.strip()
    return text
def own():
    count = 0
    count = count + 1
    return count
def right(): count += 1
xs = [2, 1]
sorted(xs)                          # K209 `xs = ...`
text.strip()                        # K209
xs | filter(x -> x > 1)             # K209
count == 2                          # K209 write `=`
look                                # K209 `look()`
for x in xs: x = x * 2              # K209 new list
for x in xs:
    x = x * 2
    emit(x)
xs.sort()
xs | map(x -> log_info(x))
emit(found, xs)
""")


def test_the_order_of_parallel_rounds():
    assert_findings("""
out, joined, by_key, passed = [], [], {}, []
text = ""
early, counted, numbered, table = [], [], [], {}
def keep(into, value): into.append(value)
for i in range(3) with parallel(2):
    early.append(i)
    reply = llm.call("{i}")
    out.append(reply)               # K503 `out`
    joined += [reply]               # K503
    text += reply                   # K503
    by_key[i] = reply               # K503
    counted.append(reply)
    numbered.append([i, reply])
    table[i] = reply
numbered.sort(pair -> pair[0])
emit(out, joined[0], text, values(by_key))
emit(early, len(counted), sorted(counted), numbered, table)
""")
    assert_findings("""
out = []
def keep(into, value): into.append(value)   # K503
for i in range(3) with parallel(2): keep(out, llm.call("{i}"))
emit(out)
""")


def test_names_of_models():
    assert_findings("""
emit(llm.call("a", model: "claude-hiaku"))              # K408 `claude-haiku`
MODELS = {smart: "anthropic/claude-sonet-4-5"}          # K408 `anthropic/claude-sonnet-4-5`
emit(llm.ask("a", "b", model: MODELS.smart))
emit(models.chat([], {model: "gtp-4o"}))                # K408 `gpt-4o`
for name in ["fast", "claude-opus", "claude_opus"]:     # K408 `claude-opus`
    emit(llm.call("a", model: name))
""")
    table = {
        "fast": {"model": "claude-hiaku"},
        "writer": "echo",
        "claude-hiaku": "echo",
    }
    assert_findings("""
models.use("editor")                            # K408 `models.use` fails
emit(llm.call("a", model: "fast"))              # K408 in that table
emit(llm.call("a", model: "wirter"))            # K408 `writer`
emit(llm.call("a", model: "claude-hiaku"), llm.call("a", model: "llama3"))
""", models=table)  # fmt: skip


def test_no_model_of_the_price_list_is_taken_for_a_slip():
    names = {model.id for provider in providers for model in provider.models}
    assert len(names) > 500
    assert [name for name in names if respelt(name) != name] == []


@pytest.mark.parametrize(
    "source, expected",
    [
        ('emit("yes" if llm.verify("a") else "no")', "no"),
        ("cfg = {dry_run: true}\nemit(cfg.dryrun)", True),
        ('x = 2.5\nemit("{x:.2f}")', "2.50"),
        ('x = 7\nemit("{x:03d}")', "007"),
        ("x = 0.256\nemit('{x:.1%}')", "25.6%"),
        ('x = "a"\nemit("{x:*<3}|")', "a**|"),
        ("n = 0\ndef bump(): n = n + 1\nbump()\nemit(n)", 1),
        ('emit(time_format("2031-03-04T17:05:09Z", "%d %b %Y, %H:%M"))', "04 Mar 2031, 17:05"),
        ('emit(time_format("2031-03-04T17:05:09Z", "MMM DD, HH:mm:ss"))', "Mar 04, 17:05:09"),
        ('emit(" a ".trim())', "a"),
        ("emit(None)", None),
    ],
)  # fmt: skip
def test_a_quick_fix_gives_what_was_meant(source, expected):
    refusal = json.dumps({"passed": False, "reason": "no"})
    fixed = mended(source)
    assert check(analysed(fixed)) == []
    assert outputs(fixed, llm=lambda request: refusal) == [expected]


def test_only_the_certain_mistakes_fail_strict():
    source = 'x = len(input.a)\nif llm.verify("{x:.2f}"): emit(x / 3 > 0.5)'
    found = check(analysed(source), strict=True)
    assert {f.code: f.severity for f in found} == {
        "K306": "error",
        "S313": "note",
        "K405": "note",
    }


def test_a_comment_after_a_long_string_silences_its_lines():
    source = 'x = 1\nemit("""\n  {x:.2f}\n""")'
    assert [f.line for f in check(analysed(source))] == [3]
    assert check(analysed(source + "  # slopc: ignore[S313]")) == []


def test_habits_from_other_languages():
    assert_findings("""
emit(None)                                      # K201 `none`
emit(isinstance(input.x, str))                  # K201 `is_string(x)`
emit(parseInt("1"))                             # K201 `int`
emit({a: 1}.setdefault("a", 2))                 # K203 get(m, key, default)
emit([1].includes(1))                           # K203 `contains`
emit(json.dumps(1))                             # K203 `stringify`
emit(re.findall("a", "b"))                      # K202 regex_find_all
emit(llm.call("a", schema: {a: list[str]}))     # K403 `list(string)`
emit(llm.call("a", schema: {a: Optional[int]})) # K201 `string?`
emit("%d" % 1)                                  # K403 in a hole
match input.x:
    None -> emit(1)                             # S314 `none`
    "True" -> emit(2)
""")


@pytest.mark.parametrize(
    "source, words",
    [
        ("try: pass\ncatch e: pass\nfinally:\n    pass", "after the `try`"),
        ("def f(m: dict[str, int]): m", "`map(string)`"),
        ("===INPUT===\nschema: {a: list[str]}\n===MAIN===\n", "`list(string)`"),
        ("===SERVICES===\na.b() -> None\n===MAIN===\n", "no `->`"),
        ("emit(input.a ?? 1)", "`value or default`"),
    ],
)
def test_syntax_from_other_languages(source, words):
    found = check(analysed(source, past_errors=True))
    assert words in found[0].hint


def test_a_host_may_supply_what_python_has():
    source = "emit(None, isinstance(1, 2))"
    supplied = {"None": 5, "isinstance": lambda value, kind: value + kind}
    assert check(analysed(source), globals=supplied) == []
    assert outputs(source, globals=supplied) == [5, 3]


def test_constants_that_cannot_be_meant():
    assert_findings("""
reply = llm.call("a", temperature: 7)           # K410 temperature
emit(reply == true)                             # K309 `schema`
emit(type(input.x) == "str")                    # K309 `"string"`
emit(type(input.x) == int)                      # K309 `"int"`
emit(input.x.lower() == "Yes")                  # K309 `yes`
emit(len(input.x) == "0")                       # K309
sleep(1000)                                     # K410 `1000ms`
emit(time_add(now(), "1d"))                     # K410 "24h"
emit("{ input.x }")                             # S313 `{input.x}`
try: error("a")
catch problem: emit(problem.msg)                # K308 `message`
match input.x:
    default -> emit(1)                          # S314 `_`

sleep(1000ms)
emit(reply == "yes", reply == none, type(input.x) == "map", time_add(now(), "-1h30m"))
""")
