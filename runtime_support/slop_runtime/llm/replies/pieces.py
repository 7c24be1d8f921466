"""Finds each piece of JSON in a reply, and settles which of them is the answer."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import Any, NamedTuple

from slop_runtime.base.errors import ScriptError
from slop_runtime.llm.reading import RepeatedKey
from slop_runtime.llm.replies import syntax

MAX_PIECES = 5000
"""Brackets tried in one reply, which keeps a reply made of them quick to refuse."""
NO_JSON = "it holds no complete, valid JSON"
_LOOK = 120

_START = re.compile(r"\{(?!\{)|\[|```[\w-]*+\s*+(?=[^\s{\[])")
_SCALAR_END = re.compile(r"\s*```")
_MEANT_AS_JSON = re.compile(
    rf"""\{{(?:\s|{syntax.COMMENT})*+(?:(?:{syntax.STRING}|[\w$-]++)\s*+[:=]|["'][^\n]*+\s*+\Z|\Z)
      | \[(?![-\d., ]++\))(?:\s|{syntax.COMMENT})*+
        (?:[{{\[]|(?:{syntax.STRING})\s*+[,\]"]|[-\d.]++\s*+(?:,|\Z)|["'][^\n]*+\s*+\Z)""",
    re.VERBOSE | re.DOTALL,
)
_FENCE_BEFORE = re.compile(rf"```[ \t]*([\w-]*)(?:\s|{syntax.COMMENT})*+\Z")
_OWN_LINE = re.compile(r"(?:\A|\n)[\s`*{]*+\Z|>\s*+\Z")
_LINE_END = re.compile(r"[ \t\r`*.;}]*+(?:\n|\Z|<|//)")
_INTRODUCTION = re.compile(r"(?:[:=]|\b(?:is|are))[\s`*]*+\Z")
_EXAMPLE = re.compile(
    r"(?i)\b(?:example|e\.g|format|template|would|could|such as)\b[^\n]*+\s*+```[^`]*+\Z"
)
_ONLY_AN_EXAMPLE = re.compile(
    r"(?i)\b(?:for (?:example|instance)|e\.g|something like|would look like(?: this)?)"
    r"[\s.,:*]*+(?:```[\w-]*+\s*+|`)?\Z"
)
_KEY_BEFORE = re.compile(r"""(?:\A|[,\n])\s*+["'][^"'\n]++["']\s*+:\s*+\Z""")
_REST_AFTER = re.compile(r"""\s*+,\s*+(?:["'][^"'\n]++["']\s*+:|[^{\[\n]*[}\]])""")


class Setting(Enum):
    JSON_FENCE = auto()
    OTHER_FENCE = auto()
    APART = auto()
    """On lines of its own, or in a fence that names no language."""
    INTRODUCED = auto()
    """In a sentence, after a colon, "is" or "are"."""
    MENTIONED = auto()


class TwoReadings(ScriptError):
    def __init__(self) -> None:
        super().__init__("it can be read in two ways, so give one answer only")


class Piece(NamedTuple):
    text: str
    before: str
    """The last of the text in front of it."""
    place: Setting
    value: Any = None
    fault: ScriptError | None = None
    """Why it has no value."""
    is_cut_off: bool = False

    @property
    def in_sentence(self) -> bool:
        return self.place in (Setting.INTRODUCED, Setting.MENTIONED)

    @property
    def is_example(self) -> bool:
        return bool(_ONLY_AN_EXAMPLE.search(self.before))

    def may_hold(self, names: Iterable[str]) -> bool:
        """Whether one of the names is written in it as a key, or might have come next."""
        keys = "|".join(map(re.escape, names))
        written = re.search(rf"""(?i)(?<!\w)(?:{keys})["'”’]?\s*[:=]""", self.text)
        return bool(written) or (self.is_cut_off and self.text[0] == "{")


def pieces_of(reply: str, decoder: json.JSONDecoder, bare_text: bool) -> list[Piece]:
    """The outermost values, and the broken ones, since no part may pass for the whole."""
    pieces = list(_scan(reply, decoder, bare_text))
    for index, piece in reversed(list(enumerate(pieces))):
        if piece.place is Setting.JSON_FENCE and not _EXAMPLE.search(piece.before):
            # What was only quoted on the way to a `json` fence is no answer.
            firm = (Setting.JSON_FENCE, Setting.APART)
            return [p for p in pieces[:index] if p.place in firm] + pieces[index:]
    return pieces


def _scan(reply: str, decoder: json.JSONDecoder, bare_text: bool) -> Iterator[Piece]:
    at = 0
    for _ in range(MAX_PIECES):
        found = _START.search(reply, at)
        if found is None:
            return
        start, at = found.start(), found.end()
        if found[0][0] == "`":
            with suppress(ValueError):
                value, end = decoder.raw_decode(reply, at)
                if _SCALAR_END.match(reply, end):
                    yield _placed(reply, at, end)._replace(value=value)
                    at = end
        elif piece := _piece_at(reply, start, decoder, bare_text):
            yield piece
            at = start + len(piece.text)
    raise ScriptError(NO_JSON)


def _piece_at(
    reply: str, start: int, decoder: json.JSONDecoder, bare_text: bool
) -> Piece | None:
    """None where the bracket is only prose."""
    try:
        value, end = decoder.raw_decode(reply, start)
    except (ValueError, RecursionError):
        return _messy_piece_at(reply, start, decoder, bare_text)
    return _holding(value, reply, start, end)


def _messy_piece_at(
    reply: str, start: int, decoder: json.JSONDecoder, bare_text: bool
) -> Piece | None:
    tokens, end = syntax.tokens_from(reply, start)
    is_meant = bool(_MEANT_AS_JSON.match(reply, start))
    if end is None:
        if not is_meant:
            return None
        fence = reply.find("\n```", start)
        piece = _placed(reply, start, len(reply) if fence < 0 else fence)
        return piece._replace(fault=ScriptError(NO_JSON), is_cut_off=True)
    piece = _placed(reply, start, end)
    # Words in square brackets are mostly a link or an aside.
    is_list = "," in piece.text and not piece.in_sentence
    try:
        value = syntax.repaired(tokens, decoder, bare_text and (is_meant or is_list))
    except RepeatedKey:
        return piece._replace(fault=TwoReadings())
    except (ValueError, RecursionError):
        holds_a_map = piece.text[0] == "{" and "{" in piece.text[1:]
        broken = piece._replace(fault=ScriptError(NO_JSON))
        return broken if is_meant or holds_a_map else None
    return _holding(value, reply, start, end)


def _holding(value: Any, reply: str, start: int, end: int) -> Piece:
    piece = _placed(reply, start, end)
    if _KEY_BEFORE.search(piece.before) or _REST_AFTER.match(reply, end):
        return piece._replace(fault=ScriptError(NO_JSON))  # A bracket went missing.
    return piece._replace(value=value)


def _placed(reply: str, start: int, end: int) -> Piece:
    before = reply[max(start - _LOOK, 0) : start]
    if fence := _FENCE_BEFORE.search(before):
        is_json = fence[1].lower().startswith("json")
        named = Setting.JSON_FENCE if is_json else Setting.OTHER_FENCE
        place = named if fence[1] else Setting.APART
    elif _OWN_LINE.search(before) and _LINE_END.match(reply, end):
        place = Setting.APART
    else:
        place = (
            Setting.INTRODUCED if _INTRODUCTION.search(before) else Setting.MENTIONED
        )
    return Piece(reply[start:end], before, place)


def one_reading(rivals: list[Piece], fit: Callable[[Any], Any]) -> Any:
    """The value on which the pieces agree. `fit` gives it, or raises a ScriptError.

    A piece that does not fit is still a reading, as it may be the model's last word.
    Only one that a sentence quotes ahead of an answer set apart, like a template, is not.
    """
    values: dict[str, Any] = {}
    faults: list[ScriptError] = []
    answered = False
    for piece in reversed(rivals):
        try:
            if piece.fault:
                raise piece.fault
            value = fit(piece.value)
        except ScriptError as fault:
            faults += [] if answered and piece.in_sentence else [fault]
        else:
            values[json.dumps(value, sort_keys=True)] = value  # `True == 1` in Python.
            answered |= not piece.in_sentence
    if not values:
        raise faults[0] if faults else ScriptError(NO_JSON)
    if faults or len(values) > 1:
        raise TwoReadings
    return values.popitem()[1]


def only_value(text: str, decoder: json.JSONDecoder) -> Any:
    """The value of a text that is one piece and nothing else, or a ScriptError."""
    text = text.strip()
    whole = [p for p in pieces_of(text, decoder, False) if p.text == text]
    return one_reading(whole, lambda value: value)
