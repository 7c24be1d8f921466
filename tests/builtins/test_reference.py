import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from slop_runtime.spec.builtins import BUILTINS, METHOD_ROWS
from tests.support import build, outputs

GENERATOR = Path(__file__).parents[2] / "docs" / "generate.py"
ROWS = [*BUILTINS.values(), *METHOD_ROWS.values()]


def test_the_generated_pages_are_fresh():
    for path, text in runpy.run_path(GENERATOR)["pages"]().items():
        assert path.read_text("utf-8") == text, "run python docs/generate.py"


@pytest.mark.parametrize("category", sorted({row.category for row in ROWS}))
def test_every_example_runs(category, tmp_path, monkeypatch):
    monkeypatch.setenv("SLOPC_HOME", str(tmp_path))
    rows = [row for row in ROWS if row.category == category and row.name != "error"]
    source = "\n".join(f"emit([{row.example}])" for row in rows)
    result = build(source).run(services={"wiki": {"read": lambda page: page}})
    assert len(result.outputs) == len(rows)


def test_every_builtin_has_help():
    assert [row.name for row in ROWS if not row.function.__doc__] == []


def test_help_is_in_the_words_of_the_language():
    (entry,) = outputs('emit(slop_help("hash.hmac"))')
    assert entry["signature"] == 'hash_hmac(text, key, algorithm: "sha256")'
    assert (entry["category"], entry["returns"]) == ("Encoding", "string")


def test_help_for_a_typo_suggests_a_name():
    (entry,) = outputs('emit(slop_help("fliter"))')
    assert "did you mean `filter`" in entry["error"]


def test_search_puts_names_first_and_obeys_its_limits():
    best, few, grouped, categories = outputs("""
        emit(slop_search("map")[0].name, len(slop_search("", 3)))
        emit(slop_search("base64", category: "encoding") | map(e -> e.name) | sorted())
        emit(slop_categories())
    """)
    assert (best, few, grouped) == ("map", 3, ["base64_decode", "base64_encode"])
    assert sum(entry["count"] for entry in categories) == len(BUILTINS)


def test_importing_the_builtins_loads_nothing_slow():
    slow = "re2 cryptography sqlite3 datetime hashlib uuid secrets random platformdirs"
    code = "import sys, slop_runtime.builtins; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(slow.split()).intersection(loaded) == set()
