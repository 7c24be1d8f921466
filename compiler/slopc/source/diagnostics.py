"""What the compiler has to say about a program, and where."""

import difflib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NoReturn

from slop_runtime.base.excerpts import clip, render_problem, source_lines
from slopc.source.ranges import Span

Severity = Literal["error", "warning", "note"]
"""A warning is a mistake, and fails `--strict`. A note only suspects one, and never does."""


class Suggestion(str):
    """A hint that an editor can apply: the text `wrong` is to become `right`."""

    wrong: str
    right: str


class Guess(str):
    """A hint that names what the author probably meant, and so may explain a failed run."""


class _Correction(Guess, Suggestion):
    pass


def suggest(wrong: str, right: str) -> Suggestion:
    hint = _Correction(f"did you mean `{right}`?")
    hint.wrong, hint.right = wrong, right
    return hint


@dataclass(frozen=True)
class Diagnostic:
    severity: Severity
    code: str
    message: str
    span: Span
    hint: str | None = None
    source: str = ""

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    @property
    def end_line(self) -> int:
        return self.span.end_line

    @property
    def end_column(self) -> int:
        return self.span.end_column

    @property
    def suggestion(self) -> Suggestion | None:
        return self.hint if isinstance(self.hint, Suggestion) else None

    def as_json(self) -> dict[str, object]:
        return {
            "severity": self.severity,
            "code": self.code,
            "message": f"{self.message} ({self.hint})" if self.hint else self.message,
            "file": self.span.file,
            "line": self.line,
            "column": self.column,
            "end_line": self.end_line,
            "end_column": self.end_column,
            "source": clip(self.source, self.column)[0],
        }

    def regraded(self, old: Severity, new: Severity) -> "Diagnostic":
        return replace(self, severity=new) if self.severity == old else self

    def __str__(self) -> str:
        one_line = self.end_line == self.line
        end = self.end_column if one_line else len(self.source.rstrip()) + 1
        return render_problem(
            f"{self.severity}[{self.code}]: {self.message}",
            self.span.file,
            self.line,
            self.column,
            self.source,
            self.hint,
            width=end - self.column,
        )


class CompileError(Exception):
    """The program cannot be compiled. The attributes describe the first error."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__(self.diagnostics)
        first = self.diagnostics[0]
        self.code = first.code
        self.message = first.message
        self.line = first.line
        self.column = first.column
        self.source = clip(first.source, first.column)[0]

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def error(code: str, message: str, span: Span, hint: str | None = None) -> Diagnostic:
    return Diagnostic("error", code, message, span, hint)


def warning(code: str, message: str, span: Span, hint: str | None = None) -> Diagnostic:
    return Diagnostic("warning", code, message, span, hint)


def note(code: str, message: str, span: Span, hint: str | None = None) -> Diagnostic:
    return Diagnostic("note", code, message, span, hint)


def fail(code: str, message: str, span: Span, hint: str | None = None) -> NoReturn:
    raise CompileError([error(code, message, span, hint)])


def quoted(text: str) -> str:
    """Some of the author's text, fit for a message."""
    line = text.partition("\n")[0]
    return f"`{line}`" if len(text) <= 40 and line == text else f"`{line[:37]}...`"


def rewording(words: str, wrong: str, right: str) -> Suggestion:
    """A suggestion that says more than "did you mean"."""
    hint = Suggestion(words)
    hint.wrong, hint.right = wrong, right
    return hint


def code_point(character: str) -> str:
    name = unicodedata.name(character, "control character").lower()
    return f"U+{ord(character):04X} ({name})"


def did_you_mean(
    word: str, choices: Iterable[str], likeness: float = 0.6
) -> str | None:
    close = difflib.get_close_matches(word, sorted(choices), 1, likeness)
    return suggest(word, close[0]) if close else None


def with_sources(
    diagnostics: Iterable[Diagnostic], sources: Mapping[str, str]
) -> list[Diagnostic]:
    """The diagnostics, each with the text of its line. `sources` is by file name."""
    lines = {file: source_lines(text) for file, text in sources.items()}

    def quote(diagnostic: Diagnostic) -> Diagnostic:
        known = lines.get(diagnostic.span.file, [])
        if diagnostic.source or not 0 < diagnostic.line <= len(known):
            return diagnostic
        return replace(diagnostic, source=known[diagnostic.line - 1])

    return [quote(diagnostic) for diagnostic in diagnostics]
