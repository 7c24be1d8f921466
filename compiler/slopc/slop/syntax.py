"""Source text, its tokens and the tree that the parser builds from them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from slopc.ir import Scalar
from slopc.source.ranges import SourceText, Span

HOLDS_STATEMENTS = frozenset(
    "body block if branch otherwise for while def try handler match arm "
    "assign declare return".split()
)
"""The rules that a statement can be found below. The last three may hold a `match`."""


class Source(SourceText):
    """A file. `subtractions` are the places where `a-b` is known not to be one word."""

    joins_keys = True
    """Whether `row.a-b` may be one key."""

    def __init__(self, file: str, text: str, subtractions: frozenset[Span]) -> None:
        super().__init__(file, text)
        self.subtractions = subtractions


class Excerpt(Source):
    """Code inside a string. `offsets` gives each character's place in `parent`."""

    def __init__(self, parent: Source, text: str, offsets: Sequence[int]) -> None:
        super().__init__(parent.file, text, parent.subtractions)
        self._parent = parent
        self._offsets = offsets
        self.joins_keys = parent.joins_keys

    def span(self, start: int, end: int = 0) -> Span:
        first = self._offsets[min(start, len(self._offsets) - 1)]
        return self._parent.span(first, self._offsets[end - 1] + 1 if end else 0)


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
        return self.source.span(self.offset, self.offset + len(self.text))

    @property
    def start(self) -> Span:
        """Its first character, which stays the same however the word is read."""
        return self.source.span(self.offset)

    @property
    def end(self) -> int:
        return self.offset + len(self.text)


class Syntax:
    """A rule of the grammar. Its children are rules, tokens, or None for a part left out."""

    __slots__ = ("kind", "children", "last")

    def __init__(
        self, kind: str, children: list[Any], last: Token | None = None
    ) -> None:
        self.kind = str(kind)
        self.children = children
        self.last = last
        """Its last token, set by the parser: closing brackets are not among the children."""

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
        first = self.token
        return first.source.span(first.offset, (self.last or first).end)

    @property
    def parts(self) -> list[Syntax]:
        """The children that are rules."""
        return [child for child in self.children if type(child) is Syntax]

    @property
    def word(self) -> str | None:
        """The name, if this is a bare name."""
        return self.children[0].text if self.kind == "name" else None

    def walk(self) -> Iterator[Syntax]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            for child in node.children[::-1]:
                if type(child) is Syntax:
                    stack.append(child)
