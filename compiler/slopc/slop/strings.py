"""The text and the holes of a string literal."""

import re
from collections.abc import Callable
from itertools import takewhile

from slopc.slop.syntax import Excerpt, Source, Syntax, Token
from slopc.source.diagnostics import fail

MAX_HOLE_LENGTH = 10_000
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"} | {mark: mark for mark in "\\\"'{}"}
_SPECIAL = re.compile(r"\\.|\n[ \t]*|\{(?=[^\W\d]\w*+(?! *:)|\()")
_BRACE_OR_QUOTE = re.compile(r"""\\.|[{}"']""")

HoleParser = Callable[[Source], Syntax | None]


def plain_text(token: Token) -> str:
    """The string with its braces as written."""
    return "".join(map(str, string_parts(token, None)))


def string_parts(token: Token, parse_hole: HoleParser | None) -> list[str | Syntax]:
    """Runs of text, and the expressions of the holes between them."""
    text = token.source.text
    position, end, margin = _content(token)
    holes = parse_hole and _Holes(token, end, parse_hole)
    parts: list[str | Syntax] = []
    run: list[str] = []
    while found := _SPECIAL.search(text, position, end):
        run.append(text[position : found.start()])
        piece, position = found[0], found.end()
        if piece[0] == "\\":
            run.append(_ESCAPES.get(piece[1], piece))
        elif piece[0] == "\n":
            run.append("\n" + piece[1 + margin :])
        elif holes and (hole := holes.read(position)):
            parts += ["".join(run), hole[0]]
            run, position = [], hole[1]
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
    columns = zip(*(in_use or indents[-1:]))
    margin = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
    if indents[-1] == lines[-1]:
        end -= len(lines[-1])
    start += len(first) + 1 + min(margin, len(indents[0]))
    return min(start, end), end, margin


class _Holes:
    """Tries the braces of one string."""

    def __init__(self, token: Token, end: int, parse: HoleParser) -> None:
        self._token = token
        self._end = end
        self._parse = parse
        # Braces inside braces are read again, which must not take quadratic time.
        self._allowance = 2 * len(token.text) + 5 * MAX_HOLE_LENGTH

    def read(self, start: int) -> tuple[Syntax, int] | None:
        """The hole whose `{` is just before `start`, and the offset after its `}`."""
        if self._allowance < 0:
            message = "this string has too many nested braces to look for holes"
            hint = "write `\\{` for a brace that is only text"
            fail("S107", message, self._token.source.span(start - 1), hint)
        close = self._closing_brace(start)
        if close is None:
            return None
        self._allowance -= close - start
        hole = self._parse(_hole_source(self._token, start, close))
        return (hole, close + 1) if hole else None

    def _closing_brace(self, start: int) -> int | None:
        text, own_quote = self._token.source.text, self._token.text[0]
        end = text.rfind("}", start, min(self._end, start + MAX_HOLE_LENGTH)) + 1
        depth, quote = 1, None
        for found in _BRACE_OR_QUOTE.finditer(text, start, end):
            self._allowance -= 1
            mark = own_quote if found[0] == "\\" + own_quote else found[0]
            if quote:
                quote = None if mark == quote else quote
            elif mark in ("'", '"'):
                quote = mark
            elif mark == "{":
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
