import json
import subprocess
import sys
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from slop_runtime import Constraint, LimitExceeded, ScriptError
from slop_runtime import builtins as slop
from slop_runtime.llm.reading import read_value
from slop_runtime.schemas import conform, json_schema, output_checker
from slop_runtime.schemas.placeholders import placeholder


class Row(TypedDict):
    kind: Literal["a", "b"]
    stars: Annotated[int, Constraint(min=1, max=5)]
    score: float
    size: int | float
    note: NotRequired[str | None]
    extra: dict[str, Any]


PLAIN_ROW = {
    "kind": {"$enum": ["a", "b"]},
    "stars": "int(min: 1, max: 5)",
    "score": slop.float,
    "size": "number",
    "note": "string?",
    "extra": "object",
}
ROW = {"kind": "a", "stars": 2.0, "score": 1, "size": 3, "extra": {}, "more": [1]}


def test_a_type_and_plain_data_mean_the_same():
    assert json_schema(Row) == json_schema(PLAIN_ROW)
    assert json_schema(Row)["properties"]["score"] == {"type": "number"}
    assert "note" not in json_schema(Row)["required"]


@pytest.mark.parametrize("schema", [Row, PLAIN_ROW])
def test_numbers_get_their_declared_type_and_extra_fields_stay(schema):
    row = conform(ROW, schema)
    assert row == ROW
    assert [type(row[name]) for name in ("stars", "score", "size")] == [int, float, int]
    assert conform({**ROW, "note": None}, schema)["note"] is None


@pytest.mark.parametrize(
    "value, schema, reason",
    [
        ({**ROW, "stars": 9}, Row, "`stars` must be at most 5, got 9"),
        ({**ROW, "score": True}, Row, "`score` must be a number, got true"),
        ({**ROW, "kind": "c"}, Row, '`kind` must be one of "a", "b", got "c"'),
        ({**ROW, "note": 1}, Row, "`note` must be a string or none, got 1"),
        ({"rows": [{"n": 1}, {}]}, {"rows": [{"n": "int"}]}, "`rows[1].n` is missing"),
        ({"a": {"b": "x"}}, {"a": "{b: int}?"}, '`a.b` must be an int, got "x"'),
        (1.5, "int", "the value must be an int, got 1.5"),
        (True, "enum(1, 2)", "must be one of 1, 2, got true"),
        ("x@", "string(format: email)", "must be a valid email"),
        ("nowhere", "string(format: url)", "must be a valid uri"),
        ([1], "list(int, min: 2)", "must have at least 2 items"),
        ("a" * 100_000 + "!", 'string(pattern: "^(a+)+$")', "must match the pattern"),
        ({"a": 10**400}, {"a": "float"}, "too large for a float"),
    ],
    ids=lambda part: str(part)[:20],
)
def test_a_reason_names_the_place_and_the_value(value, schema, reason):
    with pytest.raises(ScriptError) as raised:
        conform(value, schema)
    assert reason in raised.value.message
    assert len(raised.value.message) < 300


def test_an_optional_record_with_bounds_is_coerced_too():
    schema = {"$optional": {"a": "float(min: 0)", "b": "int(max: 5)"}}
    assert repr(conform({"a": 1, "b": 2.0}, schema)) == "{'a': 1.0, 'b': 2}"


def doubled(leaf):
    for _ in range(50):
        leaf = {"a": leaf, "b": leaf}
    return leaf


def test_a_vast_value_or_schema_is_refused_at_once():
    with pytest.raises(LimitExceeded):
        conform(doubled(1), "int")
    with pytest.raises(ScriptError, match="too large"):
        json_schema(doubled("int"))


def looped():
    schema = {}
    schema["again"] = schema
    return schema


@pytest.mark.parametrize(
    "schema",
    ["strng", "list(", "enum()", "", 5, None, ["a", "b"], "int(min: x)", "bool(min: 1)"]
    + [
        'string(pattern: "(")',
        looped(),
        slop.len,
        {"type": "object", "properties": {"a": {"type": 3}}},
    ],
)
def test_a_bad_schema_is_a_script_error(schema):
    with pytest.raises(ScriptError, match="bad schema"):
        json_schema(schema)


def test_a_reference_is_never_fetched(server):
    schema = {"type": "object", "properties": {"a": {"$ref": f"{server.url}/schema"}}}
    with pytest.raises(ScriptError, match="there is nothing at"):
        conform({"a": 1}, schema)


def test_outputs_are_checked():
    with pytest.raises(ScriptError, match="the output does not fit: `n` is missing"):
        output_checker({"n": "int"})({})


def test_a_fitting_value_needs_no_validator():
    code = (
        "import sys; from slop_runtime.schemas import conform;"
        "conform({'a': [1]}, {'a': ['float'], 'b': 'enum(x)?'});"
        "sys.exit('jsonschema' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


WORDS = ["string", "int", "float", "number", "bool", "any", "object", "enum(a, 1)"]
BOUNDED = ["int(min: 3)", "int(max: -2)", "float(min: 0.1, max: 0.5)", "string(min: 9)"]
BOUNDED += ["string(max: 2)", "list(int, min: 3)", "list(int, max: 0)"]
BOUNDED += [
    f"string(format: {name})" for name in "email url uuid date datetime".split()
]
SCHEMAS = st.recursive(
    st.sampled_from(WORDS + BOUNDED),
    lambda inner: st.one_of(
        inner.map(lambda each: [each]),
        inner.map(lambda each: {"$optional": each}),
        st.dictionaries(st.sampled_from("ab"), inner),
    ),
    max_leaves=4,
)
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 1.0, 0.25, "a", "b"]),
    lambda inner: st.lists(inner, max_size=2)
    | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(SCHEMAS, VALUES)
def test_conform_accepts_nothing_that_the_validator_refuses(schema, value):
    try:
        accepted = conform(value, schema)
    except ScriptError:
        assert "format" in str(schema) or not Draft202012Validator(
            json_schema(schema)
        ).is_valid(value)
    else:
        Draft202012Validator(json_schema(schema)).validate(accepted)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(SCHEMAS)
def test_a_placeholder_fits_its_schema(schema):
    value = placeholder(json_schema(schema))
    assert conform(value, schema) == value


@pytest.mark.parametrize(
    "pattern",
    [
        r"^[A-Z]{3}-\d{2,4}$",
        r"^(cat|dog)s?$",
        r"(?i)^v\d+(?:\.\d+)*$",
        r"^[^,]+,\s\p{Lu}$",
    ],
)
def test_a_placeholder_matches_a_pattern(pattern):
    schema = {"$type": "string", "pattern": pattern}
    assert conform(placeholder(json_schema(schema)), schema)


@pytest.mark.parametrize(
    "reply, schema, value",
    [
        ('{"n": 1}', {"n": "int"}, {"n": 1}),
        ('Like {"n": 0}:\n```json\n{"n": 1}\n```', {"n": "int"}, {"n": 1}),
        ('See [1] and {this}. {"n": 1} }', {"n": "int"}, {"n": 1}),
        ('<think>{"n": 0}</think>{"n": 1}', {"n": "int"}, {"n": 1}),
        ('{"s": "a\nb"}', {"s": "string"}, {"s": "a\nb"}),
        ('{"value": ["a"]}', ["string"], ["a"]),
        ("left", "enum(left, right)", "left"),
        ("42", "string", "42"),
        ('say {"a": "b"}', "string", 'say {"a": "b"}'),
        ("7", "int", 7),
    ],
)
def test_a_value_is_found_in_a_reply(reply, schema, value):
    assert read_value(reply, json_schema(schema)) == value


@pytest.mark.parametrize(
    "reply",
    [
        '{"rows": [{"n": 1}, {"n',
        '{"n": NaN}',
        '{"n": 1e999}',
        "{" * 50_000,
        "[" * 50_000,
        "",
    ],
    ids=lambda reply: reply[:12],
)
def test_a_broken_reply_gives_no_value(reply):
    with pytest.raises(ScriptError, match="no complete, valid JSON"):
        read_value(reply, json_schema({"n": "float"}))


def test_the_json_schema_is_a_copy():
    json_schema(Row)["properties"].clear()
    assert "stars" in json.dumps(json_schema(Row))


def with_rule(**rule):
    return {"$schema": "any", "type": "number", **rule}


@pytest.mark.parametrize(
    "schema",
    ["float(min: 0)", "float(max: 1)", "number(min: 0)?", "int"]
    + [with_rule(exclusiveMinimum=0), with_rule(exclusiveMaximum=1)]
    + [with_rule(multipleOf=0.5), with_rule(multipleOf=2, minimum=0)],
    ids=str,
)
def test_nan_meets_no_bound(schema):
    with pytest.raises(ScriptError, match="the value must .*, got NaN"):
        conform(float("nan"), schema)


def test_nan_is_no_bound_but_is_a_float():
    with pytest.raises(ScriptError, match="`min` must be a number"):
        json_schema({"$type": "float", "min": float("nan")})
    assert repr(conform(float("nan"), "float")) == "nan"
