"""Reads source files from disk."""

import os
from pathlib import Path

from slop_runtime.base.text_files import WrongEncoding, decode_text, reason_of
from slopc.source.diagnostics import CompileError, Diagnostic, error
from slopc.source.ranges import Span
from slopc.source.size_limits import MAX_FILE_CHARACTERS

SUFFIXES = (".slop", ".slang")
_MAX_BYTES = 4 * (MAX_FILE_CHARACTERS + 1)
"""Four bytes a character, and a byte order mark."""


def read_source(path: str | os.PathLike[str]) -> str:
    """The text of a source file, with `\\n` line ends and no byte order mark."""
    name = os.fspath(path)
    start = Span(name, 1, 1)
    try:
        with open(name, "rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except (OSError, ValueError) as problem:
        message = f"cannot read this file: {reason_of(problem)}"
        meant = (name + each for each in SUFFIXES if os.path.isfile(name + each))
        hint = next((f"the file `{each}` is there" for each in meant), None)
        raise CompileError([error("F100", message, start, hint)]) from None
    try:
        text = decode_text(data) if len(data) <= _MAX_BYTES else None
    except WrongEncoding as problem:
        line, column, source = problem.place
        span = Span(name, line, column)
        found = Diagnostic("error", "F101", str(problem), span, source=source)
        raise CompileError([found]) from None
    if text is not None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if len(text) <= MAX_FILE_CHARACTERS:
            return text
    message = f"the file is too large: the limit is {MAX_FILE_CHARACTERS:,} characters"
    raise CompileError([error("F102", message, start)])


def plain_lines(text: str) -> str:
    """With `\\n` line ends and no byte order mark."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def grammar_folder() -> Path:
    """Inside the package, or in a checkout beside it."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "grammars"
    return installed if installed.exists() else package.parents[1] / "grammars"


def file_loader(path: str) -> str | None:
    """The default `Loader`. Only a regular file counts: a pipe could block for ever."""
    return read_source(path) if os.path.isfile(path) else None
