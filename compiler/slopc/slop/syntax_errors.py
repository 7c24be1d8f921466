"""Words for a token that the grammar does not allow where it stands."""

from typing import NoReturn

from slopc.slop.roles import VALUE_ENDS, VALUE_STARTS
from slopc.slop.scanner import KEYWORDS
from slopc.slop.syntax import Token
from slopc.source import habits
from slopc.source.diagnostics import fail, quoted, suggest

_UNWRITTEN = {
    "_NEWLINE": "the end of the line",
    "DEDENT": "the end of the block",
    "END": "the end of the code",
    "$END": "the end of the code",
}
_WORTH_NAMING = {
    "COMMA": "`,`",
    "RPAR": "`)`",
    "RSQB": "`]`",
    "RBRACE": "`}`",
    "COLON": "`:`",
    "BLOCK_OPEN": "`{`",
    "ARM_ARROW": "`->`",
    "ELSE": "`else`",
    "CATCH": "`catch`",
}
_WORTH_NAMING_ALONE = {"IN": "`in`", "LPAR": "`(`", "VBAR": "`|`", "EQUAL": "`=`"}
_STATEMENT_STARTS = ("_NEWLINE", "_INDENT", "DEDENT", "BLOCK_OPEN", "BLOCK_CLOSE")

_OTHER_LANGUAGES = {
    "lambda": "write a lambda as `x -> x + 1` or `|x| x + 1`",
    "except": "errors are handled by `catch`",
    "finally": "there is no `finally`; put its code after the `try`",
    "raise": 'raise an error with `error("message")`',
    "throw": 'raise an error with `error("message")`',
    "assert": 'write `assert(condition, "message")`',
    "print": "write `print(value)`",
    "case": "an arm is written `pattern -> result`",
    "switch": "write `match value:`",
    "class": "there are no classes; use maps and functions",
    "del": "remove an entry with `pop`",
    "await": "calls need no `await`",
    "match": "`match` is a statement, or the whole right side of `=` or `return`",
    "pause": "without parentheses, `pause` is a statement, or the whole right side of `=`",
    **dict.fromkeys(("import", "from"), "bring in a module with `===USE: name===`"),
    **dict.fromkeys(("let", "var", "const"), "assign without a keyword: `x = 1`"),
    **dict.fromkeys(("function", "func"), "define a function with `def` or `fn`"),
    **dict.fromkeys(("global", "nonlocal"), "`+=` updates an outer variable as it is"),
}
_AFTER_SYMBOL = {
    "||": "write `or`",
    "|>": "a pipe is written `|`",
    "=>": "an arrow is written `->`",
    "===": "write `==`",
    "!==": "write `!=`",
    "<>": "write `!=`",
    ":=": "assign with `=`",
}


def refuse_token(token: Token, before: list[Token], accepted: set[str]) -> NoReturn:
    """`before` holds the tokens that were taken; `accepted`, the types that would fit."""
    found = _UNWRITTEN.get(token.type) or quoted(token.text)
    wanted = _wanted(accepted)
    message = f"expected {wanted}, found {found}" if wanted else f"unexpected {found}"
    fail("S201", message, token.span, _hint(token, before, accepted))


def _wanted(accepted: set[str]) -> str | None:
    if "RETURN" in accepted:
        return None if "END" in accepted or "DEDENT" in accepted else "a statement"
    if "NUMBER" in accepted:
        return "a value" if "LPAR" in accepted else "a pattern"
    if "NAME" in accepted:
        return "a name"
    if "_NEWLINE" in accepted:
        return _UNWRITTEN["_NEWLINE"]
    if "RPAR" in accepted:
        accepted = accepted - {"COLON"}
    choices = [text for kind, text in _WORTH_NAMING.items() if kind in accepted]
    if "POWER" not in accepted and "ARM_ARROW" not in accepted:
        choices += [t for kind, t in _WORTH_NAMING_ALONE.items() if kind in accepted]
    return " or ".join(choices) or ("`->`" if "ARROW" in accepted else None)


def _hint(token: Token, before: list[Token], accepted: set[str]) -> str | None:
    line = _current_statement(before)
    markers = [each.type for each in before if each.type in ("MARKER", "SERVICES")]
    if markers[-1:] == ["SERVICES"]:
        habit = _habit(token, line) if token.type == "COMMA" else None
        return habit or _hint_in_declarations(token, line)
    previous = line[-1] if line else Token("END", "", token.offset, token.source)
    touching = bool(line) and previous.end == token.offset
    if touching and previous.text + token.text in _AFTER_SYMBOL:
        return _AFTER_SYMBOL[previous.text + token.text]
    if previous.type == "STRING" and touching and "{" in previous.text:
        return "inside a hole, use the other kind of quote: \"{m['key']}\""
    if token.type == "STRING" and touching and previous.text in ("f", "r"):
        return "strings take no prefix; every string fills its `{holes}`"
    if previous.type == "NAME" and previous.text in _OTHER_LANGUAGES:
        return _OTHER_LANGUAGES[previous.text]
    if token.text in ("except", "finally"):
        return _OTHER_LANGUAGES[token.text]
    if habit := _habit(token, line):
        return habit
    if token.text == "is" and previous.type in VALUE_ENDS:
        return "compare with `==` or `!=`"
    if token.type == "EQUAL":
        return _hint_for_equals(line, accepted)
    if token.type == "EMIT":
        return "`emit` is a statement and has no value; call it in a loop or a function"
    if token.type == "ELSE" and "NUMBER" in accepted and "LPAR" not in accepted:
        return "the arm that takes everything is written `_ -> result`"
    if token.type in ("ELSE", "ELIF", "CATCH") and not line:
        keyword = "try" if token.type == "CATCH" else "if"
        return f"it must follow the block of its `{keyword}`, at the same indentation"
    if token.text in KEYWORDS and "NAME" in accepted:
        return f"`{token.text}` is a reserved word"
    if "ARM_ARROW" in accepted:
        return "an arm is written `pattern -> result`; put other tests in an `if` guard"
    if token.type == "COMMA" and any(each.type == "PAUSE" for each in line):
        return 'with a schema, write parentheses: `pause("Pay?", schema: bool)`'
    if token.type == "COMMA" and "RPAR" in accepted:
        return "there are no tuples; write a list, `[a, b]`"
    if token.type == "DOT" and "NUMBER" in accepted:
        return "a number starts with a digit: `0.5`"
    if previous.type == "DOT" and len(line) > 1 and line[-2].type == "NUMBER":
        return "a number ends with a digit: `5.0`"
    if previous.type == "QMARK":
        return "a conditional value is written `a if test else b`"
    if [each.text for each in line[-2:]] in (["+", "+"], ["-", "-"]):
        return f"write `{previous.text}= 1`"
    if token.type == "_NEWLINE" and "NUMBER" in accepted:
        return "to go on in the next line, put the expression in parentheses"
    if token.type in VALUE_STARTS and {"COMMA", "POWER"} <= accepted:
        return None if "_NEWLINE" in accepted else "is a comma missing?"
    if {"DOT", "VBAR"} <= accepted and "POWER" not in accepted:
        return "to compute with a pipe's result, put the pipe in parentheses"
    return None


def _habit(token: Token, line: list[Token]) -> str | None:
    """For what Python or JavaScript would take."""
    words = [each.text for each in line]
    if words[:2] == ["finally", ":"]:
        return _OTHER_LANGUAGES["finally"]
    if token.type == "COMMA" and "[" in words[1:]:
        opening = len(words) - 1 - words[::-1].index("[")
        if hint := habits.for_generic_type(words[opening - 1]):
            return hint
    if token.type == "VBAR" and (words[:1] in (["def"], ["fn"]) or words[1:2] == [":"]):
        return "an annotation is one type, and is not checked; write `int?`, or leave it out"
    if words[-2:] == ["?", "?"]:
        return "a default is written `value or default`"
    if words[:1] == ["for"] and token.text == "of":
        return suggest("of", "in")
    if words[:2] == ["for", "("] or words == ["for"] and token.text == "(":
        return "a loop is written `for item in items:` or `for i in range(n):`"
    if token.text == "with" and not words:
        return (
            "`with` only follows the head of a loop, as in `for x in xs with limit(5):`"
        )
    return None


def _hint_in_declarations(token: Token, line: list[Token]) -> str:
    if token.type == "VBAR":
        return "write `T?` for a value that may be none, and `any` for other unions"
    if token.type == "EQUAL" and any(each.type == "LPAR" for each in line):
        return "a default is the host's; mark the parameter as optional: `page: int?`"
    return (
        "a declaration is `Name = type`, `service.method(name: type) -> type`,"
        " `function(name: type)` or `name: type`; code goes below `===MAIN===`"
    )


def _hint_for_equals(line: list[Token], accepted: set[str]) -> str | None:
    if len(line) > 1 and line[-1].type == "NAME" and line[-2].text in ("(", ",", "{"):
        return f"write `{line[-1].text}: value`, with a colon"
    if "_NEWLINE" in accepted and any(token.type == "EQUAL" for token in line):
        return "assign one value at a time"
    if len(line) == 1 and line[0].text in KEYWORDS:
        return f"`{line[0].text}` is a reserved word"
    return None if "ARM_ARROW" in accepted else "compare with `==`"


def _current_statement(before: list[Token]) -> list[Token]:
    start = len(before)
    while start and before[start - 1].type not in _STATEMENT_STARTS:
        start -= 1
    return before[start:]
