"""The templates of `match`, such as `{part} x{qty:int}`."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.encoding import json_parse
from slop_runtime.builtins.regexes import compiled, decoded
from slop_runtime.values.digits import parse_int
from slop_runtime.values.printing import shown

UUID = "-".join(f"[0-9a-fA-F]{{{length}}}" for length in (8, 4, 4, 4, 12))
_ANYTHING = ".+?"
_PATTERNS = {
    "int": r"[+-]?\d+",
    "float": r"[+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?",
    "word": r"\S+",
    "rest": ".*",
    "json": r"(?s:\{.*?\}|\[.*?\])",
    "IP": r"\d{1,3}(?:\.\d{1,3}){3}",
    "iso8601": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?",
    "email": r"[\w.%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}",
    "uuid": UUID,
    "url": r"https?://\S+",
}


def _address(spelling: str) -> str:
    if max(map(int, spelling.split("."))) > 255:
        raise ScriptError(f"{shown(spelling)} is not an IP address")
    return spelling


_READERS: dict[str, Callable[[str], Any]] = {
    "int": parse_int,
    "float": float,
    "json": json_parse,
    "IP": _address,
}


class _Field(NamedTuple):
    name: str
    kind: str
    optional: bool


@lru_cache(maxsize=64)
def _parse(template: str) -> tuple[Any, list[_Field]]:
    import re2

    pattern, fields = "", []
    for index, piece in enumerate(re.split(r"(\{\{|\}\}|\{[^}]*\}?)", template)):
        if index % 2 == 0 or piece in ("{{", "}}"):
            pattern += re2.escape(piece[0] if index % 2 else piece)
            continue
        name, _, kind = piece[1:-1].removeprefix("?").partition(":")
        field = _Field(name.strip(), kind.strip(), piece.startswith("{?"))
        if not piece.endswith("}") or not field.name.isidentifier():
            raise ScriptError(
                f"`match`: {shown(piece)} is not a field; write {{name}} or"
                " {name:int}, and {{ for a brace"
            )
        fields.append(field)
        pattern += f"({_PATTERNS.get(field.kind, _ANYTHING)}){'?' * field.optional}"
    return compiled(pattern), fields


def fields_in(text: str, template: str, strict: bool) -> dict[str, Any]:
    regex, fields = _parse(template)
    found = regex.fullmatch(text.encode())
    if found is None:
        if strict:
            raise ScriptError(f"{shown(text)} does not match {shown(template)}")
        return {}
    values = {}
    for field, data in zip(fields, found.groups(b"")):
        if data or not field.optional:
            values[field.name] = spelling = decoded(data)
            try:
                values[field.name] = _READERS.get(field.kind, str)(spelling)
            except ScriptError:
                if strict:
                    raise
    return values
