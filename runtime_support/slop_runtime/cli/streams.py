"""Standard output and standard error, whatever their encoding and whoever reads them."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, TextIO

from slop_runtime.base.errors import ScriptError
from slop_runtime.base.text_files import reason_of
from slop_runtime.values.json_text import dumps


class OutputLost(KeyboardInterrupt):
    """Standard output takes no more. As Ctrl-C does, this passes through every `catch`.

    `reason` is empty when the reader has merely left, as `head` does.
    """

    def __init__(self, reason: str) -> None:
        self.reason = reason


def prepare() -> None:
    """Both streams get UTF-8, unless the user has named an encoding."""
    encoding = None if os.environ.get("PYTHONIOENCODING") else "utf-8"
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, "w", errors="backslashreplace"))
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def write(text: str) -> None:
    """Write to standard output now."""
    with _watching_stdout():
        sys.stdout.write(text)
        sys.stdout.flush()


def write_file_text(text: str) -> None:
    """Write what is meant for a file: UTF-8 and `\\n`, whatever the locale and system."""
    if not isinstance(sys.stdout, io.TextIOWrapper):
        return write(text)
    with _watching_stdout():
        sys.stdout.flush()
        data = memoryview(text.encode("utf-8", "backslashreplace"))
        while data:  # Under `python -u` a write can be partial.
            data = data[sys.stdout.buffer.write(data) :]
        sys.stdout.flush()


def write_json(report: dict[str, Any]) -> None:
    write(_json(report, ascii_only=sys.stdout.encoding != "utf-8") + "\n")


def _json(value: Any, ascii_only: bool) -> str:
    try:
        return dumps(value, ensure_ascii=ascii_only)
    except ScriptError:
        # An output may be as deep as a value can be, and the report adds to that.
        if isinstance(value, list):
            return f"[{', '.join(_json(item, ascii_only) for item in value)}]"
        pairs = (
            f"{_json(k, ascii_only)}: {_json(v, ascii_only)}" for k, v in value.items()
        )
        return f"{{{', '.join(pairs)}}}"


def tell(text: str) -> None:
    """Write a line to standard error. A run goes on even if nobody reads that."""
    try:
        sys.stderr.write(text + "\n")
        sys.stderr.flush()
    except OSError:
        _discard(sys.stderr)


@contextmanager
def _watching_stdout() -> Iterator[None]:
    try:
        yield
    except OSError as problem:
        _discard(sys.stdout)
        left = isinstance(problem, BrokenPipeError)
        raise OutputLost("" if left else reason_of(problem)) from None


def _discard(stream: TextIO) -> None:
    """Otherwise Python tries the stream again at exit, and complains."""
    with suppress(OSError), open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def stdout_reserved(wanted: bool) -> Iterator[None]:
    """Send what the host's code and its child processes print to standard error."""
    if not wanted:
        yield
        return
    original, kept = sys.stdout, None
    with suppress(OSError):
        if original.fileno() == 1:
            original.flush()
            kept = os.dup(1)
            os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        if kept is not None:
            with suppress(OSError):
                original.flush()
            os.dup2(kept, 1)
            os.close(kept)
