"""Drives a run on the caller's event loop, without ever blocking it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from slop_runtime.base import parts
from slop_runtime.base.result import Result
from slop_runtime.core.meter import Cancelled
from slop_runtime.core.run import Run
from slop_runtime.drivers.ending import conclude
from slop_runtime.drivers.flight import Completion, Flight
from slop_runtime.drivers.tasks import Tasks, in_thread, outlast_cancel
from slop_runtime.spec.options import RunOptions

T = TypeVar("T")
Gate = Callable[[], Awaitable[None]]


async def run(
    program: parts.Program[Any],
    input: Any,
    options: RunOptions,
    gate: Gate | None = None,
) -> Result:
    """`gate` is awaited before each batch of requests, and so can hold the run back."""
    if not options.get("journal"):
        return await drive(program.open(input, options), program.is_brief, gate)
    opened = await open_in_thread(partial(program.open, input, options), lambda r: r)
    return await drive(opened, False, gate)


async def open_in_thread(open_run: Callable[[], T], run_of: Callable[[T], Run]) -> T:
    """Open a run that uses the disk. If that is cancelled, its journal is released."""
    opening = in_thread(open_run)
    try:
        opened: T = await outlast_cancel(opening)
    except asyncio.CancelledError:
        if opening.exception() is None:
            unwanted = run_of(opening.result())
            unwanted.host.close_now()
            conclude(unwanted, Cancelled())
        raise
    return opened


async def drive(run: Run, brief: bool, gate: Gate | None = None) -> Result:
    """`brief` says that the program computes too little to need a thread."""
    inbox: asyncio.Queue[Completion] = asyncio.Queue()
    tasks = Tasks(run, inbox.put_nowait)
    run.host.call_blocking = in_thread
    stopped_by: BaseException | None = None
    try:
        try:
            await _until_settled(run, brief, gate, tasks, inbox)
        finally:
            await tasks.close()
    except GeneratorExit:
        raise
    except BaseException as cause:
        stopped_by = cause
    if run.recorder is None or isinstance(stopped_by, asyncio.CancelledError):
        return conclude(run, stopped_by)
    concluding = in_thread(partial(conclude, run, stopped_by))
    result: Result = await outlast_cancel(concluding)
    return result


async def compute(run: Run, work: Callable[[], T]) -> T:
    """Step the program in a thread. A cancel stops it at its next guard."""
    run.meter.be_watchful()
    outcome: T = await outlast_cancel(in_thread(work), run.meter.cancel)
    return outcome


async def _until_settled(
    run: Run,
    brief: bool,
    gate: Gate | None,
    tasks: Tasks,
    inbox: asyncio.Queue[Completion],
) -> None:
    flight = Flight(run)
    while True:
        if brief:
            run.scheduler.advance()
        else:
            await compute(run, run.scheduler.advance)
        if run.scheduler.root.done:
            return
        if gate is not None:
            await gate()
        run.meter.check()
        if not flight.launch(tasks.start):
            return
        completion = None
        while completion is None:
            with suppress(TimeoutError):
                async with asyncio.timeout(flight.patience()):
                    completion = await inbox.get()
            run.meter.check()
        flight.land(completion)
