"""Each mistake gets its code, its exact place and words that help."""

import pytest

from slopc.pipeline import analyse
from slopc.source.diagnostics import CompileError

# The source, with ‸ where the caret belongs; the code; words of the message or hint.
MISTAKES = [
    ("x = 1\nemit(‸“hi”)", "S101", "curly quotes"),
    ("x =‸\u00a01", "S101", "no-break space"),
    ("x‸\u200b = 1", "S101", "zero width space"),
    ("x = a ‸&& b", "S101", "write `and`"),
    ("x = ‸!a", "S101", "write `not`"),
    ("x = 7 ‸// 2", "S101", "no `//` operator"),
    ("x = a ‸$ 2", "S101", "`$`"),
    ("x‸² = 1", "S101", "superscript two"),
    ('x = "a‸\0"', "S101", "U+0000"),
    ("# ‸\ud800", "S101", "U+D800"),
    ('x = 1\nemit(‸"a)\ny = 2', "S102", "never closed"),
    ('x = ‸"""a\nb"', "S102", 'closing """'),
    ("x = ‸0x10", "S103", "not a number"),
    ("x = ‸1_", "S103", "not a number"),
    ("x = ‸1e999", "S103", "too large"),
    ("x = ‸" + "9" * 5000, "S103", "at most 1,000 digits"),
    ("x = ‸" + "9" * 400 + "s", "S103", "too large"),
    ("x = f‸(1,\ny = 2\n", "S104", "never closed"),
    ("if a {\n  f‸(1\n}", "S104", "never closed"),
    ("x = [1, 2‸)", "S104", "expected `]`"),
    ("x = 1‸)", "S104", "closes nothing"),
    ("x = ‸[1\n===MAIN===\n]", "S104", "never closed"),
    ("if a:\n        b\n    ‸c", "S105", "matches no enclosing block"),
    ("a\n  ‸b", "S105", "unexpected indentation"),
    ("if a: b\n  ‸c", "S105", "unexpected indentation"),
    ("if a:\n‸b", "S105", "expected an indented block"),
    ("if a‸:", "S105", "expected an indented block"),
    ("if a:\n\tb\n        ‸c", "S105", "mixes tabs and spaces"),
    ("‸===MIAN===", "S106", "did you mean `MAIN`"),
    ("‸===USE===", "S106", "===USE: name==="),
    ("‸===USE: a with b===", "S106", "with {alias: other}"),
    ("x = 1\n‸---", "S106", "header"),
    ("f(a‸=1)", "S201", "`a: value`"),
    ("if x ‸= 1: y", "S201", "compare with `==`"),
    ("a = b ‸= 1", "S201", "one value at a time"),
    ("x = a |‸| b", "S201", "write `or`"),
    ("x = (1‸, 2)", "S201", "no tuples"),
    ("x = [1 ‸2]", "S201", "comma"),
    ("x = ‸* 2", "S201", "expected a value, found `*`"),
    ("x = 1 +‸\n2", "S201", "parentheses"),
    ("x++‸", "S201", "`+= 1`"),
    ("x = ‸.5", "S201", "`0.5`"),
    ("if x‸\n    y", "S201", "expected `:` or `{`"),
    ("for n ‸xs: n", "S201", "`in`"),
    ("def ‸(n): n", "S201", "expected a name"),
    ("def f(start, ‸stop): 1", "S201", "reserved word"),
    ("stop ‸= 1", "S201", "reserved word"),
    ("stop with ‸undo", "S201", "`rollback`"),
    ("try:\n  a\n‸except E:\n  b", "S201", "`catch`"),
    ("x = 1\n‸else: y", "S201", "its `if`"),
    ("f = lambda ‸x: x", "S201", "x -> x + 1"),
    ("import ‸json", "S201", "===USE"),
    ('x = f‸"{a}"', "S201", "no prefix"),
    ('x = "{m["‸k"]}"', "S201", "other kind of quote"),
    ("xs | map(x -> ‸emit(x))", "S201", "`emit` is a statement"),
    ("xs | len ‸> 2", "S201", "put the pipe in parentheses"),
    ("xs | first‸().name", "S201", "put the pipe in parentheses"),
    ("match x:\n  1‸: 2", "S201", "pattern -> result"),
    ("match x:\n  ‸else -> 2", "S201", "`_ -> result`"),
    ("‸count: 3", "S201", "`count = value`"),
    ("‸f() = 1", "S202", "cannot assign"),
    ("a, ‸1 = xs", "S202", "cannot assign"),
    ("‸a?.b = 1", "S202", "cannot assign"),
    ("‸a, b += 1", "S202", "cannot assign"),
    ("def f(a, ‸a): 1", "S203", "twice"),
    ("f = |a, ‸a| 1", "S203", "twice"),
    ("f(a: 1, ‸a: 2)", "S203", "twice"),
    ("match x:\n  [a, ‸a] -> a", "S203", "twice"),
    ("f(a: 1, ‸2)", "S204", "cannot follow a named one"),
    ("def f(a = 1, ‸b): 1", "S204", "needs a default"),
    ("for x in y with ‸limt(1): x", "S205", "did you mean `limit`"),
    ("for x in y with limit(1), ‸limit(2): x", "S205", "twice"),
    ("while x with parallel(‸2): x", "S205", "cannot be `parallel`"),
    ("match x:\n  1 | ‸[a] -> 1", "S206", "literals"),
    ("‸break", "S301", "outside any loop"),
    ("for x in y:\n  def f():\n    ‸continue", "S301", "outside any loop"),
    ('ok = pause "Pay?"‸, schema: bool', "S201", "write parentheses"),
    ("emit(‸pause)", "S301", "whole right side"),
    ("1 | ‸pause()", "S301", "stage of a pipe"),
    ("def f(): ‸...", "S301", "`pass`"),
    ("‸===INPUT===\n===MAIN===", "S305", "no schema"),
    ("===INPUT===\nschema: {a: ‸strng}", "S306", "not a type"),
    ("llm.call(schema: {a: ‸int(mn: 1)})", "S306", "no `mn`"),
    ("s = ‸enum()", "S306", "lists its members"),
    ("s = {a‸?: int}", "S306", "name: string?"),
]


def refusal(source):
    with pytest.raises(CompileError) as caught:
        analyse(source, "agent.slop")
    return caught.value


@pytest.mark.parametrize("marked, code, words", MISTAKES, ids=lambda v: ascii(v)[:30])
def test_a_mistake_is_named_and_placed(marked, code, words):
    lines = marked.partition("‸")[0].split("\n")
    error = refusal(marked.replace("‸", ""))
    assert (error.code, error.line, error.column) == (
        code,
        len(lines),
        len(lines[-1]) + 1,
    )
    assert words in str(error)


def nested_blocks(depth):
    return "".join(f"{' ' * n}if x:\n" for n in range(depth)) + " " * depth + "x"


# Each takes a size, and the largest that it may have.
SIZED = {
    "brackets": (lambda n: "[" * n + "]" * n, 50),
    "indented blocks": (nested_blocks, 50),
    "brace blocks": (lambda n: "if x {" * n + "}" * n, 50),
    "lambdas": (lambda n: "x -> " * n + "1", 50),
    "signs": (lambda n: "y = " + "- " * n + "x", 50),
    "nots": (lambda n: "not " * n + "x", 50),
    "conditionals": (lambda n: "1 if x else " * n + "1", 50),
    "powers": (lambda n: "x ** " * n + "1", 50),
    "operators": (lambda n: "x + " * n + "1", 2000),
    "operators within operators": (
        lambda n: f"({'x + ' * (n - 9)}1){' + x' * 9}",
        2000,
    ),
    "lookups": (lambda n: "x" + ".a" * n, 2000),
    "stages": (lambda n: "x" + " | f" * n, 2000),
    "branches": (lambda n: "if x: 1\n" + "elif x: 1\n" * n, 2000),
}


@pytest.mark.parametrize("kind", SIZED)
def test_a_size_limit_is_exact(kind):
    program, limit = SIZED[kind]
    assert analyse(program(limit), "agent.slop").module.entries
    assert refusal(program(limit + 1)).code == "S107"


@pytest.mark.parametrize(
    "source",
    ["[" * 50_000, "not " * 50_000 + "x", "x+" * 50_000 + "1", '"{' + "(" * 300 + '}"'],
    ids=["brackets", "nots", "operators", "hole"],
)
def test_far_past_a_limit_is_still_a_clear_error(source):
    assert refusal(source).code == "S107"


def test_braces_that_would_take_ages_to_search_are_refused():
    assert refusal('"' + ("{a" * 200 + "}" * 200) * 100 + '"').code == "S107"
