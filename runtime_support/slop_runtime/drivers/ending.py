"""Turns the end of a program into a `Result` or a located `RunError`."""

from slop_runtime.errors import RunError
from slop_runtime.meter import Cancelled
from slop_runtime.run import Run
from slop_runtime.source_map import Position
from slop_runtime.values.failures import as_error
from slop_runtime.values.printing import text


def locate(error: RunError, run: Run, position: Position | None) -> RunError:
    if error.line is None and position is not None:
        error.file, error.line, error.column, error.source, error.caret = position
    error.file = error.file or run.source_map.file
    error.result = run.result
    return error


def conclude(run: Run, stopped_by: BaseException | None = None) -> RunError | None:
    """Complete `run.result`, and give the error to raise, if any.

    `stopped_by` is what made the driver give up while the program was still going.
    """
    scheduler, result = run.scheduler, run.result
    failure = stopped_by or scheduler.root.error
    waiting = [
        branch.request for branch in scheduler.waiting.values() if branch.request
    ]
    error = None
    if isinstance(failure, Exception):
        error = as_error(failure)
        position = run.source_map.of_error(failure)
        if position is None and waiting:
            position = run.position_of(waiting[0])
        locate(error, run, position)
        result.status = "failed"
    elif failure is not None:
        result.status = "cancelled"
    elif not scheduler.root.done:
        reason = next((r.args[0] for r in waiting if r.kind == "pause"), None)
        result.status = "paused"
        result.reason = None if reason is None else text(reason)
    scheduler.cancel(scheduler.root)
    result.usage.iterations = run.meter.iterations
    if run.recorder is not None:
        run.recorder.close(result)
    if failure is not None and not stopped_by:
        if not isinstance(failure, (Exception, Cancelled)):
            raise failure
    return error
