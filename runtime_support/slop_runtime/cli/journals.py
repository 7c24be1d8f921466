"""What `slopc resume` and `slopc replay` do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from slop_runtime.base.errors import JournalError
from slop_runtime.base.result import Result
from slop_runtime.drivers.ending import locate
from slop_runtime.drivers.fast_forward import CHANGED
from slop_runtime.drivers.replay import Replay
from slop_runtime.layers.journal.encoding import decode
from slop_runtime.layers.journal.history import History, read_history
from slop_runtime.program import Program
from slop_runtime.spec.options import FilePath, RunOptions

Load = Callable[[str], Program[Any]]


def launch_of(journal: FilePath) -> dict[str, Any]:
    """The `launch` option of the recorded run, with the program's path in `program`."""
    launch: dict[str, Any] = decode(read_history(journal).start["launch"])
    return launch


def resume(
    journal: FilePath,
    answer: Any,
    options: RunOptions,
    load: Load,
    limit_changes: Mapping[str, Any] | None = None,
    source: str | None = None,
) -> Result:
    """`source` names the program if it is no longer where the journal says."""
    history = read_history(journal)
    if limit_changes:
        limits = replace(history.limits, **limit_changes)
        options = {**options, "limits": limits}
    program = load(source or _program_path(history))
    return program.resume(journal, answer=answer, **options)


def replay(
    journal: FilePath,
    load: Load,
    source: str | None = None,
    options: RunOptions | None = None,
) -> Result:
    history = read_history(journal)
    replaying = Replay(load(source or _program_path(history)), history, options or {})
    result = replaying.finish()
    if difference := replaying.difference():
        result.status = "failed"
        raise locate(JournalError(difference, code=CHANGED), replaying.run, None)
    return result


def _program_path(history: History) -> str:
    path = decode(history.start["launch"])["program"]
    if not isinstance(path, str):
        raise JournalError(
            f"the journal does not say where {history.start['source'] or 'its program'}"
            " is: name the file as well"
        )
    return path
