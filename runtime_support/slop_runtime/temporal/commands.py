"""What `slopc worker`, `run --temporal` and `resume --temporal` do."""

import asyncio
import signal
import sys
from contextlib import suppress
from typing import Any

from slop_runtime.base.result import Event, Result
from slop_runtime.program import Program
from slop_runtime.spec.options import RunOptions, Trait, chosen
from slop_runtime.temporal import worker
from slop_runtime.temporal.client import RemoteRun, start
from slop_runtime.temporal.protocol import connected
from slop_runtime.values.kinds import UNSET

NOTICE_SECONDS = 5
CANCEL_SECONDS = 15


def serve(programs: dict[str, Program[Any]], address: str, options: RunOptions) -> None:
    """Blocks until Ctrl-C or SIGTERM."""

    async def until_stopped() -> None:
        def announce() -> None:
            print(f"serving {', '.join(programs)} on {address}", file=sys.stderr)

        serving = worker.serve(programs, address, on_ready=announce, **options)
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


def answer_remote(id: str, answer: Any, address: str, options: RunOptions) -> Result:
    """Go on with a paused run. With no answer, also wait for one that is not paused."""

    async def answer_and_wait() -> Result:
        remote = RemoteRun(await connected(address), id)
        if answer is not UNSET or await remote.paused():
            await remote.answer(None if answer is UNSET else answer)
        return await _follow(remote, address, options)

    return asyncio.run(answer_and_wait())


async def _follow(remote: RemoteRun, address: str, options: RunOptions) -> Result:
    tell = options.get("on_event") or (lambda event: None)
    slow = f"waiting for the run {remote.id}, which needs a `slopc worker` to serve it"
    event = Event("log", {"level": "info", "message": slow})
    notice = asyncio.get_running_loop().call_later(NOTICE_SECONDS, tell, event)
    try:
        result = await _wait_or_cancel(remote)
    finally:
        notice.cancel()
    if result.status == "paused":
        result.warnings.append(
            f"the run waits on Temporal; go on with `slopc resume {remote.id}"
            f" --temporal {address} --answer VALUE`"
        )
    return result


async def _wait_or_cancel(remote: RemoteRun) -> Result:
    try:
        return await remote.wait()
    except asyncio.CancelledError:
        await remote.cancel()
    with suppress(TimeoutError):
        return await asyncio.wait_for(remote.wait(), CANCEL_SECONDS)
    return Result("cancelled")
