"""Decides whether `a-b` is one word, as in `task-board.list()`, or a subtraction.

The text alone cannot always tell: `total-prices.get(k)` subtracts if `total` is a
variable. Lowering reports such places, and the file is then read once more.
"""

import re
from collections.abc import Container

from slopc.slop.syntax import Token

_WORD = r"\w++(?:-\w++){1,12}"
_ENDS_PATTERN = r"[ \t]*(?:->|\||if\b)"
_CALLED_ON = rf"\.(?:{_WORD}|\w+)\("


def hyphenated_word(
    first: Token, before: list[Token], openers: list[int], keywords: Container[str]
) -> str | None:
    """The whole word that starts with `first`, if it stands where such words may."""
    text = first.source.text
    found = re.compile(_WORD).match(text, first.offset)
    if not found or first.start in first.source.subtractions:
        return None

    def followed_by(pattern: str) -> bool:
        return re.compile(pattern).match(text, found.end()) is not None

    previous = before[-1].text if before else ""
    bracket = before[openers[-1]].text if openers else ""
    if previous == ".":
        receiver = before[-2] if len(before) > 1 else first
        is_method = receiver.type == "NAME" and followed_by(r"\(")
        return found[0] if is_method else None
    if previous in ("(", "{", ",") and bracket in ("(", "{"):
        in_enum = bracket == "(" and before[openers[-1] - 1].text == "enum"
        if followed_by(r"\s*[,)]" if in_enum else r"[ \t]*:"):
            return found[0]
    if before and (previous == "|" or _starts_line(first, before[-1])):
        if followed_by(_ENDS_PATTERN):
            return found[0]
    if previous == "|" and followed_by(r"\.\w"):
        return found[0]
    follows_hyphen = previous == "-" and before[-1].end == first.offset
    if not follows_hyphen and first.text not in keywords and followed_by(_CALLED_ON):
        return found[0]
    return None


def _starts_line(token: Token, previous: Token) -> bool:
    return "\n" in token.source.text[previous.end : token.offset]
