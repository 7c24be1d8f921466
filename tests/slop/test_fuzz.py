"""Any text gives a module that imports, or a CompileError in the language's words."""

import re

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from slopc import CompileError, compile_source, ir
from slopc.ir.printer import print_module
from slopc.pipeline import import_code, lower
from slopc.slop import parse_tree
from slopc.source.context import Context

PROGRAMS = [
    'n = 1\nfor i, x in [1, 2] with limit(n), rate(9/s):\n    n += x\nemit("{n}", a: n)\n',
    "fn f(a, b = 2) {\n  if a > b { return a } else if a { b } else { stop }\n}\nf(1)\n",
    "r = match input?.k:\n  1 | 2 -> none\n  {a: [v, _]} if v -> v\n  go -> emit(1)\nr\n",
    "try:\n  web-x.get-y(from: 1)[1:]\ncatch Bad as e:\n  pass\ncatch error: error(1)\n",
    "s = {a: list(int(min: 1))?, b: enum(x, if)}\nr = llm.call('''\n p\n ''', s)\n",
    "xs = [1]\n  | map(|x| x ** -2)\n  | filter((x) -> not x)\nm = {k: 1 for k in xs}\n",
    "while true {\n  a, m.b = 1, {2}\n  x: int = pause 'ok'\n  if a: break\n}\n",
    '===SOURCE: g===\nid: "a/g@v1"\nuses: {}\n---\ndef f(x):\n  x\n===USE: a/g===\n'
    "===INPUT===\nschema: {a: int}\n===MAIN===\nemit(g.f(input.a))\n",
]
PIECES = [
    *"if elif else for in with while def fn try catch as match emit return stop break "
    "continue pass pause and or not true none x y f input llm.call schema: enum list int "
    "limit rate error _ a-b ( ) [ ] { } () [] {} , : ; = += == < + - * / ** | -> . ?. ?[ ? "
    '... 1 2.5 30s " \' """ "{x}" \'{\' \\ # // é “ ===MAIN=== ---'.split(),
    *["\n", "\n", "\n  ", "\n    ", "\n\t", " ", "\0"],
]
quick = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=400,
    suppress_health_check=list(HealthCheck),
)


def cut(program):
    return re.findall(r"\w+|\n *|->|.", program)


@st.composite
def mutated_programs(draw):
    pieces = cut(draw(st.sampled_from(PROGRAMS)))
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(pieces)))
        new = draw(st.lists(st.sampled_from(PIECES + pieces), max_size=2))
        pieces[at : at + draw(st.integers(0, 2))] = new
    return "".join(pieces)


def check(source):
    try:
        code = compile_source(source, loader={}.get)
    except CompileError as error:
        assert 1 <= error.line <= source.count("\n") + 1
        assert not re.search(r"_[A-Z]{3}|LPAR|DEDENT|\$END|Token", error.message)
        return
    assert callable(import_code(code, "fuzzed").run)
    module = lower(source, "agent.slop", Context({}.get))
    nodes = list(ir.walk(module.entries[0].function))
    assert len(set(nodes)) == len(nodes)
    assert print_module(module) and parse_tree(source, "agent.slop")


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.sampled_from(["", " "]))
def test_token_soup(pieces, gap):
    check(gap.join(pieces))


@quick
@given(mutated_programs())
def test_mutated_programs(source):
    check(source)


@settings(quick, max_examples=100)
@given(st.sampled_from(PROGRAMS), st.randoms(use_true_random=False))
def test_no_comment_is_lost(program, random):
    lines, count = [], 0
    for line in program.replace("'''\n p\n '''", "\n'p'\n").split("\n"):
        for text in (" " * random.randint(0, 6), line):
            if random.random() < 0.5:
                text, count = f"{text} # note {count}.", count + 1
            lines.append(text)
    printed = print_module(lower("\n".join(lines), "agent.slop", Context({}.get)))
    assert sorted(map(int, re.findall(r"# note (\d+)", printed))) == list(range(count))
