"""What bounds a prompt, what the plan says where nothing does, and the prices."""

import json
import sys
from pathlib import Path

import pytest

from slop_runtime import InputError, LLMReply
from slop_runtime.llm import prices as book
from slop_runtime.spec import prices
from slopc.analysis.plan import Pricing, plan
from slopc.cli import main
from slopc.pipeline import analyse
from tests.analysis.helpers import analysed
from tests.support import build

GOLDEN = Path(__file__).parents[2] / "golden"
PRICING = Pricing("m", {"m": (1, 10), "big": (100, 1000)})
HEAD = """===SERVICES===
Row = {id: int(min: 0, max: 999), title: string(max: 10), body: string}
db.rows() -> list(Row, max: 5)
team: string(max: 7)
===INPUT===
schema: {q: string(max: 100), text: string, tags: list(string(max: 3), max: 2), n: int}
===MAIN===
"""


def priced(source, suffix=".slop", pricing=PRICING, **settings):
    return plan(analysed(source, suffix, **settings), pricing)


def prompt_bytes(source):
    """Of the last call, which `ASK(x)` stands for."""

    def tokens(call):
        return priced(HEAD + source.replace("ASK(", call)).input_tokens

    return (tokens("llm.call(") - tokens('llm.call("" + "") or (')) // 3


@pytest.mark.parametrize(
    "source, size",
    [
        ('ASK("h\u00e9llo")', 6),
        ('ASK("Q: {input.q}")', 3 + 400),
        ("ASK(input.text[:50])", 200),
        ('ASK(str(web.get("u"))[:50])', 200),
        ("assert(len(input.text) <= 50)\nASK(input.text)", 200),
        ('ASK("{input.tags}")', 2 * (12 + 2) + 2),
        ("ASK(team)", 28),
        ('a = pause("?", schema: string(max: 9))\nASK(a)', 36),
        ('r = db.rows()[0]\nASK("{r.id}{r.title}")', 3 + 40),
        ('s = ""\nfor r in db.rows():\n    s += r.title\nASK(s)', 5 * 40 + 2),
        ('xs = []\nfor i in range(3):\n    xs.append("abc")\nASK("{xs}")', 3 * 5 + 2),
        ('ASK(llm.call("", max_tokens: 10))', 80),
        ('ASK(llm.call("", {a: enum(yes, no)}, max_tokens: 10).a)', 3),
    ],
)
def test_what_bounds_a_prompt(source, size):
    assert prompt_bytes(source) == size


@pytest.mark.parametrize(
    "source, line, message, hint",
    [
        ('llm.call("{input.text}")', 1, "`input.text` may be of any", "string(max: N)"),
        ('x = web.get("u")\nllm.call(x[:9])', 1, "`web.get(...)", "str(...)[:N]"),
        ("llm.call(db.rows()[0].body)", 1, ".body` may be of any", "===SERVICES==="),
        ('llm.call("{db.rows()}")', 1, "more than its listed fields", "only fields"),
        ('s = ""\nwhile go():\n    s += "x"\nllm.call(s)', 3, "repeated", "bound"),
        ('s = "x"\nfor i in [1, 2]:\n    s = s + s\nllm.call(s)', 3, "itself", "+="),
        ('llm.call("x", attachments: photos)', 1, "attachment", "attachment=TOKENS"),
        (
            'llm.ask({media_type: "image/png", url: "u"}, "?")',
            1,
            "attachment",
            "TOKENS",
        ),
        ('llm.complete("x")', 1, "any number of tools", "tools: []"),
        ('llm.complete("x", tools: ["db.rows"])', 1, "host's tools", "tool=BYTES"),
        ('llm.call("x", model: "mine")', 1, "price of `mine`", "--price mine=IN,OUT"),
        ('llm.call("x", model: input.q)', 1, "while the program runs", "name"),
        ('for x in xs:\n    llm.call("x")', 1, "number of rounds", "limit(N)"),
    ],
)
def test_a_hole_is_named(source, line, message, hint):
    found = priced(HEAD + source).as_json()
    assert found["cost"] is None
    assert any(
        (each["line"], message in each["message"], hint in each["hint"])
        == (line + HEAD.count("\n"), True, True)
        for each in found["unpriced"]
    ), found["unpriced"]


def test_an_int_with_no_range_is_as_long_as_a_schema_lets_in():
    source = '===INPUT===\nschema: {n: int}\n===MAIN===\nllm.call("{input.n}")'
    longest, sent = 1 - 2**13_288, []
    build(source).run({"n": longest}, llm=lambda request: sent.append(request) or "x")
    assert str(longest) in str(sent)
    assert prompt_bytes('ASK("{input.n}")') == len(str(longest))
    with pytest.raises(InputError, match="4,000 digits"):
        build(source).run({"n": longest - 1}, llm="echo")


def test_dollars_by_model_and_by_place():
    found = priced("""
    for i in range(2):
        if input.hard:
            llm.call("x", model: "big", max_tokens: 100)
        else:
            llm.call("x", max_tokens: 100)
    """)
    tokens = found.input_tokens
    assert found.cost == pytest.approx((tokens * 100 + 600 * 1000) / 1e6)
    assert found.by_model["big"]["cost"] == found.cost
    assert found.by_model["default"]["cost"] == pytest.approx(found.cost / 100)
    shares = {
        s.line: (f.llm_calls, f.cost / found.cost) for s, f in found.sites.items()
    }
    assert shares == {1: (2, 1), 3: (1, 0.5), 5: (1, pytest.approx(0.005))}
    assert found.violations(max_cost=found.cost) == []
    assert "above the ceiling of $0.5" in found.violations(max_cost=0.5)[0]


FLOW = 'flow "f" %s {\nagent A {\nstake go(%s) -> @out\ncommit\n}\n}'


def test_a_flow_sends_its_input():
    bare = priced(FLOW % ("", ""), ".slang")
    assert bare.cost and "no input" in bare.assumptions[0]
    for source in FLOW % ('(topic: "string")', ""), FLOW % ("", "topic"):
        (cause,) = priced(source, ".slang").unpriced
        assert "--assume input=" in cause.hint
        assumed = Pricing("m", PRICING.prices, {"input": 5000})
        assert priced(source, ".slang", assumed).input_tokens > 3 * 5000


def test_an_agent_that_is_called_counts_with_its_input():
    files = {
        "child.slop": '===MAIN===\nok = pause("?")\nemit(llm.call(input.q, max_tokens: 9))\nstop',
        "team.slang": FLOW % ('(topic: "string")', "topic"),
    }

    def report(size):
        source = f"""
        ===USE: ./child===
        ===USE: ./team===
        ===MAIN===
        for i in range(2):
            ran = child.run({{q: "{"x" * size}"}})
            team.run({{topic: ran.outputs[0] + "{"x" * size}"}})
        """
        return priced(source, loader=lambda path: files.get(path.rpartition("/")[2]))

    small, large = report(1), report(1001)
    assert (small.plan.llm_calls, small.plan.pauses) == (4, 2)
    assert large.input_tokens - small.input_tokens >= 4 * 3 * 1000


def test_a_person_in_a_flow_is_a_pause_and_a_hole():
    source = FLOW.replace("stake", "await x <- @Human\nstake") % ("", "x")
    found = priced(source, ".slang")
    assert (found.plan.pauses, found.cost) == (1, None)


def test_the_command(tmp_path, capsys):
    path = tmp_path / "a.slop"
    path.write_text('llm.call("x", max_tokens: 100)')

    def run(*flags):
        code = main(["plan", str(path), "--json", *flags])
        return code, json.loads(capsys.readouterr().out)

    code, found = run("--max-cost", "9")
    assert (code, found["cost"], found["unbounded"]) == (1, None, [])
    assert "--default-model" in found["unpriced"][0]["hint"]
    code, found = run("--default-model", "m", "--price", "m=0,10", "--max-cost", "$9")
    assert (code, found["cost"]) == (0, 0.003)


def test_the_list_is_named_and_a_cache_costs_more():
    pytest.importorskip("genai_prices")
    plain, cached = (
        priced(f'llm.call("x"{more})', pricing=Pricing("claude-sonnet"))
        for more in ("", ", cache: true")
    )
    assert plain.price_list.startswith("genai-prices ") and plain.price_list in str(
        plain
    )
    assert 0 < plain.cost < cached.cost


def test_without_the_list_a_cost_is_unknown(monkeypatch):
    monkeypatch.setitem(sys.modules, "genai_prices", None)
    monkeypatch.setattr(book, "_LISTED", {})
    prices.dearest_listed.cache_clear()
    source = 'llm.call("x", model: "claude-opus")'
    found = priced(source)
    prices.dearest_listed.cache_clear()
    assert found.cost is None and "install" in next(iter(found.unpriced)).hint
    result = build(source).run(llm=lambda request: LLMReply("a", 5, 5))
    assert (result.usage.cost, result.usage.unpriced_calls) == (0, 1)
    assert (
        "the cost is unknown" in result.warnings[0] and "install" in result.warnings[0]
    )


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.slang")), ids=lambda p: p.name)
def test_every_golden_flow_has_a_bound_once_its_input_and_tools_have(path):
    pricing = Pricing(assume={"input": 2000, "tool": 2000})
    assert plan(analyse(path.read_text(), str(path)), pricing).input_tokens
