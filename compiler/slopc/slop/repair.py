"""Replaces a faulty statement with one that assigns the same names an unknown value."""

import re
from collections.abc import Iterator

from slopc.slop.rough_statements import CLAUSES, Statement, statements_of
from slopc.slop.scanner import KEYWORDS
from slopc.source.diagnostics import Diagnostic, error
from slopc.source.ranges import SourceText, Span
from slopc.source.repairs import Repair

UNKNOWN = "_unread_"
"""Nothing defines it, so it is a value of the host's, of which nothing is known."""
_NAME = r"[^\W\d][\w-]*"


def repair(text: str, problem: Diagnostic) -> Repair | None:
    source = SourceText(problem.span.file, text)
    if statements := statements_of(text):
        repairs = _Repairs(source, statements).for_(problem)
        return next((each for each in repairs if each.text != text), None)
    return None


class _Repairs:
    def __init__(self, source: SourceText, statements: list[Statement]) -> None:
        self._source = source
        self._all = statements

    def for_(self, problem: Diagnostic) -> Iterator[Repair]:
        """The smallest first. One that was tried before no longer changes the text."""
        offset, statements = self._source.offset(problem.span), self._all
        at = max([0, *(n for n, each in enumerate(statements) if each.start <= offset)])
        own, previous = statements[at], statements[max(at - 1, 0)]
        if self._source.text.count('"""') % 2:  # What follows may be any prose.
            start = next(n for n, s in enumerate(statements) if s.end >= offset)
            yield self._simple(start, len(statements) - 1)
        if problem.code == "S201":
            if at and previous.unclosed and not previous.words[-1] == "{":
                yield from self._never_closed(at - 1)
            yield from self._try_alone(at, offset)
        if problem.code == "S105":
            yield from self._indentation(at, offset)
        if problem.code == "S104" and self._source.text[offset] in "{}":
            if own.is_header and offset == own.end - 1 or own.start == offset:
                yield self._compound(at)
        yield from self._statement(at)
        if (parent := self._parent(at)) is not None:
            yield self._compound(parent)
        yield self._replace(at, at, "")

    def _statement(self, at: int) -> Iterator[Repair]:
        own, parent = self._all[at], self._parent(at)
        markers = [each.words[0] for each in self._all[:at] if each.is_marker]
        code = " ".join(own.words[:3])
        if own.is_marker:
            blind = self._replace(at, at, "===MAIN===")
            yield blind._replace(also_explains=lambda finding: True)
        elif markers and "SERVICES" in markers[-1]:
            named = re.match(rf"{_NAME} [=:]", code)
            yield self._replace(at, at, f"{named[0]} any" if named else "", names=True)
        elif markers and (line := re.match("(schema|id|uses|provides) :", code)):
            mended = self._replace(at, at, "schema: any" * (line[1] == "schema"))
            yield mended._replace(also_explains=lambda finding: line[1] != "schema")
        elif parent is not None and self._all[parent].holds_arms:
            yield self._replace(at, self._end_of_block(at), f"_ -> {UNKNOWN}")
        else:
            if own.is_header:
                yield self._header(at)
            yield self._compound(at)

    def _never_closed(self, at: int) -> Iterator[Repair]:
        """A bracket that was left open and a stray one further down hide each other."""
        own = self._all[at]
        opener = own.unclosed[-1]
        message = f"this `{own.words[opener]}` is never closed"
        span = self._source.span(own.offsets[opener])
        cause = error("S104", message, span, f"add the missing `{own.closers[0]}`")
        return (each._replace(cause=cause) for each in self._statement(at))

    def _try_alone(self, at: int, offset: int) -> Iterator[Repair]:
        """The error of a `try` with no `catch` is at whatever follows its block."""
        own = self._all[at]
        is_at_start = offset == own.start and own.keyword not in CLAUSES
        last = at if offset >= own.end else at - 1 if is_at_start else -1
        for number, each in enumerate(self._all[: last + 1]):
            if each.words[0] == "try" and self._end_of_block(number) >= last - 1:
                if self._end_of_block(number) == last or self._all[last].keyword == "}":
                    text = " ".join(["if", UNKNOWN, *each.words[1:]])
                    mended = self._replace(number, number, text)
                    yield mended._replace(also_explains=lambda f: f.code == "K204")

    def _indentation(self, at: int, offset: int) -> Iterator[Repair]:
        own = self._all[at]
        above = at if offset > own.start or not at else at - 1
        header = self._all[above]
        if header.words[-1] in (":", "->"):
            text = self._source.text[header.start : header.end]
            body = f"_ -> {UNKNOWN}" if header.holds_arms else UNKNOWN
            mended = self._replace(above, above, f"{text} {body}", names=True)
            yield mended._replace(
                names=CLAUSES.union(header.words, ["break", "continue"])
            )
        elif at:
            yield self._simple(at, self._end_of_block(at, own.indent - 1), header)

    def _header(self, at: int) -> Repair:
        """The block stays, so that errors inside it are found too."""
        own = self._all[at]
        words = own.words[own.words.index(own.keyword) :]
        keyword, names = words[0], _names(words[1:])
        text = f"{keyword} {UNKNOWN}"
        if own.holds_arms:
            text = " ".join([*words[: words.index("match") + 1], UNKNOWN])
        elif keyword == "for":
            targets = _names(words[1 : words.index("in")]) if "in" in words else names
            text = f"for {', '.join(targets) or '_'} in {UNKNOWN}"
        elif keyword in ("def", "fn"):
            name, *parameters = names or [UNKNOWN]
            listed = ", ".join(f"{each}={UNKNOWN}" for each in parameters)
            text = f"def {name}({listed})"
        elif keyword in ("catch", "except", "finally"):
            text = " ".join(["catch", *names[-1:]])
        elif keyword == "else" and "if" in words:
            text = f"elif {UNKNOWN}"
        elif keyword in ("else", "try"):
            text = keyword
        if words[-1] == "{" or own.words[0] == "}":
            text = "} " * (own.words[0] == "}") + text + " {"
        else:
            has_block = self._end_of_block(at) > at
            text += ":" if has_block else f": {self._stand_in(at, at)}"
        mended = self._replace(at, at, text)
        if keyword not in ("def", "fn", "for"):
            return mended
        # It may have been about to bind more names.
        block = self._source.span(own.start, self._all[self._end_of_block(at)].end)
        return mended._replace(
            names=frozenset(names[:1] if keyword != "for" else ()),
            also_explains=lambda finding: finding.code in ("K201", "S310")
            and finding.span.file == block.file
            and block.line <= finding.line <= block.end_line,
        )

    def _compound(self, at: int) -> Repair:
        """The statement with its blocks and clauses."""
        statements = self._all
        while at and statements[at].words[0] == "}":
            earlier = (
                n for n in range(at) if statements[n].indent <= statements[at].indent
            )
            if not (found := [*earlier]):
                break
            at = found[-1]
        indent, last = statements[at].indent, self._end_of_block(at)
        for number in range(last + 1, len(statements)):
            each = statements[number]
            follows = each.words[0] == "}" or each.keyword in CLAUSES
            if each.indent < indent or each.indent == indent and not follows:
                break
            last = number
        return self._simple(at, last)

    def _simple(self, first: int, last: int, like: Statement | None = None) -> Repair:
        text = self._stand_in(first, last)
        return self._replace(first, last, text, names=True, like=like)

    def _stand_in(self, first: int, last: int) -> str:
        assigned: list[str] = []
        for each in self._all[first : last + 1]:
            code = " ".join(each.words)
            targets = rf"(?:^|[;:{{] )({_NAME}(?: , {_NAME})*)(?: : [^=]*)? =(?!=)"
            for names in re.findall(targets, code):
                assigned += _names(names.split())
            assigned += re.findall(rf"^(?:def|fn) ({_NAME})", code)
        parts = [f"{name} = {UNKNOWN}" for name in dict.fromkeys(assigned)]
        if self._all[first].keyword == "return":
            return f"return {UNKNOWN}"
        if any("return" in each.words for each in self._all[first : last + 1]):
            parts.append(f"if {UNKNOWN} {{ return {UNKNOWN} }}")
        return "; ".join(parts) or UNKNOWN

    def _replace(
        self,
        first: int,
        last: int,
        code: str,
        names: bool = False,
        like: Statement | None = None,
    ) -> Repair:
        """`like` is the statement whose indentation the code takes."""
        text, own = self._source.text, self._all[first]
        start, end = text.rfind("\n", 0, own.start) + 1, self._all[last].end
        model = (like or self._model(first, last)).start
        margin = text[text.rfind("\n", 0, model) + 1 : model]
        line_ends = "\n" * (text.count("\n", start, end) - code.count("\n"))
        file, line, _, end_line, _ = self._source.span(own.start, end)
        replaced = self._all[first : last + 1] if names else ()
        words = {word for each in replaced for word in each.words}

        def explains(finding: Diagnostic) -> bool:
            """Of an unknown value, neither the length nor the methods are known."""
            if finding.code == "K203":
                return not words.isdisjoint(re.findall(r"\.(\w+)\(", finding.source))
            return finding.code == "K103" and "=" in code

        return Repair(
            text[:start] + margin + code + line_ends + text[end:],
            Span(file, line, 1, end_line + 1, 1),
            frozenset(name for each in replaced for name in _defined_by(each)),
            explains,
        )

    def _model(self, first: int, last: int) -> Statement:
        """Itself, unless it starts a block and the next statement fits no level."""
        own, following = self._all[first], self._all[min(last + 1, len(self._all) - 1)]
        above: int | None = first
        while above is not None and self._all[above].indent > following.indent:
            above = self._parent(above)
        fits = above is not None and self._all[above].indent == following.indent
        is_less = following.indent < own.indent and not following.is_marker
        return following if is_less and not fits else own

    def _parent(self, at: int) -> int | None:
        for number in reversed(range(at)):
            if self._all[number].is_marker:
                break
            if self._all[number].indent < self._all[at].indent:
                return number
        return None

    def _end_of_block(self, at: int, indent: int | None = None) -> int:
        """The last statement of those after it that are indented further."""
        indent = self._all[at].indent if indent is None else indent
        while at + 1 < len(self._all) and self._all[at + 1].indent > indent:
            at += 1
        return at


def _names(words: list[str]) -> list[str]:
    """Those that do not stand where a type or a default does."""
    found = (
        w for before, w in zip(["", *words], words) if before not in (":", "=", "->")
    )
    return [*dict.fromkeys(w for w in found if w.isidentifier() and w not in KEYWORDS)]


def _defined_by(statement: Statement) -> list[str]:
    """Such as `m` and `key` in `m.key = ...`, or `f` in `function f(a):`."""
    words = statement.words
    end = next((n for n, word in enumerate(words) if word in ("=", "(")), len(words))
    return [word.strip("\"'") for word in words[:end]]


def finished(before: str, rest_of_line: str, later: str) -> Iterator[str]:
    """Texts in which the statement that `before` ends in may parse, the likeliest first."""
    *_, own = statements_of(before) or [Statement(0, [UNKNOWN])]
    word = own.words[-1]
    is_open = word[0] in "\"'" and (len(word) == 1 or word[-1] != word[0])
    brace = "}" * (is_open and word.rfind("{") > word.rfind("}"))
    yield before + brace * ("}" not in rest_of_line) + rest_of_line + later
    closed = before + (brace + word[0]) * is_open + own.closers
    endings = (":", f": {UNKNOWN}", " {") if own.is_header else ("", f" -> {UNKNOWN}")
    words = [word for each in statements_of(closed + later) for word in each.words]
    blocks = "\n}" * (words.count("{") - words.count("}"))
    yield from (closed + ending + later + blocks for ending in endings)
