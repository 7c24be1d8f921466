"""Reads almost-JSON, where that takes no guess.

json-repair also closes what was cut off, invents values, and drops parts of strings. So
it is shown only the brackets and punctuation, with a number in the place of each scalar,
and its result counts only if it differs from them in nothing but commas.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

MAX_DEPTH = 100
COMMENT = r"(?://|\#)[^\n]*+|/\*(?:[^*/]|\*(?!/)|/(?!\*))*+\*/"
# Quotes around a word in mid-sentence, and apostrophes, do not end a string.
STRING = r"""
    "(?:[^"\\]|\\.|(?<=\w\ )"\w[^"\\\n:]*+"(?!,\s*"))*+"
  | '(?:[^'\\]|\\.|(?<=\w)'(?=\w))*+'
  | “[^“”]*+” | ‘(?:[^‘’]|(?<=\w)’(?=\w))*+’
"""
_TOKEN = re.compile(
    rf"""(?:\s|{COMMENT})*+(?:
        (?P<mark>[{{}}\[\],:])
      | (?P<string>{STRING})(?![\w"'])
      | (?P<word>(?:(?!```|/\*|\s[#'“]|(?<!:)//)[^{{}}\[\],:"\n])++)
    )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE_OR_QUOTE = re.compile(r'\\.|"', re.DOTALL)
_AS_IN_JSON = {'"': '\\"', "\\'": "'"}
_CONSTANTS = ("true", "false", "null")
_KEY = re.compile(r"[\w$][\w$ -]*")
_WORDS = re.compile(r"[^\W\d_][\w -]*")
_STAND_INS = re.compile(
    "none|nil|nan|inf|infinity|undefined|etc|str|string|text|int|integer|float|number"
    "|bool|boolean|any|value",
    re.IGNORECASE,
)
"""Bare words that stand for a value which is not there, as in a template."""


class Token(NamedTuple):
    kind: str
    text: str


def tokens_from(text: str, start: int) -> tuple[list[Token], int | None]:
    """The tokens from an opening bracket, and where it closes, if it does."""
    tokens, depth = [], 0
    while depth <= MAX_DEPTH and (found := _TOKEN.match(text, start)):
        kind, start = str(found.lastgroup), found.end()
        tokens.append(Token(kind, found[kind].strip()))
        depth += (found["mark"] in ("{", "[")) - (found["mark"] in ("}", "]"))
        if depth == 0:
            return tokens, start
    return tokens, None


def repaired(tokens: list[Token], decoder: json.JSONDecoder, bare_text: bool) -> Any:
    """The value, or a ValueError. With `bare_text`, a value may be words in no quotes."""
    scalars: dict[str, str] = {}
    outline = []
    for token, following in zip(tokens, [*tokens[1:], tokens[0]]):
        if token.kind == "mark":
            if following.text == "," and token.text not in "}]":
                raise ValueError("a value is missing")
            outline.append(token.text)
        else:
            outline.append(f'"{len(scalars)}"')
            is_key = following.text == ":"
            scalars[outline[-1]] = _as_json(token, is_key, bare_text)
    import json_repair

    structure = json_repair.loads("".join(outline).replace('""', '" "'))
    written = list(_marks(structure))
    if [m for m in written if m != ","] != [m for m in outline if m != ","]:
        raise ValueError("the repair took a guess")
    return decoder.decode("".join(scalars.get(mark, mark) for mark in written))


def _marks(structure: Any) -> Iterator[str]:
    return (found[0] for found in re.finditer(r'"\d*"|\S', json.dumps(structure)))


def _as_json(token: Token, is_key: bool, bare_text: bool) -> str:
    text = token.text
    if token.kind == "string":
        inner = _ESCAPE_OR_QUOTE.sub(lambda m: _AS_IN_JSON.get(m[0], m[0]), text[1:-1])
        return f'"{inner}"'
    if is_key:
        if _KEY.fullmatch(text):
            return json.dumps(text)
    elif text == "None":
        return "null"
    elif text.lower() in _CONSTANTS:
        return text.lower()
    elif number := re.fullmatch(r"\+?(-?)(\d*)(\.\d+)?([eE][-+]?\d+)?", text):
        if number[2] or number[3]:
            return f"{number[1]}{number[2] or 0}{number[3] or ''}{number[4] or ''}"
    elif bare_text and _WORDS.fullmatch(text) and not _STAND_INS.fullmatch(text):
        return json.dumps(text)
    raise ValueError(f"{text} is no value")
