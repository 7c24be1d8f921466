"""The IR's own rules."""

import ast
import inspect
import json
from pathlib import Path

import pytest

from slopc import CompileError, ir, pipeline
from slopc.ir.validator import InvalidTree, validate
from tests.compiler.programs import program

ROOT = Path(__file__).parents[2]
AT = ir.Span("a.slop", 1, 1)


@pytest.mark.parametrize(
    ("args", "kwargs", "complaint"),
    [
        ((AT, "x"), {"defualt": "y"}, "unexpected keyword argument 'defualt'"),
        ((AT, "x"), {"name": "y"}, "multiple values for argument 'name'"),
        ((AT,), {"default": "y"}, "required positional argument: 'name'"),
        ((AT, "x", "y", "z"), {}, "but 5 were given"),
    ],
)
def test_a_node_refuses_wrong_fields(args, kwargs, complaint):
    with pytest.raises(TypeError, match=complaint):
        ir.HostName(*args, **kwargs)


@pytest.mark.parametrize("union", ["Expr", "Stmt", "Pattern"])
def test_the_union_that_mypy_sees_has_every_node(union):
    base = getattr(ir, union)
    [listed] = [
        {name.id for name in ast.walk(node.value) if isinstance(name, ast.Name)}
        for node in ast.walk(ast.parse(inspect.getsource(inspect.getmodule(base))))
        if isinstance(node, ast.Assign)
        and ast.unparse(node.targets[0]) == union
        and isinstance(node.value, ast.BinOp)
    ]
    assert listed == {each.__name__ for each in base.__subclasses__()}


@pytest.fixture
def analyse_validated(monkeypatch):
    """Analyses a program, validating its tree after lowering and after each pass."""
    rewritten, lower = pipeline._rewritten, pipeline.lower

    def validated(module, resolved):
        for entry in module.entries:
            validate(entry.function, resolved=resolved)
        return module

    def lowered(text, filename, context, agents=None):
        module = lower(text, filename, context, agents)
        return module if agents else validated(module, False)

    monkeypatch.setattr(pipeline, "lower", lowered)
    monkeypatch.setattr(
        pipeline, "_rewritten", lambda *args: validated(rewritten(*args), True)
    )
    return pipeline.analyse


def test_every_pass_leaves_a_valid_tree(analyse_validated):
    files = [*ROOT.glob("golden/*.sl*"), *ROOT.glob("benchmarks/workloads/*/*.slop")]
    assert files
    for file in files:
        analyse_validated(file.read_text(encoding="utf-8"), str(file))
    for seed in range(20):
        analyse_validated(program(seed), "random.slop")
    nested = "".join(f"{' ' * n}for i{n} in input:\n" for n in range(30))
    analyse_validated(f"def f(x):\n return x\n{nested}{' ' * 30}break", "deep.slop")
    analyse_validated("emit(input" + " + input" * 300 + ")", "long.slop")


def test_the_passes_that_need_the_facts_leave_a_valid_tree(analyse_validated):
    source = """\
===USE: ./child===
===MAIN===
for n in [1, 2]:
    total = n
for page in input with parallel(2):
    total += web.fetch(page)
emit(child.run(total))
"""
    loader = {"child.slop": "emit(input)"}.get
    tree = analyse_validated(source, "a.slop", loader=loader).facts.tree
    assert tree.agent_calls
    assert "change" in {name.var.name for name in tree.nodes(ir.Name)}


def test_every_pass_leaves_a_valid_flow(analyse_validated):
    cases = (ROOT / "tests/slang/conformance.jsonl").read_text(encoding="utf-8")
    compiled = 0
    for case in map(json.loads, cases.splitlines()):
        try:
            analyse_validated(
                case["source"], "a.slang", loader=case.get("files", {}).get
            )
            compiled += 1
        except CompileError:
            pass
    assert compiled > 50


ONE = ir.Const(AT, 1)


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        (ir.Emit(AT, (ONE, ONE)), "twice"),
        (ir.Emit(AT, [ONE]), "'args' holds a value of the wrong type"),
        (ir.Evaluate(AT, ir.Stop(AT)), "'value' holds"),
        (ir.Evaluate(AT, ir.Unary(AT, "~", ONE)), "'operator' holds"),
        (ir.Evaluate(AT, ir.Name(AT, ir.Var("x", AT))), "nothing in reach binds `x`"),
        (ir.Break(AT), "outside any loop"),
        (ir.If(AT, ()), "empty"),
        (ir.Splice(AT, ()), "none at this stage"),
        (ir.Stop(ir.Span("a.slop", 2, 5, 2, 3)), "ends before it starts"),
    ],
)
def test_the_validator_refuses(statement, complaint):
    with pytest.raises(InvalidTree, match=complaint):
        validate(ir.Function(AT, "main", (), (statement,)), resolved=True)


def written(source, filename):
    """The text of each node's span, by the kind of node."""
    lines, texts = source.split("\n"), {}
    for node in ir.walk(pipeline.analyse(source, filename).module.entries[0].function):
        _, line, column, end_line, end_column = node.span
        part = [*lines[line - 1 : end_line - 1], lines[end_line - 1][: end_column - 1]]
        texts.setdefault(type(node), []).append("\n".join(part)[column - 1 :])
    return texts


@pytest.mark.parametrize(
    ("source", "kind", "text"),
    [
        ("emit(1, 2)  # done", ir.Emit, "emit(1, 2)"),
        ("x = [1,\n  2]\n\n# more", ir.Assign, "x = [1,\n  2]"),
        ("emit(a * (b + c), 1)", ir.Binary, "* (b + c)"),
        ("emit(a < b <= c)", ir.Compare, "< b <= c"),
        ("emit(row.name.first)", ir.Field, "name"),
        ("emit(rows[i + 1])", ir.Index, "[i + 1]"),
        ("web.get(url, n: 1)", ir.ServiceCall, "get(url, n: 1)"),
        ("emit(xs | take(3) | len)", ir.BuiltinCall, "take(3)"),
        ("if a:\n  f()\nelse:\n  g()\n\nh()", ir.If, "if a:\n  f()\nelse:\n  g()"),
        ("while a { f() } # c", ir.While, "while a { f() }"),
        ("for x in y with limit(3):\n  f()", ir.Modifiers, "with limit(3)"),
        ("def f(a, b = [1]):\n  a\nf(1)", ir.Parameter, "b = [1]"),
        ('emit("😀 {price(1)} each")', ir.Call, "price(1)"),
        ('emit("a {m[\\"k\\"]} b")', ir.Index, '[\\"k\\"]'),
        ('emit("""\n  a\n  {f("{g(1)}")}\n""")', ir.Call, "g(1)"),
        ("emit(1) # why", ir.Comment, "# why"),
    ],
)
def test_a_span_in_a_script_ends_where_its_construct_does(source, kind, text):
    assert text in written(source, "a.slop")[kind]


def test_a_span_in_a_flow_ends_where_its_construct_does():
    stake = 'let plan = stake f("😀",\n 2) -> @out'
    when = "when (plan.ok) { commit plan }"
    texts = written(f'flow "f" {{ agent A {{ {stake} -- c\n {when} }} }}', "a.slang")
    assert stake in texts[ir.Assign] and when in texts[ir.If]
    assert texts[ir.Name].count("plan") == 3 and "-- c" in texts[ir.Comment]


@pytest.mark.parametrize(
    ("source", "filename", "text"),
    [
        ("x = 1 nonsense", "a.slop", "nonsense"),
        ('x = "a {ghost} b"', "a.slop", "ghost"),
        ('flow "f" { agent A { stake f() -> @Nobody } }', "a.slang", "@Nobody"),
        ('flow "f" { agent A { commit } }', "a.slang", 'flow "f"'),
    ],
)
def test_a_diagnostic_covers_what_it_is_about(source, filename, text):
    try:
        first = pipeline.analyse(source, filename).findings[0]
    except CompileError as error:
        first = error.diagnostics[0]
    assert source[first.column - 1 : first.end_column - 1] == text
