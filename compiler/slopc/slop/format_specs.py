"""Holes that are written with one of Python's format specs, and so stay text."""

import re
from collections.abc import Iterator

from slopc.slop.scopes import Scope
from slopc.slop.syntax import Token
from slopc.source.diagnostics import Diagnostic, note, quoted, rewording, suggest
from slopc.source.habits import go_layout

_HOLE = re.compile(
    r"""\\.|\{\{|\{(?P<value>\(*(?P<root>[^\W\d]\w*)(?:[^{}:!="'\\\n]|'\w*'){0,200}?)"""
    r"(?P<spec>![rsa]|=|=?:[^{}\n]{1,20})\}"
)
_SPACED = re.compile(r"(?<![\\{])\{ +(([^\W\d]\w*)(?:\.\w+)+) *\}")
_JOINED = re.compile(
    r"""(?<![\\{])\{((['"])[^{}'"\n]{0,20}\2)\.join\(([^{}\n]{1,200})\)\}"""
)
_SPEC = re.compile(
    r"=?:(?:(?P<fill>[^\w\s\"']|0|_)?(?P<align>[<>^]))?[+#]?(?P<zero>0)?(?P<width>\d*)"
    r"(?P<groups>[,_])?(?:\.(?P<places>\d+))?(?P<kind>[bdefgsxX%])?"
)


def findings(string: Token, scope: Scope) -> Iterator[Diagnostic]:
    for found in _SPACED.finditer(string.text):
        if scope.find(found[2]) or found[2] == "input":
            span = string.source.span(*(string.offset + at for at in found.span()))
            message = f"a hole starts with no space, so {quoted(found[0])} stays text"
            yield note("S313", message, span, suggest(found[0], f"{{{found[1]}}}"))
    for found in _JOINED.finditer(string.text):
        span = string.source.span(*(string.offset + at for at in found.span()))
        message = f"a hole starts with no quote, so {quoted(found[0])} stays text"
        hole = f"{{({found[1]}.join({found[3]}))}}"
        yield note("S313", message, span, suggest(found[0], hole))
    for found in _HOLE.finditer(string.text) if "{" in string.text else ():
        root = found["root"]
        if root is None:
            continue
        # A host's name cannot be told from a key, but no key is followed by `:.2f`.
        is_value = scope.find(root) or scope.is_declared(root) or "(" in found["value"]
        if not (is_value or root == "input"):
            continue
        if instead := written_as(found["value"], found["spec"]):
            span = string.source.span(*(string.offset + at for at in found.span()))
            message = f"a hole takes no format, so {quoted(found[0])} stays text"
            if string.text[0] == '"' != string.text[1:2]:
                instead = instead.replace('"', "'")
            lacks = "; there are no thousands separators" * ("," in found["spec"])
            hint = rewording(f"write `{instead}`{lacks}", found[0], instead)
            yield note("S313", message, span, hint)


def written_as(value: str, spec: str) -> str | None:
    """The text and holes that do what Python's `{value:spec}` does, if it is one."""
    if spec == "=":
        return f"{value}={{{value}}}"
    if spec[0] == "!":
        return f"{{{value}}}" if spec == "!s" else f"{{json_stringify({value})}}"
    if re.match(r":%[A-Za-z]", spec):
        return f'{{time_format({value}, "{go_layout(spec[1:])}")}}'
    parts = _SPEC.fullmatch(spec)
    # A number alone is as likely to be the value of a key.
    if parts is None or re.fullmatch(r":(0|[1-9]\d*)", spec):
        return None
    label = f"{value}=" * (spec[0] == "=")
    kind, places = parts["kind"], parts["places"]
    if kind == "%":
        value = f"({value})" if " " in value else value
        value = f"fixed({value} * 100, {places or 0})"
    elif places and kind == "s":
        value = f"slice({value}, 0, {places})"
    elif places or kind == "f":
        value = f"fixed({value}, {places or 6})"
    elif parts["width"]:
        value = f"str({value})"
    if parts["width"]:
        pad = "pad_right" if parts["align"] == "<" else "pad_left"
        fill = parts["fill"] or parts["zero"]
        last = f', "{fill}"' if fill else ""
        value = f"{pad}({value}, {parts['width']}{last})"
    return f"{label}{{{value}}}" + "%" * (kind == "%")
