"""A set never takes two different values for one, and is quick to drain."""

import random

import pytest

from slop_runtime import ScriptError
from slop_runtime import builtins as slop
from slop_runtime.builtins import draining
from tests.support import build, outputs
from tests.values.running import run_with

both_ways = pytest.mark.parametrize("infer", [True, False])


@both_ways
@pytest.mark.parametrize(
    "source",
    [
        "{1, true}",
        "{false, 0.0}",
        "set([true, 2, 1])",
        "{x for x in [0, false]}",
        "s = {1}\ns.add(true)",
        "s = {true}\ns = add(s, 1)",
        "s = set()\nfor x in [1, true]:\n    s.add(x)",
        "f = add\nf({1}, true)",
        "union({1}, {true})",
        "union({0}, [false])",
        "symmetric_difference({1}, {true})",
    ],
)
def test_a_set_that_would_merge_a_bool_with_a_number_is_an_error(source, infer):
    with pytest.raises(ScriptError, match="cannot hold both `(true|false)` and"):
        build(source, infer=infer).run()


@both_ways
def test_a_bool_is_no_member_of_a_set_of_numbers(infer):
    source = """
        emit(true in {1}, 1 in {true}, contains({0}, false), {1} == {true}, 1.0 in {1})
        emit(intersection({1, 2}, {true, 2}), difference({1, 2}, {true, 2}))
        emit(issubset({1}, {true}), issuperset({true}, [1]), discard({1}, true))
        emit({true, 0, 2}, union({true}, {true, 2}))
        """
    assert repr(build(source, infer=infer).run().outputs) == repr(
        [False, False, False, False, True, {2}, {1}, False, False, {1}]
        + [{True, 0, 2}, {True, 2}]
    )


@pytest.mark.parametrize("seed", range(20))
def test_pop_gives_the_first_member_whatever_happens_between(seed):
    chance = random.Random(seed)

    def work():
        members = set(range(300))
        while members:
            first = min(members)
            assert slop.pop(members) == first
            if chance.random() < 0.2:
                slop.discard(members, chance.randrange(300))
            if chance.random() < 0.04:
                slop.discard(members, max(members, default=0))
                members.add(chance.randrange(-50, 300))
            if chance.random() < 0.005:
                size = len(members)
                slop.clear(members).update(range(-size, 0))

    run_with(work)


def test_draining_reads_a_large_set_only_a_few_times(monkeypatch):
    read = []
    for name in ("first_member", "in_order"):
        real = getattr(draining, name)
        monkeypatch.setattr(
            draining, name, lambda s, f=real: read.append(len(s)) or f(s)
        )
    source = "s = set(range(3000))\nemit([s.pop() for _ in range(3000)] == range(3000))"
    assert outputs(source) == [True]
    assert sum(read) < 10 * 3000
