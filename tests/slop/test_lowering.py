"""What a run cannot show: comments, the shapes of schemas, and warnings."""

import json
from textwrap import dedent

import pytest

from slopc import ir
from slopc.ir.printer import print_module
from slopc.pipeline import analyse, lower, parse_tree
from slopc.source.context import Context


def lowered(source):
    return lower(dedent(source), "agent.slop", Context({}.get))


def script(source):
    """The printed body of the entry function. `^#` marks a trailing comment."""
    return "\n" + dedent(print_module(lowered(source)).partition("entry(input):\n")[2])


def test_comments_stay_in_their_blocks():
    source = """
        x = [  # inside
            1,

        ]  # after
        if x:  # header
            y = 1


            # end of block

        # before else
        else:
            pass  # nothing
        # outside
        match x {
            # before arm
            1 -> emit(2)  # arm
        }  # closing
        stop
    """
    assert script(source) == dedent("""
        # inside
        x = [1]
        ^# after
        if x:
            ^# header
            y = 1

            # end of block
        else:
            # before else
            # nothing
        # outside
        match x:
            case 1:
                # before arm
                emit(2)
                ^# arm
        # closing
        stop
    """)


@pytest.mark.parametrize(
    "source, size",
    [
        ("# a\n\n# b\nx = 1", 1),
        ("\n\n# a\n# b\n# c\nx = 1", 3),
        ("# a\n===MAIN===\nx = 1", 1),
        ("# a\n# b\nx = 1", 0),
        ("x = [ # a\n# b\n# c\n]", 0),
    ],
)
def test_the_header_is_the_comment_about_the_file(source, size):
    assert len(lowered(source).header) == size


def test_a_schema_variable_is_inlined_under_its_name():
    source = """
        def ask(): llm.call("p", person)
        place = {town: string}  # where
        person = {home: place?, pets: list({age: int(min: 0)})}
    """
    assert script(source) == dedent("""
        def ask():
            return host.llm.call("p", schema person{home: place{town: string}?, pets: [pets{age: int(min: 0)}]})
        # where
    """)


@pytest.mark.parametrize(
    "other_use",
    ["emit(s)", "s.b = int", "s = {b: int}", "t = {b: s}", "def f(): s = s"],
)
def test_a_schema_variable_with_another_use_stays_a_variable(other_use):
    assert "schema: s)" in script(f"s = {{a: int}}\n{other_use}\nllm.call(schema: s)")


def test_a_variable_does_not_hide_a_type_word_unless_it_holds_a_schema():
    source = (
        "number = 3\nobject = {a: int}\nr = 1 | llm.extract({n: number, o: object})"
    )
    assert "schema r{n: number, o: object{a: int}}" in script(source)


def test_schemas_that_double_are_left_to_the_run():
    lines = [f"s{n + 1} = {{a: s{n}, b: s{n}}}" for n in range(40)]
    source = "\n".join(["s0 = {a: int}", *lines, "llm.call(schema: s40)"])
    assert "schema: s40)" in script(source)


def test_input_and_output_sections_give_shapes():
    module = lowered("===INPUT===\nschema: {a: int}\n===OUTPUT===\nschema: [bool]\n")
    assert module.checks_input
    assert module.input_shape == ir.RecordShape(
        "input", (("a", ir.ScalarShape("int")),)
    )
    assert module.output_shape == ir.ListShape(ir.ScalarShape("bool"))


@pytest.mark.parametrize(
    "source, expected",
    [
        ('n = 1\nemit(n-xs.count(1), "hi {who}")', [("S310", 2, 26)]),
        ("n = 1\nmatch 2:\n  n -> emit(n)", [("S311", 3, 3)]),
        ('emit(match("a", "{who}"), unknown)', []),
    ],
)
def test_warnings(source, expected):
    findings = analyse(source, "agent.slop").findings
    assert [(each.code, each.line, each.column) for each in findings] == expected


def test_the_parse_tree_is_json_with_places():
    tree = json.loads(json.dumps(parse_tree("# note\nx = 1", "agent.slop")))
    comment, assignment = tree["children"][0]["children"]
    assert comment["text"] == " note"
    assert assignment["children"][1] == {
        "type": "constant",
        "text": "1",
        "line": 2,
        "column": 5,
    }


def test_the_printer_numbers_variables_that_share_a_name():
    assert "x = 1\nfor x#2 in [x]:\n    emit(x#2)" in script(
        "x = 1\nfor x in [x]: emit x"
    )


def test_the_printer_takes_what_the_passes_make():
    source = (
        "def f(n):\n  if n: k = 1\n  k + web.get(len(n))\nk = 2\nf("
        + "k + " * 300
        + "1)"
    )
    printed = print_module(analyse(source, "agent.slop").module)
    assert "service.web.get(builtin.len(n))" in printed
    assert "unset(k)" in printed


def test_the_printer_takes_flows():
    source = 'flow "f" {\n agent A {\n  stake go(a: 1) -> @out\n  commit\n }\n}'
    assert 'flow "f"(' in print_module(analyse(source, "agent.slang").module)
