"""The files as the editor has them, each with its latest reading."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from slopc.lsp.reading import Reading
from slopc.source.diagnostics import CompileError
from slopc.source.files import file_loader, plain_lines

MAX_READINGS = 64


@dataclass
class Workspace:
    """`sources_in` lists the source files under a folder."""

    sources_in: Callable[[str], Iterable[str]]
    include_dirs: tuple[str, ...] = ()
    globals: tuple[str, ...] = ()
    roots: list[str] = field(default_factory=list)
    opened: dict[str, str] = field(default_factory=dict)
    """The text of each open file by its path, saved or not."""
    _readings: dict[str, Reading] = field(default_factory=dict)

    def text(self, path: str) -> str | None:
        path = os.path.normpath(path)
        return (
            plain_lines(self.opened[path]) if path in self.opened else file_loader(path)
        )

    def reading(self, path: str) -> Reading:
        """The same object for as long as no file that it read has changed."""
        known = self._readings.pop(path, None)
        if known is None or not self._is_current(known):
            known = self.reading_with(path, {})
        self._readings[path] = known
        if len(self._readings) > MAX_READINGS + len(self.opened):
            del self._readings[next(iter(self._readings))]
        return known

    def reading_with(self, path: str, changed: Mapping[str, str]) -> Reading:
        """What the file would mean if some files had these texts."""

        def load(file: str) -> str | None:
            return changed[file] if file in changed else self.text(file)

        return Reading(path, load, self.include_dirs, self.globals)

    def readers_of(self, file: str, *names: str) -> list[Reading]:
        """That of the file, and of the sources that use it and speak of it or of a name."""
        folders, found = {*self.roots, os.path.dirname(file)}, {*self.opened}
        for folder in filter(os.path.isdir, folders):
            found.update(map(os.path.normpath, self.sources_in(folder)))
        stem = PurePath(file).stem
        others = (p for p in sorted(found - {file}) if self._holds(p, stem, *names))
        return [
            each
            for each in map(self.reading, (file, *others))
            # An error may have cost it the line that brings the file in.
            if file in each.texts or each.errors and stem in each.source.text
        ]

    def _holds(self, path: str, *words: str) -> bool:
        try:
            text = self.text(path) or ""
        except CompileError:
            return False
        return any(word in text for word in words)

    def _is_current(self, reading: Reading) -> bool:
        try:
            return all(self.text(path) == text for path, text in reading.texts.items())
        except CompileError:
            return False
