"""A builtin's name, where the host or the program has a use for it too."""

import pytest

from slop_runtime import ScriptError
from tests.analysis.helpers import assert_findings
from tests.support import build, outputs


@pytest.mark.parametrize(
    "source, expected",
    {
        'emit("n=" + str(count))': ["n=4"],
        'emit("{count} {count + 1}", [count], {n: count})': ["4 5", [4], {"n": 4}],
        "count = count + 1\nemit(count)": [5],
        "if false:\n    count = 1\nemit(count)": [4],
        "def f(n=count):\n    return n + count\nemit(f(), f(count))": [8, 8],
        "emit(min(9, count), max(count, 1), range(count)[-1])": [4, 4, 3],
        "emit(sum([1], count, n -> n), reduce([1], (a, b) -> a + b, count))": [5, 5],
        "emit(items | map(n -> n * 2), items[0], len(items))": [[2, 4], 1, 2],
        "for n in items:\n    emit(n)": [1, 2],
        "emit(title.upper(), title[0], number + 1)": ["HI", "h", 8],
    }.items(),
)
def test_a_global_that_is_read_beats_the_builtin(source, expected):
    given = {"count": 4, "items": [1, 2], "title": "hi", "number": 7}
    given = {name: value for name, value in given.items() if name in source}
    result = build(source).run(globals=given)
    assert (result.outputs, result.warnings) == (expected, [])


@pytest.mark.parametrize("given", [4, lambda *_: 4])
@pytest.mark.parametrize(
    "name, source, expected",
    [
        ("count", "emit(count([1, 2]))", 2),
        ("len", 'emit(len("ab"))', 2),
        ("filter", "emit(filter([0, 1], n -> n))", [1]),
        ("len", 'emit(map(["ab"], len))', [2]),
        ("len", 'emit(max(["ab", "c"], len))', "ab"),
        ("len", 'emit(sorted(["ab", "c"], key: len))', ["c", "ab"]),
        ("len", 'f = len\nemit(f("ab"))', 2),
        ("len", 'def apply(f):\n    return f("ab")\nemit(apply(len))', 2),
    ],
)
def test_a_builtin_that_is_called_wins_with_a_warning(name, source, expected, given):
    result = build(source).run(globals={name: given})
    assert result.outputs == [expected]
    assert [w.split(" is a builtin")[0] for w in result.warnings] == [f"`{name}`"]


def test_without_such_a_global_the_name_is_the_builtin():
    source = 'table = {up: upper}\nemit(table.up("a"), str(len), string)'
    assert outputs(source) == ["A", "<builtin len>", "string"]


def test_the_checker_warns_only_where_the_builtin_wins():
    source = "emit(count + 1)\nemit(count([1]))  # K206\nemit(sorted([], len))  # K206"
    assert_findings(source, globals={"count": 4, "len": 1})


def test_fixed_gives_that_many_places():
    source = """
        emit(fixed(2.5, 2), fixed(3, 1), fixed(2.5, 0), fixed(1.005, 2), fixed(-0.001, 2))
        emit(fixed(1e22, 1), 1234.5 | fixed(places: 1), zip_with([1], [2], fixed))
        fixed = fixed(7, 0)
        emit(fixed)
        """
    assert outputs(source) == [
        *("2.50", "3.0", "3", "1.01", "0.00", "1" + "0" * 22 + ".0", "1234.5"),
        *(["1.00"], "7"),
    ]
    for call, words in {
        'fixed("1", 2)': "needs a number",
        "fixed(1, -1)": "from 0 to",
        'fixed(float("nan"), 1)': "not defined for NaN",
        "fixed(1)": "needs a value for `places`",
    }.items():
        with pytest.raises(ScriptError, match=words):
            outputs(call)


def test_fixed_yields_to_the_program_and_the_host():
    async def later(a, b):
        return [a, b]

    assert outputs("def fixed(a, b):\n    return 0\nemit(fixed(1, 2))") == [0]
    assert outputs("m = {fixed: n -> n}\nemit(m.fixed(2))") == [2]
    assert outputs("for n in [1]:\n    fixed = n\nemit(fixed)") == [1]
    assert outputs('x = match "fixed":\n    fixed -> 1\n    _ -> 2\nemit(x)') == [1]
    source = 'emit(llm.call("a", schema: enum(open, fixed)))'
    assert outputs(source, llm=lambda _: '{"value": "fixed"}') == ["fixed"]
    assert outputs("emit(fixed)", globals={"fixed": 3}) == [3]
    assert outputs("emit(fixed.go())", services={"fixed": {"go": lambda: 1}}) == [1]
    source = "emit(fixed(1), map([2], fixed), sorted([1, 2], fixed))"
    assert outputs(source, globals={"fixed": lambda n: -n}) == [-1, [-2], [2, 1]]
    for function in (later, lambda a, b: [a, b]):
        result = build('emit("{fixed(1.0, 2)}")').run(globals={"fixed": function})
        assert (result.outputs, result.warnings) == (["[1, 2]"], [])


def test_with_declarations_fixed_is_the_builtin_unless_it_is_declared():
    host = {"globals": {"price": 2, "fixed": lambda a, b: [a, b]}}
    source = '===SERVICES===\nprice: int\n%s===MAIN===\nemit("{fixed(price, 1)}")\n'
    assert outputs(source % "", **host) == ["2.0"]
    assert outputs(source % "fixed(a: int, b: int) -> any\n", **host) == ["[2, 1]"]
