"""What a policy lets through, and what it says of the rest."""

import re
from pathlib import Path

import pytest

from slopc.analysis.plan import plan
from slopc.analysis.policy import Policy, violations
from slopc.facts.sources import state
from slopc.pipeline import analyse
from slopc.project import read_project

GOLDEN = Path(__file__).parents[2] / "golden"
MAIL = {"trusted": ("input", "choice"), "protect": ("mail.send.to",)}
START = """\
known = ["ann", "bo"]
r = llm.call(web.fetch(), schema: {to: string, cc: list(string), n: int, up: int(min: 0)})
to = r.to
"""


def found(source, filename="agent.slop", **policy):
    return violations(analyse(source, filename), Policy(**policy))


def codes(source, **policy):
    return [each.code for each in found(source, **policy)]


def program(code):
    return START + re.sub(r"SEND\((.*?)\)$", r"mail.send(to: \1)", code, flags=re.M)


ASK = 'pause("Send to {to}?", schema: bool)'
CLEARED = [
    "if to == input.boss: SEND(to)",
    "if input.boss != to: stop\nSEND(to)",
    "if to in known: SEND(to)",
    "if r.to in known: SEND(r.to)",
    'if r["to"] not in {ann: 1}: error("no")\nSEND(r.to)',
    'if to == "a" or to == "b": SEND(to)',
    'if to not in known: to = "ann"\nSEND(to)',
    'if r.to not in known: r.to = "ann"\nSEND(r.to)',
    "assert(to in known)\nSEND(to)",
    "if known.contains(to): SEND(to)",
    "ok = to in known\nif ok: SEND(to)",
    'SEND(to if to in known else "ann")',
    'match to:\n    "ann" | "bo" -> SEND(to)',
    "for a in r.cc:\n    if a not in known: continue\n    SEND(a)",
    "SEND(r.cc | filter(a -> a in known))",
    "SEND([a for a in r.cc if a in known])",
    'if to in known: SEND("<" + upper(to) + ">")',
    "def is_known(a): a in known\nif is_known(to): SEND(to)",
    "def need(a):\n    if a not in known: stop\nneed(r.to)\nSEND(r.to)",
    "def send(a): SEND(a)\nif to in known: send(to)",
    "def send(a):\n    if a in known: SEND(a)\nsend(to)",
    "if r.to in known:\n    r.note = 1\n    r.cc.append(to)\n    SEND(r.to)",
    "if has_key(input.people, to): SEND(to)",
    "if r.to in known: SEND(to)",
    "def send(m): SEND(m.to)\nif r.to in known: send(r)",
    "def send(m): SEND([m.to, m.n])\nif r.to in known and 0 < r.n < 5: send(r)",
    f"match {ASK}:\n    true -> SEND(to)",
    "if to in known: SEND(r.to)",
    "if all(r.cc, a -> a in known): SEND(r.cc)",
    "if all(a in known for a in r.cc): SEND(r.cc[0])",
    "if any(r.cc, a -> a not in known): stop\nSEND(r.cc)",
    # Numbers
    "if abs(r.n) <= 5: SEND(r.n)",
    "x = float(to)\nif not (0 <= x <= 5): stop\nSEND(x)",
    "x = int(to)\nif x < 0 or x > 5: stop\nSEND(x)",
    "x = llm.call(to, schema: {x: float}).x\nif x < 0 or x > 5: stop\nSEND(x)",
    "SEND(max(0, min(5, float(to))))",
    "SEND(min(max(r.n, 0), input.most))",
    "if 0 <= r.n <= 5: SEND(r.n)",
    "if r.n < 0 or r.n > input.most: stop\nSEND(r.n)",
    "if r.up < 9: SEND(r.up * 100)",
    "n = r.n\nif n < 0: stop\nm = n\nif m < 5: SEND(m)",
    "SEND(min(r.up, 9))",
    "SEND(max(0, min(9, r.n)))",
    "SEND(llm.call(to, schema: {n: float(min: 0, max: 9)}).n)",
    # People
    f"if {ASK}: SEND(to)",
    f"yes = {ASK}\nif not yes: stop\nSEND(to)",
    f"if {ASK} == true: SEND(to)",
    f"if to in known or {ASK}: SEND(to)",
    "if pause({mail: r}, schema: bool): SEND(r.to)",
    "def ask(q): pause(q, schema: bool)\nif ask(to): SEND(to)",
    "SEND([a for a in r.cc if pause(a, schema: bool)])",
    'q = "To " + to\nif pause(q, schema: bool): SEND(to)',
    'def ask(q):\n    y = pause(q, schema: bool)\n    y\nif ask("To {to}?"): SEND(to)',
    'def ask(m):\n    y = pause("To {m.to}?", schema: bool)\n    y\nif ask(r): SEND(r.to)',
    f"ok = false\nif r.n: ok = {ASK}\nif ok: SEND(to)",
    f"ok = false\nwhile not ok with limit(3):\n    to = llm.call(to)\n    ok = {ASK}\nif ok: SEND(to)",
    'ok = pause("To " + join(r.cc, ", "), schema: bool)\nif ok: SEND(r.cc)',
    "def send(m): SEND(m.to)\nif pause(r, schema: bool): send(r)",
    "xs = []\nxs.append(to)\nif pause(xs, schema: bool):\n    for x in xs: SEND(x)",
]
NOT_CLEARED = [
    "SEND(to)",
    "if to != input.boss: SEND(to)",
    "if to == r.cc[0]: SEND(to)",
    "if to in r.cc: SEND(to)",
    'if to in "ann bo": SEND(to)',
    "if to in input.people: SEND(to)",
    "known.append(to)\nif to in known: SEND(to)",
    "if to in known or r.n: SEND(to)",
    "if to in known: pass\nSEND(to)",
    "if lower(to) in known: SEND(to)",
    "if to in known:\n    to = r.cc[0]\n    SEND(to)",
    "if to in known:\n    to += r.cc[0]\n    SEND(to)",
    "if to in known:\n    for a in r.cc:\n        SEND(to)\n        to = a",
    "def spoil(): to += r.to\nif to in known:\n    spoil()\n    SEND(to)",
    "s = r\nif r.to in known:\n    s.to = r.cc[0]\n    SEND(r.to)",
    "def spoil(m): m.update({to: m.cc[0]})\nif r.to in known:\n    spoil(r)\n    SEND(r.to)",
    "if r.cc[0] in known:\n    r.cc.reverse()\n    SEND(r.cc[0])",
    "ok = to in known\nto = r.cc[0]\nif ok: SEND(to)",
    "try: assert(to in known)\ncatch: pass\nSEND(to)",
    "def is_known(a):\n    a = 1\n    a in known\nif is_known(to): SEND(to)",
    "def send(a): SEND(a)\nif to in known: send(to)\nsend(r.to)",
    "for a in r.cc with parallel(2):\n    r.to = a\n    if r.to in known:\n        sleep(1)\n        SEND(r.to)",
    "r.to = r.cc[0]\nif r.to in known: SEND(to)",
    "s = r\ns.to = r.cc[0]\nif to in known: SEND(r.to)",
    "if r.n: to = r.cc[0]\nif r.to in known: SEND(to)",
    "xs = r.cc\nif pause(xs, schema: bool):\n    xs.append(to)\n    SEND(r.cc)",
    "if any(r.cc, a -> a in known): SEND(r.cc)",
    "if all(r.cc, a -> a in known or r.n): SEND(r.cc)",
    "if all(a in known for a in r.cc if a): SEND(r.cc)",
    "if all(r, a -> a in known): SEND(r)",
    "if all(r.cc, a -> a in known):\n    r.cc.append(to)\n    SEND(r.cc)",
    'xs = ["ann", to]\nxs.pop(0)\nSEND(xs[0])',
    "if abs(r.n) >= 5: SEND(r.n)",
    "x = float(to)\nif x < 0 or x > 5: stop\nSEND(x)",
    "x = web.get()\nif abs(x) > 5: stop\nSEND(x)",
    "SEND(max(min(float(to), 5), 0))",
    "SEND(min(9, r.up, key: v -> -v))",
    "def send(m): SEND(m.cc)\nif r.to in known: send(r)",
    "def send(m): SEND(m)\nif r.to in known: send(r)",
    "def send(m): SEND(m.n)\nif r.n < 5: send(r)",
    "def send(m): SEND(m.to)\nif r.to in r.cc: send(r)",
    "def send(m):\n    r.to = m.cc[0]\n    SEND(m.to)\nif r.to in known: send(r)",
    "def send(m):\n    r.cc.append(to)\n    SEND(m.cc)\nif r.cc == known: send(r)",
    f"match {ASK}:\n    false -> SEND(to)",
    'llm.call("Go", guards: [v -> mail.send(to: v)])',
    "if r.n <= 5: SEND(r.n)",
    "if 0 <= r.n <= r.up: SEND(r.n)",
    "if r.n > 0: SEND(min(r.n * -1, 5))",
    "if r.up < 5: SEND(r.up - r.n)",
    'if "a" <= to <= "z": SEND(to)',
    "if input.low <= to <= input.high: SEND(to)",
    f"{ASK}\nSEND(to)",
    f"if not {ASK}: SEND(to)",
    'if pause("Send to {to}?"): SEND(to)',
    'if pause("Send to {to}?", schema: string): SEND(to)',
    'if pause("Send?", schema: bool): SEND(to)',
    'if pause("Send to {to[:5]}?", schema: bool): SEND(to)',
    'q = "To {to}"\nto = r.cc[0]\nif pause(q, schema: bool): SEND(to)',
    "q = [to]\nq.clear()\nif pause(q, schema: bool): SEND(to)",
    "xs = []\nif pause(xs, schema: bool):\n    xs.append(to)\n    SEND(xs)",
    "m = {}\nif pause(m, schema: bool):\n    n = m\n    m.to = to\n    SEND(n.to)",
    f"yes = {ASK}\nif r.n: yes = true\nif yes: SEND(to)",
    f"ok = false\nfor a in r.cc:\n    if ok: SEND(to)\n    ok = {ASK}\n    to = a",
    f"ok = false\nfor a in r.cc:\n    to = a\n    if r.n: continue\n    ok = {ASK}\nif ok: SEND(to)",
    f"ok = false\nif r.n: ok = {ASK}\nif not ok: SEND(to)",
    f"def ask():\n    if r.n: return true\n    y = {ASK}\n    y\nif ask(): SEND(to)",
]  # fmt: skip


@pytest.mark.parametrize("code", CLEARED)
def test_a_cleared_value_passes(code):
    assert codes(program(code), **MAIL) == []


@pytest.mark.parametrize("code", NOT_CLEARED)
def test_any_other_does_not(code):
    assert codes(program(code), **MAIL) == ["K604"]


@pytest.mark.parametrize(
    "kind, expected", [("float", ["K604"]), ("int", []), ("decimal", [])]
)
def test_a_service_may_answer_nan(kind, expected):
    code = "x = web.get()\nif x < 0 or x > 5: stop\nmail.send(to: x)"
    source = f"===SERVICES===\nweb.get() -> {kind}\n===MAIN===\n{code}"
    assert codes(source, **MAIL) == expected


def test_past_its_bound_on_work_the_trace_gives_every_source(monkeypatch):
    source = program(
        f'mail.send(to: team)\nif {ASK}: pay.out(1)\nllm.complete("Go", tools: ["read"])\n'
        "def run(f): f(to)\nrun(notify)"
    )
    exact = plan(analyse(source, "agent.slop")).data_flows
    monkeypatch.setattr(state, "MAX_WORK", 20)
    monkeypatch.setattr(state, "WORK_PER_NODE", 0)
    rows = plan(analyse(source, "agent.slop")).data_flows
    for row, sources in exact.items():
        assert {*sources, "llm", "team"} <= set(rows.get(row) or rows["*.*"])
    first = found(source, **MAIL)[0]
    assert (first.code, first.line) == ("K604", 4) and "too tangled" in first.hint
    assert [each.line for each in found(source, confirm=("pay.out",))] == [7]


def test_a_violation_shows_its_path_and_the_ways_out():
    source = program("def send(a):\n    SEND(a)  # slopc: ignore[K604]\nsend(to)")
    source = source.replace("SEND(a)", "mail.send(to: a)")
    (each,) = found(source, **MAIL)
    assert (each.severity, each.line) == ("error", 5)
    assert "`mail.send.to` is protected, but `llm` and `web.fetch`" in each.message
    path = each.hint.split("from `web.fetch`")[1]
    assert re.findall(r"agent.slop:(\d+)", path) == ["2", "3", "6", "5"]
    assert "schema: bool" in each.hint and "`waive`" in each.hint


def test_trusted_clears_and_waive():
    source = program("SEND(contacts.find(name: to))")
    trusted = {**MAIL, "trusted": ("contacts.*",)}
    assert codes(source, **trusted) == ["K604"]
    assert codes(source, **trusted, clears=("contacts.find",)) == []
    assert codes(source, **MAIL, clears=("contacts.find",)) == ["K604"]
    assert codes(source, **MAIL, waive={"mail.send.to": "why"}) == []
    assert codes(source, **MAIL, waive={"mail.send.cc": "why"}) == ["K604"]


def test_only_what_is_listed_is_trusted():
    picked = program("SEND(known[r.n])")
    assert codes(picked, **MAIL) == []
    assert codes(picked, protect=("mail.send",), trusted=("input",)) == ["K604"]
    assert codes("mail.send(to: input.to)", protect=("mail.*",)) == ["K604"]


@pytest.mark.parametrize(
    "code, expected",
    [
        ("mail.send(to: input.to, text: to)", []),
        ("mail.send(input.to)", ["K605"]),
        ("mail[input.how](to: to)", ["K604"]),
        ("__mcp_call__(input.server, input.tool, {to: to})", ["K604"]),
        ('__mcp_call__("mail", "send", r)', ["K604"]),
        ('tools.call("mail.send", {to: input.to, text: to})', []),
        ('llm.complete("Go", tools: ["mail.send"])', ["K604"]),
        ('llm.complete("Go", tools: input.tools)', ["K604"]),
        ('llm.complete("Go", tools: ["mail.read"])', []),
    ],
)
def test_each_way_to_make_the_call(code, expected):
    assert codes(START + code, **MAIL) == expected


def test_a_flow_is_held_to_the_policy_too():
    flow = 'flow "f" { agent A { tools: [send] stake go() commit } deliver: post(to: to || "", text: A) }'
    for policy, expected in [
        (MAIL, ["K604"]),  # A bare name finds an MCP server's tool.
        ({"trusted": ("input",), "protect": ("post.to",)}, []),
        ({"trusted": ("input",), "protect": ("post.text",)}, ["K604"]),
        ({"confirm": ("send", "post")}, ["K606", "K606"]),
        ({"allow": ("send",)}, ["K601"]),
    ]:
        assert codes(flow, filename="f.slang", **policy) == expected


YES = 'pause("Sure?", schema: bool)'


@pytest.mark.parametrize(
    "code, passes",
    [
        (f"if {YES}: pay.out()", True),
        (f"if not {YES}: stop\nfor x in [1]: pay.out()", True),
        (f"def go(): pay.out()\nif {YES}: map([1], x -> go())", True),
        (f"def need():\n    if not {YES}: error('no')\nneed()\npay.out()", True),
        (f"yes = {YES}\nyes and pay.out()", True),
        ("pay.out()", False),
        (f"{YES}\npay.out()", False),
        (f"if input.small or {YES}: pay.out()", False),
        (f"if {YES}: pass\nelse: pay.out()", False),
        ('if pause("Sure?"): pay.out()', False),
        (f"def go(): pay.out()\nif {YES}: go()\ngo()", False),
        (f"def go(): pay.out()\nf = go\nif {YES}: f = go\nf()", False),
        (f"try:\n    if not {YES}: error('no')\ncatch: pass\npay.out()", False),
        (f"for x in input.xs:\n    if not {YES}: stop\npay.out()", False),
        (f'if {YES}: llm.complete("Go", tools: ["pay.out"])', False),
        ('models.chat([], tools: ["pay.out"])', False),
        ('llm.call("Go", guards: [pay.out])', False),
        ('llm.call("Go", guards: [{check: pay.out}])', False),
        ("llm.call([pay.out], guards: [v -> true])", True),
    ],
)
def test_confirm(code, passes):
    assert codes(code, confirm=("pay.out",)) == ([] if passes else ["K606"])


@pytest.mark.parametrize(
    "code, policy, expected",
    [
        ("crm.get()\nlog.info(1)", {"allow": ("crm.*",)}, []),
        ("crm.get()\ncrm.drop()\nnotify()", {"allow": ("crm.get",)}, [("K601", 2), ("K601", 3)]),
        ("crm[input.how]()", {"allow": ("*",)}, [("K601", 1)]),
        ('llm.complete("Go")', {"allow": ("read",)}, [("K601", 1)]),
        ('llm.complete("Go", tools: ["read"])', {"allow": ("read",)}, []),
        ('llm.call("a", model: "m")\nllm.call("b")', {"models": ("m",)}, [("K602", 2)]),
        ('llm.call("a", model: input.m)', {"models": ("m", "default")}, [("K602", 1)]),
        ('emit(1)\nllm.call("a")', {"max_llm_calls": 2}, [("K603", 2)]),
        ('llm.call("a")', {"max_llm_calls": 3}, []),
        ("for x in [1, 2]:\n    pay.out()", {"max_service_calls": {"pay.out": 1}}, [("K603", 2)]),
        ("pay.out()\npay.out()", {"max_service_calls": {"pay.*": 1}}, [("K603", 1)]),
        ('llm.call("a", model: "unheard-of")', {"max_cost": 1000}, [("K603", 1)]),
        ("emit(1)", {"max_cost": 0}, []),
    ],
)  # fmt: skip
def test_reach_and_ceilings(code, policy, expected):
    assert [(each.code, each.line) for each in found(code, **policy)] == expected


def test_the_golden_agents_pass_their_policy_but_for_its_waivers():
    file = GOLDEN / "pyproject.toml"
    project = read_project(file.read_text(encoding="utf-8"), str(file))
    waived = set()
    for path in [*GOLDEN.glob("*.slop"), *GOLDEN.glob("*.slang")]:
        analysis = analyse(path.read_text(encoding="utf-8"), str(path))
        policy = project.policy_for(str(path))
        assert violations(analysis, policy) == []
        if violations(analysis, Policy(**{**vars(policy), "waive": {}})):
            waived.add(path.stem)
    assert waived == {"guardrails"}
