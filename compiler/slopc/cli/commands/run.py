"""`slopc run`."""

import argparse

from slop_runtime.cli.command import UsageError
from slop_runtime.cli.flags import add_run_flags
from slop_runtime.cli.running import run_program
from slopc.cli import sources
from slopc.cli.findings import Checker, add_strict_flag
from slopc.cli.programs import compiled, is_module, load_program


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_source_file(parser, ".slop, .slang or compiled .py")
    add_strict_flag(parser)
    add_run_flags(parser)


def main(args: argparse.Namespace) -> int:
    if not args.strict:
        return run_program(load_program(args.file, args), args.file, args)
    if is_module(args.file):
        raise UsageError("--strict checks a source file, not a compiled module")
    analysis = sources.analyse(args.file, args)
    Checker(args).warnings(analysis)
    return run_program(compiled(analysis, args.file), args.file, args)
