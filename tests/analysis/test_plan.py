"""Exact figures: a bound that is sound but loose is of little use to a reviewer."""

import json

import pytest

from slopc.analysis.plan import plan
from tests.analysis.helpers import analysed
from tests.support import build


def report(source, suffix=".slop", **settings):
    return plan(analysed(source, suffix, **settings))


def calls_in_loop(source_of_loop, before=""):
    program = f"{before}\nfor x in {source_of_loop}:\n    web.get(x)\n"
    return report(program).plan.service_calls.get("web.get", 0)


@pytest.mark.parametrize(
    "source, rounds",
    [
        ("range(10)", 10),
        ("range(2, 11, 3)", 3),
        ("range(10, 0, -2)", 5),
        ("range(5, 2)", 0),
        ("range(min(input.n, 7))", 7),
        ("range(len([1, 2, 3]) * 2 + 1)", 7),
        ("range(random_int(1, 6))", 6),
        ('"abc"', 3),
        ('split("a,b,c", ",")', 3),
        ("{a: 1, b: 2}", 2),
        ("items({a: 1, b: 2})", 2),
        ("[1, 2] + [3]", 3),
        ("[1, 2] * 3", 6),
        ("concat([1], [2, 3])", 3),
        ("[1, 2] if input.short else [1, 2, 3]", 3),
        ("input.xs with limit(4)", 4),
        ("range(3) with limit(40)", 3),
        ("input.xs with limit(0)", 0),
        ("input.xs with limit(min(input.n, 9))", 9),
        ("take(input.xs, 5)", 5),
        ("take(5, input.xs)", 5),
        ("take(input.xs, count: 5)", 5),
        ("input.xs.take(5)", 5),
        ("input.xs | sorted | take(5) | filter(x -> x > 1) | unique", 5),
        ("input.xs[:6]", 6),
        ("input.xs[2:6]", 4),
        ("input.xs[-3:]", 3),
        ("drop(range(10), 4)", 6),
        ("chunk(range(10), 4)", 3),
        ("enumerate(take(input.xs, 2))", 2),
        ("zip(input.xs, [1, 2])", 2),
        ("[a * b for a in range(3) for b in range(4)]", 12),
        ("flat_map(range(3), a -> [a, a])", 6),
        ('llm.call(prompt: "x", schema: {qs: list(string, max: 4)}).qs', 4),
        ('range(llm.call(prompt: "x", schema: {n: int(min: 1, max: 5)}).n)', 5),
        ("input.xs", None),
        ("input.xs with timeout(5s)", None),
        ("input.xs with limit(input.n)", None),
        ("input.xs[:-1]", None),
        ("input.xs[:min(input.n, 3)]", None),
        ("input.xs or [1]", None),
        ("range(input.n, 10)", None),
        ("flatten([input.xs])", None),
        ('"a" + input.text', None),
        ("range(10 ** 30)", None),
    ],
)
def test_rounds_of_a_loop(source, rounds):
    assert calls_in_loop(source) == rounds


@pytest.mark.parametrize(
    "before, rounds",
    [
        ("xs = [1, 2, 3]", 3),
        ("n = 4\nxs = range(n)", 4),
        (
            "config = {tries: 3, urls: [1, 2]}\nxs = config.urls + range(config.tries)",
            5,
        ),
        ("xs = input.xs\nxs = take(xs, 3)", 3),
        ("def some():\n    return take(input.xs, 3)\nxs = some()", 3),
        ("xs = [0]\nfor i in range(4):\n    xs.append(i)", 5),
        ("xs = [0]\nfor i in range(4):\n    xs += [i, i]", 9),
        ("xs = [0]\nys = xs\nys.extend([1, 2])", 3),
        ("xs = []\ndef add():\n    xs.append(1)\nadd()\nadd()", 2),
        ("xs = {}\nfor i in range(4):\n    xs[i] = i", 4),
        ("xs = [1, 2]\nfor i in input.xs:\n    xs[0] = i", 2),
        ("xs = [1, 2]\ninput.xs.append(1)", 2),
        ("===INPUT===\nschema: {xs: list(int, max: 8)}\n===MAIN===\nxs = input.xs", 8),
        ("xs = []\nfor i in input.xs:\n    xs.append(i)", None),
        ("xs = [1]\nfor i in range(3):\n    xs = xs + xs", None),
        ("xs = [1]\nfor i in range(3):\n    xs.extend(xs)", None),
        ("xs = [1]\nif input.more:\n    xs = input.xs", None),
        ("xs = []\nadd = append\nfor i in input.xs:\n    add(xs, i)", None),
        (
            "xs = []\ninput.kept = xs\nfor i in input.xs:\n    input.kept.append(i)",
            None,
        ),
    ],
)
def test_collections_in_variables(before, rounds):
    assert calls_in_loop("xs", before) == rounds


def test_a_value_from_a_later_round_counts():
    source = """
    xs = [1]
    for i in range(2):
        for x in xs:
            web.get(x)
        xs = input.xs
    """
    assert report(source).plan.service_calls == {"web.get": None}


def test_a_list_that_starts_afresh_each_round_does_not_pile_up():
    source = """
    for page in range(10):
        found = []
        for i in range(3):
            found.append(i)
        for x in found:
            web.get(x)
    """
    assert report(source).plan.service_calls == {"web.get": 30}


SEARCH_LOOP = """
for step in range(10):
    r = llm.call(prompt: "Next?", schema: {action: enum(search, done)}, max_tokens: 100)
    if r.action == "done":
        mail.send("done")
        stop
    web.search("x")
"""


@pytest.mark.parametrize("infer", [True, False])
def test_the_module_states_its_plan(infer):
    bounds = build(SEARCH_LOOP, infer=infer).PLAN
    assert (bounds.iterations, bounds.llm_calls) == (10, 10)
    assert list(bounds.service_calls.items()) == [("mail.send", 1), ("web.search", 10)]


def test_the_dearest_branch_counts_for_each_measure():
    bounds = report("""
    if input.a:
        web.get(1)
        web.get(2)
    elif web.get(3):
        llm.call(prompt: "x")
    else:
        match input.b:
            1 -> llm.call(prompt: llm.call(prompt: "x"))
            _ -> db.put(1) if input.c else db.put(2)
    """).plan
    assert bounds.llm_calls == 2
    assert bounds.service_calls == {"db.put": 1, "web.get": 2}


@pytest.mark.parametrize(
    "loop, refunds",
    [
        ("for t in input.ts:\n  if t:\n    tickets.refund(t)\n    stop", 1),
        ("for t in input.ts:\n  if t:\n    tickets.refund(t)\n    break", 1),
        ("def end(t):\n  tickets.refund(t)\n  stop\nfor t in input.ts:\n  end(t)", 1),
        ("for t in range(9) with parallel(3):\n  tickets.refund(t)\n  stop", 3),
        ("for t in range(9):\n try:\n  tickets.refund(t)\n  stop\n catch:\n  pass", 9),
        ("if input.a:\n  tickets.refund(1)\n  return\ntickets.refund(2)", 1),
        ("try:\n  tickets.refund(1)\ncatch:\n  tickets.refund(2)", 2),
    ],
)
def test_what_ends_a_loop_runs_once(loop, refunds):
    assert report(loop).plan.service_calls == {"tickets.refund": refunds}


def test_each_call_of_a_function_is_costed_with_its_own_arguments():
    bounds = report("""
    def ask(questions, tries = 2):
        for q in questions:
            for i in range(tries):
                llm.call(prompt: q)
    ask(["a"])
    ask(["a", "b", "c"], tries: 5)
    def never_called():
        web.get(1)
    """).plan
    assert (bounds.iterations, bounds.llm_calls, bounds.service_calls) == (21, 17, {})


@pytest.mark.parametrize(
    "source, iterations, calls",
    [
        ("range(8) | map(x -> web.get(x))", 8, 8),
        ("range(8) | filter(web.get) | map(web.get)", 16, 16),
        ("sorted(range(8), x -> web.get(x))", 8, 8),
        ("sorted(range(8), web.get)", 8, 8),
        ("sorted(range(8), (a, b) -> web.get(a))", 24, 24),
        ("reduce(range(8), (a, b) -> web.get(b), 0)", 8, 8),
        ("get = web.get\nget(1)", 0, 1),
        ("def use(s):\n    s.get(1)\nuse(web)", 0, 1),
        ('__mcp_call__("web", "get", {})', 0, 1),
        (
            "h = {a: () -> web.get(1), b: () -> [web.get(1), web.get(2)]}\nh[input.k]()",
            0,
            2,
        ),
        ("while web.get(1) with limit(3):\n    pass", 3, 4),
    ],
)
def test_callbacks_and_function_values(source, iterations, calls):
    bounds = report(source).plan
    assert (bounds.iterations, bounds.service_calls) == (iterations, {"web.get": calls})


@pytest.mark.parametrize(
    "call, calls, requests, tokens",
    [
        ('llm.call(prompt: "x")', 1, 3, 3 * 4096),
        ('llm.call(prompt: "x", schema: {a: int}, max_tokens: 10)', 1, 9, 90),
        ('llm.call(prompt: "x", max_tokens: input.cap)', 1, 3, None),
        ('llm.ask("x", "y", guards: ["no_emoji"], max_tokens: 1)', 1, 9, 9),
        ('llm.ground("x", ["a", "b"], max_tokens: 1)', 2, 18, 18),
        ('llm.ground("x", input.sources)', None, None, None),
        ('llm.complete("x", max_iterations: 5, classifier: false)', 5, 15, 15 * 4096),
        ('models.use("m", {max_tokens: 9000})\nmodels.infer("x")', 1, 3, 27000),
        ("models.chat([], {max_tokens: 10})", 1, 3, 30),
        ('models.use("m")', 0, 0, 0),
        ('ask = llm.call\nask("x")', None, None, None),
    ],
)
def test_model_calls(call, calls, requests, tokens):
    found = report(call)
    assert (found.plan.llm_calls, found.llm_requests) == (calls, requests)
    assert found.output_tokens == tokens


def test_a_guard_that_spends_is_counted():
    found = report('llm.call(prompt: "x", guards: [reply -> judge.ok(reply)])')
    assert found.plan.service_calls["judge.ok"] >= 3


def test_tools_host_functions_and_dotted_builtins():
    found = report("""
    notify("x")
    log.info("x")
    tools.call("grep", {})
    tools.call(input.tool, {})
    llm.complete("x", tools: ["read"], max_iterations: 2)
    """)
    expected = {"grep": 2, "notify": 2, "read": 17, "tools.*": 1}
    assert found.plan.service_calls == expected
    assert found.plan.overridable_calls == {"log.info": 1, "tools.call": 2}
    ceilings = {"log.info": 0, "tickets.refund": 0, "shell": 0, "grep": 2}
    assert [v.split("`")[1] for v in found.violations(None, ceilings)] == [
        "log.info",
        "shell",
    ]


def test_a_dynamic_call_may_be_any_method():
    found = report('web.get(1)\n__mcp_call__(input.server, "refund", {})')
    assert found.plan.service_calls == {"*": None, "web.get": None}
    assert found.plan.llm_calls == 0
    assert "agent.slop:2:1" in found.violations(None, {"tickets.refund": 1})[0]


def test_a_loop_without_a_bound_is_named_and_spoils_only_what_it_spends():
    found = report('llm.call(prompt: "x")\nfor url in input.urls:\n    web.get(url)')
    assert (found.plan.iterations, found.plan.llm_calls) == (None, 1)
    assert str(found).split("\n") == [
        "At most:",
        "  iterations                  no bound",
        "  model calls                        1",
        "    with retries and repairs         3",
        "    output tokens               12,288",
        "  requests to each model",
        "    default                          3",
        "  service calls",
        "    web.get                   no bound",
        "",
        "agent.slop:2:1: the loop `for url` has no known number of rounds",
        "  no bound on: iterations, web.get",
        "  hint: add `with limit(N)` to the loop, which drops the rest, or fail before it"
        " with `assert(len(input.urls) <= N)`",
    ]
    (cause,) = json.loads(json.dumps(found.as_json()))["unbounded"]
    assert (cause["line"], cause["affects"]) == (2, ["iterations", "web.get"])


def test_recursion_has_no_bound():
    found = report("""
    def even(n):
        return n == 0 or odd(n - 1)
    def odd(n):
        return web.get(n) and even(n - 1)
    even(input.n)
    llm.call(prompt: "x")
    """)
    assert found.plan.service_calls == {"web.get": None}
    assert found.plan.llm_calls == 1
    assert [cause.span.line for cause in found.unbounded] == [2, 4]


def test_the_gate_uses_the_worst_case():
    found = report(SEARCH_LOOP)
    assert found.violations(90, {"mail.send": 1, "db.drop": 0}) == []
    assert len(found.violations(89, {"web.search": 9})) == 2
    assert len(found.violations(0, {})) == 1


FLOW = """
flow "review" {
  agent Writer {
    tools: [search]
    retry: 2
    repeat until false {
      stake write() -> @Critic
    }
  }
  agent Critic {
    await draft <- @Writer
    when draft contains "x" {
      stake praise() -> @out
    } else {
      stake scold() -> @out
    }
    commit
  }
  deliver: save()
  budget: rounds(3)
}
"""


def test_an_agent_stakes_once_a_round():
    found = report(FLOW, ".slang")
    assert (found.plan.llm_calls, found.llm_requests) == (4, 3 * 22 + 3)
    assert found.plan.service_calls == {"save": 1, "search": 60}


def test_of_several_flows_the_dearest_counts():
    small = 'flow "small" { agent A { stake go() -> @out commit } }'
    assert report(small + FLOW, ".slang").plan.llm_calls == 4


def test_long_chains_neither_hang_nor_overflow():
    doubling = "".join(
        f"def f{n + 1}(x):\n    return f{n}(x) + f{n}(x + 1)\n" for n in range(300)
    )
    bounds = report(f"def f0(x):\n    return web.get(x)\n{doubling}f300(1)").plan
    assert bounds.service_calls == {"web.get": None}
    copies = "".join(f"x{n + 1} = x{n}\n" for n in range(1000))
    assert calls_in_loop("x1000", f"x0 = [1, 2]\n{copies}") == 2


@pytest.mark.parametrize("callback", ["web.get", "x -> web.get(x)"])
def test_a_name_of_the_hosts_may_be_a_list_with_builtin_methods(callback):
    calls = report(f"queue.map({callback})").plan.service_calls
    assert calls == {"queue.map": 1, "web.get": None}
    assert report("db.find(input.id)").plan.iterations == 0
