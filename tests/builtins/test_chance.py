import random

import pytest

from slop_runtime import LimitExceeded, RunError
from tests.support import build, outputs

DRAWS = (
    "emit(random_int(0, 10 ** 30), random_uuid(), shuffle(range(20)), gen_paragraph())"
)


def test_a_seed_repeats_the_draws_but_not_uuid_or_secrets():
    program = build(f"random_seed(7)\n{DRAWS}\nemit(uuid(), crypto_password())")
    first, second = program.run().outputs, program.run().outputs
    assert first[:4] == second[:4]
    assert first[4] != second[4] and first[5] != second[5]


def test_runs_share_no_generator():
    before = random.getstate()
    outputs("random_seed(7)")
    assert outputs(DRAWS) != outputs(DRAWS)
    assert random.getstate() == before


def test_draws_cover_their_range_and_no_more():
    assert outputs("""
        random_seed(1)
        emit(sorted(unique([random_int(1, 3) for i in range(200)])))
        emit(sorted(unique([random_weighted({a: 1, b: 0, c: 2.5}) for i in range(200)])))
        emit(sorted(unique(random_choices({"x", "y"}, 200))))
        emit(len(random_hex(7)), len(split(gen_words(3))), gen_lorem(0))
    """) == [[1, 2, 3], ["a", "c"], ["x", "y"], 7, 3, ""]


def test_shuffling_copies():
    assert outputs("xs = range(50)\nemit(shuffle(xs) == xs, xs == range(50))") == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    "call, words",
    [
        ("random_int(2, 1)", "minimum first"),
        ("random_int(1.5, 2)", "needs an int, not a float"),
        ("random_choice([])", "nothing to choose from"),
        ("random_chance(2)", "needs 0 to 1"),
        ("random_weighted({a: 0})", "one above 0"),
        ("random_weighted({a: 2, b: -1})", "0 or more"),
        ("random_hex(-1)", "at least 0"),
    ],
)
def test_bad_arguments(call, words):
    with pytest.raises(RunError, match=words):
        outputs(call)


@pytest.mark.parametrize("call", ["random_hex(", "gen_words(", "random_choices([1], "])
def test_a_huge_count_is_refused_before_any_work(call):
    with pytest.raises(LimitExceeded):
        outputs(f"{call}10 ** 12)")
