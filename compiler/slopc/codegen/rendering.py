"""Turns a libcst tree into text, and says where chosen nodes landed.

libcst's `PositionProvider` tracks every node. This hooks the same printer state, which
libcst does not export, for the chosen nodes alone; docs/architecture.md has the figure.
"""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from typing import Any

import libcst as cst
from libcst._nodes.internal import CodegenState

from slop_runtime.base.map_tables import Range
from slopc import ir

_UNMARKED = nullcontext()


class _Mark:
    """The tokens that one node printed."""

    def __init__(self, tokens: list[str], span: ir.Span) -> None:
        self._tokens = tokens
        self.span = span
        self.start = self.end = len(tokens)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.end = len(self._tokens)


class _Printer(CodegenState):
    def __init__(self, spans: Mapping[cst.CSTNode, ir.Span]) -> None:
        super().__init__(default_indent="    ", default_newline="\n")
        self._spans = spans
        self.marks: list[_Mark] = []

    def record_syntactic_position(self, node: cst.CSTNode, **_: object) -> Any:
        if node not in self._spans:
            return _UNMARKED
        self.marks.append(_Mark(self.tokens, self._spans[node]))
        return self.marks[-1]


def render(
    tree: cst.Module, spans: Mapping[cst.CSTNode, ir.Span], opening: str
) -> tuple[str, dict[Range, ir.Span]]:
    """The code after `opening`, and the spans by their place in it, as `ast` counts."""
    printer = _Printer(spans)
    tree._codegen(printer)
    line, column = opening.count("\n") + 1, 0
    points = [(line, column)]
    for token in printer.tokens:
        if token == "\n":
            line, column = line + 1, 0
        else:
            column += len(token) if token.isascii() else len(token.encode())
        points.append((line, column))
    # A statement and its expression may share a place; the expression comes later and wins.
    places = {(*points[m.start], *points[m.end]): m.span for m in printer.marks}
    return opening + "".join(double_quoted(printer.tokens)), places


def double_quoted(tokens: list[str]) -> Iterator[str]:
    """black would do this too, but it formats a second time whatever it had to change."""
    in_f_string = False
    for token in tokens:
        if token in ('f"', '"'):
            in_f_string = token == 'f"'
        elif token[:1] == "'" and not (in_f_string or '"' in token or "\\'" in token):
            token = f'"{token[1:-1]}"'
        yield token
