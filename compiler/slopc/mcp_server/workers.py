"""Runs each job in a process of its own, which is killed when the job is over."""

import asyncio
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from slop_runtime.base.errors import RunError, ServiceError
from slopc.mcp_server import wire
from slopc.mcp_server.wire import Message

Answerer = Callable[[Message], Awaitable[Any]]

GRACE_SECONDS = 3
"""A run notices its own deadline, and names the line. This is for one that cannot."""


class Workers:
    """One spare process waits with the compiler loaded, so that a call starts at once."""

    def __init__(self, most_at_once: int) -> None:
        self._room = asyncio.Semaphore(most_at_once)
        self._spare: Process | None = None
        self._busy: set[asyncio.Task[Any]] = set()

    async def warm_up(self) -> None:
        process = await _launch()
        if self._spare is None:
            self._spare = process
        else:
            await _kill(process)

    async def run(self, job: Message, answer: Answerer) -> Message:
        """The job's report. What it emitted and logged is kept, however it ended."""
        task = asyncio.create_task(self._run(job, answer))
        self._busy.add(task)
        task.add_done_callback(self._busy.discard)
        return await task

    async def _run(self, job: Message, answer: Answerer) -> Message:
        async with self._room:
            process, self._spare = self._spare, None
            if process is None or process.returncode is not None:
                process = await _launch()
            try:
                await self.warm_up()
                return await _Exchange(process, answer).conduct(job)
            finally:
                await _kill(process)

    async def close(self) -> None:
        for task in self._busy:
            task.cancel()
        await asyncio.gather(*self._busy, return_exceptions=True)
        if self._spare is not None:
            await _kill(self._spare)


async def _launch() -> Process:
    # With -P, no file of the current folder can stand in for a module.
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "slopc.mcp_server.worker"),
        stdin=PIPE,
        stdout=PIPE,
        limit=wire.LONGEST_LINE,
    )


async def _kill(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    # Reading to the end is what closes the pipes, so a cancelled call must not skip it.
    await asyncio.shield(process.communicate())


class _Exchange:
    def __init__(self, process: Process, answer: Answerer) -> None:
        assert process.stdin is not None and process.stdout is not None
        self._to_worker, self._from_worker = process.stdin, process.stdout
        self._answer = answer
        self._answering: set[asyncio.Task[None]] = set()
        self._outputs: list[Any] = []
        self._log: list[str] = []

    async def conduct(self, job: Message) -> Message:
        seconds = job["limits"]["seconds"]
        try:
            await self._receive()
            async with asyncio.timeout(seconds + GRACE_SECONDS):
                self._to_worker.write(wire.encode(job))
                report = await self._until_end()
        except TimeoutError:
            what = f"the call was stopped at its limit of {seconds:g} seconds"
            report = {"error": wire.over_cap(what, "--max-seconds").as_json()}
        except (EOFError, ValueError):
            what = "the call ended abruptly, most likely because it ran out of memory"
            report = {"error": wire.over_cap(what, "--max-memory").as_json()}
        finally:
            for task in self._answering:
                task.cancel()
        streamed = {"outputs": self._outputs, "log": "\n".join(self._log)}
        return report | {name: part for name, part in streamed.items() if part}

    async def _receive(self) -> Message:
        line = await self._from_worker.readline()
        if not line.endswith(b"\n"):
            raise EOFError
        return wire.decode(line)

    async def _until_end(self) -> Message:
        while "end" not in (message := await self._receive()):
            if "ask" in message:
                task = asyncio.create_task(self._reply_to(message))
                self._answering.add(task)
                task.add_done_callback(self._answering.discard)
            elif "emit" in message:
                self._outputs.append(message["emit"])
            else:
                self._log.append(message["log"])
        report: Message = message["end"]
        return report

    async def _reply_to(self, question: Message) -> None:
        reply = {"id": question["id"]}
        try:
            line = wire.encode({**reply, "answer": await self._answer(question)})
        except Exception as failure:
            error = (
                failure if isinstance(failure, RunError) else ServiceError(f"{failure}")
            )
            line = wire.encode({**reply, "failure": wire.pack_error(error)})
        self._to_worker.write(line)
