"""Completion and signature help. The unfinished statement is finished, and then read."""

import re
from typing import NamedTuple

from slop_runtime.schemas.shapes import TYPE_WORDS
from slopc import pipeline
from slopc.lsp import library, meanings
from slopc.lsp.reading import Place, Reading
from slopc.lsp.workspace import Workspace
from slopc.slop.spelling import label, string
from slopc.source.ranges import Span
from slopc.source.symbols import PROBE, Symbol

MAX_CALL_LENGTH = 5_000
_PIECE = re.compile(
    r'"""[\s\S]*?(?:"""|\Z)|"(?:[^"\\\n]|\\.)*"?|(?<!\w)\'(?:[^\'\\\n]|\\.)*\'?'
    r"|#.*|--\s.*|[\w-]+|\S"
)


_BAR = re.compile(r"(?P<lambda>[(,:=]\s*\|[\w, ]*)?\|\s*([\w-]+\.)?$")


_HYPHENATED = r"\w+(-\w*)+$"


class Completions(NamedTuple):
    """Each text would take the place of `span`."""

    span: Span
    texts: list[tuple[str, Symbol]]


class OpenCall(NamedTuple):
    """A call in whose brackets the cursor stands."""

    callee: Symbol
    active: int | None
    """The parameter that is being given."""
    named: set[str]
    expects_name: bool


def _probed(
    workspace: Workspace, path: str, place: Place, typed: str = r"\w+$"
) -> tuple[Reading, Span]:
    """A reading with `PROBE` for the word at the cursor, and the span of that word."""
    source = workspace.reading(path).source
    offset, text = source.offset(Span(path, *place)), source.text
    line_start = text.rfind("\n", 0, offset) + 1
    start = line_start + len(re.sub(typed, "", text[line_start:offset]))
    rest, line_end, later = text[offset:].partition("\n")
    rest = re.sub(r"^\w+", "", rest)
    word = Span(path, place[0], start - line_start + 1, 0, offset - line_start + 1)
    finished = pipeline.front_end(path).finished
    tried = []
    for each in finished(text[:start] + PROBE, rest, line_end + later):
        reading = workspace.reading_with(path, {path: each})
        if reading.index.in_reach is not None or not reading.is_left_out(word[1:3]):
            return reading, word
        tried.append(reading)
    return max(tried, key=lambda reading: len(reading.index.mentions)), word


def completions(workspace: Workspace, path: str, place: Place) -> Completions:
    written = workspace.reading(path)
    before = written.source.text[: written.source.offset(Span(path, *place))]
    if meanings.is_script(written):
        # `a.b-c` may be one name that is being typed, or a subtraction.
        if word := re.search(_HYPHENATED, before[-200:]):
            span, texts = _at_probe(*_probed(workspace, path, place, _HYPHENATED))
            if texts := [each for each in texts if each[0].startswith(word[0])]:
                return Completions(span, texts)
    found = _at_probe(*_probed(workspace, path, place))
    section = re.findall(r"(?m)^===\W*(\w+)", before)[-1:]
    if {"SERVICES", "INPUT", "OUTPUT"}.intersection(section) and not found.texts:
        named = {
            each.name: each for each in written.mentions.values() if each.kind == "type"
        }
        words = ((word, Symbol(word, "type")) for word in (*TYPE_WORDS, "enum"))
        is_type = re.search(r"[:=>(]\s*\w*$", before.rpartition("\n")[2])
        return Completions(found.span, [*named.items(), *words] if is_type else [])
    return found


def _at_probe(reading: Reading, word: Span) -> Completions:
    place, known = word[1:3], reading.index.in_reach
    before = reading.source.text[: reading.source.offset(word)]
    keywords = [Symbol(k, "keyword") for k in pipeline.front_end(reading.path).KEYWORDS]
    if not meanings.is_script(reading):
        is_free = before[-1:] not in "@." and not before.rpartition("\n")[2].strip()
        found = [*(known or ()), *(keywords if is_free else ())]
        return Completions(word, [(each.name, each) for each in found])
    is_quoted = before.endswith(('"', "'"))
    members = meanings.enum_members_at(reading, (place[0], place[1] - is_quoted))
    texts: list[tuple[str, Symbol]] = []
    call = _open_call(reading, word)
    if call and call.active is not None:
        members += call.callee.members[call.active].members
    if before.endswith("."):
        found = known or meanings.members_at(reading, place) or []
        is_code = known is not None or reading.nodes.get(place)
        plain = (each for each in found if is_code and label(each.name) == each.name)
        return Completions(word, [(e.name, meanings.typed(reading, e)) for e in plain])
    texts += ((m.name if is_quoted else string(m.name), m) for m in members)
    if call and call.expects_name:
        free = (
            each
            for each in call.callee.members
            if each.name not in {*call.named, PROBE}
        )
        texts += ((f"{label(e.name)}: ", e) for e in free if "..." not in e.detail)
    if known is not None:
        own = {each.name: meanings.typed(reading, each) for each in known}
        others = (each for name, each in library.names().items() if name not in own)
        texts += ((each.name, each) for each in (*own.values(), *others, *keywords))
    return Completions(word, texts)


def signature(workspace: Workspace, path: str, place: Place) -> OpenCall | None:
    reading = workspace.reading(path)
    if not reading.errors:
        return _open_call(reading, Span(path, *place))
    return _open_call(*_probed(workspace, path, place))


def _open_call(reading: Reading, cursor: Span) -> OpenCall | None:
    """The innermost. Where the text has no call, its brackets and commas still tell."""
    source, end = reading.source, reading.source.offset(cursor)
    opened: list[tuple[re.Match[str] | None, list[list[str]]]] = []
    previous = None
    for piece in _PIECE.finditer(source.text, 0, end):
        if piece[0][0] == "#" and piece.end() < end:
            continue
        if piece[0] in "([{":
            opened.append((previous if piece[0] == "(" else None, [[]]))
        elif piece[0] in ")]}":
            del opened[-1:]
        elif opened and piece[0] == ",":
            opened[-1][1].append([])
        elif opened:
            opened[-1][1][-1].append(piece[0])
        previous = piece
    for name, arguments in reversed(opened):
        if name is None or end - name.end() > MAX_CALL_LENGTH:
            continue
        meaning = meanings.meaning_at(reading, source.span(name.end() - 1)[1:3])
        if meaning and meaning[1].kind in ("function", "method"):
            callee, before = meaning[1], source.text[: name.start()]
            bar = _BAR.search(before[-200:])
            is_piped = bar is not None and not bar["lambda"]
            given = (callee is library.methods().get(callee.name)) + is_piped
            call = _with_arguments(callee, arguments, given)
            is_inner = arguments is not opened[-1][1]
            return call._replace(expects_name=False) if is_inner else call
    return None


def _with_arguments(callee: Symbol, arguments: list[list[str]], given: int) -> OpenCall:
    """`given` is the number of arguments that stand before the brackets."""
    names = [each.name for each in callee.members]
    labels = [words[0] if words[1:2] == [":"] else None for words in arguments]
    named = {*filter(None, labels)}
    active: int | None = given + len(arguments) - 1
    if labels[-1] or named:
        active = names.index(labels[-1]) if labels[-1] in names else None
    elif active is not None and active >= len(names):
        is_open = names and callee.members[-1].detail.endswith("...")
        active = len(names) - 1 if is_open else None
    taken = names[: given + labels[:-1].count(None)]
    return OpenCall(callee, active, named.union(taken), not arguments[-1])
