"""Says what is wrong with text that does not parse, in SLANG's own words."""

from collections.abc import Collection, Mapping

from slopc.source.diagnostics import (
    Diagnostic,
    code_point,
    did_you_mean,
    error,
    quoted,
    suggest,
)
from slopc.source.ranges import SourceText, Span

OPERATIONS = ("stake", "await", "commit", "escalate", "when", "repeat", "let", "set")
SETTINGS = ("role", "model", "tools", "retry")
FLOW_ITEMS = ("agent", "import", "converge", "budget", "deliver", "expect")
_BUDGET_KINDS = ("tokens", "rounds", "time")
_CLASSES = {
    "NAME": "a name",
    "STRING": "a string in double quotes",
    "NUMBER": "a number",
    "ADDRESS": "an agent such as `@Writer`",
}
_CONTINUATIONS = (".", "&&", "||", "contains")
"""What could always have gone on from an expression, and is never worth suggesting."""
_NO_ARITHMETIC = "SLANG has no arithmetic and no negative numbers"
_STRAY_HINTS = {
    "#": "a comment starts with `--`",
    "/": "a comment starts with `--`, and SLANG has no arithmetic",
    "'": 'a string is written in double quotes: "..."',
    "`": "remove any Markdown fence; a string is written in double quotes",
    **dict.fromkeys("—–", "an editor may have put this in place of `--`"),
    "→": "write `->`",
    "←": "write `<-`",
    "\u00a0": "replace it with a plain space",
    ";": "operations need nothing between them",
    "!": "SLANG has no negation: write `x == false`, or use `else`",
    "&": suggest("&", "&&"),
    "|": suggest("|", "||"),
    "+": _NO_ARITHMETIC,
    "-": _NO_ARITHMETIC,
    "%": _NO_ARITHMETIC,
}
_CURLY_QUOTES = "“”„‟‘’‚‛«»"
_MISPLACED = {
    "output": "`output:` comes last in a stake, after the recipients and any `if`",
    "if": "`if` follows a stake, commit or escalate; a block starts with `when`",
    "while": "a loop is written `repeat until condition { ... }`",
    "and": suggest("and", "&&"),
    "or": suggest("or", "||"),
    "=": "a comparison is `==`, and an assignment starts with `let` or `set`",
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), "comparisons do not chain"),
    **dict.fromkeys(SETTINGS, "a setting is `name: value`, directly in an agent"),
    **dict.fromkeys(FLOW_ITEMS, "that belongs directly in the flow; is a `}` missing?"),
}


def stray_character(source: SourceText, offset: int) -> Diagnostic:
    text, span = source.text, source.span(offset)
    character = text[offset]
    if character == '"':
        curly = any(quote in text[offset:].partition("\n")[0] for quote in "“”")
        hint = 'a curly quote does not close it: use a straight `"`' if curly else None
        return error("L100", "this string is never closed", span, hint)
    if character == "@":
        return error("L102", "`@` must be followed by the name of an agent", span)
    if character in _CURLY_QUOTES:
        message = f"`{character}` is a curly quote, as word processors insert"
        return error("L101", message, span, 'use a straight double quote: `"`')
    is_plain = character.isascii() and character.isprintable()
    shown = f"`{character}`" if is_plain else code_point(character)
    hint = _STRAY_HINTS.get(character)
    if character.isalnum():
        hint = "a name holds only the letters A to Z, digits and `_`"
    return error("L101", f"unexpected character {shown}", span, hint)


def unexpected(
    word: str | None, span: Span, accepted: Collection[str], spelling: Mapping[str, str]
) -> Diagnostic:
    """`word` is None at the end of the file. `spelling` has each fixed terminal's text."""
    found = "the end of the file" if word is None else _shown(word)
    hint = None
    if word and word.isalpha() and word in spelling.values() and "NAME" in accepted:
        hint = f"`{word}` is a reserved word"
    in_block = "RBRACE" in accepted and ("STAKE" in accepted or "AGENT" in accepted)
    if word is None and in_block:
        return error("P201", f"expected `}}`, found {found}", span)
    if "TRUE" in accepted:
        hint = _MISPLACED.get(word or "", hint) if in_block else hint
        return error("P202", f"expected an expression, found {found}", span, hint)
    choices: tuple[str, ...]
    if "STAKE" in accepted:
        code, what, choices = "P203", "an operation", OPERATIONS
        hint = _MISPLACED.get(word or "") or _closest(word, OPERATIONS + SETTINGS)
        if hint is None and word and word.isidentifier():
            hint = "an assignment starts with `let` or `set`, and a model call with `stake`"
    elif "AGENT" in accepted:
        code, what, choices = "P204", "a part of a flow", FLOW_ITEMS
        hint = _closest(word, choices)
        if word in OPERATIONS + SETTINGS:
            hint = f"`{word}` belongs inside an agent"
    elif "TOKENS" in accepted:
        code, what, choices = "P205", "a kind of budget", _BUDGET_KINDS
        hint = _closest(word, choices)
    else:
        words = [spelling[name] for name in accepted if name in spelling]
        wanted = [
            *sorted(_CLASSES[name] for name in accepted if name in _CLASSES),
            *sorted(f"`{each}`" for each in words if each not in _CONTINUATIONS),
        ]
        message = f"expected {' or '.join(wanted)}, found {found}"
        return error("P201", message, span, hint or _closest(word, words))
    message = f"expected {what} ({', '.join(choices)}), found {found}"
    return error(code, message, span, hint)


def _closest(word: str | None, choices: Collection[str]) -> str | None:
    if word is None or not word.isidentifier():
        return None
    return did_you_mean(word.lower(), choices)


def _shown(word: str) -> str:
    return "a string" if word.startswith('"') else quoted(word)
