"""Compile SLOP scripts and SLANG flows to Python modules."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike, fspath
from pathlib import PurePath
from types import ModuleType

from slopc.source.context import Loader
from slopc.source.diagnostics import CompileError, Diagnostic

__all__ = ["CompileError", "Diagnostic", "compile_file", "compile_source", "load"]

FilePath = str | PathLike[str]


def compile_source(
    text: str,
    filename: FilePath = "agent.slop",
    *,
    loader: Loader | None = None,
    include_dirs: Iterable[FilePath] = (),
    infer: bool = True,
) -> str:
    """The Python module for a program. The suffix of `filename` picks the language.

    `loader` reads imports, by default from files beside `filename`. With `infer` off,
    no operation is specialised to its types; the results are the same.
    """
    from slopc.pipeline import analyse, generate

    folders = [fspath(folder) for folder in include_dirs]
    return generate(
        analyse(
            text, fspath(filename), loader=loader, include_dirs=folders, infer=infer
        )
    )


def compile_file(
    path: FilePath,
    *,
    loader: Loader | None = None,
    include_dirs: Iterable[FilePath] = (),
    infer: bool = True,
) -> str:
    from slopc.source.files import read_source

    text = read_source(fspath(path))
    return compile_source(
        text, path, loader=loader, include_dirs=include_dirs, infer=infer
    )


def load(
    path: FilePath,
    *,
    loader: Loader | None = None,
    include_dirs: Iterable[FilePath] = (),
    infer: bool = True,
) -> ModuleType:
    """Compile a file in memory, and import the result."""
    from slopc.pipeline import analyse, import_program
    from slopc.source.deep_stack import on_deep_stack
    from slopc.source.files import read_source

    name, folders = fspath(path), [fspath(folder) for folder in include_dirs]
    text = read_source(name)

    def work() -> ModuleType:
        analysis = analyse(text, name, loader=loader, include_dirs=folders, infer=infer)
        return import_program(analysis, PurePath(name).stem)

    return on_deep_stack(work)  # One thread for both stages.
