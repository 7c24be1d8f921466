"""Starts runs on Temporal, waits for them, answers their pauses and cancels them."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from logging import getLogger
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

from slop_runtime.base.errors import InputError, JournalError, PauseError, RunError
from slop_runtime.base.limits import Limits
from slop_runtime.base.result import Pause, Result
from slop_runtime.core.host import from_host
from slop_runtime.drivers.fast_forward import CHANGED
from slop_runtime.layers.journal.encoding import (
    Record,
    decode,
    decode_error,
    decode_result,
    encode,
    encode_limits,
)
from slop_runtime.temporal import protocol
from slop_runtime.values.kinds import UNSET

TASK_SECONDS = 30.0
QUERY_TIMEOUT = timedelta(seconds=10)
_NOT_ALLOWED = (RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.PERMISSION_DENIED)
_FIRST_LOOK_SECONDS, _SLOWEST_LOOK_SECONDS = 0.2, 2.0


class _Unfit(JournalError):
    """No worker that has tried the run has the program that began it."""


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
            # Only the worker knows which decimals the input's schema declares.
            "input": _encoded(input, "the input", keep_decimals=True),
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
        self.on_warning: Callable[[str], object] = getLogger("slop_runtime").warning
        """Told, once, if the run has to wait for a worker whose program fits."""
        self._has_warned = False

    async def wait(self) -> Result:
        """The result once the run has ended or paused. A failure raises its RunError."""
        ending = asyncio.ensure_future(self._ending())
        patience = _FIRST_LOOK_SECONDS
        try:
            with _explained(self.id):
                while not (await asyncio.wait([ending], timeout=patience))[0]:
                    try:
                        if paused := await self.paused():
                            return paused
                    except _Unfit as unfit:
                        self._warn(unfit.message)
                    patience = min(patience * 2, _SLOWEST_LOOK_SECONDS)
                return ending.result()
        finally:
            ending.cancel()

    async def paused(self) -> Result | None:
        """The result so far, if the run is waiting at a `pause`."""
        with _explained(self.id):
            about = await self._handle.describe()
            if about.status != WorkflowExecutionStatus.RUNNING:
                return None
            if about.raw_description.pending_workflow_task.attempt > 1:
                await self._check_last_failure()
            if not await about.memo_value(protocol.PAUSED_MEMO, False):
                return None
            # Asked first, so that an answer in between cannot pair it with a later one.
            pauses = await self.pauses()
            result = await self._ask_for_result()
            if result is not None and pauses:
                result.pause = pauses[0]
            is_settled = result is not None and pauses == await self.pauses()
            return result if is_settled else None

    async def pauses(self) -> list[Pause]:
        """All that wait, oldest first. A worker of release 1 tells of none."""
        with _explained(self.id), suppress(WorkflowQueryFailedError):
            found = decode(await self._query(protocol.PAUSES_QUERY))
            return [Pause(**pause) for pause in found]
        return []

    async def answer(self, value: Any = UNSET, *, pause: str | None = None) -> None:
        """Give a value to the pause with the id `pause`, or else to the one that waits."""
        with _explained(self.id):
            given = None if value is UNSET else value
            answer = protocol.packed(_encoded(given, "the answer", True), "the answer")
            try:
                await self._answer(answer, pause, value is not UNSET)
            except _Unfit as unfit:
                if value is UNSET:
                    return self._warn(unfit.message)
                # The run checks the answer itself, once a worker fits.
                await self._send(answer, pause)
                self._warn(f"{unfit.message}. The answer is kept until then")

    async def _answer(self, answer: RawValue, id: str | None, is_given: bool) -> None:
        if id is None:
            if not (paused := await self.paused()):
                raise PauseError(f"the run {self.id} is not waiting at a pause")
            id = paused.pause.id if paused.pause else None
        if id is not None and not is_given:
            if not any(p.id == id and p.schema is None for p in await self.pauses()):
                return
        await self._check(answer, id)
        try:
            await self._send(answer, id)
        except RPCError as problem:
            if id is None or problem.status != RPCStatusCode.NOT_FOUND:
                raise
        if (
            id is not None
        ):  # Another answer may have come first, and even ended the run.
            await self._check(answer, id)

    async def _send(self, answer: RawValue, id: str | None) -> None:
        if id is None:
            return await self._handle.signal(protocol.ANSWER_SIGNAL, answer)
        await self._handle.signal(protocol.NAMED_ANSWER_SIGNAL, args=[id, answer])

    async def _check(self, answer: RawValue, id: str | None) -> None:
        try:
            if id is None:
                refusal = await self._query(protocol.REFUSAL_QUERY, answer)
            else:
                refusal = await self._query(protocol.NAMED_REFUSAL_QUERY, id, answer)
        except WorkflowQueryFailedError:  # A worker of release 1 has neither query.
            if id is None:
                return
            message = "the worker is too old to take the id of a pause"
            raise InputError(message) from None
        if refusal:
            waits = id is None or any(p.id == id for p in await self.pauses())
            raise (InputError if waits else PauseError)(refusal)

    async def cancel(self) -> None:
        with _explained(self.id):
            await self._handle.cancel()

    async def _query(self, name: str, *args: Any) -> Any:
        try:
            return await self._handle.query(name, args=args, rpc_timeout=QUERY_TIMEOUT)
        except (WorkflowQueryFailedError, RPCError) as problem:
            self._check_fit(problem.message)
            if isinstance(problem, RPCError):
                await self._check_last_failure()
            raise

    async def _check_last_failure(self) -> None:
        """The history holds why a worker failed, for as long as none has done better."""
        why = ""
        async for event in self._handle.fetch_history_events():
            if event.HasField("workflow_task_failed_event_attributes"):
                why = event.workflow_task_failed_event_attributes.failure.message
            elif event.HasField("workflow_task_completed_event_attributes"):
                why = ""
        self._check_fit(why)

    def _check_fit(self, failure: str) -> None:
        if protocol.MISMATCH in failure:
            detail = failure.partition(protocol.MISMATCH)[2].lstrip("] ")
            raise _Unfit(
                f"a worker's program differs from the one that began the run {self.id},"
                f" which waits for a worker that fits ({detail[:500]})",
                code=CHANGED,
            )

    def _warn(self, message: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            self.on_warning(message)

    async def _ask_for_result(self) -> Result | None:
        encoded = await self._query(protocol.RESULT_QUERY)
        return await self._decoded(encoded) if encoded else None

    async def _decoded(self, encoded: Record) -> Result:
        result = decode_result(encoded)
        about = (await self._handle.describe()).raw_description
        result.run_id = about.workflow_execution_info.first_run_id
        return result

    async def _ending(self) -> Result:
        try:
            return await self._decoded(await self._handle.result())
        except WorkflowFailureError as failure:
            cause = failure.cause
        if isinstance(cause, CancelledError):
            with suppress(RPCError, _Unfit):  # Only a worker knows the outputs so far.
                return await self._ask_for_result() or Result("cancelled")
            return Result("cancelled")
        if isinstance(cause, ApplicationError) and cause.details:
            error = decode_error(cause.details[0]["error"])
            error.result = await self._decoded(cause.details[0]["result"])
            raise error
        if protocol.MISMATCH in str(cause):  # A worker of release 1 fails the run.
            raise JournalError(
                f"a worker's program differs from the one that began the run {self.id}"
            ) from cause
        raise RunError(f"the workflow {self.id} failed: {cause}") from cause


def _encoded(value: Any, what: str, keep_decimals: bool = False) -> Any:
    complaint = f"{what} cannot be used"
    return encode(from_host(value, complaint, keep_decimals=keep_decimals))


@contextmanager
def _explained(id: str) -> Iterator[None]:
    try:
        yield
    except WorkflowAlreadyStartedError as problem:
        raise InputError(f"a run with the id {id} is under way") from problem
    except RPCError as problem:
        if problem.status == RPCStatusCode.NOT_FOUND:
            raise InputError(
                f"Temporal has no open run {id} ({problem.message})"
            ) from problem
        if problem.status in _NOT_ALLOWED:
            raise InputError(f"Temporal refuses: {problem.message}") from problem
        raise RunError(
            f"Temporal did not answer about the run {id} ({problem.message});"
            " is a worker serving its program?"
        ) from problem
