"""Turns the end of a program into a `Result` or a located `RunError`."""

from collections.abc import Callable
from contextlib import suppress

from slop_runtime.base import parts, reserve
from slop_runtime.base.errors import Exited, Interrupted, JournalError, RunError
from slop_runtime.base.positions import Position
from slop_runtime.base.result import Result
from slop_runtime.core.meter import Cancelled
from slop_runtime.core.run import Run
from slop_runtime.values.failures import as_error


def locate(error: RunError, run: Run, position: Position | None) -> RunError:
    if error.line is None and position is not None:
        error.file, error.line, error.column, error.source, error.caret = position
    error.file = error.file or run.source_map.file
    error.result = run.result
    return error


def cause_of_stop(drive: Callable[[], BaseException | None]) -> BaseException | None:
    """What made a driver give up, for `conclude`: whatever it raises or returns."""
    try:
        return drive()
    except BaseException as cause:
        return cause


def conclude(run: Run, stopped_by: BaseException | None = None) -> Result:
    """Complete the result and give it, or raise what ended the run.

    `stopped_by` is what made the driver give up while the program was still going.
    """
    scheduler, result = run.scheduler, run.result
    failure = scheduler.root.error if stopped_by is None else stopped_by
    error = None
    if isinstance(failure, Exception):
        _free_memory(failure)
        error = locate(as_error(failure), run, _position_of(failure, run))
    elif isinstance(failure, SystemExit):
        exited = Exited(failure.code)
        exited.__cause__ = failure
        locate(exited.error, run, _position_of(failure, run))
        failure = exited
    unfinished = not scheduler.root.done
    if unfinished:
        run.left_waiting = [r for r in scheduler.pending() if r.kind == "pause"]
        scheduler.cancel(scheduler.root)
    if failure is not None:
        result.status = "cancelled" if error is None else "failed"
    elif unfinished:
        parts.approvals.mark_paused(result, run.left_waiting)
    result.usage.iterations = run.meter.iterations
    for tell in run.on_end:
        try:
            tell(error)
        except (JournalError, MemoryError) as problem:
            error = error or locate(as_error(problem), run, None)
            result.status = "failed"
    if error is not None:
        raise error
    if isinstance(failure, KeyboardInterrupt):
        interrupted = Interrupted()
        interrupted.result = result
        raise interrupted from None
    if isinstance(failure, Exited):  # Its journal says cancelled: no answer marks it.
        result.status = "failed"
    if failure is not None and not isinstance(failure, Cancelled):
        raise failure
    return result


def _free_memory(failure: BaseException) -> None:
    """A traceback keeps the program's values alive, and wording an error takes room."""
    if isinstance(failure, MemoryError):
        reserve.release()
        step = failure.__traceback__
        while step is not None:
            with suppress(RuntimeError):  # The frame is still running.
                step.tb_frame.clear()
            step = step.tb_next


def _position_of(failure: BaseException, run: Run) -> Position | None:
    position = run.source_map.of_error(failure)
    if position is None and (pending := run.scheduler.pending()):
        return run.position_of(pending[0])
    return position
