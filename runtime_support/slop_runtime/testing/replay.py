"""Turns a recording into a regression test."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from slop_runtime.base.errors import JournalError, RunError
from slop_runtime.base.result import Result
from slop_runtime.program import Program
from slop_runtime.spec.options import FilePath


def assert_replays(agent: ModuleType | Program[Any], journal: FilePath) -> Result:
    """Fail unless `agent` makes the recorded requests and ends as the recording did.

    Nothing is called. If the recorded run failed, the replay must fail in the same way.
    """
    from slop_runtime.drivers.replay import Replay
    from slop_runtime.layers.journal.history import read_history

    __tracebackhide__ = True
    program = agent if isinstance(agent, Program) else agent.program
    replay = Replay(program, read_history(journal), {})
    failure = None
    try:
        replay.finish()
    except JournalError as mismatch:
        raise AssertionError(str(mismatch)) from None
    except RunError as error:
        failure = error
    if difference := replay.difference(failure):
        raise AssertionError(f"{difference}\n{failure or ''}".strip())
    return replay.run.result
