"""`slopc run`."""

import argparse
import os
from functools import partial

from slop_runtime.base.errors import RunError, ScriptError
from slop_runtime.cli.command import UsageError
from slop_runtime.cli.flags import add_run_flags
from slop_runtime.cli.running import run_program
from slopc.analysis.check import check, race_warnings
from slopc.cli import sources
from slopc.cli.findings import ProgramChecker, add_strict_flag
from slopc.cli.problems import show
from slopc.cli.programs import is_module, load_program, program_of
from slopc.facts.analysis import Analysis
from slopc.source.diagnostics import Guess


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_source_file(parser, ".slop, .slang or compiled .py")
    add_strict_flag(parser)
    add_run_flags(parser)


def main(args: argparse.Namespace) -> int:
    if is_module(args.file):
        if args.strict:
            raise UsageError("--strict checks a source file, not a compiled module")
        return run_program(load_program(args.file, args), args.file, args)
    with sources.rare_garbage_collection():
        analysis = sources.analyse(args.file, args)
        if args.strict:
            ProgramChecker(args).warn_or_stop(analysis)
        show(race_warnings(analysis))
        program = program_of(analysis, args.file)
    return run_program(program, args.file, args, partial(_show_likely_cause, analysis))


def _show_likely_cause(analysis: Analysis, error: RunError) -> None:
    """The checker may know why a line failed, as with a misspelt field."""
    if isinstance(error, ScriptError):
        show(
            found.regraded("error", "warning")
            for found in check(analysis)
            if found.line == error.line
            and os.path.basename(found.span.file) == os.path.basename(error.file or "")
            and isinstance(found.hint, Guess)
        )
