"""Writes a run to its journal as it goes."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from slop_runtime.base.errors import (
    InputError,
    JournalError,
    LimitExceeded,
    RunError,
    is_spent_budget,
    requests_behind,
)
from slop_runtime.base.requests import CallNext, Request
from slop_runtime.core.host import as_run_error, from_host
from slop_runtime.core.run import Recorder, Run
from slop_runtime.layers.journal import observations
from slop_runtime.layers.journal.encoding import (
    Record,
    encode,
    encode_answer,
    encode_error,
    encode_request,
    encode_result,
)
from slop_runtime.layers.journal.history import History
from slop_runtime.layers.journal.journal_file import JournalFile
from slop_runtime.layers.journal.setup import setup_of
from slop_runtime.layers.journal.store import RecordedStore

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

MOST_UNWRITTEN = 1000


def start_recording(run: Run, input: Any, module: str | None) -> None:
    """`module` is the path of the program's file."""
    path = run.options.get("journal")
    assert path is not None
    if run.options.get("dry"):
        raise InputError("a dry run makes no calls, so it cannot keep a journal")
    launch = {"program": module and os.path.abspath(module)}
    start: Record = {
        "run": run.id,
        "rules": run.rules,
        "source": run.source_map.file,
        "launch": _recorded(run, "launch", launch),
        "input": encode(input),
        "store": _recorded(run, "store", {}),
        "setup": setup_of(run),
        "clock": 0,
        "logs": 0,
    }
    file = JournalFile(path)
    file.create(start)
    Recording(run, file)
    if (store := run.options.get("store")) is not None:
        run.store = RecordedStore(run, start["store"], store)


def _recorded(run: Run, option: str, defaults: dict[str, Any]) -> Any:
    given: Any = run.options.get(option) or {}
    complaint, exact = f"{option} cannot be recorded", run.stores_decimals
    return encode(from_host({**defaults, **given}, complaint, keep_decimals=exact))


class Recording(Recorder):
    """The outermost layer of a run, and its recorder.

    Readings of the clock wait in memory, and are written before the next effect.
    """

    keeps_end = True

    def __init__(self, run: Run, file: JournalFile, past: History | None = None):
        self._run = run
        self._file = file
        self._lock = threading.RLock()
        self._unwritten: list[tuple[str, Record]] = []
        self._writer: ThreadPoolExecutor | None = None
        self._readings = past.readings() if past else observations.Readings()
        self._old_checkpoints = len(past.of_kind("checkpoint")) if past else 0
        self._logs = self._old_logs = 0
        run.recorder = self
        run.on_end.insert(0, self._close)
        run.host.wrap(self._layer, sees_all=True)

    def skip_logs(self, count: int) -> None:
        self._old_logs = count

    def is_new_log(self) -> bool:
        self._logs += 1
        return self._logs > self._old_logs

    def observe(self, name: str, read: Callable[[], Any]) -> Any:
        reading = self._readings.recall(self._run, name)
        if reading is None:
            if urgent := observations.has_effects(name):
                self._flush()
            reading = observations.take_reading(self._run, name, read)
            with self._lock:
                kind, last = self._unwritten[-1] if self._unwritten else ("", {})
                if kind != "reading" or not observations.merge(last, reading):
                    self.note("reading", reading)
                if urgent or len(self._unwritten) >= MOST_UNWRITTEN:
                    self._flush()
        return observations.value_of(reading)

    def checkpoint(self, name: str, value: Any) -> None:
        self._old_checkpoints -= 1
        if self._old_checkpoints < 0:
            self.write("checkpoint", {"name": name, "value": encode(value)})

    def note(self, kind: str, body: Record) -> None:
        """Add an event to the next write."""
        body["clock"] = round(self._run.meter.clock(), 6)
        body["logs"] = max(self._logs, self._old_logs)
        with self._lock:
            self._unwritten.append((kind, body))

    def write(self, kind: str, body: Record) -> None:
        self.note(kind, body)
        self._flush()

    def _flush(self) -> None:
        with self._lock:
            if self._unwritten:
                self._file.append(self._unwritten)
                self._unwritten = []

    async def _layer(self, request: Request, call_next: CallNext) -> Any:
        await self._record("request", lambda: _asking(request))
        value, error = None, None
        try:
            value = await call_next(request)
        except Exception as failure:
            # Other branches outlive a spent budget, so its place among them is kept.
            stops_all = isinstance(failure, (LimitExceeded, JournalError))
            if stops_all and not is_spent_budget(failure):
                raise  # No answer: a resume makes the request again.
            left_out = failure.__cause__  # A model that the resume was not given.
            if isinstance(left_out, JournalError):
                raise left_out from None
            seen = as_run_error(request, failure)
            if not isinstance(seen, RunError):
                raise
            error = seen
        about = {"id": request.id}
        if model := request.details.get("model"):
            about["model"] = model
        await self._record(
            "answer", lambda: about | encode_answer(request, value, error)
        )
        if error is not None:
            raise error
        return value

    async def _record(self, kind: str, describe: Callable[[], Record]) -> None:
        try:
            body = describe()
        except RecursionError:
            raise JournalError("a value is nested too deeply to be recorded") from None
        if self._run.host.inline:
            return self.write(kind, body)
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        # One thread, so that answers are written in the order in which they go on.
        self._writer = self._writer or ThreadPoolExecutor(1, "slopc-journal")
        writing = self._writer.submit(self.write, kind, body)
        await asyncio.shield(asyncio.wrap_future(writing))

    def _close(self, error: RunError | None) -> None:
        try:
            if self._writer is not None:
                self._writer.shutdown()
            if self.keeps_end:
                self.write("end", _ending(self._run, error))
        finally:
            self._file.close()


def _asking(request: Request) -> Record:
    """With its line of source, which `slopc show` quotes after the file has changed."""
    record, place = encode_request(request), request.position
    return record | ({"file": place.file, "source": place.source} if place else {})


def _ending(run: Run, error: RunError | None) -> Record:
    ending = encode_result(run.result)
    ending["waiting"] = [pause.id for pause in run.left_waiting]
    if not run.keeps_outputs:
        ending["outputs"] = None
    if error is not None:
        ending["error"] = encode_error(error)
        ending["failed_requests"] = requests_behind(error)
    return ending
