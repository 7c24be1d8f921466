"""Regular expressions, templates and checks of a text's form."""

import re
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.checks import need_string
from slop_runtime.builtins.encoding import json_parse, utf8
from slop_runtime.builtins.regexes import compiled, decoded, matches, replacer
from slop_runtime.builtins.templates import UUID, fields_in
from slop_runtime.spec.builtins import builtin
from slop_runtime.values.sizes import size_limit, sized, too_large

_ATOM = r'[^\x00-\x20\x7f()<>\[\]:;@\\,."]+'
_DOTTED = rf"{_ATOM}(?:\.{_ATOM})*"
_ADDRESS = rf'(?:{_DOTTED}|"[^"\n]+")@(?:{_DOTTED}|\[[\w.:]+\])'
_EMAIL = rf' *(?:{_ADDRESS}|(?:[^<>@,;:"\n]|"[^"\n]*")*<{_ADDRESS}>) *'
_UTF8_BYTES = 4


def _operands(function: str, pattern: Any, text: Any) -> tuple[Any, bytes]:
    return compiled(need_string(function, pattern)), utf8(function, text)


@builtin("Patterns", 'regex_match("[0-9]+", "no42x7")', parses=True, costly=True)
def regex_match(pattern: Any, text: Any) -> str | None:
    """The first match, or none if that is missing or empty. Patterns are RE2's."""
    regex, data = _operands("regex_match", pattern, text)
    found = regex.search(data)
    return (decoded(found[0]) or None) if found else None


@builtin("Patterns", 'regex_test("(?i)^no", "No42")', parses=True, costly=True)
def regex_test(pattern: Any, text: Any) -> bool:
    """Whether the pattern matches anywhere in the text."""
    regex, data = _operands("regex_test", pattern, text)
    return regex.search(data) is not None


@builtin("Patterns", 'regex_find_all("[0-9]+", "no42x7")', parses=True, costly=True)
def regex_find_all(pattern: Any, text: Any) -> list[str]:
    """Every match, whole, whatever groups the pattern has."""
    regex, data = _operands("regex_find_all", pattern, text)
    return [decoded(found[0]) for found in matches(regex, data)]


@builtin(
    "Patterns",
    'regex_replace("([a-z]+)=([0-9]+)", "x=1 y=2", "$2:$1")',
    parses=True,
    costly=True,
)
def regex_replace(pattern: Any, text: Any, replacement: Any) -> str:
    """Replace every match. `$1`, `${1}` and `$name` are groups, and `$$` is a dollar."""
    regex, data = _operands("regex_replace", pattern, text)
    pieces_for = replacer(regex, need_string("regex_replace", replacement))
    ceiling = size_limit() * (1 if (text + replacement).isascii() else _UTF8_BYTES)
    result, end = bytearray(), 0
    for found in matches(regex, data):
        result += data[end : found.start()]
        end = found.end()
        for piece in pieces_for(found):
            result += piece
            if len(result) > ceiling:
                raise too_large()
    return sized(decoded(result + data[end:]))


@builtin("Patterns", 'regex_split("[,;] *", "a, b;c")', parses=True, costly=True)
def regex_split(pattern: Any, text: Any) -> list[str]:
    """The parts between the matches."""
    regex, data = _operands("regex_split", pattern, text)
    if pattern and not data:
        return [""]
    parts, start, end = [], 0, 0
    for found in matches(regex, data):
        if found.end():
            parts.append(decoded(data[end : found.start()]))
        start, end = found.span()
    if start != len(data):
        parts.append(decoded(data[end:]))
    return parts


@builtin("Patterns", 'match("bolt x12", "{part} x{qty:int}")')
def match(text: Any, template: Any, strict: Any = False) -> dict[str, Any]:
    """The fields of a template in the text, or an empty map; `strict` fails instead.

    A field is `{name}`, `{?optional}` or `{name:type}`, with the types int, float, word,
    rest, json, IP, iso8601, email, uuid and url. The template is not interpolated.
    """
    text, template = need_string("match", text), need_string("match", template)
    return fields_in(text, template, bool(strict))


@builtin("Patterns", 'validate_email("pat@example.org")', costly=True)
def validate_email(text: Any) -> bool:
    """Whether the text is a mail address, bare or as `Name <address>`."""
    return compiled(_EMAIL).fullmatch(utf8("validate_email", text)) is not None


@builtin("Patterns", 'validate_url("https://example.org/a")', costly=True)
def validate_url(text: Any) -> bool:
    """Whether the text is a URL with a scheme and a host."""
    host = r'(?:[^\x00-\x20\x7f/?#@:<>\[\]\\^`{|}"]+|\[[\w.:%]+\])'
    url = rf"[A-Za-z][A-Za-z0-9+.-]*://(?:[^\s/?#]*@)?{host}(?::\d*)?(?:[/?#]\PC*)?"
    return compiled(url).fullmatch(utf8("validate_url", text)) is not None


@builtin(
    "Patterns", 'validate_uuid("0f8fad5b-d9cb-469f-a165-70867728950e")', costly=True
)
def validate_uuid(text: Any) -> bool:
    """Whether the text is a UUID with its hyphens."""
    return re.fullmatch(UUID, need_string("validate_uuid", text)) is not None


@builtin("Patterns", 'validate_json("[1,")', costly=True)
def validate_json(text: Any) -> bool:
    """Whether `json_parse` can read the text."""
    need_string("validate_json", text)
    try:
        json_parse(text)
    except ScriptError:
        return False
    return True


@builtin("Patterns", 'validate_schema({n: "one"}, {n: int})', costly=True)
def validate_schema(value: Any, schema: Any) -> dict[str, Any]:
    """`{valid, errors}`: whether a value fits a schema, and if it does not, why."""
    from slop_runtime.schemas import conform, json_schema
    from slop_runtime.values.json_text import jsonable

    json_schema(schema)  # A bad schema is the program's mistake, not the value's.
    data = jsonable(value)
    try:
        conform(data, schema)
    except ScriptError as problem:
        return {"valid": False, "errors": [problem.message]}
    return {"valid": True, "errors": []}
