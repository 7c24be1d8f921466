"""Runs each job in a process of its own, which is killed when the job is over."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from slop_runtime.base.errors import RunError, ServiceError
from slopc.mcp_server import launchers, wire
from slopc.mcp_server.launchers import Worker
from slopc.mcp_server.wire import Message

T = TypeVar("T")
Answerer = Callable[[Message], Awaitable[Any]]

GRACE_SECONDS = 3
"""A run notices its own deadline, and names the line. This is for one that cannot."""


class Workers:
    """One spare process waits with the compiler loaded, so that a call starts at once."""

    def __init__(self, most_at_once: int) -> None:
        self._room = asyncio.Semaphore(most_at_once)
        self._launcher = (
            launchers.Forker() if launchers.CAN_FORK else launchers.Starter()
        )
        self._spare: Worker | None = None
        self._busy: set[asyncio.Future[Any]] = set()
        self._dying: set[asyncio.Future[Any]] = set()

    async def warm_up(self) -> None:
        worker = await self._launcher.launch()
        if self._spare is None:
            self._spare = worker
        else:
            await self._kill(worker)

    async def run(self, job: Message, answer: Answerer) -> Message:
        """The job's report. What it emitted and logged is kept, however it ended."""
        return await _started(self._run(job, answer), self._busy)

    async def _run(self, job: Message, answer: Answerer) -> Message:
        async with self._room:
            worker, self._spare = self._spare, None
            if worker is not None and not worker.is_alive():
                await self._kill(worker)
                worker = None
            worker = worker or await self._launcher.launch()
            try:
                await self.warm_up()
                return await _Exchange(worker, answer).conduct(job)
            finally:
                await self._kill(worker)

    async def _kill(self, worker: Worker) -> None:
        """A cancelled call must not cut this short."""
        await asyncio.shield(_started(worker.kill(), self._dying))

    async def close(self) -> None:
        for task in self._busy:
            task.cancel()
        await asyncio.gather(*self._busy, *self._dying, return_exceptions=True)
        if self._spare is not None:
            await self._kill(self._spare)
        await self._launcher.close()


def _started(work: Awaitable[T], among: set[asyncio.Future[Any]]) -> asyncio.Future[T]:
    task = asyncio.ensure_future(work)
    among.add(task)
    task.add_done_callback(among.discard)
    return task


class _Exchange:
    def __init__(self, worker: Worker, answer: Answerer) -> None:
        self._to_worker, self._from_worker = worker.writer, worker.reader
        self._answer = answer
        self._answering: set[asyncio.Future[Any]] = set()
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
        except (EOFError, ConnectionError, ValueError):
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
                _started(self._reply_to(message), self._answering)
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
