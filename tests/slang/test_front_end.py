"""Diagnostics, limits, imports, comments and outlines."""

import json
import random
import re
from pathlib import Path

import pytest

import slopc
from slopc import CompileError
from slopc.pipeline import analyse, import_code
from slopc.slang import outline, parse_tree
from slopc.source import size_limits

GOLDEN = Path(__file__).parents[2] / "golden"
TAIL = "converge when: all_committed budget: rounds(3) }"


def in_agent(operations):
    return f'flow "t" (topic: "string") {{ agent A {{ {operations} }} {TAIL}'


def diagnostics(source, **files):
    loader = {f"{name}.slang": text for name, text in files.items()}.get
    try:
        return analyse(source, "main.slang", loader=loader).findings
    except CompileError as error:
        return error.diagnostics


# The `^` marks where the diagnostic points.
DIAGNOSTICS = [
    ("L100", 'stake f(^"a”)', "curly quote"),
    ("L101", "stake f(^“a”)", "curly quote"),
    ("L101", "let x = ^-1", "negative"),
    ("L101", "when ^!x { }", "negation"),
    ("L101", "let^\u00a0x = 1", "no-break space"),
    ("L101", "commit ^— done", "in place of `--`"),
    ("L101", "stake f()\f^→ @out", "write `->`"),
    ("L101", "let caf^é = 1", "letters A to Z"),
    ("L103", "let x = ^" + "9" * 400, "too large"),
    ("P201", "let ^agent = 1", "`agent` is a reserved word"),
    ("P201", "stake f(a ^b)", "expected `)` or `,`"),
    ("P201", "stake f() -> ^B", "`@Writer`"),
    ("P201", "repeat ^untill x { }", "did you mean `until`?"),
    ("P201", "when x { } else ^when y { }", "expected `{`"),
    ("P201", 'role ^"a poet"', "expected `:`"),
    ("P201", 'stake f() output ^{ a: "string" }', "expected `:`"),
    ("P201", 'escalate @Human reason ^"why"', "expected `:`"),
    ("P202", "stake f(a, ^)", "an expression"),
    ("P202", "commit ^agent B {", "is a `}` missing?"),
    ("P203", "^steak f()", "did you mean `stake`?"),
    ("P203", "^if x { }", "`when`"),
    ("P203", 'when x { ^role: "r" }', "directly in an agent"),
    ("R300", "stake f() -> ^@Out", "did you mean `@out`?"),
    ("R300", "await x <- ^@all", "use `@any`"),
    ("R300", "stake f() -> ^@Human", "`escalate`"),
    ("R300", "stake f([^@B.output])", "no agent `B`"),
    ("E408", "^await x <- @A, @A", "twice"),
    ("E408", "^await x <- @A (count: 1.5)", "whole number"),
    ("E408", '^await x <- * (count: "2")', "whole number"),
    ("R301", "let y = 1 ^await x <- @A stake f() -> @A commit", "A waits for A"),
    ("R307", "let done = 1 commit if ^dnoe", "did you mean `done`?"),
    (
        "R307",
        "stake f(^topics, anything) commit topic == null",
        "did you mean `topic`?",
    ),
    ("R308", "commit ^@A.comitted", "did you mean `committed`?"),
    (
        "R308",
        'stake f() -> @A output: { notes: "string" } await r <- @A commit ^r.note',
        "did you mean `notes`?",
    ),
    ("R309", "stake f() await x <- ^@A commit", "never sends"),
]


@pytest.mark.parametrize(
    ("code", "operations", "words"), DIAGNOSTICS, ids=lambda each: each[:30]
)
def test_diagnostic(code, operations, words):
    marked = in_agent(operations)
    [found] = diagnostics(marked.replace("^", ""))
    assert (found.code, found.column) == (code, marked.index("^") + 1)
    assert words in f"{found.message} {found.hint}"


def test_an_unclosed_block_is_reported_at_the_end():
    [found] = diagnostics('flow "t" {\n agent A {\n commit\n\n')
    assert (found.code, found.line, found.column) == ("P201", 5, 1)
    assert found.message == "expected `}`, found the end of the file"
    assert found.hint == "the `{` on line 2 is never closed"


def test_every_error_is_reported_in_one_go():
    found = diagnostics("""flow "t" {
        agent out { stake f() -> @X }
        import "gone" as out2
        agent out2 { await x <- @any, @out2 }
    } flow "t" { }""")
    seen = [(each.line, each.code) for each in found]
    assert seen == [
        (2, "R306"),
        (2, "R300"),
        (3, "E409"),
        (4, "R306"),
        (4, "E408"),
        (5, "E410"),
    ]


def test_warnings_about_the_whole_flow():
    found = diagnostics('flow "t" { agent A { stake f() -> @B } agent B { commit } }')
    assert [(each.severity, each.code) for each in found] == [
        ("warning", code) for code in ("R304", "R305", "R302", "R303")
    ]


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.slang")), ids=lambda p: p.name)
def test_a_sound_flow_has_no_findings(path):
    assert analyse(path.read_text(), str(path)).findings == []


def test_a_field_is_not_doubted_if_some_reply_has_no_contract():
    operations = (
        'let r = stake f() output: { a: "string" } set r = stake g() commit r.b'
    )
    assert diagnostics(in_agent(operations)) == []


def sized(size):
    blocks, brackets, links = (
        size + size_limits.MAX_BLOCK_DEPTH,
        size + size_limits.MAX_BRACKET_DEPTH,
        size + size_limits.MAX_CHAIN_LENGTH,
    )
    return {
        "whens": "when topic { " * blocks + "commit 1" + "}" * blocks,
        "loops": "repeat until false { " * blocks + "commit 1" + "}" * blocks,
        "lists": "commit " + "[" * brackets + "1" + "]" * brackets + ".length",
        "logic": "commit " + "(topic.a || topic && " * brackets + "1" + ")" * brackets,
        "ors": "commit 1 if " + "x || " * links + "topic",
        "dots": "commit 1 if topic" + ".a" * (links - 1) + " || true",
    }


@pytest.mark.parametrize("shape", sized(0))
def test_size_limits(shape):
    code = slopc.compile_source(in_agent(sized(0)[shape]), "main.slang")
    assert import_code(code, "main").run({"topic": "x"}).value == 1
    assert [each.code for each in diagnostics(in_agent(sized(1)[shape]))] == ["L103"]


def importer(*paths):
    imports = "\n".join(f'import "{path}" as a{n}' for n, path in enumerate(paths))
    return f'flow "t" {{ {imports} {TAIL}'


def test_imports_are_relative_to_the_importing_file(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/middle.slang").write_text(
        'flow "m" { import "../lib" as leaf agent A { commit [leaf] } }'
    )
    (tmp_path / "lib.slang").write_text('flow "l" { agent A { commit 1 } } flow "u" {}')
    (tmp_path / "main.slang").write_text(importer("lib/middle", "lib.slang"))
    result = slopc.load(tmp_path / "main.slang").run()
    assert [agent.output for agent in result.agents.values()] == [[1], 1]


def test_an_error_in_an_import_names_its_own_file():
    [found] = diagnostics(importer("sub", "sub"), sub="\nflow {")
    assert (found.span.file, found.line, found.source) == ("sub.slang", 2, "flow {")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"f0": "-- nothing"}, "has no flow"),
        ({"f0": importer("main")}, "main.slang -> f0.slang -> main.slang"),
        ({f"f{n}": importer(f"f{n + 1}") for n in range(99)}, "nested more than"),
        (
            {f"f{n}": importer(*[f"f{n + 1}"] * 2 * (n < 40)) for n in range(41)},
            "more than 10,000 imports",
        ),
    ],
)
def test_bad_imports(files, words):
    found = diagnostics(importer("f0"), **files)[0]
    assert found.code == "E409" and words in found.message


def test_a_comment_survives_wherever_it_stands():
    source = """flow "t" ( a : "x" ) { import "sub" as s agent A { when a { } else { }
        repeat until a { commit } role : "r" stake f ( 1 ) if a retry : 2 } deliver : d ( )
        budget : time ( 1 ) budget : time ( 2 ) expect a } flow "u" { agent B { } }"""
    sub = 'flow "s" { agent C { commit } deliver : d ( ) }'
    for gap in (" ", "\n"):
        numbers = iter(range(1000))
        main, imported = (
            "".join(
                f"{word}{gap}-- note {next(numbers)}.\n" for word in ["", *text.split()]
            )
            for text in (source, sub)
        )
        code = slopc.compile_source(main, "a.slang", loader={"sub": imported}.get)
        kept = sorted(map(int, re.findall(r"# note (\d+)\.", code)))
        assert kept == list(range(next(numbers)))


def test_outline():
    [found] = outline(
        """flow "t" { import "x" as lib
            agent A { await x <- @B  stake f() -> @out, @B }
            agent B { await x <- @lib, @A  escalate @Human }
            agent C { stake f()  when true { await x <- *  commit } }
        }""",
        "a.slang",
    )
    assert (found.initially_ready, found.blocked) == (("C",), ("A", "B"))
    assert (found.deadlocks, found.imports) == ((("A", "B"),), {"lib": "x"})
    assert [(a.sends_to, a.awaits, a.escalates_to) for a in found.agents] == [
        (("out", "B"), ("B",), ()),
        ((), ("lib", "A"), ("Human",)),
        ((), ("any",), ()),
    ]


def test_the_parse_tree_is_json():
    parsed = json.loads(json.dumps(parse_tree(in_agent("\nlet x = stake f(1)"), "a")))
    [stake] = parsed["flows"][0]["body"][0]["body"]
    assert (stake["node"], stake["line"], stake["target"]) == ("Stake", 2, "x")
    assert stake["call"]["arguments"][0]["value"]["value"] == 1


WORD = re.compile(r'--.*\n|"[^"]*"|[@\w]+|[-<>=!&|]+|\S')
ODDITIES = [
    '"',
    "\\",
    "\0",
    "😀",
    '"\\"\'{x}\r\f"',
    "-- \f\x85\\\n",
    "None",
    "[]",
    "1.5",
]


def mutated(rng):
    texts = [path.read_text() for path in sorted(GOLDEN.glob("*.slang"))]
    words = WORD.findall(rng.choice(texts))
    spare = WORD.findall("".join(texts)) + ODDITIES * 5
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(words))
        alike = [word for word in spare if word[0].isalpha() == words[at][0].isalpha()]
        words[at : at + rng.randint(0, 2)] = rng.sample(alike, rng.randint(0, 1))
    return " ".join(words)


def test_any_text_gives_a_module_or_a_plain_error():
    rng, compiled = random.Random(3), 0
    for _ in range(600):
        try:
            code = slopc.compile_source(mutated(rng), str(GOLDEN / "fuzz.slang"))
        except CompileError as error:
            assert error.line >= 1 and error.column >= 1
            assert not re.search(
                r"\b(NAME|[LR](PAR|BRACE|SQB)|__ANON)|\$END", str(error)
            )
        else:
            assert import_code(code, "fuzz").program.flows
            compiled += 1
    assert 20 < compiled < 580
