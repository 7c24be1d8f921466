"""One record for each request: a line of the `trace=` file, and an event for `on_event`."""

import os
import stat
import sys
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, BinaryIO

from slop_runtime.base import parts
from slop_runtime.base.errors import InputError, RunError
from slop_runtime.base.requests import CallNext, Middleware, Request, Unanswered
from slop_runtime.base.result import Event
from slop_runtime.core.host import as_run_error
from slop_runtime.core.run import Run
from slop_runtime.values.json_text import dumps, jsonable

if sys.platform != "win32":
    import fcntl

FORMAT_VERSION = 1
OWNER_ONLY = 0o600
_ONE_WRITER = threading.Lock()
_MODEL_DETAILS = (
    "model",
    "system",
    "prompt",
    "messages",
    "schema",
    "reply",
    "rejected",
)


class TraceFile:
    """Each record is one appending write, so that runs can share a file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(path)
        try:
            with self._open() as file:
                mode = os.fstat(file.fileno()).st_mode
                if stat.S_ISREG(mode) and mode & 0o077:
                    os.chmod(self.path, OWNER_ONLY)
        except OSError as failure:
            raise InputError(self.complaint(failure)) from None

    def _open(self) -> BinaryIO:
        return open(
            self.path, "ab", opener=lambda path, flags: os.open(path, flags, OWNER_ONLY)
        )

    def append(self, record: dict[str, Any]) -> None:
        line = (dumps(record) + "\n").encode()
        with _ONE_WRITER, self._open() as file:
            if sys.platform != "win32":
                with suppress(OSError):  # Another process's record may look cut short.
                    fcntl.flock(file, fcntl.LOCK_EX)
            file.write(b"\n" + line if self._is_cut_short(file) else line)

    def _is_cut_short(self, file: BinaryIO) -> bool:
        """Whether it ends in part of a record, as a full disk or a crash leaves it."""
        about = os.fstat(file.fileno())
        if stat.S_ISREG(about.st_mode) and about.st_size:
            with suppress(OSError), open(self.path, "rb") as reader:
                reader.seek(-1, os.SEEK_END)
                return reader.read(1) != b"\n"
        return False

    def complaint(self, failure: OSError) -> str:
        return f"cannot write the trace {self.path}: {failure.strerror}"


def trace_layer(run: Run) -> Middleware:
    path = run.options.get("trace")
    file = TraceFile(path) if path else None

    def publish(record: dict[str, Any]) -> None:
        """An answer that was paid for outranks its record, so this fails no call."""
        if file is not None:
            try:
                file.append(record)
            except OSError as failure:
                run.warn(file.complaint(failure))
        if run.on_event is not None:
            try:
                run.on_event(Event("request", record))
            except RunError:  # The host's way to end the run.
                raise
            except Exception as failure:
                with suppress(Exception):  # The warning goes to the same function.
                    run.warn(f"on_event failed on a request: {failure!r}")

    async def trace(request: Request, call_next: CallNext) -> Any:
        record = _opening(run, request)
        started = time.perf_counter()
        try:
            answer = await call_next(request)
        except (Unanswered, GeneratorExit):
            raise
        except BaseException as failure:
            publish(record | _closing(request, started, None, _error(request, failure)))
            raise
        if request.kind == "llm" and request.kwargs.get("stream") and run.on_event:
            parts.streams.catch_up(request, answer)
        publish(record | _closing(request, started, answer, None))
        return answer

    return trace


def record_of(
    run: Run, request: Request, answer: Any, error: RunError | None
) -> dict[str, Any]:
    """For a request that a recording answered."""
    failure = None if error is None else _error(request, error)
    closing = _closing(request, time.perf_counter(), answer, failure)
    return _opening(run, request) | closing


def _opening(run: Run, request: Request) -> dict[str, Any]:
    line, position = request.line, request.position
    return {
        "version": FORMAT_VERSION,
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "run": run.id,
        "id": request.id,
        "name": request.name,
        "kind": request.kind,
        "verb": request.name.partition(".")[2] if request.kind == "llm" else None,
        "agent": request.agent,
        "file": position and position.file,
        "line": line,
        "source": position and position.source,
        "args": _copy(list(request.args)),
        "kwargs": _copy(request.kwargs),
    }


def _closing(
    request: Request, started: float, answer: Any, error: dict[str, Any] | None
) -> dict[str, Any]:
    usage, details = request.usage, request.details
    if request.kind == "llm" and "prompt" not in details:  # No backend saw it.
        inferred = request.name == "models.infer" and request.args
        details = {"prompt": inferred[0] if inferred else request.kwargs.get("prompt")}
    return {
        **{name: _copy(details.get(name)) for name in _MODEL_DETAILS},
        "decision": _copy(answer),
        "error": error,
        "latency": round(time.perf_counter() - started, 6),
        "attempts": usage.llm_calls + usage.service_calls,
        "tokens": usage.tokens,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cost": usage.cost,
    }


def _copy(value: Any) -> Any:
    return jsonable(value, sys.maxsize)


def _error(request: Request, failure: BaseException) -> dict[str, Any]:
    error = (
        as_run_error(request, failure) if isinstance(failure, Exception) else failure
    )
    if not isinstance(error, RunError):
        return {
            "type": "Cancelled",
            "code": None,
            "message": "the request was cancelled",
        }
    return {"type": type(error).__name__, "code": error.code, "message": error.message}
