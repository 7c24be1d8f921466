"""`slopc resume`."""

import argparse
from contextlib import chdir
from dataclasses import replace
from functools import partial
from typing import Any

from slop_runtime.base.result import Result
from slop_runtime.cli import flags
from slop_runtime.cli.command import UsageError
from slop_runtime.cli.host_options import host_options, recorded_folder, restore_flags
from slop_runtime.cli.inputs import answer_for
from slop_runtime.cli.reporting import Reporter
from slop_runtime.cli.running import refuse_host_flags
from slop_runtime.core.approvals import request_id
from slop_runtime.layers.journal.encoding import decode_request
from slop_runtime.layers.journal.history import History
from slop_runtime.layers.journal.reading import look_at
from slop_runtime.spec.options import RunOptions
from slopc.cli.journals import add_recorded_program, recorded_launch, recorded_program


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recorded_program(parser, "a journal, or with --temporal the id of a workflow")
    parser.add_argument(
        "--answer", metavar="VALUE", help="what `pause` gives: JSON or text"
    )
    parser.add_argument(
        "--pause", metavar="ID", help="the one pause that the answer may go to"
    )
    flags.add_temporal_flag(parser, "answer a run that is paused on Temporal")
    flags.add_host_flags(parser)
    flags.add_limit_flags(parser)
    flags.add_progress_flags(parser)


def _schema_of(history: History, pause: str | None) -> Any:
    """That of the named pause, even if it is answered, or else of the oldest that waits."""
    if pause is None:
        request = next(iter(history.waiting()), None)
    else:
        request = history.requests().get(request_id(pause, history.start["run"]))
    if request is None or request["kind"] != "pause":
        return None
    return decode_request(request).kwargs.get("schema")


def main(args: argparse.Namespace) -> int:
    limit_changes = flags.limits_given(args)

    def here(reporting: RunOptions) -> Result:
        history, _ = look_at(args.journal)
        launch = recorded_launch(history)
        restore_flags(args, launch)
        with chdir(recorded_folder(args, launch)):
            options = host_options(args) | flags.limit_options(args) | reporting
            if limit_changes:
                options["limits"] = replace(history.limits, **limit_changes)
            program = recorded_program(history, args)
            return program.resume(
                args.journal,
                answer=answer_for(args.answer, _schema_of(history, args.pause)),
                pause=args.pause,
                reworded=args.reworded,
                **options,
            )

    def on_temporal(reporting: RunOptions) -> Result:
        from slop_runtime.temporal.commands import answer_remote

        refuse_host_flags(args, "source", "concurrency")
        if args.reworded:
            raise UsageError("on Temporal, give --reworded to `slopc worker`")
        if limit_changes:
            raise UsageError("a run on Temporal keeps the limits that it started with")
        answer = None if args.answer is None else partial(answer_for, args.answer)
        return answer_remote(args.journal, answer, args.pause, args.temporal, reporting)

    return Reporter(args).report(on_temporal if args.temporal else here)
