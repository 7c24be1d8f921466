"""Finds the source files that a command names, and takes them through the front end."""

from __future__ import annotations

import argparse
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from slop_runtime.cli.command import CommandError, UsageError
from slopc.source.files import SUFFIXES, read_source

if TYPE_CHECKING:  # A build from the cache loads none of the compiler.
    from slopc.facts.analysis import Analysis

_NOT_THE_PROJECT = ("__pycache__", "node_modules", "site-packages")


def add_include_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-I",
        "--include",
        metavar="DIR",
        type=_folder,
        action="append",
        default=[],
        help="another folder in which to look for modules",
    )


def add_source_file(
    parser: argparse.ArgumentParser, kinds: str = ".slop or .slang"
) -> None:
    parser.add_argument("file", metavar="FILE", help=f"a {kinds} file")
    add_include_flag(parser)


def _folder(path: str) -> str:
    if not os.path.isdir(path):
        raise argparse.ArgumentTypeError(f"`{path}` is not a folder")
    return path


def is_source(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def files_under(folder: str) -> Iterator[str]:
    """In order, without hidden files and folders, or those of installed packages."""

    def fail(problem: OSError) -> None:
        raise problem

    for parent, folders, files in os.walk(folder, onerror=fail):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name not in _NOT_THE_PROJECT
            and not os.path.exists(os.path.join(parent, name, "pyvenv.cfg"))
        )
        for name in sorted(files):
            if not name.startswith("."):
                yield os.path.join(parent, name).removeprefix("." + os.sep)


def sources_at(path: str) -> list[str]:
    """The file itself, or the sources in a folder."""
    if not os.path.isdir(path):
        return [path]
    return [file for file in files_under(path) if is_source(file)]


def no_sources(paths: list[str]) -> CommandError:
    return CommandError(f"there is no .slop or .slang file in {', '.join(paths)}")


def source_text(path: str) -> str:
    if os.path.isfile(path) and not is_source(path):
        raise UsageError(f"the name of `{path}` must end in .slop or .slang")
    return read_source(path)


def analyse(
    path: str, args: argparse.Namespace, infer: bool = True, past_errors: bool = False
) -> Analysis:
    from slopc import pipeline

    return pipeline.analyse(
        source_text(path),
        path,
        include_dirs=args.include,
        infer=infer,
        past_errors=past_errors,
    )


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """Compiling loads large libraries and makes little garbage: looking for it is waste."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(*thresholds)
