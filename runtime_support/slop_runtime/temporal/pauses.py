"""The pauses of a run on Temporal: which wait, and what each was answered."""

from __future__ import annotations

import sys
import zlib
from datetime import timedelta
from typing import Any

from temporalio import workflow

from slop_runtime.base.errors import InputError
from slop_runtime.base.requests import Request
from slop_runtime.core import approvals
from slop_runtime.core.run import Run
from slop_runtime.layers.journal import fingerprint
from slop_runtime.layers.journal.encoding import Record, dumps, encode, same
from slop_runtime.spec.versions import FIRST_RULES
from slop_runtime.temporal import protocol
from slop_runtime.values.plain import export


def checksum(encoded: Any) -> int:
    return zlib.crc32(dumps(encoded).encode())


class Pauses:
    """Signals read this and not the scheduler, which may be busy on another thread."""

    def __init__(self, run: Run, reworded: bool) -> None:
        self._run = run
        self._may_reword = reworded
        self.waiting: dict[str, Request] = {}
        self._answers: dict[str, Any] = {}
        self._asked_by: dict[str, fingerprint.Fingerprint] = {}

    async def open(self) -> None:
        """Take on the program's new pauses, and see that they ask what they first did."""
        for pause in approvals.waiting_pauses(self._run):
            if pause.id not in self._asked_by:
                self._asked_by[pause.id] = await self._first_asker(pause)
                self.waiting[pause.id] = pause

    def drop_abandoned(self) -> None:
        for id in self.waiting.keys() - self._run.scheduler.waiting:
            del self.waiting[id]

    async def _first_asker(self, pause: Request) -> fingerprint.Fingerprint:
        if self._run.rules == FIRST_RULES:  # Its history has no room for a note.
            return {}
        now: Record = {
            "reason": checksum(encode(pause.args)),
            "schema": checksum(pause.kwargs) if pause.kwargs else None,
            "program": fingerprint.fingerprint_of(self._run.source_map),
        }
        first: Record = await workflow.execute_local_activity(
            protocol.NOTE_ACTIVITY, now, start_to_close_timeout=timedelta(minutes=1)
        )
        may_gain = self._may_reword and first["schema"] is None
        if first["reason"] != now["reason"]:
            raise protocol.mismatch(
                f"the pause on line {pause.line} has another reason"
            )
        if first["schema"] != now["schema"] and not may_gain:
            raise protocol.mismatch(
                f"the pause on line {pause.line} has another schema"
            )
        return dict(first["program"])

    def named(self, id: str) -> Request | None:
        return self.waiting.get(approvals.request_id(id, self._run.id))

    def refusal(self, id: str, value: Any) -> str | None:
        """Why the pause of this id cannot have this answer. It may have it already."""
        number = approvals.request_id(id, self._run.id)
        if number in self._answers:
            if same(encode(self._answers[number]), encode(value)):
                return None
            return approvals.answered_otherwise(id, self._answers[number]).message
        if number not in self.waiting:
            return approvals.not_waiting(id).message
        return self.misfit(self.waiting[number], value)

    def misfit(self, pause: Request, value: Any) -> str | None:
        try:
            approvals.check_answer(pause, value)
        except InputError as problem:
            return problem.message
        return None

    def close(self, pause: Request, value: Any) -> None:
        """Keeps a copy of the answer, since the program may change its own."""
        del self.waiting[pause.id]
        self._answers[pause.id] = export(value, sys.maxsize)
        now = fingerprint.fingerprint_of(self._run.source_map)
        is_new = not workflow.unsafe.is_replaying()
        if is_new and fingerprint.has_changed(self._asked_by[pause.id], now):
            self._run.warn(fingerprint.PROGRAM_CHANGED)
