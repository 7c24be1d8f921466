"""Every later release must open and run what release 1 wrote."""

import shutil
from pathlib import Path

import pytest

from slop_runtime import read_journal
from slop_runtime.testing.replay import assert_replays
from slopc.cli import main
from slopc.pipeline import import_code
from tests.fixtures.release_1.make import HERE, HOST
from tests.support import outputs

SCRIPT_OUTPUTS = [
    *([n, 1.0, 2**70] for n in range(3)),
    "not found",
    "yes",
    True,
    "hello Ada",
]


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE, tmp_path / "release"))
    monkeypatch.setenv("SLOPC_HOME", str(tmp_path / "release" / "home"))


def frozen(name):
    return import_code(Path(f"{name}.py.txt").read_text(), name)


def test_the_modules_run():
    assert frozen("script").run({"n": 3}, **HOST).outputs == SCRIPT_OUTPUTS[:4]
    assert frozen("flow").run({"unsure": False}, **HOST).outputs == ["Editor done"]


@pytest.mark.parametrize(
    "name, status",
    [
        ("script_paused", "paused"),
        ("script_finished", "completed"),
        ("flow_unfinished", "cancelled"),
        ("flow_finished", "converged"),
        ("flow_escalated", "escalated"),
    ],
)
def test_the_journals_replay(name, status):
    agent = frozen(name.partition("_")[0])
    assert assert_replays(agent, f"{name}.journal").status == status
    assert read_journal(f"{name}.journal").status == status
    assert main(["show", f"{name}.journal"]) == 0


@pytest.mark.parametrize("name", ["script_paused", "script_finished"])
def test_the_script_resumes(name):
    result = frozen("script").resume(f"{name}.journal", answer="yes", **HOST)
    assert repr(result.outputs) == repr(SCRIPT_OUTPUTS)
    assert (result.usage.llm_calls, result.usage.tokens) == (1, 12)


def test_a_pause_has_an_id_there_too():
    click = {"answer": "yes", "pause": read_journal("script_paused.journal").pause.id}
    for _ in range(2):
        result = frozen("script").resume("script_paused.journal", **click, **HOST)
        assert (result.outputs, result.warnings) == (SCRIPT_OUTPUTS, [])


def test_the_flow_resumes():
    result = frozen("flow").resume("flow_unfinished.journal", **HOST)
    assert (result.status, result.outputs) == ("converged", ["Editor done"])


def test_the_memory_bank_opens():
    assert outputs('emit(mem_load("notes", "greeting"))') == ["hello Ada"]
