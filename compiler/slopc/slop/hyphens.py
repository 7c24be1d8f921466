"""Decides whether `a-b` is one word, as in `task-board.list()`, or a subtraction.

The text alone cannot always tell: `total-prices.get(k)` subtracts if `total` is a
variable. So a tight chain is first read as one word. Lowering reports those that
subtract, and the file is then read once more.
"""

import re
from collections.abc import Container

from slopc.slop.syntax import Token

LETTER = r"[^\x00-@\[-^`{-\x7f]"
LETTER_OR_DIGIT = r"[^\x00-/:-@\[-^`{-\x7f]"
"""These take in everything beyond ASCII; the scanner then names what does not belong."""
_NAME = re.compile(rf"{LETTER_OR_DIGIT}++(?:-{LETTER}{LETTER_OR_DIGIT}*+){{1,12}}")
"""That of a variable or a field. `n-1` is none."""
_WORD = r"\w++(?:-\w++){1,12}"
_ENDS_PATTERN = r"[ \t]*(?:->|\||if\b)"
_CALLED_ON = rf"\.(?:{_WORD}|\w+)\("


def hyphenated_word(
    first: Token, before: list[Token], openers: list[int], keywords: Container[str]
) -> str | None:
    """The whole word that starts with `first`, unless it is known to subtract."""
    if first.start in first.source.subtractions:
        return None
    if word := _word_by_its_place(first, before, openers, keywords):
        return word
    name = _NAME.match(first.source.text, first.offset)
    if name is None or _ends_subtraction(first, before):
        return None
    if before and before[-1].text in (".", "?."):
        return name[0] if first.source.joins_keys else None
    return None if first.text in keywords else name[0]


def _word_by_its_place(
    first: Token, before: list[Token], openers: list[int], keywords: Container[str]
) -> str | None:
    """A service, a method, a key, an enum member or a pattern, which may be `gpt-4`."""
    text = first.source.text
    found = re.compile(_WORD).match(text, first.offset)
    if not found:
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


def _ends_subtraction(token: Token, before: list[Token]) -> bool:
    """Whether it stands within a chain, like `b-c` in `a-b-c`."""
    if len(before) < 2 or before[-1].text != "-" or before[-2].type != "NAME":
        return False
    return before[-2].end + 1 == token.offset
