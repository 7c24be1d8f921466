"""Catches a run up with its journal, then hands it to an ordinary driver."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from slop_runtime.base import parts
from slop_runtime.base.errors import InputError
from slop_runtime.base.requests import WAITS, Request
from slop_runtime.base.result import Event, Result
from slop_runtime.core.approvals import check_answer, mark_paused, waiting_pauses
from slop_runtime.drivers import blocking
from slop_runtime.drivers.answers import Answer
from slop_runtime.drivers.ending import conclude, locate
from slop_runtime.drivers.fast_forward import FastForward
from slop_runtime.drivers.replay import Replay, reopen
from slop_runtime.layers.journal.encoding import (
    Record,
    decode,
    encode_answer,
)
from slop_runtime.layers.journal.fingerprint import (
    PROGRAM_CHANGED,
    fingerprint_of,
    has_changed,
)
from slop_runtime.layers.journal.history import History
from slop_runtime.layers.journal.journal_file import LOCK_WAIT_SECONDS, JournalFile
from slop_runtime.layers.journal.recording import Recording
from slop_runtime.layers.journal.setup import setup_of
from slop_runtime.layers.journal.store import RecordedStore
from slop_runtime.spec.options import (
    FilePath,
    RunOptions,
    Trait,
    check_options,
    chosen,
    options_with,
)
from slop_runtime.values.failures import as_error
from slop_runtime.values.kinds import UNSET

_STORE_IS_NEW = (
    "the store lacks what this run wrote to it before; pass a store that lasts,"
    " or leave `store` out to go on with the run's own copy"
)


TURN_SECONDS = 5.0
"""How long an answer to a named pause waits for the journal, as a second click does."""


class ResumeOrder(NamedTuple):
    """What a host says to a run that it resumes."""

    journal: FilePath
    answer: Any = UNSET
    pause: str | None = None
    reworded: bool = False


def resume(
    program: parts.Program[Any], order: ResumeOrder, options: RunOptions
) -> Result:
    resumption = Resumption(program, order, options)
    return resumption.catch_up() or blocking.drive(resumption.run)


async def aresume(
    program: parts.Program[Any],
    order: ResumeOrder,
    options: RunOptions,
    gate: Callable[[], Awaitable[None]] | None = None,
) -> Result:
    from slop_runtime.drivers import looped

    opening = partial(Resumption, program, order, options)
    resumption = await looped.open_in_thread(opening, lambda opened: opened.run)
    run = resumption.run
    try:
        result = await looped.compute(run, resumption.catch_up)
    except BaseException:
        resumption.release()
        raise
    return result or await looped.drive(run, False, gate)


class Resumption:
    """Holds the journal from here until its run ends."""

    def __init__(
        self, program: parts.Program[Any], order: ResumeOrder, options: RunOptions
    ) -> None:
        check_options(options)
        if not isinstance(order.pause, str | None):
            raise TypeError("`pause` takes an id, such as `result.pause.id`")
        if any(chosen(options, Trait.FRESH).values()):
            names = "` nor `".join(options_with(Trait.FRESH))
            raise TypeError(f"resume takes neither `{names}` as an option")
        self._is_past: Callable[[], bool] = lambda: False
        """Whether the recorded run had got further than the program is."""
        if listener := options.get("on_event"):
            options = {**options, "on_event": partial(self._tell, listener)}
        patience = LOCK_WAIT_SECONDS if order.pause is None else TURN_SECONDS
        self._file = JournalFile(order.journal, patience)
        self._reworded = order.reworded
        self._replay: Replay | None = None
        self._was_refused = False
        try:
            self._history = history = History(self._file.open(alone=True))
            self._answer = Answer(history, order.answer, order.pause)
            if history.is_finished:
                self._replay = Replay(program, history, options, True, order.reworded)
                self.run = self._replay.run
                self.release()
            else:
                self.run = reopen(program, history, options)
                self._recording = self._record_from_here()
        except BaseException as failure:
            self.release()
            if isinstance(failure, MemoryError):
                raise as_error(failure) from failure
            raise

    def release(self) -> None:
        self._file.close()

    def _tell(self, listener: Callable[[Event], object], event: Event) -> None:
        # A log that was shown before is not given again, so any that comes is new.
        is_old = event.kind != "log" and self._is_past()
        listener(replace(event, replayed=True) if is_old else event)

    def catch_up(self) -> Result | None:
        """The result if there is nothing left to do. Otherwise the run is ready to drive."""
        if self._replay is not None:
            self._answer.pause_among([], self.run)  # It warns of an unused answer.
            self._is_past = lambda: True
            return self._replay.finish()
        try:
            forward = FastForward(self.run, self._history, self._reworded)
            if self._play(forward) and self._go_live(forward):
                return None
            stopped_by = None
        except BaseException as cause:
            stopped_by = cause
        try:
            return conclude(self.run, stopped_by)
        finally:
            if self._was_refused:
                mark_paused(self.run.result, self.run.left_waiting)

    def _play(self, forward: FastForward) -> bool:
        """What the program did to the host's store before, it must not do again."""
        ended_waiting = self._history.is_paused or self._retries
        self._is_past = lambda: ended_waiting or forward.is_behind()
        store = self.run.store
        if isinstance(store, RecordedStore):
            store.is_past = lambda: self._is_past()
        caught_up = forward.play()
        self._is_past = lambda: False
        if (
            caught_up
            and isinstance(store, RecordedStore)
            and store.lacks_the_runs_writes()
        ):
            self.run.warn(_STORE_IS_NEW)
        return caught_up

    def _record_from_here(self) -> Recording:
        history, meter = self._history, self.run.meter
        meter.set_clock(history.clock)
        if meter.deadline is not None:
            meter.deadline += history.clock  # Catching up is not charged.
        outage = history.outage()
        shown = [e for e in history.entries if not outage or e.number <= min(outage)]
        forgotten = sorted({*outage, *history.refusals()})
        history.forget(forgotten)
        self._retries = bool(forgotten)
        recording = Recording(self.run, self._file, history)
        recording.skip_logs(shown[-1].body["logs"])
        # A program that turns out not to match must leave the journal as it was.
        recording.keeps_end = False
        self._session: Record = {"setup": setup_of(self.run), "forget": forgotten}
        recording.note("resume", self._session)
        return recording

    def _go_live(self, forward: FastForward) -> bool:
        """False if the run would only stop where it is, and so needs no new record."""
        run, clock, recorded = self.run, self._history.clock, forward.recorded
        run.meter.set_clock(clock)
        if forward.reworded:
            self._session["reworded"] = forward.reworded
        # Only a pause that the recording reached: nobody has seen a later one.
        seen = [pause for pause in waiting_pauses(run) if pause.id in recorded]
        if pause := self._taker_among(seen):
            self._give_answer(pause, bool(forward.reworded))
        elif self._history.is_paused and seen and seen == run.scheduler.pending():
            same_limits = run.limits == self._history.limits
            if same_limits and not forward.reworded and not self._retries:
                return False
        for request in run.scheduler.unsent:
            if request.kind in WAITS and (earlier := recorded.get(request.id)):
                left = decode(earlier["args"][0]) - (clock - earlier["clock"])
                request.args = (max(left, 0),)
        self._recording.keeps_end = True
        return True

    def _taker_among(self, waiting: list[Request]) -> Request | None:
        pause = None
        try:
            if pause := self._answer.pause_among(waiting, self.run):
                check_answer(pause, self._answer.value)
        except InputError as refusal:
            self._was_refused = True
            position = self.run.position_of(pause) if pause else None
            raise locate(refusal, self.run, position) from None
        return pause

    def _give_answer(self, pause: Request, was_reworded: bool) -> None:
        run, value = self.run, self._answer.value
        asked_by = self._history.setup_at(pause.id).get("fingerprint", {})
        if was_reworded or has_changed(asked_by, fingerprint_of(run.source_map)):
            run.warn(PROGRAM_CHANGED)
        self._recording.keeps_end = True
        about = {"id": pause.id}
        self._recording.write("answer", about | encode_answer(pause, value, None))
        run.scheduler.unsent.remove(pause)
        run.scheduler.deliver(pause, value)
