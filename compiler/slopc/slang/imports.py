"""Reads the files that a flow imports."""

from __future__ import annotations

import os
from dataclasses import dataclass

from slopc.ir import Span
from slopc.slang import tree
from slopc.slang.parser import parse
from slopc.source.context import Context
from slopc.source.diagnostics import CompileError, Diagnostic, error
from slopc.source.size_limits import MAX_IMPORT_DEPTH

MAX_IMPORTS_RUN = 10_000
"""Files that each import the next one twice would otherwise run for ever."""


@dataclass(frozen=True, eq=False)
class Linked:
    """A flow, with the flow, or the path of the script, behind each of its aliases."""

    file: tree.File
    flow: tree.Flow
    imports: dict[str, Linked]
    scripts: dict[str, str]
    depth: int
    imports_run: int


class Linker:
    """Reads each file once. What goes wrong is added to `errors`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._under_way: list[str] = []
        self._seen: dict[str, Linked | None] = {}
        self.errors: list[Diagnostic] = []

    def link(self, file: tree.File, flow: tree.Flow) -> Linked:
        # Only the first flow of a file can be imported, so only it can be in a cycle.
        first = flow is file.flows[0]
        self._under_way.append(os.path.normpath(file.name) if first else "")
        imports: dict[str, Linked] = {}
        scripts: dict[str, str] = {}
        depth = imports_run = 0
        for item in tree.own(flow, tree.Import):
            found = self._follow(item, os.path.dirname(file.name))
            if isinstance(found, str):
                scripts[item.alias] = found
            if not isinstance(found, Linked):
                continue
            imports_run += found.imports_run + 1
            if imports_run > MAX_IMPORTS_RUN:
                self._refuse(
                    f"this runs more than {MAX_IMPORTS_RUN:,} imports", item.span
                )
                imports_run = 0
                break
            imports[item.alias] = found
            depth = max(depth, found.depth + 1)
        self._under_way.pop()
        return Linked(file, flow, imports, scripts, depth, imports_run)

    def _follow(self, item: tree.Import, folder: str) -> Linked | str | None:
        written = os.path.normpath(os.path.join(folder, item.path))
        paths = written, f"{written}.slang", f"{written}.slop"
        for path in paths if item.path.isprintable() else ():
            if path in self._under_way:
                circle = [*self._under_way[self._under_way.index(path) :], path]
                names = " -> ".join(map(os.path.basename, circle))
                self._refuse(f"these imports go round in a circle: {names}", item.span)
                return None
            known = self._seen.get(path)
            if len(self._under_way) + (known.depth if known else 0) > MAX_IMPORT_DEPTH:
                message = f"imports are nested more than {MAX_IMPORT_DEPTH} deep"
                self._refuse(message, item.span)
                return None
            if path not in self._seen:
                text = self._context.load(path)
                if text is None:
                    continue
                if path.lower().endswith(".slop"):
                    return path
                self._seen[path] = self._first_flow(item, path, text)
            return self._seen[path]
        hint = "the path is relative to the importing file"
        self._refuse(f"there is no file {item.path[:200]!r} to import", item.span, hint)
        return None

    def _first_flow(self, item: tree.Import, path: str, text: str) -> Linked | None:
        try:
            file = parse(text, path)
        except CompileError as failure:
            self.errors += failure.diagnostics
            return None
        if not file.flows:
            self._refuse(f"{item.path!r} has no flow to import", item.span)
            return None
        return self.link(file, file.flows[0])

    def _refuse(self, message: str, span: Span, hint: str | None = None) -> None:
        self.errors.append(error("E409", message, span, hint))


def imported_by(*roots: Linked) -> list[Linked]:
    """Every flow that these import at any depth, once, each after its own imports."""
    found: dict[Linked, None] = {}

    def visit(linked: Linked) -> None:
        for imported in linked.imports.values():
            if imported not in found:
                visit(imported)
                found[imported] = None

    for root in roots:
        visit(root)
    return list(found)
