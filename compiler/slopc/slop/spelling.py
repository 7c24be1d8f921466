"""Writes names and types as SLOP source."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from slopc import ir
from slopc.slop.scanner import KEYWORDS

_BARE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_HYPHENATED = re.compile(r"[A-Za-z_][A-Za-z0-9_]*(-[A-Za-z][A-Za-z0-9_]*)*")
_ESCAPES = str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t"} | {mark: f"\\{mark}" for mark in '\\"{}'}
)
LINE_LENGTH = 100
NameOf = Callable[[ir.RecordShape], str | None]
"""Gives the name of a record that has one, and None to have it spelt out."""


class Bracketed(NamedTuple):
    """Text that may be broken into one item a line."""

    opener: str
    items: "list[Text]"
    closer: str


Text = str | Bracketed


def string(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def label(name: str, may_be_keyword: bool = True) -> str:
    """The name of a service, method, parameter or field."""
    words = set(name.split("-"))
    is_free = words.isdisjoint(KEYWORDS) or may_be_keyword and len(words) == 1
    return name if is_free and _HYPHENATED.fullmatch(name) else string(name)


def type_text(shape: ir.Shape, name_of: NameOf) -> Text:
    bounds: list[Text] = [
        f"{word}: {_literal(bound)}"
        for word, bound in getattr(shape, "constraints", ())
    ]
    match shape:
        case ir.OptionalShape(inner):
            return around("", type_text(inner, name_of), "?")
        case ir.EnumShape(members):
            return Bracketed("enum(", list(map(_member, members)), ")")
        case ir.ListShape(item):
            return Bracketed("list(", [type_text(item, name_of), *bounds], ")")
        case ir.MapShape(value):
            return Bracketed("map(", [type_text(value, name_of)], ")")
        case ir.RecordShape():
            return name_of(shape) or record_text(shape, name_of)
    return Bracketed(f"{shape.kind}(", bounds, ")") if bounds else shape.kind


def record_text(record: ir.RecordShape, name_of: NameOf) -> Text:
    return Bracketed("{", typed_names(record.fields, name_of), "}")


def typed_names(
    shapes: Iterable[tuple[str, ir.Shape]],
    name_of: NameOf,
) -> list[Text]:
    return [around(f"{label(n)}: ", type_text(shape, name_of)) for n, shape in shapes]


def around(before: str, text: Text, after: str = "") -> Text:
    if isinstance(text, str):
        return before + text + after
    return Bracketed(before + text.opener, text.items, text.closer + after)


def one_line(text: Text) -> str:
    if isinstance(text, str):
        return text
    return text.opener + ", ".join(map(one_line, text.items)) + text.closer


def lines(text: Text, indent: str = "") -> list[str]:
    whole = indent + one_line(text)
    if isinstance(text, str) or len(whole) <= LINE_LENGTH or not text.items:
        return [whole]
    inner = indent + "    "
    items = (
        line for item in text.items for line in lines(around("", item, ","), inner)
    )
    return [indent + text.opener, *items, indent + text.closer]


def _member(member: str | int) -> Text:
    is_word = isinstance(member, str) and _BARE.fullmatch(member)
    return str(member) if is_word and member not in KEYWORDS else _literal(member)


def _literal(value: str | float) -> str:
    return string(value) if isinstance(value, str) else repr(value)
