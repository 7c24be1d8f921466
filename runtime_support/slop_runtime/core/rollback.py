"""`stop with rollback`: undoes the finished calls of a run, newest first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial

from slop_runtime.base.errors import ServiceError
from slop_runtime.base.requests import Request
from slop_runtime.core.lookup import UNDO_PREFIX, find_undo
from slop_runtime.core.run import Run


async def roll_back(
    run: Run, is_undone: Callable[[Request], bool] = lambda call: True
) -> None:
    """Each undo is a request, so a journal makes it once. One that fails stops no other."""
    made = run.undoable or []
    finished = [each for each in made if is_undone(each[0])]
    run.undoable = [each for each in made if not is_undone(each[0])]
    left: Counter[str] = Counter()
    for call, answer in reversed(finished):
        if not run.observe("undo", partial(_can_undo, run, call.name)):
            left[call.name] += 1
            continue
        try:
            arguments = (answer, *call.args)
            await Request(UNDO_PREFIX + call.name, arguments, call.kwargs, "undo")
        except ServiceError as failure:
            run.warn(f"rollback could not undo call {call.id}: {failure.message}")
    for name, count in left.items():
        calls = "1 call" if count == 1 else f"{count} calls"
        run.warn(f"rollback did not undo {calls} to {name}: it has no undo handler")


def _can_undo(run: Run, name: str) -> bool:
    return find_undo(run.options, name) is not None
