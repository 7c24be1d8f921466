"""Layouts, templates and patterns that are written as another language has them."""

import re
from collections.abc import Iterator

from slopc import ir
from slopc.analysis.check.program import Program
from slopc.source.diagnostics import Diagnostic, note, quoted, rewording
from slopc.source.habits import go_layout

_REFERENCE = "a layout spells the moment `Mon Jan 2 15:04:05 MST 2006`"
_REGEXES = "regex_match regex_test regex_find_all regex_split regex_replace".split()


def findings(program: Program) -> Iterator[Diagnostic]:
    def written(parameter: str, *names: str) -> Iterator[tuple[str, str, ir.Span]]:
        for name, _, given in program.calls_of(*names):
            value = given.get(parameter)
            for text in program.facts.written_texts(value) if value else ():
                yield name, str(text.value), text.span

    for _, layout, span in written("layout", "time_format", "time_parse"):
        if (right := go_layout(layout)) != layout:
            message = f"{quoted(layout)} is not filled in: {_REFERENCE}"
            yield note("K406", message, span, _write(layout, right))
        elif re.match(
            r"(?!2006)(19|20)\d\d\D\d\d\D\d\d|\d\d\D\d\d\D(?!2006)20\d\d", layout
        ):
            message = f"{quoted(layout)} gives a garbled date: {_REFERENCE}"
            yield note("K406", message, span, 'write that date, as in "2006-01-02"')
    for _, template, span in written("template", "format"):
        if found := re.search(
            r"\{\d*[:!][^{}\s\"']+\}|%[-0]?\d*(\.\d+)?[sdf]\b", template
        ):
            if found[0][0] == "{" or "{" not in template:
                message = f"`format` fills only `{{}}` and `{{0}}`, so `{found[0]}` stays text"
                hint = (
                    "write `{}`, and pass `fixed(x, 2)` or `pad_left(text, 5)` for it"
                )
                yield note("K406", message, span, hint)
    for _, text, span in written("replacement", "regex_replace"):
        if found := re.search(r"\\(\d)|\\g<(\w+)>|\$&", text):
            right = f"${{{found[1] or 0}}}" if not found[2] else f"${found[2]}"
            message = f"`{found[0]}` in a replacement stays text"
            yield note("K406", message, span, f"a group is written `{right}`")
    for _, pattern, span in written("pattern", *_REGEXES):
        if found := re.fullmatch(
            r"/(.*[\\\[+*^$].*)/([gims]*)|/(\w+)/([gi]+)", pattern
        ):
            flags = (found[2] or found[4] or "").replace("g", "")
            right = f"(?{flags})" * bool(flags) + (found[1] or found[3])
            if found[2] or found[4] or found[1][0] == "^" or found[1][-1] == "$":
                message = "the slashes and flags are taken as part of the pattern"
                yield note("K406", message, span, _write(pattern, right))
    for name, text, span in (*written("sep", "split"), *written("old", "replace")):
        if re.search(r"\\[sdw][+*]|\[\^?\w-\w[^\]]*\]|\[[^\w\]]{2,}\][+*]", text):
            message = f"`{name}` looks for this very text, and not for a pattern"
            yield note(
                "K406", message, span, f"use `regex_{name}`, with the pattern first"
            )


def _write(wrong: str, right: str) -> str:
    return rewording(f'write "{right}"', wrong, right)
