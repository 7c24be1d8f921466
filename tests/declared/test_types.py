"""`decimal` and `map(T)`, and the copy that checks as it goes."""

import copy
import gc
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slop_runtime import InputError, LimitExceeded, ScriptError
from slop_runtime.schemas import conform
from slop_runtime.schemas.checker import checker_for
from slop_runtime.testing import ScriptedModel
from tests.llm.test_schemas import SCHEMAS, VALUES
from tests.support import build, outputs

LONG = "12345678901234567.80"


@pytest.mark.parametrize("written", [LONG, f'"{LONG}"'])
@pytest.mark.parametrize("form", ["%s", "Here:\n```json\n%s\n```"])
@pytest.mark.parametrize(
    "schema",
    [
        "schema = {due: map(decimal), rate: float, note: any}",
        'schema = "{due: map(decimal(min: 0.1)), rate: float, note: any}"',
        'schema = {due: "map(decimal)", rate: float}\nschema.note = "any"',
    ],
)
def test_a_reply_is_read_exactly(tmp_path, schema, form, written):
    reply = form % f'{{"due": {{"a": {written}}}, "rate": 0.50, "note": 1.50}}'
    source = f'{schema}\nemit(llm.call(prompt: "?", schema: schema))'
    agent = build(source)
    result = agent.run(llm=ScriptedModel([reply]), journal=tmp_path / "j")
    expected = {"due": {"a": Decimal(LONG)}, "rate": 0.5, "note": 1.5}
    assert repr(result.outputs) == repr(agent.resume(tmp_path / "j").outputs)
    assert repr(result.outputs) == repr([expected])
    assert type(result.outputs[0]["note"]) is float


PRICED = """
===INPUT===
schema: {price: decimal(min: 0.1), counts: map({n: int(max: 3)})?}
===OUTPUT===
schema: {twice: decimal, none: decimal}
===MAIN===
emit(twice: input.price * 2, none: 0)
"""


@pytest.mark.parametrize("price", [Decimal("0.10"), "0.10"])
def test_input_and_output(price):
    expected = {"twice": Decimal("0.20"), "none": Decimal(0)}
    assert repr(outputs(PRICED, {"price": price})) == repr([expected])


def test_the_command_line_keeps_every_digit(capsys):
    from slop_runtime.cli import run_as_script

    assert run_as_script(build(PRICED).program, ["--param", f"price={LONG}"]) == 0
    assert capsys.readouterr().out == '{"twice": "24691357802469135.60", "none": "0"}\n'


@pytest.mark.parametrize(
    "given, reason",
    [
        ({"price": "0.09"}, "`price` must be at least 0.1, got 0.09"),
        ({"price": "1,5"}, "`price` must be a decimal"),
        ({"price": "1e99999"}, "`price` must be a decimal"),
        ({"price": float("inf")}, "`price` must be a decimal"),
        ({"price": 1, "counts": {"a": {"n": 4}}}, "`counts.a.n` must be at most 3"),
    ],
)
def test_a_wrong_input_is_named(given, reason):
    with pytest.raises(InputError, match=reason):
        outputs(PRICED, given)


def test_the_new_words_give_way():
    source = """
        emit(["1"] | map(int), decimal(places: 2))
        def check(decimal):
            return llm.call(prompt: "?", schema: {n: decimal})
        emit(check("bool"))
    """
    found = outputs(source, llm="echo", globals={"decimal": lambda places: places})
    assert found == [[1], 2, {"n": True}]


def outcome(function):
    try:
        return repr(function())
    except ScriptError as misfit:
        return misfit.message


def containers_in(value):
    if type(value) in (list, dict):
        yield id(value)
        for part in value.values() if type(value) is dict else value:
            yield from containers_in(part)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(SCHEMAS | st.just("decimal"), st.lists(VALUES, max_size=3), st.booleans())
def test_the_copy_agrees_with_the_validator_and_shares_nothing(item, items, as_map):
    schema = {"$values": item} if as_map else [item]
    value = dict(zip("abc", items)) if as_map else items
    intake, before = checker_for(schema).intake, copy.deepcopy(value)
    taken = outcome(lambda: intake.conform(value, 1000))
    assert taken == outcome(lambda: conform(value, schema))
    assert repr(value) == repr(before)
    assert not {*containers_in(value)} & {*containers_in(intake.copy(value, 1000)[0])}


def test_a_map_with_many_or_odd_keys():
    intake = checker_for("map(float)").intake
    many = {str(n): n for n in range(50)}
    assert repr(intake.conform(many, 1000)) == repr({k: float(many[k]) for k in many})
    assert repr(intake.conform({1: 2}, 1000)) == "{'1': 2.0}"


@pytest.mark.parametrize(
    "value, schema",
    [
        (["x" * 600] * 2, ["string"]),
        ([[0] * 100] * 100, [["int"]]),
        ([{"a": "x" * 2000}], [{}]),
    ],
)
def test_the_copy_keeps_to_the_size_limit(value, schema):
    with pytest.raises(LimitExceeded):
        checker_for(schema).intake.copy(value, 1000)


def test_a_large_copy_leaves_the_garbage_collector_on():
    intake = checker_for(["string"]).intake
    with pytest.raises(LimitExceeded):
        intake.copy(["text"] * 20_000, 30_000)
    assert gc.isenabled()
