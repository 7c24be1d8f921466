"""A recorded run is decided again by the rules that it was recorded with."""

import asyncio
import shutil
from pathlib import Path

import pytest

from slop_runtime import JournalError, Run
from slop_runtime.layers.journal.history import read_history
from slop_runtime.testing.replay import assert_replays
from slopc.pipeline import import_code
from tests.fixtures.first_rules.make import HERE, REPLIES, host


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE, tmp_path / "recorded"))


def frozen(name):
    return import_code(Path(f"{name}.py.txt").read_text(), name)


@pytest.mark.parametrize(
    "name, status",
    [
        ("flow_finished", "converged"),
        ("flow_by_hand", "cancelled"),
        ("script_paused", "paused"),
    ],
)
def test_the_journals_replay(name, status):
    agent = frozen(name.partition("_")[0])
    assert assert_replays(agent, f"{name}.journal").status == status


def test_the_flow_resumes_with_the_verdict_that_it_had():
    options = host(["reported"])
    result = frozen("flow").resume("flow_by_hand.journal", **options)
    assert result.outputs == ["reported"]
    [prompt] = options["llm"].prompts
    assert "[approved] true" in prompt
    assert_replays(frozen("flow"), "flow_by_hand.journal")


def test_the_script_resumes_with_the_results_that_it_had():
    result = frozen("script").resume("script_paused.journal", answer="yes", **host([]))
    assert result.outputs == [["counted seven", "counted 0"], "yes"]


def test_a_new_run_of_an_old_module_has_the_new_rules_and_keeps_them():
    options = host(REPLIES["flow"])
    result = frozen("flow").run(journal="new.journal", **options)
    assert (result.usage.llm_calls, result.usage.service_calls) == (4, 0)
    assert "[approved] false" in options["llm"].prompts[-1]
    assert_replays(frozen("flow"), "new.journal")
    assert read_history("new.journal").start["rules"] == Run.rules


def test_rules_from_a_later_release_are_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(Run, "rules", Run.rules + 1)
        frozen("script").run(journal="later.journal", **host(["Counted."]))
    with pytest.raises(JournalError, match="newer slopc"):
        frozen("script").resume("later.journal")


@pytest.mark.parametrize("name", ["flow", "script"])
def test_the_temporal_histories_replay(name):
    pytest.importorskip("temporalio", reason="the temporal extra is not installed")
    from temporalio.client import WorkflowHistory
    from temporalio.worker import Replayer

    from slop_runtime.temporal.activities import Served
    from slop_runtime.temporal.workflow import workflow_for

    served = Served(frozen(name).program, host([]), None, 10)
    history = WorkflowHistory.from_json(name, Path(f"{name}.history.json").read_text())
    replayer = Replayer(workflows=[workflow_for(name, served)])
    assert asyncio.run(replayer.replay_workflow(history)).replay_failure is None
