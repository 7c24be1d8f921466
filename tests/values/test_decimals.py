"""A decimal inside a program is exact."""

import decimal
import json
from decimal import Decimal as D

import pytest

from slop_runtime import LimitExceeded, Plan, Program, ScriptError
from slop_runtime.layers.journal.encoding import decode, encode
from slop_runtime.values.plain import to_plain
from tests.support import build, outputs

LONG = "1" * 40 + ".01"
GIVEN = {"a": D("19.90"), "b": D("0.1"), "c": D("2.675"), "long": D(LONG)}


def value_of(expression, **options):
    module = build(f"emit({expression})", infer=False)

    async def main(rt, input):
        rt.globals.update(GIVEN)
        await module.main(rt, input)

    with decimal.localcontext(prec=3):  # The host's setting must not matter.
        return Program(main, Plan(), contract=1).run(**options).outputs[0]


@pytest.mark.parametrize(
    "expression, expected",
    {
        "[a + 5, 5 - a, a * 3, -a, +a]": [*map(D, "24.90 -14.90 59.70 -19.90 19.90".split())],
        "[a / 4, 1 / b, a % 3, -a % 3]": [D("4.975"), D("1E+1"), D("1.90"), D("-1.90")],
        "[b ** 3, b ** -2, pow(b, 0)]": [D("0.001"), D("1E+2"), D(1)],
        "b / 3": D("0.0" + "3" * 28),
        "[long + 1 - 1, long * 8 / 8, abs(-long)]": [D(LONG)] * 3,
        "[sum([b, b, b]), sum([1], a), avg([a, b])]": [D("0.3"), D("20.90"), D("10.00")],
        "[min(a, 20), max([b, 0.05, 0]), max([a, b], n -> -n)]": [D("19.90"), D("0.1"), D("0.1")],
        "[round(c, 2), round(a), floor(-b), ceil(b), int(a)]": [D("2.68"), 20, -1, 1, 19],
        "sorted([a, 20, 0.5, b])": [D("0.1"), 0.5, D("19.90"), 20],
        "[b == 0.1, b <= 0.1, b < 0.1, a > 19, b * 10 == 1, b * 10 == true]": [True, True, False, True, True, False],
        '[b < float("nan"), a < float("inf"), [b] == [0.1]]': [False, True, True],
        "[0.1 in [b], b in [0.1], 0.1 in {b}, b in {0.1}, b * 10 in [1]]": [True] * 5,
        "[len({b, 0.1, b * 1}), len(unique([b, 0.1])), len(discard({0.1}, b))]": [1, 1, 0],
        '["{a}", "" + a, str([a]), str(1 / b), str(b * 0 * -1)]': ["19.90", "19.90", "[19.90]", "10", "0.0"],
        "[type(a), is_number(a), is_float(a), float(a)]": ["decimal", True, False, 19.9],
        "json_stringify({n: a, s: {b}})": '{"n":"19.90","s":["0.1"]}',
        '[store_set("k", [a]), store_get("k")]': [None, [D("19.90")]],
        "[fixed(a, 1), fixed(c, 2), fixed(long, 3)]": ["19.9", "2.68", LONG + "0"],
    }.items(),
)  # fmt: skip
def test_it_is_exact(expression, expected):
    assert repr(value_of(expression)) == repr(expected)


@pytest.mark.parametrize("source", ["a + 0.5", "1.5 * a", "a / 2.0", "sum([a, 0.5])"])
def test_arithmetic_with_a_float_is_an_error(source):
    with pytest.raises(ScriptError, match="cannot mix a decimal with a float"):
        value_of(source)


def test_other_failures_are_clear():
    with pytest.raises(ScriptError, match="division by zero"):
        value_of("a / 0")
    with pytest.raises(ScriptError, match="a decimal and a string"):
        value_of('a + "x"')
    for source in ("a ** 100000", "b ** 100000", "a * 10 ** 20000"):
        with pytest.raises(LimitExceeded, match="10,000 digits"):
            value_of(source)


def test_a_journal_and_a_memory_bank_give_it_back(tmp_path, monkeypatch):
    value = [D("19.90"), {"n": {D("1E+3"), "x"}}, {"$float": {"decimal": "1"}}]
    back = decode(json.loads(json.dumps(encode(value))))
    assert back == value and repr(back[0]) == repr(value[0])
    monkeypatch.setenv("SLOPC_HOME", str(tmp_path))
    saved = value_of('[mem_save("m", "k", [a, {b, "x"}]), mem_load("m", "k")][1]')
    assert saved == [D("19.90"), {D("0.1"), "x"}]


def test_it_enters_only_where_it_is_meant():
    assert repr(to_plain([D("1.50")], 100)) == "[1.5]"
    assert outputs('emit(type(store_get("k")))', store={"k": D("1.5")}) == ["float"]
    assert repr(to_plain([D("1.50")], 100, keep_decimals=True)) == repr([D("1.50")])
    with pytest.raises(ScriptError, match="finite"):
        to_plain(D("NaN"), 100, keep_decimals=True)


def test_a_hosts_store_keeps_the_decimals_of_a_program_that_has_them(tmp_path):
    module = build("""
        ===INPUT===
        schema: {paid: decimal}
        ===MAIN===
        store_set("total", store_get("total", 0) + input.paid)
        pause "go on?"
        emit(str(store_get("total") * 3))
    """)
    store, journal = {"total": D("0.10")}, tmp_path / "run.db"
    module.run({"paid": "19.80"}, store=store, journal=journal)
    assert module.resume(journal, store=store).outputs == ["59.70"]
    assert outputs("emit(store_get('total') * 0.5)", store=store) == [9.95]
