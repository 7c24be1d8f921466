import decimal
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slop_runtime import LimitExceeded, ScriptError
from slop_runtime import builtins as slop
from slop_runtime.ops import key, named, text
from slop_runtime.values.digits import int_text, parse_int
from slop_runtime.values.kinds import ErrorValue
from tests.values.running import bomb, cycle, failure, in_run, tower


@pytest.mark.parametrize(
    "value, printed",
    [
        (None, "none"),
        (True, "true"),
        (3.0, "3"),
        (-0.5, "-0.5"),
        (999999.5, "999999.5"),
        (1e6, "1e+06"),
        (-1234567.5, "-1.2345675e+06"),
        (1.2e15, "1.2e+15"),
        (1e100, "1e+100"),
        (0.0001, "0.0001"),
        (2.5e-9, "2.5e-09"),
        (math.inf, "+Inf"),
        (math.nan, "NaN"),
        ([1, "two", [], {}], "[1, two, [], {}]"),
        ({"k": {"j": [None]}}, "{k: {j: [none]}}"),
        ({"b", 2, None, "a", 1.5, False}, "{none, false, 1.5, 2, a, b}"),
        (lambda: 0, "<lambda>"),
        (named("from")(lambda: 0), "<function from>"),
        (slop.len, "<builtin len>"),
        (slop.assert_, "<builtin assert>"),
        (ErrorValue(ScriptError("jam")), "Error: jam"),
    ],
)
def test_printed_form(value, printed):
    assert text(value) == printed


def test_keys_are_printed_forms():
    assert key(4) == key(4.0) == key("4") == "4"


@settings(derandomize=True)
@given(st.floats(allow_nan=False))
def test_floats_round_trip(number):
    assert float(text(number)) == number


@pytest.mark.parametrize("number", [7**9000, -(10**5000), 2**2049 - 1], ids=range(3))
def test_huge_ints_print_and_parse(number):
    assert text(number) == int_text(number) == str(decimal.Decimal(number))
    assert parse_int(text(number)) == number


def test_too_many_digits_are_refused():
    with pytest.raises(LimitExceeded):
        parse_int("9" * 320_000)


def test_shared_parts_print_each_time():
    assert text(bomb(2)) == "[[[1], [1]], [[1], [1]]]"


@pytest.mark.parametrize("seed", [(), (1,)])
def test_a_bomb_is_refused(seed):
    assert failure(lambda: text(bomb(seed=seed))).limit == "value_size"


def test_cycles_and_towers_are_refused():
    assert "contains itself" in failure(lambda: text(cycle())).message
    assert "levels deep" in failure(lambda: text(tower(50_000))).message
    assert len(text(tower(250))) == 502


def test_depth_is_seen_through_a_shared_part():
    inner = outer = tower(200)
    for _ in range(200):
        outer = [outer]
    assert "levels deep" in failure(lambda: text([inner, outer])).message


def test_the_printed_form_obeys_the_size_limit():
    assert in_run(lambda: text([10, 20]), value_size=8) == "[10, 20]"
    assert failure(lambda: text([10, 200]), value_size=8).limit == "value_size"
