"""Builds the source map that `slop_runtime.base.positions` reads.

black moves code but keeps its tree, so walking both trees in step pairs the places.
"""

import ast
import base64
import json
import zlib
from collections.abc import Mapping
from pathlib import PurePath

from slop_runtime.base.excerpts import clip, source_lines
from slopc import ir

Range = tuple[int, int, int, int]
SHORTEST_LINE = 88
"""black would wrap a shorter string in parentheses; a longer one it leaves on its line."""


def _range(node: ast.expr | ast.stmt) -> Range:
    return (
        node.lineno,
        node.col_offset,
        node.end_lineno or 0,
        node.end_col_offset or 0,
    )


def pair_places(
    before: ast.Module, after: ast.Module, spans: Mapping[Range, ir.Span]
) -> dict[Range, ir.Span]:
    return {
        _range(new): spans[place]  # type: ignore[arg-type]
        for old, new in zip(ast.walk(before), ast.walk(after))
        if isinstance(old, (ast.expr, ast.stmt)) and (place := _range(old)) in spans
    }


def short_name(path: str, main: str) -> str:
    """A file's name as the module gives it: relative to the source, and never absolute."""
    file, folder = PurePath(path), PurePath(main).parent
    inside = file.is_relative_to(folder) and not file.relative_to(folder).is_absolute()
    return file.relative_to(folder).as_posix() if inside else file.name


def encode(
    places: Mapping[Range, ir.Span], sources: Mapping[str, str], main: str
) -> str:
    text_of = {file: source_lines(text) for file, text in sources.items()}
    files = {main: 0}
    lines: dict[tuple[int, int, str], int] = {}
    spans = []
    for place, (file, line, column, *_) in sorted(places.items()):
        known = text_of.get(file, [])
        excerpt, caret = clip(known[line - 1] if 0 < line <= len(known) else "", column)
        key = (files.setdefault(file, len(files)), line, excerpt)
        spans.append([*place, lines.setdefault(key, len(lines)), column, caret])
    names = [short_name(file, main) for file in files]
    table = {"files": names, "lines": list(lines), "spans": spans}
    packed = zlib.compress(json.dumps(table, separators=(",", ":")).encode(), 9)
    return base64.b64encode(packed).decode().ljust(SHORTEST_LINE, "=")
