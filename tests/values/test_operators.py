import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slop_runtime import ScriptError, ops
from tests.values.running import bomb, cycle, failure, in_run, tower

HALF = 1 << (1 << 19)


@pytest.mark.parametrize(
    "operation, operands, expected",
    [
        (ops.add, (1, 2.5), 3.5),
        (ops.add, ("n=", [4.0, None]), "n=[4, none]"),
        (ops.add, ([1], [2]), [1, 2]),
        (ops.multiply, ("ab", 2), "abab"),
        (ops.multiply, ([], 10**30), []),
        (ops.multiply, ("a", -(10**30)), ""),
        (ops.multiply, (1e308, 10), math.inf),
        (ops.divide, (-9, 2), -4),
        (ops.divide, (9.0, 2), 4.5),
        (ops.remainder, (-11, 4), -3),
        (ops.remainder, (-5.5, 2), -1.5),
        (ops.power, (2, 10), 1024),
        (ops.power, (2, -1), 0.5),
        (ops.power, (0, 0), 1),
        (ops.power, (-1, 10**30 + 1), -1),
        (ops.power, (-1, 10**30), 1),
        (ops.equal, (3, 3.0), True),
        (ops.equal, (True, 1), False),
        (ops.equal, ([{"a": [1]}], [{"a": [True]}]), False),
        (ops.equal, ([0.0], [False]), False),
        (ops.equal, ({"a": 1, "b": [2]}, {"b": [2.0], "a": 1}), True),
        (ops.equal, ({1, 2}, {True, 2}), False),
        (ops.equal, ({1, 2}, {1.0, 2}), True),
        (ops.equal, ([], {}), False),
        (ops.same, (3, 3.0), False),
        (ops.less, (False, True), True),
        (ops.less, (None, None), False),
        (ops.greater_equal, (None, None), True),
        (ops.less_equal, (1, 1.0), True),
        (ops.is_in, (1, "a1"), False),
        (ops.is_in, (4.0, {"4": 0}), True),
        (ops.is_in, (True, [1, 1.0]), False),
        (ops.is_in, (1, [True, 1.0]), True),
        (ops.is_in, (0, {False}), False),
        (ops.is_in, ([1], {1}), False),
        (ops.is_in, ([1], [[True], [1]]), True),
        (ops.is_in, (2.0, range(10**30)), True),
        (ops.field, ({"items": 1}, "items"), 1),
        (ops.field, ([1], "append"), None),
        (ops.field, ("a", "__class__"), None),
        (ops.optional_field, (None, "a"), None),
        (ops.index, ({"4": "x"}, 4), "x"),
        (ops.index, ("héllo", -4), "é"),
        (ops.optional_index, ([1], 9), None),
        (ops.sliced, ([0, 1, 2, 3], 3, 0, -1), [3, 2, 1]),
        (ops.unpack, ((1, 2), 2), [1, 2]),
        (ops.snapshot, ({"b", 2, "a"},), [2, "a", "b"]),
        (ops.snapshot, ({"k": 1}.items(),), [("k", 1)]),
        (ops.snapshot, (zip("a", [1]),), [("a", 1)]),
    ],
    ids=lambda part: getattr(part, "__name__", ""),
)
def test_result(operation, operands, expected):
    result = operation(*operands)
    assert result == expected and type(result) is type(expected)


@pytest.mark.parametrize(
    "operation, operands, words",
    [
        (ops.add, (4, "n"), "`+` cannot be used on an int and a string"),
        (ops.add, (True, 1), "a bool and an int"),
        (ops.subtract, ({1}, {1}), "a set and a set"),
        (ops.multiply, (3, "a"), "an int and a string"),
        (ops.remainder, ("%d", 1), "a string and an int"),
        (ops.divide, (1.5, 0.0), "division by zero"),
        (ops.power, (0, -1), "division by zero"),
        (ops.power, (-8, 0.5), "fractional power"),
        (ops.power, (10.0, 400), "too large for a float"),
        (ops.negate, (True,), "a bool"),
        (ops.less, ([1], [2]), "a list and a list"),
        (ops.greater, (True, 0), "a bool and an int"),
        (ops.is_in, (1, None), "an int and none"),
        (ops.field, (None, "name"), "cannot read `name` of none"),
        (ops.index, ([1], True), "must be an int"),
        (ops.index, ([1], 10**30), "out of range"),
        (ops.sliced, ("ab", None, None, 0), "cannot be 0"),
        (ops.set_index, ("ab", 0, "c"), "an element of a string"),
        (ops.set_index, ([], 0, 1), "out of range"),
        (ops.set_field, ([], "a", 1), "cannot set `a` on a list"),
        (ops.set_of, ([[1]],), "not a list"),
        (ops.unpack, ([1], 2), "too few"),
        (ops.snapshot, (5,), "cannot loop over an int"),
        (ops.lazy_range, (1.5,), "needs ints"),
    ],
    ids=lambda part: getattr(part, "__name__", ""),
)
def test_refusal(operation, operands, words):
    error = failure(lambda: operation(*operands))
    assert type(error) is ScriptError and words in error.message


@settings(derandomize=True)
@given(st.integers(), st.integers().filter(bool))
def test_division_truncates_and_the_remainder_completes_it(a, b):
    quotient, rest = ops.divide(a, b), ops.remainder(a, b)
    assert quotient * b + rest == a
    assert abs(rest) < abs(b) and rest * a >= 0


@pytest.mark.parametrize(
    "grow",
    [
        lambda: ops.multiply(HALF, HALF),
        lambda: ops.power(2, 1 << 20),
        lambda: ops.power(10, 10**400),
        lambda: ops.add(*[ops.power(2, (1 << 20) - 1)] * 2),
        lambda: ops.multiply("ab", 10**30),
        lambda: ops.add([0] * 6, [0] * 5),
        lambda: ops.add("abcdef", 12345),
        lambda: ops.sized("x" * 11),
        lambda: ops.snapshot(iter(int, 1)),
    ],
)
def test_growth_is_refused(grow):
    assert failure(grow, value_size=10).limit == "value_size"


def test_values_may_reach_their_limits():
    assert ops.multiply(HALF, HALF >> 1).bit_length() == 1 << 20
    assert in_run(lambda: ops.multiply("ab", 5), value_size=10) == "ab" * 5


def test_equality_copes_with_any_shape():
    assert ops.equal(bomb(), bomb())
    assert not ops.equal(bomb(), bomb(seed=[True]))
    assert ops.equal(cycle(), cycle())
    assert ops.equal(tower(50_000), tower(50_000))
    assert ops.is_in(bomb(), [1, bomb(seed=[2]), bomb()])


def test_assignments():
    items, entries = [1, 2], {}
    ops.set_index(items, -1, "z")
    ops.set_index(entries, 4.0, "a")
    ops.set_field(entries, "k", "b")
    assert (items, entries) == ([1, "z"], {"4": "a", "k": "b"})


def test_a_snapshot_does_not_follow_its_list():
    items = [1]
    seen = ops.snapshot(items)
    items.append(2)
    assert seen == [1]
