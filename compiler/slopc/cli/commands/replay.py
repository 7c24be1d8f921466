"""`slopc replay`."""

import argparse
from typing import Any

from slop_runtime.base.errors import JournalError
from slop_runtime.base.result import Result
from slop_runtime.cli.flags import add_progress_flags
from slop_runtime.cli.reporting import Reporter
from slop_runtime.drivers.ending import locate
from slop_runtime.drivers.fast_forward import CHANGED
from slop_runtime.drivers.replay import Replay
from slop_runtime.layers.journal.history import History, read_history
from slop_runtime.program import Program
from slop_runtime.spec.options import RunOptions
from slopc.cli.journals import add_recorded_program, recorded_program


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recorded_program(parser, "a file that `run --journal` wrote")
    add_progress_flags(parser)
    parser.set_defaults(temporal=None)


def replayed(
    program: Program[Any], history: History, options: RunOptions, reworded: bool = False
) -> Result:
    """The recorded result, or an error where the program now does something else."""
    replay = Replay(program, history, options, reworded=reworded)
    result = replay.finish()
    if difference := replay.difference():
        result.status = "failed"
        raise locate(JournalError(difference, code=CHANGED), replay.run, None)
    return result


def main(args: argparse.Namespace) -> int:
    def start(reporting: RunOptions) -> Result:
        history = read_history(args.journal)
        program = recorded_program(history, args)
        return replayed(program, history, reporting, args.reworded)

    return Reporter(args).report(start)
