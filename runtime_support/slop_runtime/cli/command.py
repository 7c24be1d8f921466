"""Runs one command: parses its flags, and turns each way it can end into an exit code."""

import argparse
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from slop_runtime.base.errors import RunError
from slop_runtime.base.excerpts import render_problem
from slop_runtime.base.text_files import reason_of
from slop_runtime.cli import streams

SUCCESS = 0
FAILURE = 1
WRONG_USAGE = 2
OTHER_STATUS = 3
INTERRUPTED = 130


class CommandError(RunError):
    """A failure that the command line itself found, perhaps at a place in a file."""

    code = "E510"

    def __init__(
        self,
        message: str,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
        source: str | None = None,
        *,
        code: str | None = None,
    ) -> None:
        super().__init__(message, code=code)
        self.file, self.line, self.column, self.source = file, line, column, source


class UsageError(CommandError):
    code = "E511"


class FlagParser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def add_report_flags(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("reporting")
    group.add_argument(
        "--json", action="store_true", help="print one JSON object on standard output"
    )
    group.add_argument(
        "--debug", action="store_true", help="show Python tracebacks and every request"
    )
    return group


def execute(
    parser: FlagParser,
    action: Callable[[argparse.Namespace], int],
    argv: Sequence[str] | None = None,
) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    streams.prepare()
    try:
        try:
            return _attempt(parser, action, words)
        finally:
            streams.write("")
    except streams.OutputLost as lost:
        if lost.reason:
            streams.tell(f"error: cannot write to standard output: {lost.reason}")
        return FAILURE
    except KeyboardInterrupt:
        streams.tell("interrupted")
        return INTERRUPTED


def _attempt(
    parser: FlagParser, action: Callable[[argparse.Namespace], int], words: list[str]
) -> int:
    # These stand in until the flags are parsed, which may itself fail.
    args = argparse.Namespace(json="--json" in words, debug="--debug" in words)
    try:
        if "--" in words:  # Intermixed parsing loses it.
            parser.parse_args(words, args)
        else:
            parser.parse_intermixed_args(words, args)
        return action(args)
    except SystemExit as request:
        if isinstance(request.code, str):
            streams.tell(request.code)
            return FAILURE
        return request.code or SUCCESS
    except UsageError as error:
        streams.tell(f"{parser.prog}: error: {error.message}")
        streams.tell(f"Try `{parser.prog} --help`.")
        if args.json:
            streams.write_json({"error": error.as_json()})
        return WRONG_USAGE
    except Exception as error:
        report_failure(error, args)
        return FAILURE


def report_failure(error: Exception, args: argparse.Namespace, **more: Any) -> None:
    """Show an error as the flags ask. `more` goes into the JSON object beside it."""
    if args.debug:
        import traceback

        streams.tell("".join(traceback.format_exception(error)))
    known = error if isinstance(error, RunError) else _explained(error)
    if args.json:
        streams.write_json({"error": known.as_json(), **more})
    elif known.file is None:
        words = f"error[{known.code}]: {known.message}"
        streams.tell(render_problem(words, None, None, None, None))
    else:
        streams.tell(str(known))


def _explained(error: Exception) -> RunError:
    if isinstance(error, OSError):
        file = error.filename if isinstance(error.filename, str) else None
        return CommandError(reason_of(error), file)
    if isinstance(error, MemoryError):
        return RunError("the process ran out of memory")
    return RunError(
        f"slopc met a fault of its own ({error}): run it again with --debug,"
        " and report what that shows"
    )
