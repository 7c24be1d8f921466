"""What `slopc worker`, `run --temporal` and `resume --temporal` do."""

import asyncio
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from slop_runtime.base.errors import JournalError
from slop_runtime.base.result import Event, Result
from slop_runtime.core.approvals import resume_command
from slop_runtime.core.run import log_line
from slop_runtime.program import Program
from slop_runtime.spec.options import RunOptions, Trait, chosen
from slop_runtime.temporal import worker
from slop_runtime.temporal.client import RemoteRun, start
from slop_runtime.temporal.protocol import connected
from slop_runtime.values.kinds import UNSET

NOTICE_SECONDS = 5
CANCEL_SECONDS = 15


def serve(
    programs: dict[str, Program[Any]], address: str, reworded: bool, options: RunOptions
) -> None:
    """Blocks until Ctrl-C or SIGTERM."""

    async def until_stopped() -> None:
        def announce() -> None:
            print(f"serving {', '.join(programs)} on {address}", file=sys.stderr)

        serving = worker.serve(
            programs, address, reworded=reworded, on_ready=announce, **options
        )
        task = asyncio.ensure_future(serving)
        with suppress(NotImplementedError, RuntimeError):  # Windows, or another thread.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(until_stopped())


def run_remote(name: str, input: Any, address: str, options: RunOptions) -> Result:
    """Start a run and wait until it ends or pauses. Ctrl-C cancels it."""

    async def start_and_wait() -> Result:
        remote = await start(address, name, input, **chosen(options, Trait.SENT))
        return await _follow(remote, address, options)

    return asyncio.run(start_and_wait())


def answer_remote(
    id: str,
    answer_for: Callable[[Any], Any] | None,
    pause: str | None,
    address: str,
    options: RunOptions,
) -> Result:
    """Go on with a paused run. With no answer, also wait for one that is not paused.

    `answer_for` gives the answer, given the JSON Schema of the pause.
    """

    async def answer_and_wait() -> Result:
        remote = RemoteRun(await connected(address), id)
        remote.on_warning = partial(_tell, options, "warning")
        if answer_for is not None:
            await remote.answer(answer_for(await _schema(remote, pause)), pause=pause)
        elif pause is not None or await remote.paused():
            await remote.answer(UNSET, pause=pause)
        return await _follow(remote, address, options)

    return asyncio.run(answer_and_wait())


async def _schema(remote: RemoteRun, pause: str | None) -> Any:
    waiting = []
    # With no worker that fits, the schema is unknown, and `answer` says so.
    with suppress(JournalError):
        waiting = await remote.pauses()
    schemas = (each.schema for each in waiting if pause in (None, each.id))
    return next(schemas, None)


def _tell(options: RunOptions, level: str, message: str) -> None:
    if listener := options.get("on_event"):
        listener(Event("log", {"level": level, "message": message}))
    else:
        print(log_line(level, message), file=sys.stderr)


async def _follow(remote: RemoteRun, address: str, options: RunOptions) -> Result:
    remote.on_warning = partial(_tell, options, "warning")
    slow = f"waiting for the run {remote.id}, which needs a `slopc worker` to serve it"
    later = asyncio.get_running_loop().call_later
    notice = later(NOTICE_SECONDS, _tell, options, "info", slow)
    try:
        result = await _wait_or_cancel(remote)
    finally:
        notice.cancel()
    if result.status == "paused":
        command = resume_command([remote.id, "--temporal", address], result.pause)
        if result.pause is None:  # A worker of release 1 gives no id.
            command += " --answer VALUE"
        result.warnings.append(f"the run waits on Temporal; go on with `{command}`")
    return result


async def _wait_or_cancel(remote: RemoteRun) -> Result:
    try:
        return await remote.wait()
    except asyncio.CancelledError:
        await remote.cancel()
    with suppress(TimeoutError):
        return await asyncio.wait_for(remote.wait(), CANCEL_SECONDS)
    return Result("cancelled")
