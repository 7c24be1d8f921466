"""All that the compiler says of one file, looked up by place."""

from collections import defaultdict
from functools import cached_property

from slopc import ir, pipeline
from slopc.analysis.check import check
from slopc.facts.analysis import Analysis
from slopc.facts.program import Facts
from slopc.source.context import Loader
from slopc.source.diagnostics import CompileError, Diagnostic
from slopc.source.ranges import SourceText, Span
from slopc.source.symbols import Index, Symbol

Place = tuple[int, int]
"""A line and a column, as a `Span` counts them."""


def holds(span: Span, place: Place) -> bool:
    """A cursor at the end of a word is still on it."""
    return (span.line, span.column) <= place <= (span.end_line, span.end_column)


class Reading:
    """`analysis` is None only if no repair got past the errors."""

    def __init__(
        self,
        path: str,
        load: Loader,
        include_dirs: tuple[str, ...],
        globals: tuple[str, ...],
    ) -> None:
        self.path = path
        self.texts: dict[str, str | None] = {}
        """Every file that was asked for, since one that is missing may yet appear."""
        self.index = Index()
        self.analysis: Analysis | None = None
        self._globals = globals

        def remembering(file: str) -> str | None:
            self.texts[file] = ""  # In case that it cannot be read.
            self.texts[file] = load(file)
            return self.texts[file]

        try:
            self.analysis = pipeline.analyse(
                remembering(path) or "",
                path,
                loader=remembering,
                include_dirs=include_dirs,
                past_errors=True,
                index=self.index,
            )
            self.errors = self.analysis.context.errors
        except CompileError as failure:
            self.errors = failure.diagnostics
        self.source = SourceText(path, self.texts[path] or "")

    @cached_property
    def findings(self) -> list[Diagnostic]:
        if self.analysis is None:
            return self.errors
        return check(self.analysis, globals=self._globals)

    @cached_property
    def mentions(self) -> dict[Span, Symbol]:
        """Those that stand in the text as it is written, and not in a repair of it."""
        lines = {file: (text or "").split("\n") for file, text in self.texts.items()}

        def is_written(span: Span, symbol: Symbol) -> bool:
            line = "".join(lines.get(span.file, [])[span.line - 1 : span.line])
            written = line[span.column - 1 : span.end_column - 1]
            is_path = symbol.kind in ("module", "flow") and written != ""
            return is_path or _spelling(written) == _spelling(symbol.name)

        found = sorted(self.index.mentions.items(), key=lambda pair: pair[0])
        return {span: symbol for span, symbol in found if is_written(span, symbol)}

    @cached_property
    def own_mentions(self) -> dict[Span, Symbol]:
        return {s: each for s, each in self.mentions.items() if s.file == self.path}

    def mention_at(self, place: Place) -> tuple[Span, Symbol] | None:
        found = [pair for pair in self.own_mentions.items() if holds(pair[0], place)]
        return found[-1] if found else None

    @property
    def facts(self) -> Facts | None:
        return self.analysis.facts if self.analysis else None

    @cached_property
    def nodes(self) -> dict[Place, list[ir.Node]]:
        """Those of this file, by where their spans start."""
        found = defaultdict(list)
        for node in self.facts.tree.function_of if self.facts else ():
            if node.span.file == self.path:
                found[node.span.line, node.span.column].append(node)
        return found

    def is_left_out(self, place: Place) -> bool:
        repairs = self.analysis.context.repairs if self.analysis else None
        return repairs is None or any(
            span.file == self.path and span[1:3] <= place < span[3:]
            for span in (each.span for each in repairs)
        )


def _spelling(word: str) -> str:
    return word.strip("\"'").replace("-", "_")
