"""Blanks out a faulty operation or part of a flow, or puts right a missing brace."""

import re
from collections.abc import Iterator

from slopc.slang import syntax_errors
from slopc.slang.syntax_errors import FLOW_ITEMS, OPERATIONS, SETTINGS
from slopc.source.diagnostics import Diagnostic
from slopc.source.ranges import SourceText
from slopc.source.repairs import Repair

_WORD = re.compile(r'--.*|("[^"\\]*(?:\\[\s\S][^"\\]*)*"|"[^\n]*|@?\w+|\S)')
_HEADERS = {"when": "when 1", "repeat": "repeat until 1", "flow": 'flow ""'}
_BETWEEN_STATEMENTS = ("P203", "P204")
_ABOUT_MESSAGES = ("R301", "R303", "R309")
_ABOUT_THE_FLOW = {"R304": "converge", "R305": "budget"}


def words_of(text: str) -> list[re.Match[str]]:
    """The tokens of any text, however wrong."""
    return [found for found in _WORD.finditer(text) if found[1]]


def repair(text: str, problem: Diagnostic) -> Repair | None:
    source = SourceText(problem.span.file, text)
    repairs = _Repairs(source).for_(problem) if words_of(text) else ()
    return next((each for each in repairs if each.text != text), None)


class _Repairs:
    def __init__(self, source: SourceText) -> None:
        self._source = source
        self._found = words_of(source.text)
        self._words = [found[0] for found in self._found]
        self._unclosed = self._words.count("{") - self._words.count("}")

    def for_(self, problem: Diagnostic) -> Iterator[Repair]:
        """The smallest first. One that was tried before no longer changes the text."""
        offset, words = self._source.offset(problem.span), self._words
        at = sum(found.end() <= offset for found in self._found)
        is_syntax = problem.code[0] in "LP"
        if problem.code[0] == "L" or is_syntax and '"' in "".join(words[at - 1 : at]):
            yield from self._open_string(at)
        is_outside = words[:at].count("{") == words[:at].count("}")
        if problem.code[0] == "P" and (problem.code != "P201" or is_outside):
            yield from self._braces(at)
        elif is_syntax and at == len(words):
            yield from self._braces(at)
        at = min(at, len(words) - 1)
        first = at
        starts_here = problem.code in _BETWEEN_STATEMENTS and self._starts_line(at)
        if not starts_here and is_syntax and problem.code[0] == "P":
            first -= (
                words[at] == "}" or self._starts(at) or self._starts(max(at - 1, 0))
            )
        while first > 0 and not starts_here and not self._starts(first):
            first -= 1
        yield from self._statement(max(first, 0), at)

    def _open_string(self, at: int) -> Iterator[Repair]:
        """A string may span lines, so one left open ends where the next was to begin."""
        text = self._source.text
        for found in self._found[: at + 1]:
            is_long = found[0][0] == '"' and "\n" in found[0]
            if is_long and re.match(r"\w", text[found.end() : found.end() + 1]):
                start, end = found.start(), text.index("\n", found.start())
                cause = syntax_errors.stray_character(self._source, start)
                rest = _Repairs(SourceText(self._source.file, _blank(text, start, end)))
                first = sum(each.start() < start for each in self._found) - 1
                last = first
                while first > 0 and not rest._starts(first):
                    first -= 1
                for each in rest._statement(max(first, 0), max(last, 0)):
                    span = each.span.through(self._source.span(start, end))
                    yield each._replace(span=max(span, each.span), cause=cause)

    def _braces(self, at: int) -> Iterator[Repair]:
        text, words = self._source.text, self._words
        if self._unclosed > 0 and at == len(words):
            closed = SourceText(self._source.file, text + "\n}" * self._unclosed)
            yield Repair(
                closed.text,
                closed.span(len(text), len(closed.text) + 1),
                also_explains=lambda found: found.code in ("R302", *_ABOUT_THE_FLOW),
            )
        elif self._unclosed > 0 and words[at] in (*FLOW_ITEMS, "flow"):
            end = self._found[at - 1].end()
            line = self._source.span(end, self._found[at].end())
            rest = text[end:].removeprefix(" ")
            yield Repair(f"{text[:end]}}}{rest}", line)
        elif self._unclosed < 0 and "}" in words[max(at - 1, 0) : at + 1]:
            brace = max(n for n, word in enumerate(words[: at + 1]) if word == "}")
            yield self._replace(brace, brace, "")

    def _statement(self, first: int, at: int) -> Iterator[Repair]:
        words, keyword = self._words, self._words[first]
        last, depth = first, 0
        while last + 1 < len(words):
            following = words[last + 1]
            is_contract = following == "{" and words[last] in (":", "output")
            is_next_line = self._follows_line_end(last + 1)
            spare = -self._unclosed if is_next_line else depth - self._unclosed
            closes_own = spare >= 0 if depth else spare > 0 and not is_next_line
            if following == "}" and not closes_own:
                break
            if following == "{" and not is_contract:
                break
            if self._starts(last + 1) and (
                is_next_line or last >= at and not self._follows_line_end(first)
            ):
                break
            depth += is_contract - (following == "}")
            last += 1
        has_block = words[last + 1 : last + 2] == ["{"]
        header = _HEADERS.get(keyword)
        if keyword == "agent":
            names = filter(str.isidentifier, words[first + 1 : last + 1])
            header = f"agent {next(names, '_')}"
        elif has_block and words[:first].count("{") == words[:first].count("}"):
            header = _HEADERS["flow"]
        if header and (has_block or self._unclosed < 0):
            yield self._replace(first, last, header + "{" * (not has_block))
        while words[last + 1 : last + 2] in (["{"], ["else"], ["otherwise"]):
            last = self._end_of_block(last + 1)
        yield self._replace(first, last, "")

    def _end_of_block(self, at: int) -> int:
        depth = 0
        for number in range(at, len(self._words)):
            depth += (self._words[number] == "{") - (self._words[number] == "}")
            if self._words[number] == "}" and depth <= 0:
                return number
        return len(self._words) - 1

    def _starts(self, at: int) -> bool:
        """Whether a statement starts at this word, for all that its neighbours tell."""
        word, before = self._words[at], self._words[at - 1] if at else ""
        if word in SETTINGS:
            is_named = self._words[at + 1 : at + 2] == [":"]
            return before not in ("(", ",", ".") and (is_named or self._starts_line(at))
        is_keyword = word in (*OPERATIONS, *FLOW_ITEMS, "flow")
        goes_on = (before, word) in (("=", "stake"), ("converge", "when"))
        return is_keyword and not goes_on and (before != "." or self._starts_line(at))

    def _starts_line(self, at: int) -> bool:
        return self._follows_line_end(at) or self._words[at - 1] in ("{", "}")

    def _follows_line_end(self, at: int) -> bool:
        start, end = self._found[at - 1].end(), self._found[at].start()
        return not at or "\n" in self._source.text[start:end]

    def _replace(self, first: int, last: int, code: str) -> Repair:
        start, end = self._found[first].start(), self._found[last].end()
        text = _blank(self._source.text, start, end)
        room = len(text[start:end].partition("\n")[0])
        text = text[:start] + code + text[start + min(room, len(code)) :]
        words = self._words[first : last + 1]
        pairs = zip(["", *words], words, [*words[1:], ""])
        names = frozenset(
            word
            for before, word, after in pairs
            if before in ("let", "set", "await", "as", "agent")
            or after in ("=", "<", "{", ":")
        )
        agents = [n for n in range(first) if self._words[n] == "agent"]
        heading = self._source.span(self._found[agents[-1]].start()) if agents else None
        is_known = self._starts(first) and "{" not in words and words[1:2] != [":"]
        is_known |= words[0] in FLOW_ITEMS and "{" not in words

        def explains(finding: Diagnostic) -> bool:
            if finding.code == "P201":  # The last braces may be in an open string.
                is_last = last + 2 >= len(self._words)
                return is_last and self._source.offset(finding.span) >= end
            if finding.code == "R307":
                return code.startswith("flow")
            if finding.code == "R300":
                return code.startswith("agent _") or "import" in words and not names
            if finding.code == "E400":
                return True
            if code or words[0] in SETTINGS:
                return False
            if finding.code == "R302":
                is_own = heading is not None and finding.line == heading.line
                return is_own and ("commit" in words or not is_known)
            if finding.code in _ABOUT_THE_FLOW:
                return _ABOUT_THE_FLOW[finding.code] in words or not is_known
            return finding.code in _ABOUT_MESSAGES

        return Repair(text, self._source.span(start, end), names, explains)


def _blank(text: str, start: int, end: int) -> str:
    return text[:start] + re.sub(r"[^\n]", " ", text[start:end]) + text[end:]


def finished(before: str, rest_of_line: str, later: str) -> Iterator[str]:
    """Texts in which the statement that `before` ends in may parse, the likeliest first."""
    yield before + rest_of_line + later
    closers: list[str] = []
    for word in words_of(before):
        if word[0] in ("(", "["):
            closers.append(")" if word[0] == "(" else "]")
        elif word[0] in (")", "]", "{"):
            del closers[-1:]
    closed = before + "".join(reversed(closers))
    yield from (closed + ending + later for ending in ("", " {}"))
