"""No builtin builds a value past the size limit, or takes exponential time."""

import random

import pytest

from slop_runtime import LimitExceeded, Limits
from slop_runtime import builtins as slop
from slop_runtime.builtins import strings
from slop_runtime.values import sizes
from tests.support import build
from tests.values.running import bomb, cycle, failure, in_run, run_with, tower

SIXTY = list(range(60))


@pytest.mark.parametrize(
    "name, args",
    [
        ("range", [10**30]),
        ("range", [101]),
        ("repeat", ["ab", 10**30]),
        ("pad_left", ["a", 10**30]),
        ("pad_right", ["a", 101]),
        ("indent", ["a\nb", 10**30]),
        ("join", [["a"] * 20, "-" * 5]),
        ("join", [[[1] * 20] * 20, ""]),
        ("replace", ["a" * 20, "a", "b" * 6]),
        ("replace", ["a" * 20, "", "b" * 6]),
        ("format", ["{0}" * 20, "x" * 6]),
        ("format_list", [SIXTY]),
        ("append", [[0] * 100, 1]),
        ("insert", [[0] * 100, 0, 1]),
        ("extend", [SIXTY, SIXTY]),
        ("concat", [SIXTY, SIXTY]),
        ("interleave", [SIXTY, SIXTY]),
        ("window", [SIXTY, 30]),
        ("flatten", [[SIXTY, SIXTY]]),
        ("flat_map", [SIXTY, lambda x: [x, x]]),
        ("add", [set(range(100)), -1]),
        ("union", [set(SIXTY), set(range(60, 120))]),
        ("update", [dict.fromkeys(map(str, range(100))), {"new": 1}]),
        ("pow", [10, 10**9]),
    ],
    ids=lambda part: part if type(part) is str else "",
)
def test_growth_is_refused(name, args):
    error = failure(lambda: getattr(slop, name)(*args), value_size=100)
    assert error.limit == "value_size"


@pytest.mark.parametrize(
    "use",
    [slop.str, slop.print, slop.format_list, slop.join, lambda v: slop.flatten(v, -1)],
)
def test_a_bomb_is_refused(use):
    assert failure(lambda: use(bomb()), value_size=1 << 20).limit == "value_size"


def test_a_bomb_that_need_not_be_written_out_is_fine():
    assert in_run(lambda: slop.flatten(bomb(seed=()), -1)) == []
    assert len(slop.unique([bomb(), bomb(), bomb(seed=[True])])) == 2
    assert slop.count([bomb(), bomb()], bomb()) == 2


@pytest.mark.parametrize("value", [cycle(), tower(50_000)], ids=["cycle", "tower"])
def test_endless_depth_is_refused(value):
    assert "levels deep" in failure(lambda: slop.unique([value])).message


def test_flattening_a_list_that_holds_itself():
    looped = [1]
    looped.append(looped)
    assert slop.flatten(looped)[:2] == [1, 1]
    assert "levels deep" in failure(lambda: slop.flatten(looped, -1)).message


def test_callbacks_are_charged_and_see_a_snapshot():
    items = [1, 2, 3]
    value, result = run_with(lambda: slop.map(items, lambda x: items.append(x) or x))
    assert (value, result.usage.iterations) == ([1, 2, 3], 3)
    assert run_with(lambda: slop.any(SIXTY, bool))[1].usage.iterations == 2
    assert failure(lambda: slop.map(SIXTY, str), iterations=59).limit == "iterations"


@pytest.mark.parametrize("size", [0, 1, 2, 3, 5, 17, 100])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_comparator_sorts_stably_within_its_bound(size, reverse):
    chance = random.Random(size)
    rows = [[chance.randrange(5), number] for number in range(size)]
    expected = sorted(rows, key=lambda row: row[0], reverse=reverse)
    for compare in (lambda a, b: a[0] - b[0], lambda a, b: a[0] < b[0]):
        value, result = run_with(lambda by=compare: slop.sorted(rows, by, reverse))
        assert value == expected
        assert result.usage.iterations <= size * (size - 1).bit_length()
    assert in_run(lambda: slop.sorted(rows, slop.first, reverse)) == expected


@pytest.mark.parametrize(
    "call",
    [
        "enumerate([0] * N)",
        "zip([0] * N, [0] * N)",
        "chunk([0] * N, 1)",
        "window([0] * N, 1)",
        'words("a " * N)',
        'wrap("a " * N, 1)',
        'regex_find_all("a", "a" * N)',
    ],
)
def test_a_builtin_makes_only_so_many_small_values(call, monkeypatch):
    for module in (sizes, strings):
        monkeypatch.setattr(module, "FREE_PIECES", 100)
    agent = build(f"N = input\nemit(len({call}) > 0)")
    limits = Limits(value_size=200 * sizes.PIECE_COST)
    assert agent.run(200, limits=limits).outputs == [True]
    with pytest.raises(LimitExceeded):
        agent.run(300, limits=limits)
