"""Runs plain Python inside a run, as generated code would be."""

import inspect
import re

import pytest

from slop_runtime import Limits, Plan, Program, RunError

PYTHON_WORDS = re.compile(
    r"NoneType|Traceback|<class|positional|operand|object at|\btuple\b|\ba (str|dict)\b"
    r"|these values|unexpectedly|[a-z]_`"
)


def run_with(function, *, options=None, **limits):
    """Gives what the function returns or awaits, and the run's result."""
    returned = []

    async def main(rt, input):
        value = function()
        returned.append(await value if inspect.iscoroutine(value) else value)

    program = Program(main, Plan(), contract=1)
    result = program.run(limits=Limits(**limits), **(options or {}))
    return returned[0], result


def in_run(function, **limits):
    return run_with(function, **limits)[0]


def failure(function, **limits):
    with pytest.raises(RunError) as raised:
        run_with(function, **limits)
    assert not PYTHON_WORDS.search(raised.value.message)
    return raised.value


def bomb(levels=64, seed=(1,)):
    """A small list that is 2**levels long when written out."""
    value = list(seed)
    for _ in range(levels):
        value = [value, value]
    return value


def tower(levels):
    value = []
    for _ in range(levels):
        value = [value]
    return value


def cycle():
    value = [1]
    value.append({"again": value})
    return value
