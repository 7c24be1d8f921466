"""Things that scripts written for the upstream interpreter, or from its documents, do."""

import pytest

from slop_runtime import RunError
from tests.support import build, outputs


@pytest.mark.parametrize("infer", [True, False])
@pytest.mark.parametrize(
    "source, expected",
    [
        ('emit("-".join("abc"), "abc" | join("-"))', ["a-b-c", "a-b-c"]),
        ('emit([1, 2] | ", ".join(), ["a"] | map(upper) | "".join())', ["1, 2", "A"]),
        ('join = 1\nemit("-".join([join, 2]))', ["1-2"]),
        ("xs = [5, 6, 7]\nemit(xs[len(xs) * 0.5], xs[-1.0], 'ab'[1.9])", [6, 7, "b"]),
        ("xs = [5, 6, 7]\nemit(xs[0.0:2.5], xs?[1.0], xs?[3.0])", [[5, 6], 6, None]),
        ("xs = [5, 6]\nxs[1.0] += 1\nemit(xs)", [[5, 7]]),
        ('emit(partition(["1", "["], validate.json))', [[["1"], ["["]]]),
        ('parse = json.parse\nemit(parse("[1]"), zip_with([2], [2], random.int))', [[1], [2]]),
        ("time = {add: 1}\nemit(time.add)", [1]),
        ('try: error("bad", {row: 3, message: 0})\ncatch e: emit(e.row, e.message)', [3, "bad"]),
        ('emit(len(gen.name(gender: "female") | split))', [2]),
        (
            'emit(json_stringify([0.00001, -0.0000025, 1.5e-7, 1e-10, "\\"1e-05"]))',
            ['[0.00001,-0.0000025,1.5e-7,1e-10,"\\"1e-05"]'],
        ),
    ],
)  # fmt: skip
def test_expressions(source, expected, infer):
    assert build(source, infer=infer).run().outputs == expected


@pytest.mark.parametrize("lookup", ['[float("inf")]', '[float("nan"):]', "[::0.5]"])
def test_a_float_that_is_no_position_fails(lookup):
    with pytest.raises(RunError, match="index must|slice"):
        outputs(f"emit([1]{lookup})")


def test_a_service_wins_over_a_dotted_builtin_held_as_a_value():
    services = {"json": {"parse": lambda text: f"host {text}"}}
    assert outputs('f = json.parse\nemit(f("1"))', services=services) == ["host 1"]


def test_empty_braces_match_only_the_empty_map():
    source = """
        for v in [{}, {a: {}}, {a: {b: 1}}, [], [{}, {}]]:
            match v:
                {} if false -> emit("guarded")
                {} -> emit("empty")
                {a: {}} -> emit("holds empty")
                [{}, {}] -> emit("two")
                _ -> emit("other")
    """
    assert outputs(source) == ["empty", "holds empty", "other", "other", "two"]


def test_an_enum_member_inside_a_pattern_is_its_string_unless_the_arm_uses_it():
    source = """
        Kind = enum(bug, idea, note, text)
        for v in [{kind: "idea"}, {kind: "bug"}, {body: "b"}, [1]]:
            match v:
                {kind: bug} -> emit(1)
                {kind: idea} -> emit(2)
                {body: text} -> emit(text)
                [note] ->
                    note = 3
    """
    assert outputs(source) == [2, 1, "b"]
