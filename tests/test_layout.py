"""The import paths that were released, and what loads only when it is used."""

import ast
import inspect
import subprocess
import sys
import tomllib
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

import slop_runtime
from slop_runtime.base import parts

ROOT = Path(__file__).parent.parent
RELEASED = tomllib.loads((ROOT / "tests/fixtures/released_names.toml").read_text())
MOST_LINES_FOR_HELLO = 7000
RUN_HELLO = """
import runpy, sys
hello = runpy.run_path("golden/hello.py")
result = hello["run"](llm=lambda request: '{"title": "Tides", "mood": "stormy"}')
assert result.outputs == ["Tides!"]
for name, module in sys.modules.items():
    if name.startswith("slop"):
        print(name, module.__file__)
"""


@pytest.mark.parametrize("path", RELEASED)
def test_a_released_path_keeps_its_names_and_their_parameters(path):
    module = import_module(path)
    for entry in RELEASED[path].split():
        name, _, parameters = entry.removesuffix(")").partition("(")
        found = attrgetter(name)(module)
        if parameters:
            released = parameters.split(",")
            offered = inspect.signature(found).parameters
            assert [each for each in offered if each in released] == released, name


def test_each_part_is_what_its_type_says():
    tree = ast.parse(inspect.getsource(parts))
    typed = next(node for node in tree.body if isinstance(node, ast.If))
    imported = {}
    exec(compile(ast.Module(typed.body, []), "parts", "exec"), {}, imported)
    for name in parts.HOMES:
        assert getattr(parts, name) is (
            imported.get(name) or getattr(slop_runtime, name)
        )
    assert imported.keys() <= parts.HOMES.keys()


def test_a_small_agent_loads_a_small_runtime():
    command = [sys.executable, "-c", RUN_HELLO]
    listing = subprocess.check_output(command, cwd=ROOT, text=True)
    files = dict(line.split(" ", 1) for line in listing.splitlines())
    folders = {name.split(".")[1] for name in files if "." in name}
    assert not folders & {"builtins", "cli", "flow", "temporal", "testing"}
    assert "slopc" not in files
    lines = sum(Path(file).read_bytes().count(b"\n") for file in files.values())
    assert lines <= MOST_LINES_FOR_HELLO
