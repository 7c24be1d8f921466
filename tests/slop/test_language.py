"""Each feature of the language, compiled and run."""

import pytest

from slop_runtime import RunError
from tests.support import build, outputs


def cases(**named):
    return pytest.mark.parametrize("source, expected", named.values(), ids=named)


@cases(
    braces_around_indentation=(
        "fn f(n) {\n  if n:\n    return 1\n  else:\n    return 2\n}\nemit(f(0))",
        [2],
    ),
    indentation_around_braces=(
        "if true:\n    if false { emit(1) }\nelse:\n    emit(2)\nemit(3)",
        [3],
    ),
    else_below_brace=("if false {\n}\nelse if true { emit(1) }\nelse { emit(2) }", [1]),
    brace_on_its_own_line=("for n in [1]\n{\n    emit(n)\n}", [1]),
    brace_ends_an_indented_block=("if true { if true:\n    emit(1) }\nemit(2)", [1, 2]),
    map_then_block=("for k in {a: 1} { emit(k) }", ["a"]),
    map_starts_a_line=("x = 1\n{a: x} | keys | print\nemit(x)", [1]),
    one_line_blocks=("if false: emit(1); emit(2)\nelse: emit(3); emit(4)", [3, 4]),
    tab_beside_spaces=("if true:\n\temit(1)\n    emit(2)", [1, 2]),
    whole_file_indented=("  if true:\n    emit(1)\n  emit(2)", [1, 2]),
    joined_lines=('x = "a b"\n  # why\n  | split\n\n  | len\nemit(x)', [2]),
    leading_dot=('x = " a "\n    .strip()\n    .upper()\nemit(x)', ["A"]),
    backslash=("x = 1 + \\\n    2\nemit(x)", [3]),
    slash_comment=("// note\nemit(1)", [1]),
)
def test_layout(source, expected):
    assert outputs(source) == expected


@cases(
    contextual=(
        "fn = 1; match = 2; pass = 3; pause = 4; limit = 5; as = 6\n"
        "emit(fn + match + pass + pause + limit + as)",
        [21],
    ),
    keys_and_fields=(
        "m = {if: 1, stop: 2}\nemit(m.if + m.stop, in: 4)",
        [3, {"in": 4}],
    ),
    none_call=("emit(none([0], x -> x))", [True]),
    unicode=("größe = 1; नाम = 2\nemit(größe + नाम)", [3]),
    numbers=("emit(010, 1_000, 1e3, 2.5e-1)", [10, 1000, 1000.0, 0.25]),
    durations=("emit(30s, 2m, 250ms, 1h30m)", [30, 120, 0.25, 5400]),
    precedence=(
        "emit(-3 ** 2, not 1 == 2, 1 < 2 < 2, 2 ** -1)",
        [-9, True, False, 0.5],
    ),
    emit_forms=("emit 1, 2\nemit (1 + 2) * 3\nemit()\nemit a: 1", [1, 2, 9, {"a": 1}]),
    swap=("a, b = 1, 2\na, b = b, a\n[c, d] = [a, b]\nemit(c, d)", [2, 1]),
    lambdas=("emit((|| 1)(), (() -> 2)(), ((a, b = 2) -> a + b)(1))", [1, 2, 3]),
    pipe_into_lambda=("emit(2 | (x -> x * 4) | str)", ["8"]),
    generator=("emit(sum(n for n in [1, 2, 3] if n > 1))", [5]),
    two_clauses=("emit([n for row in [[1], [2, 3]] for n in row])", [[1, 2, 3]]),
    index_and_item=('emit([[i, x] for i, x in [["a", 1]]])', [[[0, ["a", 1]]]]),
    unpacking=("for k, v in ({a: 1} | items): emit(k, v)", ["a", 1]),
    map_comprehension=('emit({k: v for k, v in [["a", 1]]})', [{"a": 1}]),
    annotations=(
        "def f(n: int) -> list(int)?: [n]\nx: {a: int} = f(1)\nemit(x)",
        [[1]],
    ),
)
def test_words_and_expressions(source, expected):
    assert outputs(source) == expected


@cases(
    text=(
        'x = 1\nemit("{} {0} {x: 1} {x:.2f} {{x}} { x} {x?} {x #} \\{x\\} {x")',
        ["{} {0} {x: 1} {x:.2f} {{x}} { x} {x?} {x #} {x} {x"],
    ),
    json=("x = 1\nemit('{\"a\": {x}}')", ['{"a": 1}']),
    quotes=('m = {k: 1}\nemit("{m[\'k\']}{m[\\"k\\"]}")', ["11"]),
    brace_in_quotes=("xs = [1, 2]\nemit(\"{xs | join('}')}\")", ["1}2"]),
    hole_in_hole=("x = 1\nemit(\"{upper('a{x}')}\")", ["A1"]),
    unknown_name=('emit("{name} {len}")', ["{name} {len}"]),
    template=('n = 0\nemit("a=1" | match("a={n:int}"))', [{"n": 1}]),
    dedent=('x = 1\nemit("""\n    a\n\n      {x}\n    """)', ["a\n\n  1\n"]),
    no_dedent=('emit(""" a\n  b""")', [" a\n  b"]),
    escape_is_not_indentation=('emit("""\n  a\\n  b""")', ["a\n  b"]),
    empty=('emit("""""", """\n""", "")', ["", "", ""]),
)
def test_strings(source, expected):
    assert outputs(source) == expected


def test_the_host_fills_a_hole_that_no_variable_does():
    assert outputs('emit("hi {name}")', globals={"name": "Ida"}) == ["hi Ida"]


@cases(
    assignment_is_local=("n = 1\ndef f():\n  n = n + 10\n  n\nemit(f(), n)", [11, 1]),
    update_reaches_out=("n = 1\ndef f(): n += 1\nf()\nemit(n)", [2]),
    loop_variable=("x = 0\nfor x in [1]: x = 5\nemit(x)", [0]),
    loop_body=("for x in [1, 2]: y = x\nemit(y)", [2]),
    builtin_shadowed=("sum = sum([1, 2])\nemit(sum)", [3]),
    namespace_shadowed=('json = json.parse("[1]")\nemit(json)', [[1]]),
    builtin_namespace_shadowed=('hash = hash.md5("a")\nemit(len(hash))', [32]),
    default_sees_outer=("n = 3\ndef f(n = n): n\nemit(f())", [3]),
    input_assigned=("input = input or {a: 1}\nemit(input.a)", [1]),
    handler_variable=('e = 1\ntry: error("x")\ncatch e: e = 2\nemit(e)', [1]),
    capture_variable=("a = 1\nmatch [5]:\n  [a] -> a += 1\nemit(a)", [1]),
    error_still_raises=(
        'try:\n  try: error("a")\n  catch error: error("b")\ncatch e: emit("{e}")',
        ["Error: b"],
    ),
)
def test_scopes(source, expected):
    assert outputs(source) == expected


def test_updating_a_host_value_is_seen_everywhere():
    source = "def show(): emit(count)\ndef bump(): count += 1\nbump()\nshow()"
    assert outputs(source, globals={"count": 4}) == [5]


@cases(
    last_expression=("def f(): 1\nemit(f())", [1]),
    taken_branch=(
        "def f(n):\n  if n: 1\n  elif n == 0: 2\nemit(f(0), f(none))",
        [2, None],
    ),
    try_body=("def f(s):\n  try: int(s)\n  catch: -1\nemit(f('2'), f('x'))", [2, -1]),
    assignment=("def f(): x = 1\nemit(f())", [None]),
    return_match=("def f():\n  return match 1:\n    2 -> 3\n  4\nemit(f())", [None]),
)
def test_function_results(source, expected):
    assert outputs(source) == expected


def test_the_last_expression_is_the_value_of_the_run():
    assert build("x = 2\nx * 3 # six\n").run().value == 6


@cases(
    braces=('r = match 2 { 1 -> "a", 2 -> "b" }\nemit(r)', ["b"]),
    keywords_as_words=('match "stop":\n  pass -> emit(1)\n  stop -> emit(2)', [2]),
    alternatives=('match "in-use":\n  1 | free | in-use -> emit(1)', [1]),
    block_arm=("r = match 1:\n  1 ->\n    x = 2\n    x * 2\nemit(r)", [4]),
    arm_without_value=("r = 5\nr = match 1:\n  1 -> emit(0)\nemit(r)", [0, None]),
    nested=("r = match 1:\n  1 -> match 2:\n    2 -> 3\n  _ -> 4\nemit(r)", [3]),
    into_a_field=("m = {}\nm.k = match 1:\n  1 -> 2\nemit(m)", [{"k": 2}]),
    into_the_captured_name=("v = match {a: 1}:\n  {a: v} -> v + 1\nemit(v)", [2]),
    guard_with_call=("match [1]:\n  xs if len(xs) -> emit(xs)", [[1]]),
    lambda_result=("f = match 1:\n  1 -> (a) -> a + 1\nemit(f(1))", [2]),
    capture_as_receiver=('match "a":\n  s -> emit(s.upper())', ["A"]),
    function_name_is_a_word=('match "x":\n  upper -> emit(upper("a"))', []),
    key_is_no_read=('match "x":\n  k -> emit({k: 1}, map([1], k -> k))', []),
    enum_member_is_a_word=('s = "enum(a, b)"\nmatch "b":\n  a -> emit(a)', []),
    leaves_a_loop=("for n in [1, 2]:\n  match n:\n    2 -> break\n  emit(n)", [1]),
)
def test_match(source, expected):
    assert outputs(source) == expected


@cases(
    service=("emit(2 * task-board.size() + 1)", [7]),
    method=("emit(task-board.get-one(dry-run: true))", [{"dry-run": True}]),
    piped=("emit(4 | task-board.size)", [4]),
    variable_subtracts=("n = 9; xs = [1]\nemit(2 * n-xs.count(1) * 3)", [15]),
    field_subtracts=('m = {n: 9}\nemit("{m.n-len(m)}")', ["8"]),
    keys=("n = 2\nemit({content-type: 1, n-1: 2})", [{"content-type": 1, "1": 2}]),
    line_start=("n = 2\nemit([\n  n-1 if n else 0\n])", [[1]]),
    other_scope=("def f(task): task\nemit(task-board.size())", [3]),
)
def test_hyphens(source, expected):
    board = {"size": lambda n=3: n, "get-one": lambda **named: named}
    assert outputs(source, services={"task-board": board}) == expected


def test_a_while_loop_takes_a_limit():
    assert outputs("while true with limit(2), rate(1e6/m) { emit(1) }") == [1, 1]


@pytest.mark.parametrize("form", ['pause "why"', 'pause("why")', 'x = pause "why"'])
def test_pause_suspends_with_its_reason(form):
    result = build(f"emit(1)\n{form}\nemit(2)").run()
    assert (result.status, result.reason, result.outputs) == ("paused", "why", [1])


@pytest.mark.parametrize(
    "schema",
    [
        "{tags: list(enum(pass, stop)), n: int(min: 1)?}",
        '{tags: "list(enum(pass, stop))", n: "int(min: 1)?"}',
        "fixed",
        "merge({tags: list(tag)}, {n: int(min: 0 + 1)?})",
    ],
)
def test_every_form_of_schema_is_enforced(schema):
    module = build(
        "tag = enum(pass, stop)\nfixed = {tags: list(tag), n: int(min: 1)?}\n"
        f"emit(llm.call(prompt: 'p', schema: {schema}).tags)"
    )
    assert module.run(llm=lambda _: '{"tags": ["stop"]}').outputs == [["stop"]]
    for reply in ('{"tags": ["go"]}', '{"tags": [], "n": 0}'):
        with pytest.raises(RunError):
            module.run(llm=lambda _, reply=reply: reply)


def test_list_and_int_still_convert_real_values():
    source = 'm = {a: 1}\nemit(list(m), list("string"), int("3"))'
    assert outputs(source) == [["a"], list("string"), 3]


@pytest.mark.parametrize(
    "source, line, column",
    [
        ('z = 0\nx = """\n  a\n  b {(1 / z)}\n  """', 4, 9),
        ('m = {}\nemit("\\n{m[\\"k\\"].deep}")', 2, 19),
        ('x = "a"\n  | upper\n  | int', 3, 5),
    ],
)
def test_a_failure_points_into_strings_and_pipes(source, line, column):
    with pytest.raises(RunError) as caught:
        outputs(source)
    assert (caught.value.line, caught.value.column) == (line, column)
