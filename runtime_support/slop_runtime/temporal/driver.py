"""Drives a run inside a Temporal workflow."""

from __future__ import annotations

import asyncio
from collections import deque
from contextlib import suppress
from datetime import timedelta
from itertools import count
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, is_cancelled_exception

from slop_runtime.base.errors import JournalError, LimitExceeded, ServiceError
from slop_runtime.base.requests import WAITS, Request
from slop_runtime.core.run import Run
from slop_runtime.drivers import rewording
from slop_runtime.drivers.fast_forward import CHANGED
from slop_runtime.drivers.flight import Canceller, Completion, Flight
from slop_runtime.layers.journal.encoding import (
    Record,
    decode_error,
    decode_outcome,
    encode_limits,
    encode_request,
)
from slop_runtime.spec.versions import FIRST_RULES
from slop_runtime.temporal import protocol
from slop_runtime.temporal.activities import Served
from slop_runtime.temporal.allowances import Allowances
from slop_runtime.temporal.pauses import Pauses, checksum
from slop_runtime.temporal.stretch import Stretch

MAX_HISTORY_EVENTS = 45_000
MAX_HISTORY_BYTES = 40_000_000
"""The server ends a workflow at 51,200 events or 50 MiB, without a word to the program."""
MAX_ATTEMPTS = 5
"""A call that itself kills workers must not go round for ever."""
LONGEST_CALL = timedelta(days=7)


class WorkflowDriver:
    def __init__(self, served: Served, run: Run) -> None:
        self._served = served
        self._run = run
        self._flight = Flight(run)
        self._allowances = Allowances(run)
        self._inbox: deque[Completion] = deque()
        self._stretch_numbers = count(1)
        self._answer_numbers = count(1)
        self._began = workflow.time()
        self.pauses = Pauses(run, served.reworded)
        self.pause: Request | None = None
        """The pause that an answer would go to, once nothing else can move."""

    async def drive(self) -> None:
        try:
            while True:
                await self._advance()
                root = self._run.scheduler.root
                if isinstance(root.error, JournalError) and root.error.code == CHANGED:
                    raise protocol.mismatch(root.error.message)
                if root.done:
                    return
                self.pauses.drop_abandoned()
                _check_history()
                in_flight = self._flight.launch(self._start)
                await (self._await_answer() if in_flight else self._rest())
                completion = self._inbox.popleft()
                if isinstance(completion[2], workflow.NondeterminismError):
                    raise completion[2]
                self._flight.land(completion)
        finally:
            self.pauses.waiting.clear()
            for cancel in self._flight.cancellers.values():
                cancel()

    def answer(self, value: Any) -> None:
        """One that cannot be used is dropped, as is one that comes with no question."""
        # Histories of release 1 hold such answers, and must replay as they ran.
        if self.refusal(value) and workflow.patched("checked-answers"):
            return
        if self.pause is not None:
            self._accept(self.pause, value)

    def answer_named(self, id: str, value: Any) -> None:
        pause, mark = self.pauses.named(id), f"refused-{next(self._answer_numbers)}"
        if pause is None:
            return
        # The history says what became of it, since the next worker may judge otherwise.
        in_doubt = workflow.unsafe.is_replaying() or self.pauses.misfit(pause, value)
        if not (in_doubt and workflow.patched(mark)):
            self._accept(pause, value)

    def _accept(self, pause: Request, value: Any) -> None:
        self.pauses.close(pause, value)
        self._inbox.append((pause, value, None))
        self.pause = None

    def refusal(self, value: Any) -> str | None:
        """Why the waiting pause cannot take this answer, if it cannot."""
        return self.pauses.misfit(self.pause, value) if self.pause else None

    @property
    def _clock(self) -> float:
        return workflow.time() - self._began

    async def _advance(self) -> None:
        stretch = Stretch(self._run, self._clock, workflow.unsafe.is_replaying())
        key = f"{workflow.info().run_id}/{next(self._stretch_numbers)}"
        if stretch.begin():
            return stretch.finished.result()
        self._served.stretches[key] = stretch
        try:
            report = await workflow.execute_local_activity(
                protocol.COMPUTE_ACTIVITY,
                key,
                start_to_close_timeout=LONGEST_CALL,
                retry_policy=RetryPolicy(maximum_attempts=MAX_ATTEMPTS),
            )
            if "error" in report:
                raise decode_error(report["error"])
            stretch.follow(report)
        finally:
            del self._served.stretches[key]
            stretch.abandon()

    async def _await_answer(self) -> None:
        seconds = self._run.limits.seconds
        left = None if seconds is None else seconds - self._clock
        if left is None or left > 0:
            with suppress(TimeoutError):
                patience = left and min(left, timedelta(days=36_500).total_seconds())
                return await workflow.wait_condition(self._has_mail, timeout=patience)
        self._run.meter.exceed("seconds")

    async def _rest(self) -> None:
        """Wait for a person. The time that they take is not the run's."""
        await self.pauses.open()
        if self._has_mail():
            return
        self.pause = self._run.scheduler.pending()[0]
        paused_at = workflow.time()
        workflow.upsert_memo({protocol.PAUSED_MEMO: True})
        try:
            await workflow.wait_condition(self._has_mail)
        finally:
            self.pause = None
        workflow.upsert_memo({protocol.PAUSED_MEMO: False})
        self._began += workflow.time() - paused_at

    def _has_mail(self) -> bool:
        return bool(self._inbox)

    def _start(self, request: Request) -> Canceller | None:
        if request.kind == "pause":
            return None
        return asyncio.create_task(self._report(request)).cancel

    async def _report(self, request: Request) -> None:
        try:
            if request.kind in WAITS:
                await workflow.sleep(max(request.args[0], 0.001))
                self._inbox.append((request, None, None))
            else:
                outcome = await self._perform(request)
                self._inbox.append((request, *decode_outcome(outcome)))
        except Exception as failure:
            if isinstance(failure, ActivityError) and not is_cancelled_exception(
                failure
            ):
                failure = ServiceError(
                    f"{request.name} failed: {MAX_ATTEMPTS} workers in turn were lost"
                    f" or could not perform it ({failure.cause})"
                )
            self._inbox.append((request, None, failure))

    async def _perform(self, request: Request) -> Record:
        run, allowances = self._run, self._allowances
        asked, what = encode_request(request), f"the call to {request.name}"
        size = len(protocol.packed(asked, what).payload.data)
        while not allowances.has_room(request, size):
            await workflow.wait_condition(lambda: allowances.has_room(request, size))
        outcome: Record = {}
        usage = allowances.grant(request, size)
        try:
            _check_history()
            order = {
                "run": run.id,
                "request": asked,
                "position": request.position,
                "by_model": request.by_model,
                "limits": encode_limits(run.limits),
                "usage": usage,
                "clock": self._clock,
                "wording": _checksum_of(asked),
            }
            outcome |= await workflow.execute_activity(
                protocol.REQUEST_ACTIVITY,
                protocol.packed(order, what),
                activity_id=self._activity_id(asked),
                start_to_close_timeout=LONGEST_CALL,
                heartbeat_timeout=timedelta(seconds=self._served.lost_after),
                retry_policy=RetryPolicy(maximum_attempts=MAX_ATTEMPTS),
            )
        finally:
            allowances.settle(request, outcome.get("usage"))
        if outcome.get("wording") not in (None, order["wording"]):
            self._check_rewording(request, outcome)
        return outcome

    def _check_rewording(self, request: Request, outcome: Record) -> None:
        if not self._served.reworded:
            how = f"{request.name} on line {request.line} differs; {rewording.HINT}"
            raise protocol.mismatch(how)
        if misfit := rewording.misfit(request, outcome):
            raise protocol.mismatch(misfit)

    def _activity_id(self, asked: Record) -> str:
        """Temporal compares ids on replay, so a changed program cannot take old answers."""
        fixed = asked if self._run.rules == FIRST_RULES else rewording.substance(asked)
        return f"{asked['id']} {asked['name'][:100]} {_checksum_of(fixed):08x}"


def _checksum_of(asked: Record) -> int:
    return checksum([asked["args"], asked["kwargs"]])


def _check_history() -> None:
    info = workflow.info()
    events, size = info.get_current_history_length(), info.get_current_history_size()
    if events > MAX_HISTORY_EVENTS or size > MAX_HISTORY_BYTES:
        raise LimitExceeded(
            f"the run's history has {events:,} events in {size:,} bytes, near the most"
            " that Temporal keeps for one workflow: split the work into several runs",
            limit="history",
        )
