"""The words and the smallest pieces in which the size of text is measured."""

from typing import Any, Literal, NamedTuple

from slop_runtime.values.json_text import dumps
from slopc import ir
from slopc.facts.sizes.lengths import multiplied

Form = Literal["printed", "json", "sent"]
"""As `str` gives it; as JSON; or as a verb sends it: text as it is, and the rest as JSON."""
Path = tuple[str | None, ...]
"""The way to a part of a value. None is any element, key or entry."""
HoleKind = Literal[
    "input", "service", "global", "pause", "record", "count", "itself",
    "flow input", "attachment", "tools", "any tools", "other",
]  # fmt: skip

NONE = len("none")
FLOAT = len("-1.2345678901234567e-308")
INDEX = len(str(2**63))
CHARACTER = 4
"""Bytes of UTF-8."""
ESCAPED = len(r"\u0000")
"""What JSON makes of a character at worst."""
REPLY_TOKEN = 8
"""The bytes that a reply's tokens are taken to have, on average. Prose has about four."""
REPLY_ESCAPED = 3
"""How many times longer JSON makes a reply. Only control characters grow more, and no
token holds many of those."""
REPRINTED = 2
"""How many times longer than the reply a value in it is taken to print."""


class Hole(NamedTuple):
    """Where text of unknown length comes from."""

    node: ir.Node
    kind: HoleKind
    path: Path = ()


def inner(form: Form) -> Form:
    """The form of what a container holds."""
    return "printed" if form == "printed" else "json"


def of_constant(value: Any, form: Form) -> float:
    if type(value) is float:
        return FLOAT
    text = value if type(value) is str and form != "json" else dumps(value)
    return len(text.encode(errors="surrogatepass"))


def of_characters(count: float, form: Form) -> float:
    if form == "json":
        return multiplied(count, ESCAPED) + len('""')
    return multiplied(count, CHARACTER)


def of_part_of_text(path: Path) -> float:
    return 0 if any(path) else of_characters(1, "json")


def of_reply(tokens: float, form: Form, is_text: bool = True) -> float:
    written = tokens * REPLY_TOKEN
    if form == "json" or (form == "sent" and not is_text):
        return written * REPLY_ESCAPED + len('""')
    return written if is_text else written * REPRINTED
