"""Builtins that build and lay out text."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import Any

from slop_runtime.builtins.checks import elements, need_int, need_string
from slop_runtime.spec.builtins import Native, builtin
from slop_runtime.values import printing
from slop_runtime.values.printing import texts
from slop_runtime.values.sizes import (
    NO_RUN,
    check_pieces,
    check_size,
    most_pieces,
    run_or,
    too_large,
)

_SLOT_OR_BRACE = r"\{(0|[1-9][0-9]{0,8})?\}|[{}]"
_LONGEST_REMEMBERED = 4096


def joined(separator: str, parts: list[Any]) -> str:
    """The printed parts with the separator between them, within the size limit."""
    gaps = len(separator) * (len(parts) - 1)
    try:
        check_size(sum(map(len, parts)) + gaps)
        return separator.join(parts)
    except TypeError:
        return joined(separator, texts(parts))


@builtin(
    "Strings",
    'join(["a", "b"], "-")',
    gives="concatenated",
    native=[Native("join", "any, any any")],
)
def join(items: Any, sep: Any = "") -> str:
    """The printed elements with `sep` between them. `sep.join(items)` works too."""
    if type(items) is str and type(sep) is not str:
        items, sep = sep, items
    return joined(need_string("join", sep), elements("join", items))


def _translate(template: str, count: int) -> tuple[str, int, tuple[int, ...]]:
    """The template as Python spells it, its length without slots, and each slot's value."""
    slots: list[int] = []
    unnumbered = 0
    size = len(template)

    def translate(found: re.Match[str]) -> str:
        nonlocal unnumbered, size
        written = found[0]
        slot = int(found[1]) if found[1] else unnumbered if written == "{}" else count
        unnumbered += written == "{}"
        if slot >= count:
            return written.replace("{", "{{").replace("}", "}}")
        slots.append(slot)
        size -= len(written)
        return f"{{{slot}}}"

    return re.sub(_SLOT_OR_BRACE, translate, template), size, tuple(slots)


_translate_short = lru_cache(maxsize=256)(_translate)


@builtin("Strings", 'format("{} of {}", 3, 10)')
def format_(template: Any, *values: Any) -> str:
    """Fills each `{}` with the next value, and `{0}` with the first. Spare slots stay."""
    short = len(need_string("format", template)) <= _LONGEST_REMEMBERED
    translate = _translate_short if short else _translate
    pattern, size, slots = translate(template, len(values))
    parts = [value if type(value) is str else printing.text(value) for value in values]
    for slot in slots:
        size += len(parts[slot])
    if size > run_or(NO_RUN).max_size:
        raise too_large()
    return pattern.format(*parts)


@builtin("Text", 'format_list(["milk", "eggs"])')
def format_list(items: Any) -> str:
    """A `- element` line for each element, or a `- key: value` line for each entry."""
    if type(items) is dict:
        entries = zip(items, texts(items.values()))
        return joined("\n", [f"- {name}: {value}" for name, value in entries])
    return joined("\n", [f"- {item}" for item in texts(elements("format_list", items))])


@builtin("Text", r'indent("a\nb", 2)')
def indent(text: Any, spaces: Any) -> str:
    """Puts spaces before each line that is not empty."""
    lines = need_string("indent", text).split("\n")
    filled = len(lines) - lines.count("")
    check_size(len(text) + filled * max(need_int("indent", spaces), 0))
    margin = " " * (spaces if filled and spaces > 0 else 0)
    return "\n".join([line and margin + line for line in lines])


@builtin("Text", r'dedent("  a\n    b")')
def dedent(text: Any) -> str:
    """Removes the indentation that all lines share, and empties blank lines."""
    lines = need_string("dedent", text).split("\n")
    columns = zip(*(line for line in lines if line.strip()))
    margin = len(list(takewhile(lambda marks: {*marks} in ({" "}, {"\t"}), columns)))
    return "\n".join([line[margin:] if line.strip() else "" for line in lines])


@builtin("Text", 'wrap("the quick brown fox", 10)')
def wrap(text: Any, width: Any) -> str:
    """Refills the words into lines of at most `width`. A longer word is left whole."""
    words = need_string("wrap", text).split(None, most_pieces())
    check_pieces(len(words))
    if need_int("wrap", width) <= 0:
        return str(text)
    parts = words[:1]
    used = len(parts[0]) if parts else 0
    for word in words[1:]:
        fits = used + 1 + len(word) <= width
        parts += (" " if fits else "\n", word)
        used = used + 1 + len(word) if fits else len(word)
    return "".join(parts)
