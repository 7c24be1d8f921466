"""Finds the place in the source behind a place in a generated module.

A module's map is its `_SOURCE_MAP` (`map_tables`), or the file beside it (`map_files`).
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from types import CodeType, FrameType
from typing import Any, NamedTuple

from slop_runtime.base.excerpts import clip

MAP_NAME = "_SOURCE_MAP"
MAP_SUFFIX = ".map"


class Position(NamedTuple):
    file: str
    line: int
    column: int
    source: str
    caret: int


class SourceMap:
    """The map of the module whose globals are `namespace`, decoded on first use.

    With `beside` it may be a file, and what that lacks is a place in the Python.
    """

    def __init__(self, namespace: dict[str, Any], beside: bool = False) -> None:
        self._namespace = namespace
        self._found: dict[tuple[int, int], Position | None] = {}
        self._beside = beside
        # Read at import: a deployment may replace both files under a running process.
        self.code = self._read("") if beside else b""
        self._map_file = self._read(MAP_SUFFIX) if beside else b""

    def _read(self, suffix: str) -> bytes:
        path, loader = self._namespace.get("__file__"), self._namespace.get(
            "__loader__"
        )
        with suppress(OSError):
            if path and loader and hasattr(loader, "get_data"):  # Also inside a zip.
                return bytes(loader.get_data(path + suffix))
            if path:
                with open(path + suffix, "rb") as file:
                    return file.read()
        return b""

    @cached_property
    def _map(self) -> dict[str, Any]:
        if encoded := self._namespace.get(MAP_NAME):
            if callable(encoded):  # `slopc.load` leaves the table for later.
                return dict(encoded())
            from slop_runtime.base.map_tables import decode

            return decode(encoded)
        if self._map_file:
            from slop_runtime.base import map_files
            from slop_runtime.base.text_files import decode_text

            with suppress(ValueError, SyntaxError, RecursionError):
                return map_files.read(decode_text(self._map_file), self.code)
        return {"files": [], "lines": [], "spans": []}

    @cached_property
    def _spans_by_line(self) -> dict[int, list[list[int]]]:
        by_line: dict[int, list[list[int]]] = {}
        for span in self._map["spans"]:
            for line in range(span[0], span[2] + 1):
                by_line.setdefault(line, []).append(span)
        return by_line

    @property
    def file(self) -> str | None:
        """The name of the source file, or with no map that of the module."""
        return next(iter(self._map["files"]), self._module if self._beside else None)

    @property
    def digest(self) -> int | None:
        """A checksum of the sources. A map of contract 1 has none."""
        return self._map.get("digest")

    @property
    def _module(self) -> str:
        return os.path.basename(self._namespace.get("__file__") or "<module>")

    def _in_python(self, line: int, column: int) -> Position:
        text = b"".join(self.code.splitlines()[line - 1 : line])
        column = len(text[:column].decode(errors="replace")) + 1 if text else column + 1
        excerpt, caret = clip(text.decode(errors="replace"), column)
        return Position(self._module, line, column, excerpt, caret)

    def lines(self) -> list[str]:
        """The stored source lines, by file and line."""
        return [text for *_, text in sorted(self._map["lines"])]

    def at(self, start: tuple[int, int], end: tuple[int, int]) -> Position | None:
        """The source of the smallest mapped span that holds this part of the module."""
        no_map = self._beside and not self._map["files"]
        if no_map or start[0] in self._map.get("unmatched", ()):
            return self._in_python(*start)
        on_line = self._spans_by_line.get(start[0], [])
        around = [s for s in on_line if (s[0], s[1]) <= start and end <= (s[2], s[3])]
        if around:
            span = max(around, key=lambda s: (s[0], s[1], -s[2], -s[3]))
        elif on_line:
            span = min(on_line, key=lambda s: (-s[0], s[1]))
        else:
            return None
        file, line, text = self._map["lines"][span[4]]
        return Position(self._map["files"][file], line, span[5], text, span[6])

    def of_function(self, function: Any) -> Position | None:
        place = (function.__code__.co_firstlineno, 0)
        return self.at(place, place)

    def of_instruction(self, code: CodeType, offset: int) -> Position | None:
        key = (id(code), offset)
        if key not in self._found:
            so_far = islice(code.co_positions(), max(offset, 0) // 2 + 1)
            # A jump can have no line, and a signal often lands on one.
            *_, place = (0, 0, 0, 0), *(place for place in so_far if place[0])
            line, end_line, column, end_column = (part or 0 for part in place)
            earlier = (
                self.at((n, 0), (n, 0))
                for n in range(line - 1, code.co_firstlineno, -1)
            )
            exact = self.at((line, column), (end_line, end_column))
            self._found[key] = exact or next(filter(None, earlier), None)
        return self._found[key]

    def _first_of(self, frames: Iterator[tuple[FrameType, int]]) -> Position | None:
        for frame, offset in frames:
            if frame.f_globals is self._namespace:
                if position := self.of_instruction(frame.f_code, offset):
                    return position
        return None

    def of_error(self, error: BaseException) -> Position | None:
        frames = []
        traceback = error.__traceback__
        while traceback is not None:
            frames.append((traceback.tb_frame, traceback.tb_lasti))
            traceback = traceback.tb_next
        return self._first_of(reversed(frames))

    def of_coroutine(self, suspended: Any) -> Position | None:
        frames = []
        while frame := getattr(suspended, "cr_frame", None):
            frames.append((frame, frame.f_lasti))
            suspended = suspended.cr_await
        return self._first_of(reversed(frames))

    def of_caller(self, frame: FrameType | None) -> Position | None:
        """The place of the nearest generated frame at or above a running one."""
        while frame is not None and frame.f_globals is not self._namespace:
            frame = frame.f_back
        return self.of_instruction(frame.f_code, frame.f_lasti) if frame else None
