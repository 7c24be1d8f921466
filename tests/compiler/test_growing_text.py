"""Text of no proven type grows in place too, and anything else fails as it must."""

import pytest

import slopc
from slop_runtime import LimitExceeded, Limits, RunError
from tests.support import build

STEPS = [
    'report += "- {row}"',
    "report += row",
    'report = report + "- " + row',
    'report = "{report}- {row}"',
    "report += str(api.echo(row))",
]


def script(step):
    return f'report = input.title or ""\nfor row in input.rows:\n    {step}\nemit(report)\n'


def outcome(module, title):
    try:
        given = {"title": title, "rows": ["a", 1, [2]]}
        return module.run(given, services={"api": {"echo": lambda x: x}}).outputs
    except RunError as error:
        return error.line, error.message


@pytest.mark.parametrize("step", STEPS)
def test_it_grows_in_place_with_the_same_results(step):
    assert "report += " in slopc.compile_source(script(step))
    fast, plain = build(script(step)), build(script(step), infer=False)
    for title in ("T", None, 5, ["x"]):
        assert outcome(fast, title) == outcome(plain, title)


def test_its_size_is_still_limited():
    with pytest.raises(LimitExceeded):
        build(script(STEPS[0])).run(
            {"rows": ["a"] * 100}, limits=Limits(value_size=200)
        )
