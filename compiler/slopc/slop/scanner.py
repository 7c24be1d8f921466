"""Cuts source text into tokens and comments, and pairs the brackets."""

import math
import re
from typing import NoReturn

from slopc.slop.hyphens import LETTER, LETTER_OR_DIGIT, hyphenated_word
from slopc.slop.syntax import Source, Token
from slopc.source.diagnostics import code_point, fail, quoted
from slopc.source.ranges import Comment
from slopc.source.size_limits import MAX_BLOCK_DEPTH, MAX_BRACKET_DEPTH

TAB_WIDTH = 4
MAX_DIGITS = 1_000
SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
OPENERS = {"LPAR": ")", "LSQB": "]", "OPTIONAL_LSQB": "]", "LBRACE": "}"}
CLOSERS = frozenset({"RPAR", "RSQB", "RBRACE"})

KEYWORDS = {
    word: word.upper()
    for word in (
        "if elif else for in with while def try catch "
        "emit return stop break continue and or not"
    ).split()
} | dict.fromkeys(("true", "false", "none"), "CONSTANT")

_SYMBOLS = {
    "(": "LPAR",
    ")": "RPAR",
    "[": "LSQB",
    "]": "RSQB",
    "{": "LBRACE",
    "}": "RBRACE",
    ",": "COMMA",
    ":": "COLON",
    ";": "SEMICOLON",
    "=": "EQUAL",
    "|": "VBAR",
    "->": "ARROW",
    "+": "PLUS",
    "-": "MINUS",
    "**": "POWER",
    ".": "DOT",
    "?.": "OPTIONAL_DOT",
    "?[": "OPTIONAL_LSQB",
    "?": "QMARK",
    "...": "ELLIPSIS",
    **dict.fromkeys(("*", "/", "%"), "MULTIPLY"),
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), "COMPARE"),
    **dict.fromkeys(("+=", "-=", "*=", "/=", "%=", "**="), "UPDATE"),
}

TOKEN = re.compile(
    r"""(?:[ \t\f]|\\\n)*+(?:""" f"(?P<word>{LETTER}{LETTER_OR_DIGIT}*)" r"""
    | (?P<marker>^(?:===.*|---+[ \t]*(?=\#|$)))
    | (?P<comment>(?:\#|//).*)
    | (?P<symbol>\.\.\.|\?[.\[]|->|\*\*=?|[-+*/%=<>!]=|[-+*/%=<>()\[\]{},:;|.?])
    | (?P<newline>\n)
    | (?P<string>"{3}(?:[^"\\]|\\[\s\S]|"(?!""))*+"{3}|'{3}(?:[^'\\]|\\[\s\S]|'(?!''))*+'{3}
        |"(?!"")(?:[^"\\\n]|\\.)*+"|'(?!'')(?:[^'\\\n]|\\.)*+')
    | (?P<number>[0-9](?:[0-9A-Za-z_]|\.[0-9]|(?<=[0-9][eE])[-+][0-9])*+)
    | (?P<other>.|\Z))""",
    re.VERBOSE | re.MULTILINE,
)
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_NUMBER = re.compile(rf"{_DIGITS}(\.{_DIGITS})?([eE][-+]?[0-9]+)?")
_DURATION_PART = rf"({_DIGITS}(?:\.{_DIGITS})?)(ms|s|m|h)"

_CHARACTER_HINTS = {
    "&": "write `and`",
    "!": "write `not`",
    "^": "write `**` for a power",
    "`": "strings take straight quotes, \" or '",
    "\\": "a backslash continues a line only as its last character",
    **dict.fromkeys("“”„‘’‚«»", "replace curly quotes with straight ones, \" or '"),
    **dict.fromkeys("–—−", "replace the dash with a plain `-`"),
    "→": "write `->`",
    "…": "write `...`",
}


def scan(source: Source) -> tuple[list[Token], list[Comment]]:
    """The tokens, of which the last is END, and the comments."""
    _refuse_non_text(source)
    text = source.text
    tokens: list[Token] = []
    comments: list[Comment] = []
    openers: list[int] = []
    position = 0
    line_start: int | None = 0  # None once the line has a token or a comment

    while True:
        found = TOKEN.match(text, position)
        assert found and found.lastgroup
        kind, piece, position = found.lastgroup, found[found.lastgroup], found.end()
        start = position - len(piece)
        if kind == "newline":
            if line_start is not None:
                comments.append(Comment(None, start, source.span(start)))
            line_start = position
            continue
        if kind == "comment":
            comments.append(_comment(piece, start, source, line_start is None))
            line_start = None
            continue

        token = Token(kind.upper(), piece, start, source)
        if kind == "word":
            if text.startswith("-", position):
                token.text = hyphenated_word(token, tokens, openers, KEYWORDS) or piece
            _read_word(token)
        elif kind == "symbol":
            token.type = _SYMBOLS[piece]
            _pair_bracket(token, tokens, openers)
        elif kind == "number":
            _read_number(token)
        elif kind == "marker":
            token.text = piece.partition("#")[0].rstrip()
            _refuse_unclosed(tokens, openers)
        elif kind == "other" and piece:
            _refuse_character(source, start)
        elif kind == "other":
            _refuse_unclosed(tokens, openers)
            token.type, token.indent = "END", 0
            return [*tokens, token], comments

        if line_start is not None:
            token.indent = len(text[line_start:start].expandtabs(TAB_WIDTH))
            line_start = None
        tokens.append(token)
        position = token.end


def _comment(piece: str, start: int, source: Source, trailing: bool) -> Comment:
    span = source.span(start, start + len(piece))
    if piece[0] == "#":
        return Comment(piece[1:].rstrip(), start, span, trailing)
    if trailing:
        hint = "`/` already divides whole numbers, and a comment starts with `#`"
        fail("S101", "there is no `//` operator", span, hint)
    return Comment(piece[2:].rstrip(), start, span)


def _read_word(token: Token) -> None:
    word = token.text
    token.type = KEYWORDS.get(word, "NAME")
    if word in ("true", "false"):
        token.value = word == "true"
    elif not word.isascii():
        _check_word(token)


def _check_word(token: Token) -> None:
    for index, character in enumerate(token.text.replace("-", "_")):
        if not (f"_{character}" if index else character).isidentifier():
            _refuse_character(token.source, token.offset + index)


def _read_number(token: Token) -> None:
    text = token.text
    if len(text) > MAX_DIGITS:
        fail("S103", f"a number may have at most {MAX_DIGITS:,} digits", token.span)
    value: float
    if number := _NUMBER.fullmatch(text):
        value = float(text) if number[1] or number[2] else int(text)
    elif re.fullmatch(f"(?:{_DURATION_PART})+", text):
        parts = re.findall(_DURATION_PART, text)
        value = round(sum(float(count) * SECONDS[unit] for count, unit in parts), 9)
        token.type = "DURATION"
        value = int(value) if value < 2**53 and value.is_integer() else value
    else:
        hint = "numbers look like 42, 1_000, 2.5 or 1e3, and durations like 30s or 5m"
        fail("S103", f"{quoted(text)} is not a number", token.span, hint)
    if value == math.inf:
        fail("S103", f"{quoted(text)} is too large for a float", token.span)
    token.value = value


def _pair_bracket(token: Token, tokens: list[Token], openers: list[int]) -> None:
    if token.type in OPENERS:
        openers.append(len(tokens))
        # Braces may yet turn out to be blocks, so the exact limits come with the layout.
        if len(openers) > 2 * (MAX_BRACKET_DEPTH + MAX_BLOCK_DEPTH):
            message = f"brackets and blocks nest at most {MAX_BRACKET_DEPTH} deep"
            fail("S107", message, token.span)
    elif token.type in CLOSERS:
        if not openers:
            fail("S104", f"this `{token.text}` closes nothing", token.span)
        opener = tokens[openers[-1]]
        wanted = OPENERS[opener.type]
        if token.text != wanted:
            outer = (OPENERS[tokens[index].type] for index in openers)
            if token.text in outer:
                _refuse_unclosed(tokens, openers)
            hint = f"the `{opener.text}` on line {opener.span.line} is still open"
            fail("S104", f"expected `{wanted}`, found `{token.text}`", token.span, hint)
        opener.partner = len(tokens)
        openers.pop()


def _refuse_unclosed(tokens: list[Token], openers: list[int]) -> None:
    if openers:
        opener = tokens[openers[-1]]
        hint = f"add the missing `{OPENERS[opener.type]}`"
        fail("S104", f"this `{opener.text}` is never closed", opener.span, hint)


def _refuse_non_text(source: Source) -> None:
    """NUL and lone surrogates are refused even in strings and comments."""
    offset = source.text.find("\0")
    try:
        source.text.encode()
    except UnicodeEncodeError as problem:
        offset = problem.start
    if offset >= 0:
        message = f"the character U+{ord(source.text[offset]):04X} is not text"
        fail("S101", message, source.span(offset), "save the file as UTF-8")


def _refuse_character(source: Source, offset: int) -> NoReturn:
    character, span = source.text[offset], source.span(offset)
    if character in "\"'":
        if source.text.startswith(character * 3, offset):
            hint = f"add the closing {character * 3}"
        else:
            hint = (
                f"add the closing {character}, or use triple quotes for several lines"
            )
        fail("S102", "this string is never closed", span, hint)
    described = code_point(character)
    if not character.isprintable():
        advice = "replace it with a plain space" if character.isspace() else "delete it"
        fail("S101", f"unexpected invisible character {described}", span, advice)
    shown = f"`{character}`" if character.isascii() else f"`{character}`, {described}"
    fail("S101", f"unexpected character {shown}", span, _CHARACTER_HINTS.get(character))
