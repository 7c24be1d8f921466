"""Gets a runnable program from a source file or a compiled module."""

import argparse
import os
from typing import Any

from slop_runtime.cli.command import CommandError
from slop_runtime.cli.host_files import import_file
from slop_runtime.program import Program
from slopc import pipeline
from slopc.cli import sources
from slopc.cli.generated_files import is_generated


def is_module(path: str) -> bool:
    return path.lower().endswith(".py")


def load_program(path: str, args: argparse.Namespace) -> Program[Any]:
    if not is_module(path):
        with sources.rare_garbage_collection():
            return compiled(sources.analyse(path, args), path)
    if os.path.isfile(path) and not is_generated(path):
        raise CommandError("slopc did not generate this file", path)
    program = getattr(import_file(path), "program", None)
    if not isinstance(program, Program):
        raise CommandError("this module is incomplete: compile it again", path)
    return program


def compiled(analysis: pipeline.Analysis, path: str) -> Program[Any]:
    name = os.path.splitext(os.path.basename(path))[0]
    program: Program[Any] = pipeline.import_code(
        pipeline.generate(analysis, formatted=False), name
    ).program
    return program


def add_recorded_program(parser: argparse.ArgumentParser, journal_help: str) -> None:
    parser.add_argument("journal", metavar="JOURNAL", help=journal_help)
    parser.add_argument(
        "source",
        metavar="FILE",
        nargs="?",
        help="the program (default: the file that was recorded)",
    )
    sources.add_include_flag(parser)


def recorded_launch(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that the journal kept. Its `-I` folders join those of `args`."""
    from slop_runtime.cli.journals import launch_of

    launch = launch_of(args.journal)
    args.include = [*args.include, *launch.get("include", ())]
    return launch
