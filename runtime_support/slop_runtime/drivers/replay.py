"""Runs a program again on a recording alone: no model, no services, no writes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from slop_runtime.base import parts
from slop_runtime.base.errors import JournalError, LimitExceeded, RunError
from slop_runtime.base.requests import OWN, Request
from slop_runtime.base.result import Event, Result
from slop_runtime.core.meter import Cancelled
from slop_runtime.core.run import Recorder, Run
from slop_runtime.drivers.ending import cause_of_stop, conclude
from slop_runtime.drivers.fast_forward import CHANGED, FastForward, differences
from slop_runtime.layers.journal import observations
from slop_runtime.layers.journal.encoding import (
    Record,
    decode,
    decode_error,
    decode_outcome,
    encode,
)
from slop_runtime.layers.journal.history import History
from slop_runtime.layers.journal.setup import restored
from slop_runtime.layers.journal.store import STORE_READING, RecordedStore
from slop_runtime.layers.trace import record_of
from slop_runtime.spec.options import RunOptions, Trait, chosen
from slop_runtime.spec.versions import FIRST_RULES, RULES


def reopen(program: parts.Program[Any], history: History, options: RunOptions) -> Run:
    """The recorded run at its start, with what it had spent by the recording's end."""
    start = history.start
    rules = start.get("rules", FIRST_RULES)
    if rules > RULES:
        raise JournalError("a newer slopc wrote this journal: upgrade to run it again")
    run = program.open(decode(start["input"]), restored(history.setup, options))
    run.result.run_id, run.rules = start["run"], rules
    store = options.get("store")
    names = (reading["name"] for reading in history.of_kind("reading"))
    if store is not None or any(name.startswith(STORE_READING) for name in names):
        run.store = RecordedStore(run, start["store"], store)
    else:
        run.store = decode(start["store"])
    run.result.usage.add(vars(history.usage))
    return run


class Replay(Recorder):
    """Also the recorder of its run, which can only recall."""

    def __init__(
        self,
        program: parts.Program[Any],
        history: History,
        options: RunOptions,
        quiet: bool = False,
        reworded: bool = False,
    ) -> None:
        """A `quiet` one tells of no request or log, since the host has had those."""
        self._reworded = reworded
        self._history = history
        self._readings = history.readings()
        self._quiet = quiet
        limits = replace(history.limits, seconds=None)
        if history.end and self._was_cut_short:
            limits = replace(limits, iterations=history.end["usage"]["iterations"])
        kept = chosen(options, Trait.IN_REPLAY)
        self.run = reopen(program, history, kept | {"limits": limits})
        self.run.recorder = self

    def finish(self) -> Result:
        return conclude(self.run, cause_of_stop(self._play))

    def difference(self, error: RunError | None = None) -> str | None:
        """How the replay's ending differs from the recorded one, if it does."""
        end, result = self._history.end, self.run.result
        if end is None or self._was_cut_short:
            return None
        before = {
            "the error": end["error"]["message"] if "error" in end else None,
            "the status": end["status"],
            "outputs": end["outputs"] or [],
            "the value": end["value"],
        }
        compared = end["outputs"] is not None and self.run.keeps_outputs
        after = {
            "the error": error and error.message,
            "the status": result.status,
            "outputs": encode(result.outputs) if compared else before["outputs"],
            "the value": encode(result.value),
        }
        for where, old, new in differences(before, after):
            return f"the replay has {new} for {where}, but {old} was recorded"
        return None

    @property
    def _was_cut_short(self) -> bool:
        """Whether the run was stopped from outside, at a point that no answer marks."""
        end = self._history.end or {}
        timed_out = end.get("error", {}).get("limit") == "seconds"
        return timed_out or end.get("status") == "cancelled"

    def _play(self) -> BaseException | None:
        tells = self.run.on_event is not None and not self._quiet
        on_answer = self._tell_of if tells else None
        forward = FastForward(self.run, self._history, self._reworded, on_answer)
        forward.play()
        root, end = self.run.scheduler.root, self._history.end
        if end and self._was_cut_short:
            if not root.done or isinstance(root.error, (LimitExceeded, JournalError)):
                if "error" not in end:
                    return Cancelled()
                stopped_at = root.error.__traceback__ if root.error else None
                return decode_error(end["error"]).with_traceback(stopped_at)
        if root.done:
            return None
        if end is None:
            return JournalError(
                "the recording stops here, because its run did not end: resume it first"
            )
        pending = self.run.scheduler.pending()
        if "error" in end and any(r.id in forward.recorded for r in pending):
            return decode_error(end["error"])
        return forward.unexpected()

    def _tell_of(self, request: Request, answer: Record) -> None:
        assert self.run.on_event is not None
        if request.kind in OWN:
            return
        record = record_of(self.run, request, *decode_outcome(answer))
        record["model"] = answer.get("model")
        self.run.on_event(Event("request", record, replayed=True))

    def observe(self, name: str, read: Callable[[], Any]) -> Any:
        reading = self._readings.recall(self.run, name)
        if reading is None:
            if name.startswith(STORE_READING):  # The run's own copy can answer.
                return read()
            raise JournalError(
                f"the program reads something here ({name}) that the journal lacks",
                code=CHANGED,
            )
        return observations.value_of(reading)

    def is_new_log(self) -> bool:
        return not self._quiet
