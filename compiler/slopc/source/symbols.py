"""What each name in the source means. A front end says so only when an editor asks."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from slopc.source.ranges import Span

PROBE = "_at_cursor_"
"""Stands for the word that is being typed, to learn what could stand there."""
Kind = Literal[
    "variable",
    "parameter",
    "function",
    "method",
    "field",
    "member",
    "type",
    "module",
    "service",
    "agent",
    "flow",
    "keyword",
    "unbound",
]


@dataclass(frozen=True)
class Symbol:
    """Something that has a name. `span` is that name where it is defined, if it is."""

    name: str
    kind: Kind
    span: Span | None = None
    detail: str = field(default="", compare=False)
    """Its type or signature, where the source states one."""
    help: str = field(default="", compare=False)
    members: tuple[Symbol, ...] = field(default=(), compare=False)
    """What may follow a dot; of a function, its parameters."""
    extent: Span | None = field(default=None, compare=False)
    """The whole definition."""
    leads_to: Span | None = field(default=None, compare=False)
    """Of a module or an import, the thing itself."""
    fixed: str = field(default="", compare=False)
    """Why it cannot be renamed."""

    def member(self, name: str) -> Symbol | None:
        return next((each for each in self.members if each.name == name), None)


@dataclass
class Index:
    mentions: dict[Span, Symbol] = field(default_factory=dict)
    """Definitions are among them."""
    in_reach: list[Symbol] | None = None
    """Those that could stand in the place of `PROBE`, if the front end can tell."""


def comments_above(lines: list[str], line: int, marker: str) -> str:
    """The text of the comments that touch a line from above."""
    words: list[str] = []
    while (line := line - 1) > 0 and lines[line - 1].lstrip().startswith(marker):
        words.append(lines[line - 1].strip().removeprefix(marker).strip())
    return "\n".join(reversed(words))
