"""Writes a module's source map, as one line in it or as a file beside it.

`slop_runtime.base.map_tables` and `slop_runtime.base.map_files` describe the two forms.
"""

import ast
from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePath

from slop_runtime.base import map_files
from slop_runtime.base.excerpts import source_lines
from slop_runtime.base.map_files import Piece, range_of
from slop_runtime.base.map_tables import Range, Site, Table, encode, table_of
from slopc import ir

SHORTEST_LINE = 88
"""black would wrap a shorter string in parentheses; a longer one it leaves on its line."""
Marks = Mapping[ast.AST, ir.Span]


def marks_of(
    before: ast.Module, after: ast.Module, spans: Mapping[Range, ir.Span]
) -> dict[ast.AST, ir.Span]:
    """black moves code but keeps its tree, so walking both in step pairs the nodes."""
    marks = {
        new: spans[place]
        for old, new in zip(ast.walk(before), ast.walk(after))
        if isinstance(old, (ast.expr, ast.stmt)) and (place := range_of(old)) in spans
    }
    # Only Python 3.11 gives these the range of their f-string, and maps must not differ.
    parts = {p for n in marks if isinstance(n, ast.JoinedStr) for p in n.values}
    return {node: span for node, span in marks.items() if node not in parts}


def short_name(path: str, main: str) -> str:
    """A file's name as the module gives it: relative to the source, and never absolute."""
    file, folder = PurePath(path), PurePath(main).parent
    inside = file.is_relative_to(folder) and not file.relative_to(folder).is_absolute()
    return file.relative_to(folder).as_posix() if inside else file.name


class MapWriter:
    """`marks` has the source of each node of `tree` that can fail."""

    def __init__(
        self, tree: ast.Module, marks: Marks, sources: Mapping[str, str], main: str
    ) -> None:
        self._tree = tree
        self._marks = marks
        self._main = main
        others = sorted({span.file for span in marks.values()} - {main})
        self._texts = {f: source_lines(sources.get(f, "")) for f in (main, *others)}

    def table(self) -> Table:
        places: dict[Range, Site] = {
            range_of(node): span[:3] for node, span in self._marks.items()
        }
        table = table_of(places, self._texts)
        table["files"] = [short_name(file, self._main) for file in table["files"]]
        return table

    def inline(self) -> str:
        return encode(self.table()).ljust(SHORTEST_LINE)

    def lines(self) -> dict[int, int]:
        """The first line of the module for each line of the main source that has a mark."""
        pairs = (
            (span.line, range_of(node)[0])
            for node, span in self._marks.items()
            if span.file == self._main and not self._is_script(node)
        )
        return dict(sorted(pairs, reverse=True))

    def file(self) -> str:
        mentions = self._mentions()
        rows = [map_files.HEADER]
        for file, lines in self._texts.items():
            name = short_name(file, self._main)
            rows.append(
                map_files.FILE + "".join(c if c.isprintable() else "?" for c in name)
            )
            rows += [
                f"{'; '.join(mentions[file, number])}| {text}".rstrip()
                for number, text in enumerate(lines, 1)
            ]
        return "\n".join(rows) + "\n"

    def _is_from_one_line(self, piece: Piece) -> bool:
        root = piece.nodes[0]
        spans = [self._marks[node] for node in piece.nodes if node in self._marks]
        if len({(span.file, span.line) for span in spans}) > 1:
            return False
        if root is not piece.statement and root not in self._marks:
            return False  # A literal has no mark to tell how far it reaches.
        # The marks in the head of a block reach to the end of the block.
        is_head = isinstance(root, ast.stmt) and hasattr(root, "body")
        return is_head or all(span.end_line <= span.line for span in spans)

    def _pieces(self) -> dict[str, list[Piece]]:
        """The reader cuts by name alone, so pieces of one name are all cut or all whole."""
        cut: set[str] = set()

        def stays_whole(piece: Piece) -> bool:
            if not self._is_from_one_line(piece):
                cut.add(piece.name)
            return piece.name not in cut

        while True:
            found = map_files.pieces(self._tree, stays_whole)
            if cut.isdisjoint(found):
                return found

    def _mentions(self) -> defaultdict[tuple[str, int], list[str]]:
        """What each line of the source says before its `|`."""
        marks, found = self._marks, self._pieces()
        rows = self._rows_of_statements()
        files = list(self._texts)
        mentions = defaultdict(list)
        for name, alike in sorted(found.items()):
            own = [next((marks[n] for n in p.nodes if n in marks), None) for p in alike]
            if not any(own) and not any(map(self._needs_mention, alike)):
                continue
            if self._is_script(alike[0].statement):
                continue
            spans = [span or rows[p.statement] for span, p in zip(own, alike)]
            order = [(files.index(span.file), span.line) for span in spans]
            for rank, (piece, span) in enumerate(zip(alike, spans), 1):
                words = [name if order == sorted(order) else f"{name}#{rank}"]
                words += [
                    f"{number}:{marks[node].column}"
                    for number, node in enumerate(piece.nodes)
                    if node in marks
                ]
                mentions[span.file, span.line].append(" ".join(words))
        return mentions

    def _is_script(self, statement: ast.AST) -> bool:
        """Its place goes without saying, as a new first line would move it."""
        span = self._marks.get(statement)
        return map_files.is_main(statement) and span is not None and span[1:3] == (1, 1)

    def _needs_mention(self, piece: Piece) -> bool:
        return piece.nodes[0] is piece.statement and map_files.can_fail(piece.statement)

    def _rows_of_statements(self) -> dict[ast.AST, ir.Span]:
        """A statement with no source of its own is mentioned with its neighbour."""
        rows: dict[ast.AST, ir.Span] = {}
        waiting: list[ast.AST] = []
        latest, functions = None, set(self._tree.body)
        for _, statement in map_files.statements(self._tree):
            if statement in functions:
                latest = None
            spans = (self._marks.get(node) for node in map_files.nodes_of(statement))
            latest = next(filter(None, spans), latest)
            waiting.append(statement)
            if latest is not None:
                rows.update(dict.fromkeys(waiting, latest))
                waiting = []
        return rows | dict.fromkeys(waiting, ir.Span(self._main, 1, 1))
