"""`a-b` as a name, as a key and as a subtraction."""

import pytest

from slopc import CompileError
from slopc.analysis.check import check
from slopc.pipeline import analyse
from tests.support import build, outputs

ROW = 'row = {seat: 10, "seat-no": 7, "content-type": "a;b", "check-in": 1}\n'


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("crate-weight = 18\nemit(crate-weight * 2, -crate-weight)", [36, -18]),
        ("a = 5\nb = 2\nemit(a-b, a-b*2, a-b-b, a-1, a-len([b]))", [3, 1, 1, 4, 4]),
        ("a = 5\nb = 2\na-b = 9\nemit(a-b, a - b, a-b-1, {a-b: 1})", [9, 3, 8, {"a-b": 1}]),
        ("a = 5\nb = 2\ndef f(a-b): a-b\nemit(f(9), a-b)", [9, 3]),
        ("def f(max-len = 1): max-len\ng = [f][0]\nemit(f(max-len: 2), g(max-len: 3))", [2, 3]),
        ('def say-hi(): "hi"\nemit(say-hi(), [1] | map(an-item -> an-item + 1))', ["hi", [2]]),
        ("sub-total = 0\nfor the-n in [1, 2]:\n  sub-total += the-n\nemit(sub-total)", [3]),
        ('my-list = [1]\nmy-list.append(2)\nemit("{my-list} {my-list[0]}")', ["[1, 2] 1"]),
        ("a-b = 1\na_b = 2\nx-y, z = [3, 4]\nemit(a-b, a_b, x-y)", [1, 2, 3]),
        ("match [1]:\n  [the-one] -> emit(the-one)", [1]),
        ('a = 3\nb = 1\nmatch "x":\n  a-b -> emit(a-b)\n  _ -> emit(0)', [0]),
        ("emit(row.seat-no, row?.seat-no, 2 * row.seat-no * 2)", [7, 7, 28]),
        ('emit(row.content-type.split(";"), row.content-type[0])', [["a", "b"], "a"]),
        ('emit(row.check-in, "{row.seat-no}", row.seat-1)', [1, "7", 9]),
        ("no = 4\nemit(row.seat-no, 2 * row.seat-no * 2, row.seat-len([1]))", [6, 12, 9]),
        ("no = 4\nrow.seat-no += 1\nrow.a-b = 2\nemit(row['seat-no'], row.a-b)", [8, 2]),
        ("match 4:\n  no -> emit(row.seat-no)", [6]),
        ("m = {a-b: {k: 1}}\nfor k, v in m.a-b.items():\n  emit(k, v)", ["k", 1]),
        ("===SOURCE: m===\nmy-n = 3\nn = 5\n===MAIN===\nk = 1\nemit(m.my-n, m.n-k)", [3, 4]),
    ],
)  # fmt: skip
@pytest.mark.parametrize("infer", [True, False])
def test_reading(source, expected, infer):
    assert build(ROW + source, infer=infer).run().outputs == expected


def test_a_later_word_that_the_host_supplies_subtracts():
    source = (
        ROW + "emit(row.seat-no, (2 * row.seat-no * 2 # why\n), row.seat-fees.get(1))"
    )
    host = {"globals": {"no": 4}, "services": {"fees": {"get": lambda n: n}}}
    assert outputs(source, **host) == [6, 12, 9]


def codes(source, **host):
    return [(f.severity, f.code) for f in check(analyse(source, "a.slop"), **host)]


def test_only_a_key_that_could_be_either_gets_a_note():
    assert codes(ROW + "no = 1\nemit(row.seat-no)", strict=True) == [("note", "S312")]
    assert codes(ROW + "no = 1\nemit(row.seat - no, row.seat-row.seat)") == []


def test_the_checker_judges_the_reading_that_its_host_gets():
    source = 'r = llm.call("a", schema: {%s: int})\nemit(r.seat-no + 1)'
    assert codes(source % "seat-no") == []
    assert codes(source % "seat", globals=["no"]) == []
    assert codes(source % "seat") == [("warning", "K301")]


@pytest.mark.parametrize(
    ("source", "code"), [("def f(a-b, a_b): 1", "S203"), ("a-b += 1", "S202")]
)
def test_refusals(source, code):
    with pytest.raises(CompileError) as refusal:
        analyse(source, "a.slop")
    assert refusal.value.code == code
