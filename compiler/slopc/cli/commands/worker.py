"""`slopc worker`."""

import argparse
from contextlib import suppress

from slop_runtime.cli import flags
from slop_runtime.cli.command import SUCCESS, UsageError, add_report_flags
from slop_runtime.cli.host_options import host_options
from slop_runtime.cli.running import program_name
from slopc.cli.programs import load_program
from slopc.cli.sources import add_include_flag


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="+", help="a compiled module, or its source"
    )
    add_include_flag(parser)
    flags.add_temporal_flag(parser, "the Temporal server", required=True)
    flags.add_reworded_flag(parser)
    flags.add_host_flags(parser)
    flags.add_limit_flags(parser)
    add_report_flags(parser)


def main(args: argparse.Namespace) -> int:
    from slop_runtime.temporal.commands import serve

    paths: dict[str, str] = {}
    for path in args.files:
        name = program_name(path)
        if paths.setdefault(name, path) != path:
            raise UsageError(
                f"{paths[name]} and {path} would both be served as `{name}`"
            )
    programs = {name: load_program(path, args) for name, path in paths.items()}
    options = host_options(args) | flags.limit_options(args)
    with suppress(KeyboardInterrupt):
        serve(programs, args.temporal, args.reworded, options)
    return SUCCESS
