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
from slop_runtime.drivers.threads import Work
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
    opening = partial(program.open, input, options, live=True)
    opened = await open_in_thread(opening, lambda opened: opened)
    return await drive(opened, program.is_brief and not opened.recorder, gate)


async def open_in_thread(open_run: Callable[[], T], run_of: Callable[[T], Run]) -> T:
    """Opening may use the disk. If it is cancelled, the run's journal is released."""
    opening = Work(open_run)
    try:
        if (remainder := opening.remainder()) is not None:
            await outlast_cancel(remainder)
    except asyncio.CancelledError:
        with suppress(Exception):
            unwanted = run_of(opening.result())
            unwanted.host.close_now()
            conclude(unwanted, Cancelled())
        raise
    return opening.result()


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


async def compute(run: Run, step: Callable[[], T]) -> T:
    """Step the program in a thread. Whatever stops the run does so at its next guard."""
    meter, cancelled = run.meter, None
    meter.allow_hurrying()
    work = Work(step)
    remainder = work.remainder()
    while remainder is not None and not remainder.done():
        try:
            await asyncio.wait([remainder], timeout=meter.patience())
        except asyncio.CancelledError as cancel:
            cancelled = cancel
            meter.cancel()
        meter.hurry()
    if cancelled is not None:
        raise cancelled
    return work.result()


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
        completion = None if inbox.empty() else inbox.get_nowait()
        while completion is None:
            with suppress(TimeoutError):
                async with asyncio.timeout(run.meter.patience()):
                    completion = await inbox.get()
            run.meter.check()
        flight.land(completion)
