"""Drives a run on the caller's event loop, without ever blocking it."""

import asyncio
from contextlib import suppress
from functools import partial

from slop_runtime.drivers.ending import conclude
from slop_runtime.drivers.flight import Completion, Flight
from slop_runtime.drivers.tasks import Tasks, in_thread
from slop_runtime.errors import RunError
from slop_runtime.meter import Cancelled
from slop_runtime.result import Result
from slop_runtime.run import Run


async def drive(run: Run, brief: bool) -> Result:
    """`brief` says that the program computes too little to need a thread."""
    inbox: asyncio.Queue[Completion] = asyncio.Queue()
    tasks = Tasks(run, inbox.put_nowait)
    run.host.call_blocking = in_thread
    stopped_by: BaseException | None = None
    try:
        await _until_settled(run, brief, tasks, inbox)
    except (RunError, Cancelled, asyncio.CancelledError) as cause:
        stopped_by = cause
    finally:
        await tasks.close()
    if error := conclude(run, stopped_by):
        raise error
    if isinstance(stopped_by, asyncio.CancelledError):
        raise stopped_by
    return run.result


async def _until_settled(
    run: Run, brief: bool, tasks: Tasks, inbox: asyncio.Queue[Completion]
) -> None:
    flight = Flight(run)
    while True:
        if brief:
            run.scheduler.advance()
        else:
            await _advance_in_thread(run)
        if run.scheduler.root.done:
            return
        run.meter.check()
        for request in flight.to_start():
            flight.cancellers[request.id] = partial(tasks.cancel, request)
            tasks.start(request)
        if not flight.cancellers:
            return
        completion = None
        while completion is None:
            with suppress(TimeoutError):
                async with asyncio.timeout(flight.patience()):
                    completion = await inbox.get()
            run.meter.check()
        flight.land(completion)


async def _advance_in_thread(run: Run) -> None:
    advancing = in_thread(run.scheduler.advance)
    try:
        await asyncio.shield(advancing)
    except asyncio.CancelledError:
        run.meter.cancelled = True
        await advancing
        raise
