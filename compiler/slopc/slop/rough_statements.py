"""Cuts text that does not parse into statements.

Its brackets cannot be trusted, so indentation and first words have the last say.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from slopc.slop.scanner import TAB_WIDTH, TOKEN

_CLOSING = {"(": ")", "[": "]", "?[": "]", "{": "}"}
CLAUSES = frozenset({"elif", "else", "catch", "except", "finally"})
_HEADERS = CLAUSES | {"if", "for", "while", "def", "fn", "try", "match"}
_STATEMENT = re.compile(
    r"[\w.-]+(\[.*\])? *[-+*/%]?=(?!=)|(emit|return|stop|def|fn|while|try)\b"
    r"|(if|for|match)\b.*[:{] *$"
)


@dataclass
class Statement:
    """A simple statement or the header of a block, with the lines that continue it."""

    indent: int
    words: list[str] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    unclosed: list[int] = field(default_factory=list)
    """The places, among the words, of its open brackets."""

    @property
    def start(self) -> int:
        return self.offsets[0]

    @property
    def end(self) -> int:
        return self.offsets[-1] + len(self.words[-1])

    @property
    def keyword(self) -> str:
        return next((word for word in self.words if word != "}"), "}")

    @property
    def is_marker(self) -> bool:
        return self.words[0].startswith(("===", "---"))

    @property
    def is_header(self) -> bool:
        return self.keyword in _HEADERS and self.words[1:2] != ["="] or self.holds_arms

    @property
    def holds_arms(self) -> bool:
        before = dict(zip(self.words, ["=", *self.words])).get("match")
        return before in ("=", "return") and self.words[-1] in (":", "{")

    @property
    def closers(self) -> str:
        return "".join(_CLOSING[self.words[at]] for at in reversed(self.unclosed))

    def add(self, word: str, offset: int) -> None:
        if word in _CLOSING:
            self.unclosed.append(len(self.words))
        elif word in (")", "]", "}") and self.unclosed:
            self.unclosed.pop()
        self.words.append(word)
        self.offsets.append(offset)

    def goes_on(self, indent: int, line: str, is_closed_later: bool) -> bool:
        if line.startswith(("===", "---")) or self.is_marker:
            return False
        opens_block = self.is_header and self.unclosed == [len(self.words) - 1]
        if opens_block and self.words[-1] == "{":
            return False
        if line.startswith(("|", ".", "?.")) or self.is_header and line.strip() == "{":
            return True
        if self.words[-1] in (":", "->") and not self.unclosed:
            return False
        is_statement = _STATEMENT.match(line) is not None
        if self.is_header and not (self.unclosed and is_closed_later):
            is_ended = not self.unclosed or self.words[-1] in (":", "{")
            return not is_ended and indent > self.indent and not is_statement
        if indent == self.indent and line[0] in ")]" + "}" * bool(self.unclosed):
            return True
        if indent > self.indent:
            return bool(self.unclosed) or not is_statement
        return bool(self.unclosed) and is_closed_later and not is_statement


def _tokens(text: str) -> Iterator[tuple[str, int, bool]]:
    """Each word, its offset, and whether it starts a line. An open string is one word."""
    position, is_first = 0, True
    while position < len(text):
        found = TOKEN.match(text, position)
        assert found and found.lastgroup
        kind, position = found.lastgroup, found.end()
        start = found.start(kind)
        if found[kind] in ("'", '"'):
            position = _end_of_open_string(text, start)
        if kind == "newline":
            is_first = True
        elif found[kind] and (kind != "comment" or text[start] == "/" and not is_first):
            yield text[start:position], start, is_first
            is_first = False


def _end_of_open_string(text: str, start: int) -> int:
    """That of its line, or the quote on a later line that was meant to close it."""
    quote = text[start]
    if text.startswith(quote * 3, start):
        return len(text)
    first, *later = text[start:].split("\n", 20)[:20]
    end = start + len(first)
    for line in later:
        if _STATEMENT.match(line.strip()):
            break
        if line.count(quote) % 2:
            is_last = re.match(rf"[^{quote}]*{quote}(?![\w{{])", line)
            return end + 1 + is_last.end() if is_last else start + len(first)
        end += 1 + len(line)
    return start + len(first)


def statements_of(text: str) -> list[Statement]:
    tokens = [*_tokens(text)]
    closed, opened = set(), []
    for word, offset, _ in tokens:
        if word in _CLOSING:
            opened.append((_CLOSING[word], offset))
        elif opened and word == opened[-1][0]:
            closed.add(opened.pop()[1])
    found: list[Statement] = []
    for word, offset, is_first in tokens:
        if is_first:
            margin = text[text.rfind("\n", 0, offset) + 1 : offset]
            indent = len(margin.expandtabs(TAB_WIDTH))
            line = text[offset : offset + 200].partition("\n")[0]
            last = found[-1] if found else None
            if last is None or not last.goes_on(
                indent, line, all(last.offsets[at] in closed for at in last.unclosed)
            ):
                found.append(Statement(indent))
        found[-1].add(word, offset)
    return found
