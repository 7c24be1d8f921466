"""Hints for a syntax error that the words before it explain."""

from collections.abc import Sequence

from slopc.slang.syntax_errors import OPERATIONS
from slopc.source.diagnostics import rewording, suggest
from slopc.source.spelling import is_slip

_AWAIT = "an await names its sender: `await {} <- @Agent`, or `<- @any`"
_NESTED = "nest the next test: `else { when condition { ... } }`"
_NEGATION = "SLANG has no negation: write `x == false`, or use `else`"
_LOOP = "a loop is written `repeat until condition { ... }`"
_STATEMENTS = {
    **dict.fromkeys(("elif", "elsif", "elseif"), _NESTED),
    **dict.fromkeys(("for", "loop", "do"), _LOOP),
    **dict.fromkeys(("var", "const"), "a variable is written `let name = value`"),
    **dict.fromkeys(("emit", "print"), "send a reply out with `stake task() -> @out`"),
    "return": "an agent ends with `commit` or `commit value`",
    "break": "a loop ends at a `commit`, or when its `until` holds",
    "send": "only a stake sends: `stake task() -> @Agent`",
    "unless": _NEGATION,
}


def hint(word: str, before: Sequence[str], code: str) -> str | None:
    """`word` is the token that does not fit, and `before` has those that did."""
    starts = [at for at, each in enumerate(before) if each in (*OPERATIONS, "{", "}")]
    statement = [str(each) for each in before[starts[-1] :]] if starts else []
    match statement, word:
        case [*_, "else" | "otherwise"], "when" | "if":
            return _NESTED
        case [*_, "not"], _:
            return _NEGATION
        case _, "{" if "if" in statement:
            return "a block starts with `when`: `if` only makes the operation before it conditional"
        case ["await", name], "from":
            return rewording(_AWAIT.format(name), "from", "<-")
        case ["await", name], _:
            return _AWAIT.format(name)
        case ["await"], _ if word[0] == "@":
            return f"an await names what it receives: `await reply <- {word}`"
        case ["let" | "set", name, "="], "await":
            return f"write `await {name} <- @Agent`"
        case [*_, "->" | "<-" | "escalate"], _ if word.isidentifier():
            return None if word in OPERATIONS else suggest(word, f"@{word}")
        case ["repeat"], _ if not is_slip(word, "until"):
            return _LOOP
        case ["stake" | "let" | "set", *_, _], "=" if "(" in statement:
            return rewording("a named argument is written `name: value`", "=", ":")
        case [*_, ":"], _ if (
            code == "P201" and word.isidentifier() and "{" in statement
        ):
            return suggest(word, f'"{word}"')
    return _STATEMENTS.get(word) if code == "P203" else None
