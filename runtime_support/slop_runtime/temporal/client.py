"""Starts runs on Temporal, waits for them, answers their pauses and cancels them."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from temporalio.client import (
    Client,
    WorkflowExecutionStatus,
    WorkflowFailureError,
    WorkflowHandle,
    WorkflowQueryFailedError,
)
from temporalio.common import RawValue
from temporalio.exceptions import (
    ApplicationError,
    CancelledError,
    WorkflowAlreadyStartedError,
)
from temporalio.service import RPCError, RPCStatusCode

from slop_runtime.base.errors import InputError, JournalError, RunError
from slop_runtime.base.limits import Limits
from slop_runtime.base.result import Result
from slop_runtime.core.host import from_host
from slop_runtime.layers.journal.encoding import (
    decode_error,
    decode_result,
    encode,
    encode_limits,
)
from slop_runtime.temporal import protocol

TASK_SECONDS = 30.0
QUERY_TIMEOUT = timedelta(seconds=10)
_NONDETERMINISM = "TMPRL1100"
_FIRST_LOOK_SECONDS, _SLOWEST_LOOK_SECONDS = 0.2, 2.0


async def start(
    server: Client | str,
    program: str,
    input: Any = None,
    *,
    id: str | None = None,
    flow: str | None = None,
    limits: Limits | None = None,
    concurrency: int | None = None,
    task_seconds: float = TASK_SECONDS,
) -> RemoteRun:
    """Start a run of the program that workers serve under this name.

    `task_seconds` is how long a worker may take to catch up with a run that it takes
    over, and so also how long a run can wait on a worker that has died.
    """
    id = id or f"{program}-{os.urandom(8).hex()}"
    with _explained(id):
        order = {
            "input": _encoded(input, "the input"),
            "flow": flow,
            "limits": limits and encode_limits(limits),
            "concurrency": concurrency,
        }
        argument = protocol.packed(order, "the input")
        client = await protocol.connected(server)
        await client.start_workflow(
            program,
            argument,
            id=id,
            task_queue=protocol.task_queue(program),
            task_timeout=timedelta(seconds=task_seconds),
        )
    return RemoteRun(client, id)


class RemoteRun:
    """A run on Temporal. Any process can make one from the run's id."""

    def __init__(self, client: Client, id: str) -> None:
        self.id = id
        self._handle: WorkflowHandle[Any, Any] = client.get_workflow_handle(id)

    async def wait(self) -> Result:
        """The result once the run has ended or paused. A failure raises its RunError."""
        ending = asyncio.ensure_future(self._ending())
        patience = _FIRST_LOOK_SECONDS
        try:
            with _explained(self.id):
                while not (await asyncio.wait([ending], timeout=patience))[0]:
                    if paused := await self.paused():
                        return paused
                    patience = min(patience * 2, _SLOWEST_LOOK_SECONDS)
                return ending.result()
        finally:
            ending.cancel()

    async def paused(self) -> Result | None:
        """The result so far, if the run is waiting at a `pause`."""
        with _explained(self.id):
            about = await self._handle.describe()
            running = about.status == WorkflowExecutionStatus.RUNNING
            if running and await about.memo_value(protocol.PAUSED_MEMO, False):
                return await self._ask_for_result()
        return None

    async def answer(self, value: Any = None) -> None:
        """Give the waiting `pause` its value."""
        with _explained(self.id):
            answer = protocol.packed(_encoded(value, "the answer"), "the answer")
            if not await self.paused():
                raise InputError(f"the run {self.id} is not waiting at a pause")
            if refusal := await self._refusal(answer):
                raise InputError(refusal)
            await self._handle.signal(protocol.ANSWER_SIGNAL, answer)

    async def cancel(self) -> None:
        with _explained(self.id):
            await self._handle.cancel()

    async def _refusal(self, answer: RawValue) -> Any:
        with suppress(
            WorkflowQueryFailedError
        ):  # A worker of release 1 has no such query.
            query = protocol.REFUSAL_QUERY
            return await self._handle.query(query, answer, rpc_timeout=QUERY_TIMEOUT)

    async def _ask_for_result(self) -> Result | None:
        query = self._handle.query(protocol.RESULT_QUERY, rpc_timeout=QUERY_TIMEOUT)
        encoded = await query
        return decode_result(encoded) if encoded else None

    async def _ending(self) -> Result:
        try:
            return decode_result(await self._handle.result())
        except WorkflowFailureError as failure:
            cause = failure.cause
        if isinstance(cause, CancelledError):
            with suppress(RPCError):  # Only a worker knows the outputs so far.
                return await self._ask_for_result() or Result("cancelled")
            return Result("cancelled")
        if isinstance(cause, ApplicationError) and cause.details:
            error = decode_error(cause.details[0]["error"])
            error.result = decode_result(cause.details[0]["result"])
            raise error
        if _NONDETERMINISM in str(cause):
            raise JournalError(
                f"a worker's program differs from the one that began the run {self.id}"
            ) from cause
        raise RunError(f"the workflow {self.id} failed: {cause}") from cause


def _encoded(value: Any, what: str) -> Any:
    return encode(from_host(value, f"{what} cannot be used"))


@contextmanager
def _explained(id: str) -> Iterator[None]:
    try:
        yield
    except WorkflowAlreadyStartedError as problem:
        raise InputError(f"a run with the id {id} is under way") from problem
    except RPCError as problem:
        if problem.status == RPCStatusCode.NOT_FOUND:
            raise InputError(f"Temporal has no open run {id}") from problem
        raise RunError(
            f"Temporal did not answer about the run {id} ({problem.message});"
            " is a worker serving its program?"
        ) from problem
