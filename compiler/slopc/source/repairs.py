"""A faulty statement that was left out, and the findings that follow from that alone."""

import re
from collections.abc import Callable
from typing import NamedTuple

from slopc.source.diagnostics import Diagnostic
from slopc.source.ranges import Span

_DOTTED = re.compile(r"[\w.?@-]+")


class Repair(NamedTuple):
    """A file without a faulty statement. All else keeps its line and column."""

    text: str
    span: Span
    """What was replaced."""
    names: frozenset[str] = frozenset()
    """Those to which the statement may have given a meaning."""
    also_explains: Callable[[Diagnostic], bool] = lambda finding: False
    cause: Diagnostic | None = None
    """The error to report, if the one that was raised only follows from it."""

    def explains(self, finding: Diagnostic) -> bool:
        """Whether the finding may be there only because the statement is not."""
        own, other = self.span, finding.span
        if own.file == other.file and own[1:3] < other[3:] and other[1:3] < own[3:]:
            return True
        return self.also_explains(finding) or not self.names.isdisjoint(
            word
            for dotted in _DOTTED.finditer(finding.source)
            if dotted.start() < finding.column <= dotted.end()
            for word in re.findall(r"\w[\w-]*", dotted[0])
        )
