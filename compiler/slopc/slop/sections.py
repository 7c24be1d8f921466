"""Sorts a parsed file into its `===SECTION===`s."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from slopc.ir import Span
from slopc.slop.strings import plain_text
from slopc.slop.syntax import Syntax, Token
from slopc.source.diagnostics import did_you_mean, fail, quoted
from slopc.source.ranges import Comment

_SECTIONS = ("SOURCE", "USE", "MAIN", "INPUT", "OUTPUT", "SERVICES")
_REFERENCE = r"[\w./@+-]+"
_USE = rf'"?({_REFERENCE})"?(?:\s+as\s+(\w+))?(?:\s+with\s*\{{(.*)\}})?'
_REMAP = rf"""(\w+)\s*:\s*["']?({_REFERENCE})["']?"""

Item = Syntax | Comment


class Reference(NamedTuple):
    """A module's name, id or path, as some file asks for it."""

    text: str
    span: Span


class UseSection(NamedTuple):
    reference: Reference
    alias: str | None
    remaps: dict[str, Reference]


@dataclass(eq=False)
class Library:
    """A `===SOURCE===` section."""

    name: str
    span: Span
    body: Syntax
    id: str = ""
    uses: dict[str, Reference] = field(default_factory=dict)
    provides: list[Token] | None = None
    agent: str | None = None
    """The path of the script or flow that its `run` starts, if it has none of its own."""


@dataclass(eq=False)
class File:
    name: str
    tree: Syntax
    main: Syntax
    header: list[Comment] = field(default_factory=list)
    libraries: list[Library] = field(default_factory=list)
    uses: list[UseSection] = field(default_factory=list)
    schemas: dict[str, Syntax] = field(default_factory=dict)
    """By section: INPUT or OUTPUT."""
    declarations: list[Item] = field(default_factory=list)
    """The lines of `===SERVICES===`."""


def read_sections(name: str, tree: Syntax) -> File:
    first, *rest = tree.children
    file = File(name, tree, Syntax("body", []))
    file.header = _take_header(first.children, marker_follows=bool(rest))
    file.main.children += first.children
    sections = [(m, body.children) for m, body in zip(rest[::2], rest[1::2])]
    sections.reverse()
    while sections:
        marker, items = sections.pop()
        kind, argument = _read_marker(marker)
        fields: dict[str, Syntax] = {}
        if kind in ("SOURCE", "INPUT", "OUTPUT"):
            fields, items = _take_fields(items)
            if sections and sections[-1][0].text.startswith("-"):
                _refuse_code(items)
                items += sections.pop()[1]
        if kind == "SOURCE":
            file.libraries.append(_library(argument, marker, fields, items))
            continue
        if kind == "SERVICES":
            file.declarations += items
            continue
        if kind == "USE":
            file.uses.append(_use(argument, marker))
        elif kind != "MAIN":
            if kind in file.schemas:
                fail("S305", f"a file has one ==={kind}=== section", marker.span)
            file.schemas[kind] = _schema(marker, fields)
        file.main.children += items
    return file


def _take_header(items: list[Item], marker_follows: bool) -> list[Comment]:
    """Remove the comments at the top that are about the file, not its first statement."""
    code = next((each.token.offset for each in items if isinstance(each, Syntax)), None)
    comments: list[Comment] = []
    end = 0
    for item in items:
        if not isinstance(item, Comment) or item.text is None and comments:
            break
        if item.anchor == code:  # it comes from inside the first statement
            break
        if item.text is not None:
            comments.append(item)
        end += 1
    following = items[end] if end < len(items) else None
    stands_apart = isinstance(following, Comment) and following.text is None
    if stands_apart or len(comments) >= 3 or following is None and marker_follows:
        del items[:end]
        return comments
    return []


def _read_marker(marker: Token) -> tuple[str, str]:
    if marker.text.startswith("-"):
        fail("S106", "`---` only ends the header of a section", marker.span)
    word, _, argument = marker.text.strip("=").partition(":")
    kind, argument = word.strip(), argument.strip()
    if kind not in _SECTIONS:
        known = f"the sections are {', '.join(_SECTIONS)}"
        hint = did_you_mean(kind.upper(), _SECTIONS) if kind != "EXPORT" else None
        message = f"{quoted(marker.text)} is not a known section"
        fail("S106", message, marker.span, hint or known)
    needs_name = kind in ("SOURCE", "USE")
    if needs_name != bool(argument) or not marker.text.endswith("==="):
        form = f"==={kind}: name===" if needs_name else f"==={kind}==="
        fail("S106", f"this marker is written `{form}`", marker.span)
    return kind, argument


def _take_fields(items: list[Item]) -> tuple[dict[str, Syntax], list[Item]]:
    """The `name: value` lines that open a section, and everything else."""
    fields: dict[str, Syntax] = {}
    others: list[Item] = []
    in_header = True
    for item in items:
        if in_header and isinstance(item, Syntax) and item.kind == "header_field":
            if fields.setdefault(item.token.text, item) is not item:
                fail("S305", f"`{item.token.text}` is given twice", item.span)
        else:
            in_header = in_header and isinstance(item, Comment)
            others.append(item)
    return fields, others


def _refuse_code(items: Iterable[Item]) -> None:
    for item in items:
        if isinstance(item, Syntax):
            message = "a header holds only `name: value` lines"
            fail("S305", message, item.span, "put code below the `---`")


def _library(
    name: str, marker: Token, fields: dict[str, Syntax], items: list[Item]
) -> Library:
    if not re.sub("[-/]", "_", name).isidentifier():
        fail("S106", f"{quoted(name)} cannot be the name of a module", marker.span)
    library = Library(name.rpartition("/")[2], marker.span, Syntax("body", items), name)
    values = {key: line.parts[0] for key, line in fields.items()}
    if "id" in values:
        library.id = _text(values["id"], 'id: "team/name@v1"')
    if "uses" in values:
        form = 'uses: {name: "team/name@v1"}'
        for entry in _parts(values["uses"], "map", form):
            alias, target = entry.parts
            reference = Reference(_text(target, form), target.span)
            library.uses[_text(alias, form)] = reference
    if "provides" in values:
        listed = _parts(values["provides"], "list", "provides: [name, other]")
        library.provides = [
            Token("NAME", _text(n, "provides: [name]"), n.token.offset, n.token.source)
            for n in listed
        ]
    for key, line in fields.items():
        known = ("id", "uses", "provides")
        if key not in known and (hint := did_you_mean(key, known)):
            fail("S305", f"`{key}` is not a field of a module", line.span, hint)
    return library


def _parts(value: Syntax, kind: str, form: str) -> list[Syntax]:
    if value.kind != kind:
        fail("S305", f"this field is written `{form}`", value.span)
    return value.parts


def _text(value: Syntax, form: str) -> str:
    if value.word is None:
        _parts(value, "string", form)
    return value.word or plain_text(value.token)


def _use(argument: str, marker: Token) -> UseSection:
    found = re.fullmatch(_USE, argument)
    pairs = (found and found[3] or "").split(",")
    remaps = [re.fullmatch(_REMAP, pair.strip()) for pair in pairs if pair.strip()]
    if not found or not all(remaps):
        form = "`===USE: team/name===` or `===USE: team/name with {alias: other}===`"
        fail("S106", f"this marker is written {form}", marker.span)
    start = marker.offset + marker.text.rindex(argument)
    span = marker.source.span(start, start + len(argument))
    wiring = {remap[1]: Reference(remap[2], span) for remap in remaps if remap}
    return UseSection(Reference(found[1], span), found[2], wiring)


def _schema(marker: Token, fields: dict[str, Syntax]) -> Syntax:
    if "schema" not in fields:
        hint = "add a line such as `schema: {name: string}`"
        fail("S305", "this section has no schema", marker.span, hint)
    return fields["schema"].parts[0]
