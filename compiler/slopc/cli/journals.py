"""What `slopc resume` and `slopc replay` share: a journal, and the program behind it."""

import argparse
from typing import Any

from slop_runtime.base.errors import JournalError
from slop_runtime.cli.flags import add_reworded_flag
from slop_runtime.layers.journal.encoding import decode
from slop_runtime.layers.journal.history import History
from slop_runtime.program import Program
from slopc.cli.programs import load_program
from slopc.cli.sources import add_include_flag


def add_recorded_program(parser: argparse.ArgumentParser, journal_help: str) -> None:
    parser.add_argument("journal", metavar="JOURNAL", help=journal_help)
    parser.add_argument(
        "source",
        metavar="FILE",
        nargs="?",
        help="the program (default: the file that was recorded)",
    )
    add_include_flag(parser)
    add_reworded_flag(parser)


def recorded_launch(history: History) -> dict[str, Any]:
    """The flags that the journal kept, with the program's path in `program`."""
    return dict(decode(history.start["launch"]))


def recorded_program(history: History, args: argparse.Namespace) -> Program[Any]:
    launch = recorded_launch(history)
    args.include = [*args.include, *launch.get("include", ())]
    path = args.source or launch["program"]
    if not isinstance(path, str):
        raise JournalError(
            f"the journal does not say where {history.start['source'] or 'its program'}"
            " is: name the file as well"
        )
    return load_program(path, args)
