"""A row is all that the compiler and the runtime need, and loads only when it is used."""

import subprocess
import sys
from itertools import takewhile
from typing import Any

import pytest

from slop_runtime import builtins as slop
from slop_runtime.builtins import groups, typed
from slop_runtime.builtins.callbacks import answers
from slop_runtime.builtins.checks import own_elements
from slop_runtime.spec import builtins as spec
from slop_runtime.spec.builtins import BUILTINS, METHOD_ROWS, builtin
from slopc import compile_source
from tests.analysis.helpers import assert_findings
from tests.support import build, outputs

ROWS = [*BUILTINS.values(), *METHOD_ROWS.values()]


@pytest.fixture
def count_while():
    @builtin("Pipelines", "count_while([1, 5], x -> x < 3)", calls="until_false")
    def count_while(items: Any, predicate: Any) -> int:
        """How many elements come before the first that fails the predicate."""
        source = own_elements("count_while", items)
        return len(list(takewhile(bool, answers("count_while", predicate, source))))

    yield
    for names in (BUILTINS.loaded, spec._BY_PYTHON_NAME.loaded):
        del names["count_while"]
    for module in (slop, slop.awaiting):
        vars(module).pop("count_while", None)


@pytest.mark.parametrize(
    "call",
    [
        "count_while([1, 2, 3, 4], x -> api.small(x))",
        "count_while(items: [1, 2, 3, 4], predicate: x -> api.small(x))",
        "[1, 2, 3, 4].count_while(x -> api.small(x))",
    ],
)
def test_a_new_builtin_awaits_its_callback_and_is_planned(count_while, call):
    asked = []

    async def small(x):
        asked.append(x)
        return x < 3

    module = build(f"emit({call})")
    result = module.run(services={"api": {"small": small}})
    assert (result.outputs, asked, result.usage.iterations) == ([2], [1, 2, 3], 3)
    assert module.PLAN.service_calls == {"api.small": 4}


def test_a_new_builtin_is_a_value_and_is_checked(count_while):
    assert outputs("f = count_while\nemit(f([1, 5], x -> x < 3))") == [1]
    assert_findings("""
        emit(count_while(7, x -> x))  # K402 needs a list
        emit(count_while([1], (a, b) -> a))  # K401 with 1 value
        emit(count_while([1], x -> x) + [2])  # K403 an int and a list
        """)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_a_row_is_found_in_its_group_and_by_type_checkers(row):
    for name in (row.method or row.name, row.function.__name__):
        assert row.function.__module__ in groups.that_may_hold(name)
    assert vars(typed)[row.function.__name__] is row.function
    assert row.function.__name__ in slop.__all__
    if row.method and row.method in BUILTINS:
        assert BUILTINS[row.method].function.__module__ == row.function.__module__


def test_a_name_loads_few_groups():
    code = """
import sys
from slop_runtime import builtins as slop
def loaded():
    return {name.rpartition(".")[2] for name in sys.modules if ".builtins." in name}
assert not loaded() & {"core", "strings", "pipelines"}
slop.len, slop.json_parse
assert {"core", "encoding"} <= loaded() and not loaded() & {"strings", "pipelines"}
import slopc
slopc.compile_source("emit(upper(web.fetch(url)))")
assert not loaded() & {"crypto", "memory", "patterns", "samples", "reference"}
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_awaited_callbacks_pass_strict_mypy(tmp_path):
    source = """
def small(x):
    return api.small(x)
def counted(xs):
    return count(xs, small) + 1
def kept(xs):
    return take_while(xs, small)
def holds(xs):
    return not none(xs, small) and find_index(xs, small) > 0
def size(xs):
    return len(group_by(xs, small))
def position(xs):
    return find_index(xs, small)
def mean(xs):
    return avg(xs, small) * 2
for row in partition([1, 2], small):
    emit(row)
best = sorted([1, 2], small)
emit(counted(best), kept(best), holds(best), size(best), position(best), mean(best))
"""
    (tmp_path / "agent.py").write_text(compile_source(source), encoding="utf-8")
    command = [sys.executable, "-m", "mypy", "--strict", str(tmp_path / "agent.py")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
