"""Bounds that a person sees in the source. `go()` is the call that is counted."""

import textwrap

import pytest

from slopc.analysis.check import check
from slopc.analysis.plan import plan
from tests.analysis.helpers import analysed
from tests.support import build

INPUT = {"xs": list(range(20)), "n": 10, "o": 3}


def assert_reaches(source, calls):
    """The plan's figure, which a run must reach exactly."""
    source = source.replace("; ", "\n").replace("~", "    ")
    analysis = analysed(source)
    bounds = plan(analysis).plan
    assert bounds.service_calls["go"] == calls
    if calls is not None:
        result = build(source).run(INPUT, globals={"go": lambda: False})
        assert result.usage.service_calls == calls
        assert bounds.iterations is None or result.usage.iterations <= bounds.iterations
        assert not {"K101", "K102", "K103"} & {each.code for each in check(analysis)}


@pytest.mark.parametrize(
    "source, calls",
    [
        ("n = 0; while n < 3:; ~go(); ~n += 1", 3),
        ("n = 1; while 9 >= n:; ~n = 2 + n; ~go()", 5),
        ("n = 3; while n > 0:; ~go(); ~n -= 1", 3),
        ("n = 3; while n:; ~go(); ~n -= 1", 3),
        ("n = 0; while n != 4:; ~go(); ~n += 1", 4),
        ("ok = false; n = 0; while not ok and n < 3:; ~ok = go(); ~n += 1", 3),
        ("i = 0; while true:; ~if i >= 10:; ~~break; ~go(); ~i += 1", 10),
        ("i = 0; while true:; ~go(); ~i += 1; ~if i == 10:; ~~break", 10),
        ("i = 0; for x in input.xs:; ~i += 1; ~if i > 10:; ~~stop; ~go()", 10),
        ("for i, x in input.xs:; ~if i >= 10:; ~~break; ~go()", 10),
        ("for i, x in enumerate(input.xs):; ~go(); ~if i == 4:; ~~break", 5),
        ("for i in range(2, input.n):; ~if i > 4:; ~~break; ~go()", 3),
        (
            "d = false; n = 0; while not d:; ~d = go(); ~n += 1; ~if n >= 3:; ~~d = true",
            3,
        ),
        ("xs = []; while len(xs) < 4:; ~xs.append(go())", 4),
        ("s = {n: 0}; while s.n < 4:; ~go(); ~s.n += 1", 4),
        ("for a in range(2):; ~n = 0; ~while n < 3:; ~~go(); ~~n += 1", 6),
        ("def f(k):; ~n = 0; ~while n < k:; ~~go(); ~~n += 1; f(2); f(5)", 7),
        ("n = 0; while n < 3:; ~n += 1; ~try:; ~~go(); ~catch:; ~~continue", 3),
        ("n = 0; while n < 3:; ~if go():; ~~continue; ~n += 1", None),
        ("n = 0; while n < 3:; ~try:; ~~go(); ~~n += 1; ~catch:; ~~pass", None),
        ("n = 0; while n < 3 or go():; ~n += 1", None),
        ("n = 0; while n < 3:; ~n += 1; ~if go():; ~~n = 0", None),
        ("n = 0; while n != 3:; ~go(); ~n += 2", None),
        (
            "n = 0; for a in [1, 2]:; ~while true:; ~~go(); ~~n += 1; ~~if n == 3:; ~~~break",
            None,
        ),
        ("n = 0; for x in input.xs:; ~if x % 2 and n < 5:; ~~go(); ~~n += 1", 5),
        (
            "n = 0; for x in input.xs:; ~if x < 3:; ~~continue; ~go(); ~n += 1; ~if n >= 5:; ~~break",
            5,
        ),
        (
            "n = 0; for x in input.xs:; ~if n == 5:; ~~break; ~if x:; ~~n += 1; ~~go()",
            5,
        ),
        ("n = 0; for x in input.xs:; ~if n < 5 and go():; ~~n += 1", None),
        (
            "n = 0; for x in input.xs:; ~try:; ~~if n < 5:; ~~~go(); ~~~n += 1; ~catch:; ~~pass",
            None,
        ),
        ("n = 5; while n != 3:; ~go(); ~n += 1", None),
        ("n = int(input.n); while n < 3:; ~go(); ~n += 1", None),
        ("n = 0; k = 3; while n < k:; ~go(); ~n += 1; ~k += 1", None),
        ("n = 0; def f():; ~n -= 1; while n < 3:; ~go(); ~f(); ~n += 1", None),
        (
            "d = false; n = 0; while not d:; ~n += 1; ~if n > 3:; ~~d = true; ~d = go()",
            None,
        ),
        ("xs = []; while len(xs) < 4:; ~xs.append(go()); ~xs.pop()", None),
    ],
)
def test_counters(source, calls):
    assert_reaches(source, calls)


LOOP = "; for x in xs:; ~go()"


@pytest.mark.parametrize(
    "source, calls",
    [
        ('if len(xs) > 20:; ~error("long")' + LOOP, 20),
        ('assert(len(xs) < 21, "long")' + LOOP, 20),
        ("if not xs or xs.len() >= 21:; ~stop" + LOOP, 20),
        ("n = len(xs); if n > 20:; ~stop" + LOOP, 20),
        ("if len(xs) > 5:; ~xs = xs[:5]" + LOOP, 5),
        ("assert(len(xs) <= 20); xs.append(1)" + LOOP, 21),
        (
            "xs = []; xs.extend(input.xs); assert(len(xs) <= 20)" + LOOP,
            20,
        ),
        ("if 0 < len(input.xs) <= 20:; ~for x in input.xs:; ~~go()", 20),
        ("if input.n > 10:; ~stop; for i in range(input.n):; ~go()", 10),
        ("n = input.n; if n > 4:; ~n = 4; for i in range(n):; ~go()", 4),
        ("o = input.o; xs = xs[o:o + 10]" + LOOP, 10),
        ("k = 4; xs = xs[input.o * k:(input.o + 1) * k]" + LOOP, 4),
        ("xs = range(input.o, input.o + 6)" + LOOP, 6),
        ("if len(xs) > 20:; ~emit(1)" + LOOP, None),
        ("if len(xs) > 20 and input.o:; ~stop" + LOOP, None),
        ("try:; ~assert(len(xs) <= 20); catch:; ~pass" + LOOP, None),
        ("if input.o:; ~assert(len(xs) <= 20)" + LOOP, None),
        ("assert(len(xs) <= 20); xs = input.more" + LOOP, None),
        ("assert(len(xs) <= 20); ys = xs; ys.extend(input.more)" + LOOP, None),
        (
            "assert(len(xs) < 9); for i in [1, 2]:; ~for x in xs:; ~~go(); ~xs = input.b",
            None,
        ),
        ("assert(len(input.a) < 9); input.a = xs; for x in input.a:; ~go()", None),
        ("if len(xs) > 5:; ~xs = xs[1:]" + LOOP, None),
        ("o = input.o; xs = xs[o:o - 1]" + LOOP, None),
    ],
)
def test_tests_and_slices(source, calls):
    assert_reaches(f"xs = input.xs; {source}", calls)


@pytest.mark.parametrize(
    "source, calls",
    [
        ("def f(d):; ~if d <= 0:; ~~return; ~go(); ~f(d - 1); f(3)", 3),
        ("def f(d = 0):; ~go(); ~if d < 2:; ~~f(d + 1); ~~f(d + 1); f()", 7),
        ("def f(d, m):; ~if d == m:; ~~return; ~go(); ~f(d + 1, m); f(0, 4)", 4),
        ("def f(d):; ~return d < 1 or [go(), f(d - 1)]; f(min(int(input.n), 5))", 5),
        ("def f(d):; ~if d > 0:; ~~g(d); def g(d):; ~go(); ~f(d - 1); f(3)", 3),
        ("def f(d):; ~for i in range(d):; ~~go(); ~~f(d - 1); f(3)", 15),
        ("def f(xs):; ~if xs:; ~~go(); ~~f(xs[1:]); f([1, 2, 3])", 3),
        ("def f(d):; ~go(); ~if d > 0:; ~~f(d); f(3)", None),
        ("def f(d):; ~go(); ~if d != 0:; ~~f(d - 2); f(3)", None),
        ("def f(d):; ~go(); ~if d > 0:; ~~f(d - 1); f(int(input.n))", None),
        ("def f(d):; ~go(); ~if d > 0 or input.o:; ~~f(d - 1); f(3)", None),
    ],
)
def test_recursion_on_a_counted_depth(source, calls):
    assert_reaches(source, calls)


@pytest.mark.parametrize(
    "more", ["", ", timeout(9s)", ", rate(9999/s)", ", parallel(2)"]
)
def test_a_limit_that_drops_items_says_so_once(more):
    source = f"""
    for again in range(3):
        for x in input.xs with limit(2){more}:
            emit(go())
            if input.leave:
                break
    """
    agent = build(textwrap.dedent(source))

    def warnings(**given):
        return agent.run(given, globals={"go": lambda: 1}).warnings

    assert warnings(xs=[1, 2, 3, 4, 5]) == [
        "`limit(2)` cut the loop on line 3 short: it took 2 of 5 items, and dropped the rest"
    ]
    assert warnings(xs=[1, 2]) == []
    assert warnings(xs=[1, 2, 3, 4, 5], leave=True) == []
