"""The Temporal workflow of a program: its argument, signal, query and ending."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import Any, ClassVar

from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError, is_cancelled_exception

from slop_runtime.base.errors import LimitExceeded, RunError
from slop_runtime.base.result import Result
from slop_runtime.core.approvals import (
    mark_paused,
    not_waiting,
    pause_of,
    waiting_pauses,
)
from slop_runtime.core.meter import Cancelled
from slop_runtime.core.run import Run
from slop_runtime.drivers.ending import conclude, locate
from slop_runtime.layers.journal.encoding import (
    Record,
    decode,
    decode_limits,
    encode,
    encode_error,
    encode_result,
)
from slop_runtime.spec.options import RunOptions, Trait, chosen
from slop_runtime.spec.versions import FIRST_RULES, RULES
from slop_runtime.temporal import protocol
from slop_runtime.temporal.activities import Served
from slop_runtime.temporal.driver import WorkflowDriver

MAX_CONCURRENCY = 500
"""Well under the 2,000 activities that Temporal lets a workflow have pending."""
_FAULTS = [kind for kind in Exception.__subclasses__() if kind.__module__ == "builtins"]
"""These fail a run, where Temporal would try for ever. A mismatch is not among them."""


class ProgramWorkflow:
    served: ClassVar[Served]

    def __init__(self) -> None:
        self._run: Run | None = None
        self._driver: WorkflowDriver | None = None

    @workflow.run
    async def run(self, start: dict[str, Any]) -> RawValue:
        try:
            self._run = run = self._open(start)
            result = await self._drive(run)
            return protocol.packed(encode_result(result), "the run's result")
        except RunError as error:
            if self._run is not None:
                locate(error, self._run, None)
            raise _failure(error) from None

    @workflow.signal(name=protocol.ANSWER_SIGNAL)
    def answer(self, value: Any = None) -> None:
        if self._driver is not None:
            self._driver.answer(decode(value))

    @workflow.signal(name=protocol.NAMED_ANSWER_SIGNAL)
    def answer_named(self, id: str, value: Any = None) -> None:
        if self._driver is not None:
            self._driver.answer_named(id, decode(value))

    @workflow.query(name=protocol.NAMED_REFUSAL_QUERY)
    def named_refusal(self, id: str, value: Any = None) -> str | None:
        if self._driver is None:
            return not_waiting(id).message
        return self._driver.pauses.refusal(id, decode(value))

    @workflow.query(name=protocol.PAUSES_QUERY)
    def pauses(self) -> RawValue:
        """Those that wait, oldest first."""
        run, driver = self._run, self._driver
        waiting = driver.pauses.waiting.values() if driver else ()
        found = [vars(pause_of(pause, run.id)) for pause in waiting if run]
        return protocol.packed(encode(found), "the reason for the pause")

    @workflow.query(name=protocol.REFUSAL_QUERY)
    def refusal(self, value: Any = None) -> str | None:
        return self._driver.refusal(decode(value)) if self._driver else None

    @workflow.query(name=protocol.RESULT_QUERY)
    def result(self) -> RawValue:
        """The result of a paused or cancelled run, or else null."""
        run, result = self._run, None
        if run and self._driver and self._driver.pause:
            run.result.usage.iterations = run.meter.iterations
            result = mark_paused(replace(run.result), waiting_pauses(run))
        elif run and run.result.status == "cancelled":
            result = run.result
        return _fitted(result, lambda encoded: encoded) if result else _NULL

    def _open(self, start: Record) -> Run:
        given = self.served.options
        no_layers = chosen({}, Trait.IN_ACTIVITY)
        options: RunOptions = {**given, **no_layers, "keep_outputs": True}
        options["flow"] = start.get("flow") or given.get("flow")
        if cap := start.get("concurrency") or given.get("concurrency"):
            options["concurrency"] = min(cap, MAX_CONCURRENCY)
        if start.get("limits"):
            options["limits"] = decode_limits(start["limits"])
        run = self.served.program.open(decode(start.get("input")), options)
        run.result.run_id = workflow.info().first_execution_run_id
        # A mark in the history, and not in the argument: it is the worker that decides.
        run.rules = RULES if workflow.patched("slopc-rules-2") else FIRST_RULES
        run.meter.be_watchful()
        if run.declared and not workflow.unsafe.is_replaying():
            try:
                run.declared.require_all(given)
            except RunError as error:
                raise locate(error, run, None) from None
        if not given.get("middleware"):
            tell = (
                run.result.warnings.append
                if workflow.unsafe.is_replaying()
                else run.warn
            )
            for warning in self.served.program.missing_from_host(run):
                tell(warning)
        return run

    async def _drive(self, run: Run) -> Result:
        self._driver = WorkflowDriver(self.served, run)
        try:
            await self._driver.drive()
        except (RunError, MemoryError) as error:
            return conclude(run, error)
        except (Exception, asyncio.CancelledError) as failure:
            if is_cancelled_exception(failure):
                conclude(run, Cancelled())
            raise
        return conclude(run)


_NULL = protocol.packed(None, "nothing")


def _failure(error: RunError) -> ApplicationError:
    error.result.status = "failed"
    error.data = None  # It can be as large as a reply.
    error.message = error.message[:10_000]
    about = {"error": encode_error(error, located=True)}
    details = _fitted(error.result, lambda encoded: about | {"result": encoded})
    kind = type(error).__name__
    return ApplicationError(str(error), details, type=kind, non_retryable=True)


def _fitted(result: Result, wrap: Any) -> RawValue:
    try:
        return protocol.packed(wrap(encode_result(result)), "the result")
    except LimitExceeded:
        bare = Result(result.status, result.reason, usage=result.usage)
        bare.warnings.append("the outputs are too large for Temporal to carry")
        return protocol.packed(wrap(encode_result(bare)), "the result")


def workflow_for(name: str, served: Served) -> type:
    """Temporal makes instances itself, so a class is the only way to hand one `served`."""
    members = {"served": served, "__module__": __name__}
    kind = type(ProgramWorkflow.__name__, (ProgramWorkflow,), members)
    define = workflow.defn(name=name, sandboxed=False, failure_exception_types=_FAULTS)
    return define(kind)
