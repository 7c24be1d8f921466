import dataclasses
import datetime
import decimal
import enum
import json
import math
import types

import pydantic
import pytest

from slop_runtime import LimitExceeded, ScriptError
from slop_runtime.values.json_text import dumps, jsonable, loads
from slop_runtime.values.kinds import ErrorValue
from slop_runtime.values.plain import export, to_plain
from tests.values.running import bomb, cycle, tower

LIMIT = 64 << 20


class Colour(enum.StrEnum):
    RED = "red"


class Name(str):
    pass


@dataclasses.dataclass
class Row:
    at: datetime.date
    tags: tuple


class Model(pydantic.BaseModel):
    count: int
    row: Row


def test_host_values_become_plain():
    row = Row(datetime.date(2024, 1, 15), (Colour.RED, Name("n")))
    given = {
        1: row,
        Colour.RED: Model(count=2, row=row),
        None: [decimal.Decimal("19.5"), decimal.Decimal(3), frozenset({1}), range(2)],
        "view": types.MappingProxyType({True: 1}),
    }
    plain_row = {"at": "2024-01-15", "tags": ["red", "n"]}
    expected = {
        "1": plain_row,
        "red": {"count": 2, "row": plain_row},
        "none": [19.5, 3, {1}, [0, 1]],
        "view": {"true": 1},
    }
    plain = to_plain(given, LIMIT)
    assert repr(plain) == repr(expected)
    assert type(plain["1"]["tags"][1]) is str


@pytest.mark.parametrize(
    "value", [object(), [b"x"], {"f": len}, Row, {(1, 2)}], ids=range(5)
)
def test_other_host_values_are_refused(value):
    with pytest.raises(ScriptError):
        to_plain(value, LIMIT)


@pytest.mark.parametrize("copy", [to_plain, export])
@pytest.mark.parametrize("padding", ["", "x" * 100_000], ids=["small", "large"])
def test_a_copy_shares_nothing(copy, padding):
    shared = [{"k": padding}]
    copied = copy({"a": shared, "b": shared}, LIMIT)
    copied["a"][0]["k"] = 1
    assert copied["b"] == shared == [{"k": padding}]


@pytest.mark.parametrize("copy", [to_plain, export, jsonable])
def test_runaway_shapes_are_refused(copy):
    for huge in (bomb(), bomb(24), bomb(seed=()), ["x" * 100_000] * 1000):
        with pytest.raises(LimitExceeded):
            copy(huge, LIMIT)
    with pytest.raises(ScriptError, match="contains itself"):
        copy(cycle(), LIMIT)
    with pytest.raises(ScriptError, match="levels deep"):
        copy(tower(50_000), LIMIT)


@pytest.mark.parametrize("copy", [to_plain, export])
def test_the_size_limit_is_exact_for_flat_values(copy):
    for make in (lambda n: "x" * n, lambda n: [0] * n, lambda n: ["x"] * n):
        assert copy(make(10), 10) == make(10)
        with pytest.raises(LimitExceeded):
            copy(make(11), 10)


def test_errors_and_functions_leave_as_text():
    assert export([ErrorValue(ScriptError("jam"))], LIMIT) == ["Error: jam"]
    assert export({"f": lambda: 0}, LIMIT, printable=True) == {"f": "<lambda>"}
    with pytest.raises(ScriptError, match="a function cannot leave"):
        export({"f": lambda: 0}, LIMIT)


def test_json_text():
    value = {"set": {"b", 1}, "odd": [math.nan, -math.inf], "text": "é\ud800"}
    assert json.loads(dumps(value).encode()) == {
        "set": [1, "b"],
        "odd": [None, None],
        "text": "é\ud800",
    }
    assert loads(dumps([math.inf], allow_nan=True)) == [math.inf]


def test_json_keeps_huge_ints_and_lookalike_strings():
    value = [-(7**9000), "int:" + "0" * 32, 2**64]
    assert loads(dumps(value, indent=2)) == value
