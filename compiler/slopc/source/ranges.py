"""Places in source files."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple


class _Bounds(NamedTuple):
    file: str
    line: int
    column: int
    end_line: int
    end_column: int


class Span(_Bounds):
    """A stretch of a file. Lines and columns count characters from 1; the end is excluded.

    A construct's span ends where it ends, and starts where an error in it is reported:
    that of `a + b` at the `+`, and that of `row.name` at `name`.
    """

    __slots__ = ()

    def __new__(
        cls, file: str, line: int, column: int, end_line: int = 0, end_column: int = 0
    ) -> Span:
        """With no end, it is one character."""
        bounds = file, line, column, end_line or line, end_column or column + 1
        return tuple.__new__(cls, bounds)

    def through(self, last: Span) -> Span:
        return Span(self.file, self.line, self.column, last.end_line, last.end_column)


class SourceText:
    """The text of a file, which turns its offsets into spans."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text
        lengths = (len(line) + 1 for line in text.split("\n"))
        self._line_starts = [0, *accumulate(lengths)]

    def span(self, start: int, end: int = 0) -> Span:
        """At least the character at `start`, so that there is something to point at."""
        starts, last = self._line_starts, end - 1 if end > start else start
        line, end_line = bisect_right(starts, start), bisect_right(starts, last)
        column, end_column = start - starts[line - 1], last - starts[end_line - 1]
        bounds = self.file, line, column + 1, end_line, end_column + 2
        return tuple.__new__(Span, bounds)

    def offset(self, span: Span) -> int:
        """Where a span starts."""
        line = min(span.line, len(self._line_starts))
        return min(self._line_starts[line - 1] + span.column - 1, len(self.text))


class Comment(NamedTuple):
    """The text after a comment marker; None is a run of empty lines.

    It belongs before the code at the offset `anchor`, unless it is `trailing`: then it
    ends a line of code.
    """

    text: str | None
    anchor: int
    span: Span
    trailing: bool = False
