"""The guards that the compiler inserts, and the depth of programs that it takes."""

import pytest

import slopc
from slop_runtime import LimitExceeded, Limits
from tests.support import build, outputs


@pytest.mark.parametrize("infer", [True, False])
@pytest.mark.parametrize(
    ("source", "iterations"),
    [
        ("for a in range(3):\n  for b in range(2000):\n    x = b", 6003),
        ("for a in range(3):\n  for b in range(2000):\n    if b == 9: break", 33),
        (
            "for a in [1]:\n  try:\n    for b in range(-5, 2000): 1 / b\n  catch: pass",
            7,
        ),
        ("n = 0\nwhile n < 7:\n  n += 1", 7),
        ("for a in [1]: sorted(range(50) | map(n -> n), n -> -n)", 101),
        ("def f(n):\n  if n: f(n - 1)\nf(4)", 5),
        (
            "def f(n):\n  if n:\n    f(n - 1)\n    f(n - 1)\nf(9)\nfor a in [1]: f(1)",
            1027,
        ),
        (
            "xs = [1, 2, 3]\nt = 0\nfor a in range(2000):\n  for b in xs: t += b\n"
            "  if any(xs, n -> n == 2): t += len(xs | filter(n -> n > 1))",
            2000 * (1 + 3 + 2 + 3),
        ),
    ],
)
def test_iterations_are_counted_exactly(source, iterations, infer):
    module = build(source, infer=infer)
    assert (
        module.run(limits=Limits(iterations=iterations)).usage.iterations == iterations
    )
    with pytest.raises(LimitExceeded):
        module.run(limits=Limits(iterations=iterations - 1))


@pytest.mark.parametrize(
    "call", ["down(n - 1)", "[down][0](n - 1)", "map([n - 1], down)"]
)
def test_recursion_stops_at_the_depth_limit_on_the_line_of_the_call(call):
    module = build(f"def down(n):\n    if n > 1:\n        {call}\ndown(input.n)")
    assert module.run({"n": 200}).status == "completed"
    assert module.run({"n": 1500}, limits=Limits(depth=None)).status == "completed"
    with pytest.raises(LimitExceeded) as failure:
        module.run({"n": 201})
    assert (failure.value.limit, failure.value.line) == ("depth", 3)


@pytest.mark.parametrize(
    "growth",
    [
        "s += s",
        "s = '<{s}>'",
        "m.s = m.s + m.s",
        "xs = ['{xs}{xs}']",
        "s = twice(s)",
        "s = upper(s + s)",
        "s = s.replace('x', 'xx')",
        "input.s = '{input.s}{input.s}'",
        "m = {'{m}{m}': 1}",
        "xs = xs + xs",
    ],
)
def test_a_value_that_feeds_its_own_growth_is_stopped(growth):
    opening = "s = 'x'\nm = {s: s}\nxs = [s]\ntwice = t -> t + t\n"
    with pytest.raises(LimitExceeded) as failure:
        outputs(f"{opening}while true:\n    {growth}", limits=Limits(value_size=5000))
    assert failure.value.limit == "value_size"


@pytest.mark.parametrize(
    "growth", ["n = n * n", "n = n + n", "n *= 3", "m.n *= m.n", "n = n ** 2"]
)
def test_an_integer_that_feeds_its_own_growth_is_stopped(growth):
    source = f"n = 2 ** 1048000\nm = {{n: 3}}\nfor i in range(5000):\n    {growth}"
    with pytest.raises(LimitExceeded, match="bits") as failure:
        outputs(source)
    assert failure.value.line == 4


def test_guards_that_are_proved_needless_are_left_out():
    source = "t = 0\nfor i in range(9):\n    t += i * i\n    label = 'n{i}: {t}'"
    code = slopc.compile_source(source)
    assert "slop_runtime.ops" not in code and "too_large" not in code


def nested(header, depth, *body):
    lines = [" " * level + header.format(level) for level in range(depth)]
    return "\n".join([*lines, *(" " * depth + line for line in body)]) + "\n"


@pytest.mark.parametrize(
    ("source", "result"),
    [
        (
            "t = 0\n"
            + nested("for i{} in [1]:", 45, "t += 1", "last = i0")
            + "emit(t + last)",
            2,
        ),
        (nested("for i{} in [7, 8]:", 40, "emit(i3)", "return"), 7),
        (nested("while true:", 30, "emit(1)", "stop"), 1),
        ("x = input.x\nemit(0 * 0" + " + x" * 600 + ")", 600),
        ("emit([y for y in concat([], [0]" + " | map(x -> x + 1)" * 100 + ")])", [100]),
        (
            "x = input.x\nemit("
            + "x + (x * -(" * 22
            + "1"
            + (" + x" * 10 + "))") * 22
            + ")",
            1,
        ),
        (
            "if 0: pass\n"
            + "".join(f"elif {n} == 390: emit({n})\n" for n in range(400)),
            390,
        ),
        ('emit(len("' + "ab\\n" * 30_000 + '"))', 90_000),
    ],
    ids=range(8),
)
def test_pythons_own_limits_on_nesting_do_not_leak(source, result):
    assert outputs(source, {"x": 1}) == [result]


def test_the_plan_covers_the_longest_row_of_a_long_table():
    source = "for row in [[1, 2, 3]" + ", [1]" * 20 + "]:\n  for n in row: api.get(n)"
    assert build(source).PLAN.service_calls == {"api.get": 21 * 3}


GROWING = """\
===SERVICES===
pages.all() -> list(string)
pages.few() -> list(string, max: 5)
===MAIN===
docs = pages.all()
doc = {text: docs[0]}
xs = []
"""
PAGES = {"pages": {"all": lambda: ["x" * 100] * 5, "few": lambda: ["x"]}}


@pytest.mark.parametrize(
    "filling",
    [
        "xs = [doc.text for n in range(50)]",
        "xs = [d for n in range(10) for d in docs]",
        "for n in range(50): xs.append(doc.text.strip())",
        "for n in range(10):\n    for d in docs: xs.append(d)",
        "for n in range(10): xs += docs",
        "def add(): xs.append('{doc.text}')\nfor n in range(50): add()",
        "many = range(50) | map(n -> doc)\nxs = [each.text for each in many]",
        "xs = [each.text for each in [doc] * 50]",
        f"for n in range(50): xs.append('{'x' * 101}')",
        "def add(out, s, n):\n    out.append(s)\n    if n: add(out, s, n - 1)\nadd(xs, doc.text, 40)",
        "for n in range(500): xs.extend(pages.all())\nstop",
    ],
)
def test_a_list_that_a_loop_fills_is_held_to_the_size_limit(filling):
    module = build(f"{GROWING}{filling}\nemit(len(join(xs, '')))")
    with pytest.raises(LimitExceeded) as raised:
        module.run(services=PAGES, limits=Limits(value_size=2000))
    assert raised.value.limit == "value_size"


@pytest.mark.parametrize(
    "filling",
    [
        "xs = [d for d in docs if d]",
        "for d in docs: xs.append(d)",
        "for d in docs: xs += ['{doc.text}: {d}']",
        "for n in range(5): xs.extend(pages.few())",
    ],
)
def test_a_join_of_texts_that_take_room_already_is_pythons_own(filling):
    code = slopc.compile_source(f"{GROWING}{filling}\nfor d in docs: emit(join(xs))")
    assert '"".join(xs)' in code and "slop.extend" not in code
