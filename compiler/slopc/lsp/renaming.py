"""References across files, and renames that are proven to change nothing else."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable

from slopc.analysis.sameness import difference
from slopc.lsp.meanings import is_script
from slopc.lsp.reading import Reading
from slopc.lsp.workspace import Workspace
from slopc.source.ranges import SourceText, Span
from slopc.source.symbols import Symbol


class Refusal(Exception):
    """Says why a request is not carried out."""


def _readings(
    workspace: Workspace, own: Reading, symbol: Symbol, *names: str
) -> list[Reading]:
    if symbol.span is None:
        return [own]
    others = workspace.readers_of(symbol.span.file, symbol.name, *names)
    return [*dict.fromkeys([own, *others])]


def _places(readings: Iterable[Reading], symbol: Symbol) -> list[Span]:
    pairs = (pair for each in readings for pair in each.mentions.items())
    return sorted({span for span, other in pairs if other == symbol})


def references(workspace: Workspace, own: Reading, symbol: Symbol) -> list[Span]:
    return _places(_readings(workspace, own, symbol), symbol)


def refuse_if_fixed(symbol: Symbol) -> None:
    if symbol.fixed or symbol.span is None:
        why = symbol.fixed or "this program does not define it"
        raise Refusal(f"`{symbol.name}` cannot be renamed: {why}")


def rename(workspace: Workspace, own: Reading, symbol: Symbol, new: str) -> list[Span]:
    """The places that get the new name. Every program is read again with it, as a test."""
    refuse_if_fixed(symbol)
    assert symbol.span
    if not re.fullmatch(r"[^\W\d]\w*(-\w+)*", new):
        raise Refusal(f"`{new[:60]}` is not a name")
    readings, old = _readings(workspace, own, symbol, new), symbol.name
    word = rf"\b{re.escape(old)}\b"
    from_outside = word if symbol.kind == "type" else rf"\.{word}|{word} *:"
    for reading in readings:
        for error in reading.errors:
            file = error.span.file
            use = word if file == symbol.span.file else from_outside
            if re.search(use, reading.texts.get(file) or ""):
                place = f"{os.path.basename(file)}:{error.line}"
                raise Refusal(f"mend the error at {place} first: it may hide a `{old}`")
    places = _places(readings, symbol)
    changed = _edited(workspace, places, new)
    for before in readings:
        if not changed.keys().isdisjoint(before.texts):
            after = workspace.reading_with(before.path, changed)
            in_script = is_script(workspace.reading(symbol.span.file))
            if why := _objection(before, after, old, new, in_script):
                file = os.path.basename(before.path)
                raise Refusal(f"`{old}` cannot become `{new}`: in {file}, {why}")
    return places


def _edited(workspace: Workspace, places: list[Span], new: str) -> dict[str, str]:
    by_file = defaultdict(list)
    for span in places:
        by_file[span.file].append(span)
    texts = {}
    for file, spans in by_file.items():
        source = SourceText(file, text := workspace.text(file) or "")
        for span in reversed(spans):
            start = source.offset(span)
            text = text[:start] + new + text[start + span.end_column - span.column :]
        texts[file] = text
    return texts


def _objection(
    before: Reading, after: Reading, old: str, new: str, in_script: bool
) -> str | None:
    if len(after.errors) > len(before.errors):
        return f"that would be an error: {after.errors[0].message}"
    if _bindings(before) != _bindings(after):
        return f"`{new}` already has a meaning there"
    # A flow's names are text in its module, and their bindings are all that they decide.
    if in_script and before.analysis and after.analysis:
        return difference(before.analysis, after.analysis, old, new)
    return None


def _bindings(reading: Reading) -> list[tuple[str, int]]:
    """Which mentions mean the same as which, whatever their names."""
    numbers: dict[Symbol, int] = {}
    symbols = reading.mentions.values()
    return [(each.kind, numbers.setdefault(each, len(numbers))) for each in symbols]
