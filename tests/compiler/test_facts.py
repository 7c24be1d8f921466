"""What the facts say of order, exits, types and sizes, asked directly."""

from itertools import count
from math import inf
from textwrap import dedent

import pytest

from slopc import ir
from slopc.analysis.check import check
from slopc.analysis.plan import plan
from slopc.facts.inference import types as t
from slopc.facts.inference.store import Store
from slopc.facts.program import Facts
from slopc.facts.sizes.bounds import Sizes
from slopc.ir.control_flow import ways_out
from slopc.pipeline import analyse
from tests.support import build


def facts_of(source, promised=None):
    order = analyse(dedent(source), "main.slop").facts.order
    return Facts(order, promised=promised and promised(order.tree))


def emitted(facts):
    emits = sorted(facts.tree.nodes(ir.Emit), key=lambda node: node.span)
    return [node.args[0] for node in emits]


def kinds(source):
    facts = facts_of(source)
    return [facts.type_of(value).kinds for value in emitted(facts)]


@pytest.mark.parametrize(
    "source, lines",
    [
        ("x = 1\nx = 2\nemit(x)\nx = 3", {2}),
        ("x = 1\nif input.a:\n  x = 2\nemit(x)\nx = 3", {1, 3}),
        ("x = 1\nif input.a:\n  x = 2\nelse:\n  x = 3\nemit(x)", {3, 5}),
        ("x = 1\nif input.a:\n  x = 2\n  stop\nemit(x)", {1}),
        ("x = 1\nif input.a:\n  x = 2\n  error('no')\nemit(x)", {1}),
        ("x = 1\nfor i in input.a:\n  emit(x)\n  x = 2\n  x = 3\nx = 4", {1, 5}),
        ("x = 1\nfor i in input.a:\n  x = 2\n  if i: continue\n  x = 3\nemit(x)", {1, 3, 5}),
        ("x = 1\nwhile true:\n  x = 2\n  if input.a: break\n  x = 3\nemit(x)", {3}),
        ("x = 1\ntry:\n  x = 2\n  a.b()\n  x = 3\ncatch:\n  emit(x)\nx = 4", {1, 3, 5}),
        ("x = 1\ntry:\n  x = 2\n  x = 3\ncatch:\n  x = 4\nemit(x)", {4, 6}),
        ("x = 1\nmatch input.a:\n  1 -> x = 2\n  _ -> x = 3\nemit(x)", {3, 4}),
        # A function may run at any time, and so may another round.
        ("x = 1\ndef f():\n  emit(x)\nx = 2\nf()", {1, 4}),
        ("x = 1\ndef f():\n  x += 1\nx = 2\nf()\nemit(x)", {1, 3, 4}),
        ("x = 1\nfor i in input.a with parallel(2):\n  x += a.b()\nx = 2\nemit(x)", {1, 3, 4}),
    ],
)  # fmt: skip
def test_the_assignments_that_reach_a_read(source, lines):
    facts = facts_of(source)
    (read,) = emitted(facts)
    assert {each.site.span.line for each in facts.order.reaching(read)} == lines


@pytest.mark.parametrize(
    "body, ways",
    [
        ("emit(1)", {"next"}),
        ("if input.a: stop", {"next", "stop"}),
        ("while true:\n  for i in input.a: break", set()),
        ("while true:\n  if input.a: break", {"next"}),
        ("try:\n  stop\ncatch:\n  emit(1)", {"next", "stop"}),
        ("stop\nemit(1)", {"stop"}),
    ],
)
def test_the_ways_out_of_a_block(body, ways):
    (entry,) = facts_of(f"{body}\nlast = 0").tree.entries
    assert ways_out(entry.body) == ways


GIVING_UP = """
    def fail(why):
        emit(why)
        stop
    def give_up():
        fail("no")
    def perhaps(n):
        if n: give_up()
    if input.a:
        x = 1
    else:
        give_up()
    perhaps(x)
"""


def test_a_function_that_always_stops_never_returns():
    never = facts_of(GIVING_UP).exits.never_returning
    assert {function.name for function in never} == {"fail", "give_up"}


def test_a_variable_is_set_if_the_other_branch_never_returns():
    def codes(source):
        return [each.code for each in check(analyse(dedent(source), "main.slop"))]

    assert codes(GIVING_UP) == []
    assert codes(GIVING_UP.replace("stop", "pass")) == ["K204"]


def test_a_read_has_the_type_of_what_reaches_it():
    source = 'x = none\nemit(x)\nx = "a"\nemit(x)\nif input.a: x = 1\nemit(x)'
    assert kinds(source) == [t.NONE, t.STR, t.STR | t.INT]


MIXED = t.NONE | t.INT | t.STR | t.LIST


@pytest.mark.parametrize(
    "test, held, failed",
    [
        ("x", MIXED & ~t.NONE, MIXED),
        ("not x", MIXED, MIXED & ~t.NONE),
        ("x == none", t.NONE, MIXED & ~t.NONE),
        ("none != x", MIXED & ~t.NONE, t.NONE),
        ("is_string(x)", t.STR, MIXED & ~t.STR),
        ('type(x) != "list"', MIXED & ~t.LIST, t.LIST),
        ("is_int(x) or is_list(x)", t.INT | t.LIST, t.NONE | t.STR),
        ("x != none and input.b", MIXED & ~t.NONE, MIXED),
        ("len(x)", MIXED, MIXED),
    ],
)
def test_a_test_narrows_the_type_in_each_branch(test, held, failed):
    source = f"""
        x = [none, 1, "a", []][input.a]
        if {test}:
            emit(x)
        else:
            emit(x)
        emit(x)
    """
    assert kinds(source) == [held, failed, MIXED]


def test_a_variable_that_a_function_changes_is_not_narrowed():
    source = "x = 1\ndef f():\n  x += 0.5\nif is_int(x):\n  f()\n  emit(x)"
    assert kinds(source) == [t.NUMBER]


def test_a_counter_is_bounded_by_the_test_of_its_loop():
    facts = facts_of("n = 0\nwhile n < 30:\n  emit(n)\n  n += 1\nemit(n)")
    inside, after = map(facts.type_of, emitted(facts))
    assert (inside.low, inside.high, after.low) == (0, 29, 30)


def test_a_promised_answer_flows_on():
    def promised(tree):
        shape = ir.ListShape(ir.ScalarShape("string"))
        return dict.fromkeys(tree.nodes(ir.ServiceCall), shape)

    facts = facts_of("def f(xs): xs[0]\nemit(f(a.b()))", promised)
    assert facts.type_of(emitted(facts)[0]).kinds == t.STR


def test_a_length_comes_from_the_assignments_that_reach():
    facts = facts_of("""
        xs = input.a
        emit(xs)
        if input.b:
            xs = take(xs, 3)
        else:
            xs = [1, 2, 3, 4]
        emit(xs)
    """)
    assert list(map(Sizes(facts).length, emitted(facts))) == [inf, 4]


def test_a_bound_is_kept_through_any_number_of_assignments():
    source = "xs = [1, 2]\n" + "xs = reversed(xs)\n" * 4500 + "for x in xs: a.b(x)"
    assert plan(analyse(source, "main.slop")).plan.service_calls == {"a.b": 2}


def test_a_place_in_the_source_leads_to_its_type_and_its_assignment():
    facts = facts_of('x = 1\nx = "a"\nemit(len(x) + 1)')
    [read] = (n for n in facts.tree.nodes(ir.Name) if n.span[1:3] == (3, 10))
    assert facts.type_of(read).kinds == t.STR
    assert [each.site.span.line for each in facts.order.reaching(read)] == [2]


@pytest.mark.parametrize(
    "result, use",
    [
        ("x + {n}", 'emit(table["k{n}"]({n}))'),
        ("x + {n}", "emit(table[input.k{n}]({n}))"),
        ("table[x.kind](x.next) if x.next else {n}", "emit(f{n}(input))"),
    ],
)
def test_the_work_on_a_dispatch_table_grows_with_its_size(result, use, monkeypatch):
    def writes(size):
        lines = [f"def f{n}(x): return {result.format(n=n)}" for n in range(size)]
        lines.append(f"table = {{{', '.join(f'k{n}: f{n}' for n in range(size))}}}")
        lines += [use.format(n=n) for n in range(size)]
        counter = count()
        monkeypatch.setattr(Store, "write", lambda *a: (next(counter), write(*a)))
        analyse("\n".join(lines), "main.slop")
        return next(counter)

    write = Store.write
    assert writes(160) < 5 * writes(40)


def test_a_call_through_a_large_table_passes_values_and_waits():
    lines = [f"def f{n}(x): return x / 2" for n in range(30)]
    lines.append("def last(x): return api.echo(x) / 2")
    lines.append(f"table = [{', '.join(f'f{n}' for n in range(30))}, abs, last]")
    lines.append("emit([table[0](7), table[1](7.0), table[-2](-7), table[-1](-7)])")
    services = {"api": {"echo": lambda value: value}}
    assert build("\n".join(lines)).run(services=services).outputs == [[3, 3.5, 7, -3]]
