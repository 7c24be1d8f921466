"""`slopc` and `slop-runtime` hold the same runtime, so their lists of libraries must agree."""

import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from slop_runtime import InputError
from slop_runtime.base.extras import EXTRAS, require

ROOT = Path(__file__).parent.parent
WHOLE, RUNTIME = (
    tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    for folder in (ROOT, ROOT / "runtime_support")
)


def test_slopc_has_all_that_the_runtime_has():
    assert RUNTIME["version"] == WHOLE["version"]
    assert set(RUNTIME["dependencies"]) <= set(WHOLE["dependencies"])
    for extra, _ in EXTRAS.values():
        offered = WHOLE["optional-dependencies"].get(extra, WHOLE["dependencies"])
        assert set(RUNTIME["optional-dependencies"][extra]) <= set(offered)


def test_the_install_commands_name_the_packages_of_their_extras():
    declared = {
        extra: " ".join(Requirement(each).name for each in requirements)
        for extra, requirements in RUNTIME["optional-dependencies"].items()
        if extra != "all"
    }
    assert declared == dict(EXTRAS.values())


def test_a_missing_extra_is_named_with_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "genai_prices", None)
    with pytest.raises(InputError, match=r"slopc\[prices\]: pip install genai-prices"):
        require("genai_prices")
