"""What a front end is given, and what it collects on the side."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from slopc.source.diagnostics import Diagnostic, with_sources
from slopc.source.repairs import Repair
from slopc.source.symbols import Index

Loader = Callable[[str], str | None]
"""Gives the text of the file at a path, or None if there is no such file."""


@dataclass
class Context:
    """One compilation. A front end's `lower` is given it, and gives an `ir.Module`.

    It raises `CompileError` for errors and appends everything else to `findings`.
    """

    loader: Loader
    include_dirs: tuple[str, ...] = ()
    sources: dict[str, str] = field(default_factory=dict)
    findings: list[Diagnostic] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)
    """What was left out in order to read on past the errors."""
    index: Index | None = None
    """To be filled in, even if lowering fails."""

    def without_echoes(self, found: Iterable[Diagnostic]) -> list[Diagnostic]:
        """The findings that would still be there if the errors were mended."""
        return [
            each
            for each in with_sources(found, self.sources)
            if not any(repair.explains(each) for repair in self.repairs)
        ]

    def load(self, path: str) -> str | None:
        """Read an imported file, and remember its text for error messages."""
        text = self.loader(path)
        if text is not None:
            self.sources[path] = text
        return text
