"""Source text, its tokens and the tree that the parser builds from them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, NoReturn

from slopc.ir import Scalar, Span
from slopc.source.diagnostics import CompileError, error

HOLDS_STATEMENTS = frozenset(
    "body block if branch otherwise for while def try handler match arm "
    "assign declare return".split()
)
"""The rules that a statement can be found below. The last three may hold a `match`."""


def fail(code: str, message: str, span: Span, hint: str | None = None) -> NoReturn:
    raise CompileError([error(code, message, span, hint)])


def quoted(text: str) -> str:
    """Some of the author's text, fit for a message."""
    line = text.partition("\n")[0]
    return f"`{line}`" if len(text) <= 40 and line == text else f"`{line[:37]}...`"


class Source:
    """A file. `subtractions` are the places where `a-b` is known not to be one word."""

    def __init__(self, file: str, text: str, subtractions: frozenset[Span]) -> None:
        self.file = file
        self.text = text
        self.subtractions = subtractions
        lengths = (len(line) + 1 for line in text.split("\n"))
        self._line_starts = [0, *accumulate(lengths)]

    def span(self, offset: int) -> Span:
        line = bisect_right(self._line_starts, offset)
        return Span(self.file, line, offset - self._line_starts[line - 1] + 1)


class Excerpt(Source):
    """Code inside a string. `offsets` gives each character's place in `parent`."""

    def __init__(self, parent: Source, text: str, offsets: Sequence[int]) -> None:
        super().__init__(parent.file, text, parent.subtractions)
        self._parent = parent
        self._offsets = offsets

    def span(self, offset: int) -> Span:
        return self._parent.span(self._offsets[min(offset, len(self._offsets) - 1)])


class Token:
    """`type` is a terminal of the grammar."""

    __slots__ = ("type", "text", "offset", "source", "indent", "partner", "value")

    def __init__(self, type: str, text: str, offset: int, source: Source) -> None:
        self.type = type
        self.text = text
        self.offset = offset
        self.source = source
        self.indent: int | None = None
        """The width of the indentation, on the first token of a line."""
        self.partner = 0
        """On an opening bracket, the index of the token that closes it."""
        self.value: Scalar = None
        """What a number, a duration, `true` or `false` stands for."""

    @property
    def span(self) -> Span:
        return self.source.span(self.offset)

    @property
    def end(self) -> int:
        return self.offset + len(self.text)


class Comment(NamedTuple):
    """A comment or, without text, a run of empty lines. It belongs before `anchor`."""

    text: str | None
    anchor: int
    span: Span
    trailing: bool = False


class Syntax:
    """A rule of the grammar. Its children are rules, tokens, or None for a part left out."""

    __slots__ = ("kind", "children")

    def __init__(self, kind: str, children: list[Any]) -> None:
        self.kind = str(kind)
        self.children = children

    @property
    def token(self) -> Token:
        """The first token."""
        first = self.children[0]
        while isinstance(first, Syntax):
            first = first.children[0]
        assert isinstance(first, Token)
        return first

    @property
    def span(self) -> Span:
        return self.token.span

    @property
    def parts(self) -> list[Syntax]:
        """The children that are rules."""
        return [child for child in self.children if isinstance(child, Syntax)]

    @property
    def word(self) -> str | None:
        """The name, if this is a bare name."""
        return self.token.text if self.kind == "name" else None

    def walk(self) -> Iterator[Syntax]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.parts))
