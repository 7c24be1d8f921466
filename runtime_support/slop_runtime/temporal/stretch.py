"""One stretch of a program's computing, from an answer to its next requests.

A workflow may neither read the world nor compute for long, and a program cannot yield to
ask. So a stretch runs in a thread, which halts at its first reading or once it has run
long. A local activity lets it go on and reports what it read; when Temporal replays the
workflow, that report is followed instead.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from slop_runtime.base.errors import JournalError
from slop_runtime.core.run import Recorder, Run
from slop_runtime.drivers import threads
from slop_runtime.drivers.fast_forward import CHANGED
from slop_runtime.layers.journal import observations
from slop_runtime.layers.journal.encoding import Record

BRIEF_ITERATIONS = 20_000


class Stretch(Recorder):
    """It stands in as the run's recorder and its cancel flag, to see both moments."""

    def __init__(self, run: Run, elapsed: float, replaying: bool) -> None:
        self._run = run
        self._replaying = replaying
        self._first_iteration = run.meter.iterations
        self._halted = threading.Event()
        self._released = threading.Event()
        self._recorded: observations.Readings | None = None
        self._checks = 0
        self.report: Record = {"readings": [], "out_of_time_at": None}
        self.finished: Future[None] = Future()
        self.finished.set_running_or_notify_cancel()
        run.recorder = run.meter.cancel_flag = self
        run.meter.set_clock(elapsed)
        run.meter.deadline = None  # Running out of time must be recorded: see `is_set`.

    # For the workflow

    def begin(self) -> bool:
        """True if the stretch finished without needing the world."""
        threads.launch(self._compute)
        self._halted.wait()
        return self.finished.done()

    def go_live(self) -> None:
        if not self._released.is_set():
            self._replaying = False
            self._released.set()

    def follow(self, report: Record) -> None:
        """Finish as reported, unless the report came from this very stretch."""
        if not self._released.is_set():
            self.report, self._replaying = report, True
            self._recorded = observations.Readings(report["readings"])
            self._released.set()
        self.finished.result()

    def abandon(self) -> None:
        if not self.finished.done():
            self._run.meter.cancel()
            self._released.set()
            self.finished.exception()

    # On the program's thread

    def _compute(self) -> None:
        try:
            self._run.scheduler.advance()
        except BaseException as failure:
            self.finished.set_exception(failure)
        else:
            self.finished.set_result(None)
        self._halted.set()

    def _await_release(self) -> None:
        if not self._released.is_set():
            self._halted.set()
            self._released.wait()
            if self._run.meter.cancelled:
                self._run.meter.check()

    def is_set(self) -> bool:
        meter = self._run.meter
        if meter.iterations - self._first_iteration < BRIEF_ITERATIONS:
            return False
        self._await_release()
        self._checks += 1
        seconds = meter.limits.seconds
        if self._recorded is None and seconds is not None and meter.clock() >= seconds:
            self.report["out_of_time_at"] = (
                self.report["out_of_time_at"] or self._checks
            )
        if self._checks >= (self.report["out_of_time_at"] or self._checks + 1):
            meter.exceed("seconds")
        return False

    def observe(self, name: str, read: Callable[[], Any]) -> Any:
        self._await_release()
        if self._recorded is None:
            taken = observations.take_reading(self._run, name, read)
            readings = self.report["readings"]
            if not (readings and observations.merge(readings[-1], taken)):
                readings.append(taken)
            return observations.value_of(taken)
        if reading := self._recorded.recall(self._run, name):
            return observations.value_of(reading)
        if name == "line":  # A history may be older than this kind of reading.
            return read()
        raise JournalError(
            f"it reads something ({name}) that the history lacks", code=CHANGED
        )

    def is_new_log(self) -> bool:
        return not self._replaying
