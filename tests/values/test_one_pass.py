"""The one-pass copy and printer agree with the careful ones that measure first."""

import gc
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slop_runtime import LimitExceeded, ScriptError
from slop_runtime.values import printing
from slop_runtime.values.plain import export, to_plain
from slop_runtime.values.sizes import measure

SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-(2**70), 2**70)
    | st.floats(allow_nan=False)
    | st.text(max_size=5)
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=12)
    | st.dictionaries(st.text(max_size=3), inner, max_size=4),
    max_leaves=30,
)


def containers(value):
    if isinstance(value, (list, dict)):
        yield id(value)
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(VALUES, st.sampled_from([[], [{1}], [Decimal("1.50")]]))
def test_printing(value, unusual):
    whole = [value, *unusual, {"again": value}]
    assert printing.text(whole) == printing._container_text(whole, {}, 1 << 26)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(VALUES, st.integers(1, 400))
def test_a_copy_is_equal_shares_nothing_and_keeps_the_size_limit(value, limit):
    whole = [value, {"again": value}]
    for copier in (to_plain, export):
        copy = copier(whole, 1 << 26)
        assert repr(copy) == repr(whole)
        assert len({*containers(copy), *containers(whole)}) == len(
            {*containers(whole)}
        ) + len([*containers(whole)])
    try:
        measure(whole, limit)
    except LimitExceeded:
        with pytest.raises(LimitExceeded):
            export(whole, limit)
    else:
        assert export(whole, limit) == whole


@pytest.mark.parametrize(
    "walk", [printing.text, lambda value: export(value, 1 << 26)], ids=["text", "copy"]
)
def test_a_circle_is_refused(walk):
    circle = [{"name": "a"}]
    circle[0]["all"] = circle
    with pytest.raises(ScriptError, match="contains itself"):
        walk(circle)


@pytest.mark.parametrize("enabled", [True, False])
def test_a_long_copy_leaves_the_collector_as_it_was(enabled):
    rows = [{"id": n} for n in range(10_001)]
    gc.enable() if enabled else gc.disable()
    try:
        assert to_plain(rows, 1 << 26) == rows
        assert gc.isenabled() is enabled
    finally:
        gc.enable()
