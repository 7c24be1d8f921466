"""`slopc replay`."""

import argparse
from functools import partial

from slop_runtime.base.result import Result
from slop_runtime.cli.flags import add_progress_flags
from slop_runtime.cli.reporting import Reporter
from slop_runtime.spec.options import RunOptions
from slopc.cli.programs import add_recorded_program, load_program, recorded_launch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recorded_program(parser, "a file that `run --journal` wrote")
    add_progress_flags(parser)
    parser.set_defaults(temporal=None)


def main(args: argparse.Namespace) -> int:
    from slop_runtime.cli.journals import replay

    def start(reporting: RunOptions) -> Result:
        recorded_launch(args)
        load = partial(load_program, args=args)
        return replay(args.journal, load, args.source, reporting)

    return Reporter(args).report(start)
