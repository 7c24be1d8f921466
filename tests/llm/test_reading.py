"""`python -m tests.llm.test_reading` prints the counts."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slop_runtime import ScriptError
from slop_runtime.llm.reading import read_value
from slop_runtime.schemas import json_schema
from slop_runtime.testing import ScriptedModel
from tests.llm.replies import BAD, MESSY, NO, YES
from tests.support import outputs

SENT_BACK = "sent back"
BEYOND_US = ('("ui"', "kind = ", "kind: bug\n", "C:\\Users", ":-{", "90210")
"""Marks of the messy replies that cost a repair."""


def reading(schema, reply):
    """As text, since `True == 1 == 1.0`."""
    try:
        return repr(read_value(reply, json_schema(schema)))
    except ScriptError:
        return SENT_BACK


@pytest.mark.parametrize("schema, reply, value", MESSY, ids=[m[1] for m in MESSY])
def test_a_messy_reply_is_read(schema, reply, value):
    is_beyond_us = any(mark in reply for mark in BEYOND_US)
    assert reading(schema, reply) == (SENT_BACK if is_beyond_us else repr(value))


@pytest.mark.parametrize("schema, reply", BAD, ids=[bad[1] for bad in BAD])
def test_a_bad_reply_is_sent_back(schema, reply):
    assert reading(schema, reply) == SENT_BACK


def test_the_model_is_told_that_it_gave_two_answers():
    model = ScriptedModel([f"{YES} or {NO}", NO])
    assert outputs('emit(llm.call("x", {safe: bool}).safe)', llm=model) == [False]
    assert "two ways" in model.prompts[1]


TEXTS = st.lists(
    st.sampled_from([*"a \"'\\{}[],:#\n/“é😀", "```", "</think>", "true", "//"]),
    max_size=6,
).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 999) | TEXTS,
    lambda inner: st.lists(inner, max_size=3)
    | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)
ANYTHING = {"a": "any", "b": "any"}


@settings(derandomize=True, max_examples=200, deadline=None)
@given(VALUES, VALUES)
def test_a_repair_never_changes_a_value(a, b):
    value = {"a": a, "b": b}
    with_a_comma = f"Here:\n{json.dumps(value)[:-1]},}}"
    assert reading(ANYTHING, with_a_comma) == repr(value)
    assert reading(ANYTHING, repr(value)) == repr(value)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(VALUES, st.sampled_from([json.dumps, repr]))
def test_no_start_of_a_reply_passes_for_the_whole(inner, write):
    whole = write({"a": {"a": inner}, "b": [{"a": 1}, inner]})
    for end in range(len(whole)):
        assert reading({"a": "any?"}, whole[:end]) == SENT_BACK


def test_the_repair_library_loads_only_for_broken_syntax():
    code = """if True:
        import sys
        from slop_runtime.llm.reading import read_value
        for reply in ('{"a": 1}', 'So: {"a": 1}', '{"a": 1,}'):
            read_value(reply, {"type": "object"})
            print("json_repair" in sys.modules)
    """
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["False", "False", "True"]


if __name__ == "__main__":
    found = [(reading(schema, reply), repr(value)) for schema, reply, value in MESSY]
    read = sum(got == meant for got, meant in found)
    misread = sum(got not in (meant, SENT_BACK) for got, meant in found)
    taken = sum(reading(*bad) != SENT_BACK for bad in BAD)
    print(
        f"{len(MESSY)} messy: {read} read, {misread} misread; {len(BAD)} bad: {taken} taken"
    )
