"""The text and the holes of a string literal."""

import os.path
import re
from collections.abc import Callable

from slopc.size_limits import MAX_BRACKET_DEPTH
from slopc.slop.syntax import Excerpt, Source, Syntax, Token

MAX_HOLE_LENGTH = 10_000
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"} | {mark: mark for mark in "\\\"'{}"}
_SPECIAL = re.compile(r"\\.|\n[ \t]*|\{(?=[^\W\d]|\()")
_BRACE_OR_QUOTE = re.compile(r"""\\.|[{}"']""")

HoleParser = Callable[[Source], Syntax | None]


def plain_text(token: Token) -> str:
    """The string with its braces as written."""
    return "".join(map(str, string_parts(token, lambda source: None)))


def string_parts(token: Token, parse_hole: HoleParser) -> list[str | Syntax]:
    """Runs of text, and the expressions of the holes between them."""
    text = token.source.text
    position, end, margin = _content(token)
    parts: list[str | Syntax] = []
    run: list[str] = []
    while found := _SPECIAL.search(text, position, end):
        run.append(text[position : found.start()])
        piece, position = found[0], found.end()
        if piece[0] == "\\":
            run.append(_ESCAPES.get(piece[1], piece))
        elif piece[0] == "\n":
            run.append("\n" + piece[1 + margin :])
        elif (close := _hole_end(token, position, end)) and (
            hole := parse_hole(_hole_source(token, position, close))
        ):
            parts += ["".join(run), hole]
            run, position = [], close + 1
        else:
            run.append(piece)
    parts.append("".join(run) + text[position:end])
    return [part for part in parts if part != ""]


def _content(token: Token) -> tuple[int, int, int]:
    """Where the content starts and ends, and the indentation to drop from each line."""
    if not token.text.startswith(token.text[0] * 3):
        return token.offset + 1, token.end - 1, 0
    start, end = token.offset + 3, token.end - 3
    first, *lines = token.text[3:-3].split("\n")
    if first.strip(" \t") or not lines:
        return start, end, 0
    indents = [line[: len(line) - len(line.lstrip(" \t"))] for line in lines]
    in_use = [indent for indent, line in zip(indents, lines) if indent != line]
    margin = len(os.path.commonprefix(in_use or indents[-1:]))
    if indents[-1] == lines[-1]:
        end -= len(lines[-1])
    start += len(first) + 1 + min(margin, len(indents[0]))
    return min(start, end), end, margin


def _hole_end(token: Token, start: int, end: int) -> int | None:
    """The offset of the `}` that matches the `{` before `start`."""
    text = token.source.text
    depth, quote = 1, None
    end = min(end, start + MAX_HOLE_LENGTH)
    for found in _BRACE_OR_QUOTE.finditer(text, start, end):
        mark = token.text[0] if found[0] == "\\" + token.text[0] else found[0]
        if quote:
            quote = None if mark == quote else quote
        elif mark in ("'", '"'):
            quote = mark
        elif mark == "{" and depth < MAX_BRACKET_DEPTH:
            depth += 1
        elif mark != "}":
            return None
        elif (depth := depth - 1) == 0:
            is_doubled = text[start - 2] == "{" and text[found.end()] == "}"
            return None if is_doubled else found.start()
    return None


def _hole_source(token: Token, start: int, end: int) -> Source:
    """The hole's code, without the backslashes that kept the string from ending."""
    text = token.source.text
    escaped = {
        start + found.start()
        for found in re.finditer(r"\\.", text[start:end])
        if found[0][1] == token.text[0]
    }
    offsets = [offset for offset in range(start, end) if offset not in escaped]
    return Excerpt(token.source, "".join([text[at] for at in offsets]), offsets)
