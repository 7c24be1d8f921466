"""Operators and the core builtins, as a compiled program sees them."""

import pytest

import slopc
from slop_runtime import LimitExceeded, RunError
from slopc.pipeline import import_code
from tests.support import build, outputs
from tests.values.running import PYTHON_WORDS

RESULTS = {
    'int(" -42 ")': -42,
    "int(-3.9)": -3,
    'float("1e3")': 1000.0,
    "[type(len), type(x -> x), type({1})]": ["builtin", "lambda", "set"],
    "is_int(true)": False,
    "[dict([[1, 2]]), map([[3, 4]])]": [{"1": 2}, {"3": 4}],
    "range(6, 0, step: -2)": [6, 4, 2],
    'enumerate("ab", start: 1)': [[1, "a"], [2, "b"]],
    'zip([1, 2], "ab", {9})': [[1, "a", 9]],
    "[round(2.5), round(-0.5), round(0.49999999999999994)]": [3, -1, 0],
    "[round(0.125, 2), round(1250, -2), round(3, 1)]": [0.13, 1300.0, 3.0],
    "[pow(2, -1), pow(-1, -3), sqrt(16), log(8, 2)]": [0.5, -1, 4.0, 3.0],
    '[min(["bb", "a"], len), max(1, 2.5, 2), max([1, -4], key: abs)]': ["a", 2.5, -4],
    '[sum([1, 2], 0.5), sum(["ab"], len), avg([1, 3])]': [3.5, 2, 2.0],
    'title("élan vital-x mcDonald")': "Élan Vital-X McDonald",
    '[split("ab", ""), " a  b ".split(), lines("a\\n")]': [
        ["a", "b"],
        ["a", "b"],
        ["a", ""],
    ],
    '[words("né, x"), "né, x".words()]': [["né", "x"], ["né,", "x"]],
    '[join([1, none], "-"), "-".join([true, 2.0])]': ["1-none", "true-2"],
    'format("{1}{}{} {} {7}", "{}", 2.0)': "2{}2 {} {7}",
    '[pad_left("é", 4, "ab"), pad_right("abc", 2)]': ["abaé", "abc"],
    'replace("aaa", "a", "bb", 2)': "bbbba",
    'isdigit("²")': False,
    "format_list({a: [1], b: none})": "- a: [1]\n- b: none",
    'indent(dedent("\\ta\\n \\n\\t b"), 2)': "  a\n\n   b",
    'wrap("aa bb\\ncccccc d", 5)': "aa bb\ncccccc\nd",
    "[count([1, true, 1.0], 1), index([0, false], false)]": [2, 1],
    'unique([1, true, 1.0, "1", [1], [true], [1.0]])': [1, True, "1", [1], [True]],
    "unique([{a: 1, b: 2}, {b: 2, a: 1}])": [{"a": 1, "b": 2}],
    "remove([true, 1], 1)": [True],
    '[pop({3, 1, 2}), {a: 1}.pop("b", 0), pop([1, 2], 0)]': [1, 0, 1],
    "insert([1], 99, 2)": [1, 2],
    "[flatten([[1, [2]]]), flatten([[1, [2]]], -1)]": [[1, [2]], [1, 2]],
    "[take(1, [1, 2]), drop([1, 2], -1), nth([1], 5)]": [[1], [1, 2], None],
    '[first("abc"), last({2, 1}), find("abc", "c")]': ["a", 2, 2],
    "[reduce([1, 2], 10, |a, b| a - b), reduce([1, 2], |a, b| a - b)]": [7, -1],
    "sorted([1, 3, 2], |a, b| b - a)": [3, 2, 1],
    "sorted([1, 3, 2], |a, b| a > b)": [3, 2, 1],
    'sort(["a", "cc", "b"], len, reverse: true)': ["cc", "a", "b"],
    "group_by([1, 2, 3], x -> x > 1)": {"false": [1], "true": [2, 3]},
    "[chunk(2, [1, 2, 3]), window([1, 2], 3)]": [[[1, 2], [3]], []],
    "interleave([1], [2, 3, 4])": [1, 2, 3, 4],
    "merge({a: 1}, {b: 2}, {a: 3})": {"a": 3, "b": 2},
    "list({1, 2}.symmetric_difference([2, 3]))": [1, 3],
}
FAILURES = {
    'int("1_0")': 'cannot convert "1_0" to an int',
    'float("1e999")': "too large for a float",
    "sqrt(-1)": "`sqrt` is not defined for a negative number",
    "sum([1, true])": "`sum` needs numbers, not a bool",
    "max([])": "`max` has no values",
    'sorted([1, "a"])': "cannot order an int and a string",
    "sorted([[2], [1]])": "cannot order a list and a list",
    'sorted([1, 2], |a, b| "x")': "a comparator that gives a number or a bool",
    "upper(1)": "`upper` needs a string, not an int",
    "filter([1], 2)": "`filter` needs a function, not an int",
    "reduce([1], x -> x, 0)": "takes 1 argument, but got 2",
    "chunk([1], 0)": "a size of at least 1",
    '{a: 1}.pop("b")': 'did not find the key "b"',
    "{1}.add([2])": "a set holds only",
    "assert_eq([1], [2])": "assertion failed: [1] != [2]",
    'assert(0, "empty")': "empty",
    'error("bad row", row: 3)': "bad row (row=3)",
    "{a: 1}.b + 1": "none",
}


def run_all(expressions, infer):
    source = "".join(
        f"try:\n    emit({expression})\ncatch problem:\n    emit(problem.message)\n"
        for expression in expressions
    )
    module = import_code(slopc.compile_source(source, infer=infer), "agent")
    return dict(zip(expressions, module.run().outputs, strict=True))


@pytest.mark.parametrize("infer", [True, False])
def test_results(infer):
    for expression, result in run_all(RESULTS, infer).items():
        assert repr(result) == repr(RESULTS[expression]), expression


@pytest.mark.parametrize("infer", [True, False])
def test_failures(infer):
    for expression, message in run_all(FAILURES, infer).items():
        assert FAILURES[expression] in message, expression
        assert not PYTHON_WORDS.search(message)


def test_methods_change_a_list_and_functions_copy_it():
    source = """\
xs = [2, 3, 1]
emit(sort(xs), reverse(xs), xs)
emit(xs.sort().reverse(), xs)
"""
    assert outputs(source) == [[1, 2, 3], [1, 3, 2], [2, 3, 1], [3, 2, 1], [3, 2, 1]]


def test_callbacks_reach_a_service_in_order():
    asked = []
    source = """\
emit([3, 1, 2] | sorted(x -> api.echo(x)))
emit([4, 5, 6].find(x -> api.echo(x) == 5))
emit(reduce([7, 8], 0, |total, x| total + api.echo(x)))
"""
    services = {"api": {"echo": lambda n: asked.append(n) or n}}
    assert outputs(source, services=services) == [[1, 2, 3], 5, 15]
    assert asked == [3, 1, 2, 4, 5, 7, 8]


def test_logs_are_events():
    events = []
    source = 'print("a", 1.0)\nlog("two\\nlines")\nlog.warn("slow", [1], tries: 2)\n'
    assert outputs(source, on_event=events.append) == []
    assert [tuple(event.value.values()) for event in events if event.kind == "log"] == [
        ("print", "a 1"),
        ("info", "two\nlines"),
        ("warn", "slow [1] tries=2"),
    ]


def test_a_caught_error_can_be_read_and_raised_again():
    source = """\
try:
    error("bad row", {row: 3})
catch problem:
    emit(problem.line, problem.data.row, problem)
    error(problem)
"""
    with pytest.raises(RunError) as raised:
        build(source).run()
    assert (raised.value.message, raised.value.line) == ("bad row", 2)
    assert raised.value.result.outputs == [2, 3, "Error: bad row"]


@pytest.mark.parametrize(
    "growth, use",
    [
        ("[a, a]", "emit(a)"),
        ("{l: a, r: a}", 'emit("{a}")'),
        ("[a, a]", "json_stringify(a)"),
        ("[a[0] * a[0] + 1]", "pass"),
    ],
)
def test_a_runaway_value_passes_through_catch(growth, use):
    source = f"""\
a = [1]
try:
    for i in range(64):
        a = {growth}
    {use}
catch:
    emit("caught")
"""
    with pytest.raises(LimitExceeded):
        outputs(source)
