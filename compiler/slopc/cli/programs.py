"""Gets a runnable program from a source file or a compiled module."""

import argparse
import os
from typing import Any

from slop_runtime.cli.command import CommandError
from slop_runtime.cli.host_files import import_file
from slop_runtime.cli.running import program_name
from slop_runtime.program import Program
from slopc import pipeline
from slopc.cli import sources
from slopc.cli.generated_files import is_generated


def is_module(path: str) -> bool:
    return path.lower().endswith(".py")


def load_program(path: str, args: argparse.Namespace) -> Program[Any]:
    if not is_module(path):
        with sources.rare_garbage_collection():
            return program_of(sources.analyse(path, args), path)
    if os.path.isfile(path) and not is_generated(path):
        raise CommandError("slopc did not generate this file", path)
    program = getattr(import_file(path), "program", None)
    if not isinstance(program, Program):
        raise CommandError("this module is incomplete: compile it again", path)
    return program


def program_of(analysis: pipeline.Analysis, path: str) -> Program[Any]:
    program: Program[Any] = pipeline.import_program(
        analysis, program_name(path)
    ).program
    return program
