"""What belongs to a round, what the rounds share, and which races are reported."""

import asyncio
import os
import random
import re
from textwrap import dedent, indent

import pytest

from slopc.analysis.check import race_warnings
from slopc.cli import main
from slopc.pipeline import analyse
from tests.compiler.parallel_programs import parallel_program
from tests.support import build

SEEDS = range(int(os.environ.get("SLOPC_TEST_SEEDS", 30)))


def outputs(module, latency=lambda: 0):
    """Each call takes `latency()` turns of the event loop, so no clock is involved."""

    async def echo(value):
        for _ in range(latency()):
            await asyncio.sleep(0)
        return value

    async def fail(value):
        raise ValueError(await echo(value))

    return module.run(services={"api": {"echo": echo, "fail": fail}}).outputs


@pytest.mark.parametrize("seed", SEEDS)
def test_a_loop_with_no_race_gives_the_same_with_and_without_parallel(seed):
    source, chance = parallel_program(seed), random.Random(seed)
    expected = outputs(build(source.replace(" WITH", "")))
    module = build(source.replace("WITH", f"with parallel({chance.randint(2, 5)})"))
    for _ in range(3):
        assert outputs(module, lambda: chance.randrange(30)) == expected


@pytest.mark.parametrize(
    "body, expected",
    [
        ('if i == 0: header = "h"\napi.echo(0)\nemit(header)', ["h", "h", "h"]),
        ("if i > 0: emit(previous)\nprevious = i\napi.echo(0)", [0, 1]),
        (
            "if i == 0: n = 0\nn += api.echo(1)\nn += api.echo(1)\nif i == 2: emit(n)",
            [6],
        ),
        ("match i:\n  0 -> x = 0\n  1 -> x = 1\napi.echo(0)\nemit(x)", [0, 1, 1]),
    ],
)
def test_a_round_that_has_not_set_a_variable_sees_an_earlier_rounds(body, expected):
    loop = "for i in range(3) with parallel(3):\n" + indent(body, "    ")
    assert outputs(build(loop)) == expected


def test_a_variable_keeps_a_rounds_value_after_the_loop():
    source = """
        for i in range(3) with parallel(3):
            if i == 1:
                found = api.echo(i)
            api.echo(0)
            if i == 1:
                emit(found)
        emit(found)
    """
    assert outputs(build(dedent(source))) == [1, 1]


def test_outside_a_parallel_loop_an_update_reads_its_target_first():
    source = """
        n = 1
        def meddle():
            n += 10
            return api.echo(1)
        for i in range(2) with parallel(2):
            api.echo(i)
        n += meddle()
        emit(n)
    """
    assert outputs(build(dedent(source))) == [2]


SHARED = """\
n = 0
c = {}
s = {n: 0, inner: {n: 0}}
xs = []
def count(m, k):
    m[k] = m.get(k, 0) + api.echo(1)
def current():
    return s.n
def show():
    emit(api.echo(1), n)
for i, k in input.keys with parallel(3):
"""


def races(body, after=""):
    source = SHARED + indent(body, "    ") + f"\n{after}\nemit(c)\n"
    found = race_warnings(analyse(source, "main.slop"))
    assert all((each.code, each.severity) == ("K502", "warning") for each in found)
    return [re.search("share (.*), and", each.message)[1].strip("`") for each in found]


@pytest.mark.parametrize(
    "body, place",
    [
        ("c[k] = c.get(k, 0) + api.echo(1)", "c[...]"),
        ("n = n + api.echo(1)", "n"),
        ("n = max(n, api.echo(1))", "n"),
        ("xs = xs + [api.echo(1)]", "xs"),
        ('s.inner.n = s["inner"].n + api.echo(1)', "s.inner.n"),
        ("old = s.n\nmore = api.echo(1)\ns.n = old + more", "s.n"),
        ("inner = s.inner\ninner.n = inner.n + api.echo(1)", "s.inner.n"),
        ("try:\n  s.n = s.n + api.echo(1)\ncatch:\n  pass", "s.n"),
        ("for j in k:\n  c[j] = (c[j] or 0) + api.echo(1)", "c[...]"),
        ("count(c, k)", "c[...]"),
        ("s.n = current() + api.echo(1)", "s.n"),
        ("s.n = i\napi.echo(1)\nemit(s.n)", "s.n"),
        ("n += 1\napi.echo(1)\nemit(n)", "n"),
        ("n = i\nshow()", "n"),
        ("if i > n:\n  api.echo(1)\n  n = i", "n"),
        ("if i == 0:\n  first = api.echo(1)\nemit(first)", "first"),
        ('store_set("n", store_get("n", 0) + api.echo(1))', "an entry of the store"),
    ],
)
def test_a_race_is_a_warning(body, place):
    assert races(body) == [place]


@pytest.mark.parametrize(
    "body",
    [
        "n += api.echo(1)\nn += api.echo(1)",
        "c[k] += api.echo(1)",
        "c[k] = api.echo(1) + c.get(k, 0)",
        "got = api.echo(1)\nc[k] = c.get(k, 0) + got\nn = n + got",
        "got = api.echo(1)\nif got > n:\n  n = got",
        "c[i] = c.get(i, 0) + api.echo(1)",
        "c[k] = api.echo(1)",
        "s.n = s.inner.n + api.echo(1)",
        "k.n = k.n + api.echo(1)",
        "own = {}\ncount(own, k)",
        "xs.append(api.echo(1))\nxs = append(xs, i)",
        "if api.echo(1):\n  n = 1",
        "match k:\n  1 -> x = 1\n  2 -> x = i\napi.echo(1)\nemit(x)",
        "if k:\n  x = i\napi.echo(1)\nif k:\n  emit(x)",
        "if k:\n  emit(s.n, api.echo(1))\nelse:\n  s.n = s.n + 1",
        "n = n + i",
    ],
)
def test_these_are_no_races(body):
    assert races(body, after="emit(n)") == []


@pytest.mark.parametrize(
    "after, found",
    [
        ("emit(page)", ["page"]),
        ("page = 1\nemit(page)", []),
        ("def other():\n  page = 1\n  return page\nemit(other())", []),
        ("for j in xs with parallel(2):\n  page = api.echo(j)\n  emit(page)", []),
    ],
)
def test_a_rounds_variable_is_a_race_only_if_its_last_value_is_read(after, found):
    assert races("page = api.echo(i)\nemit(page)", after) == found


def test_run_warns_of_a_race_before_it_starts(tmp_path, capsys):
    path = tmp_path / "main.slop"
    path.write_text(
        "c = {n: 0}\nfor i in range(2) with parallel(2):\n"
        "    c.n = c.n + len([sleep(0)])\nerror('reached')\n"
    )
    assert main(["run", str(path)]) == 1
    errors = capsys.readouterr().err
    assert errors.index("K502") < errors.index("reached")
