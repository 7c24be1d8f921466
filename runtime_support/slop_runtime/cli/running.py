"""Starts the run that the flags of `add_run_flags` describe."""

import argparse
import os
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from slop_runtime.base import parts
from slop_runtime.base.errors import RunError
from slop_runtime.base.result import Result
from slop_runtime.cli.command import UsageError
from slop_runtime.cli.flags import limit_options, limits_given
from slop_runtime.cli.host_options import HOST_FLAGS, host_options, launch_record
from slop_runtime.cli.inputs import read_input
from slop_runtime.cli.reporting import Reporter
from slop_runtime.cli.watchdog import watchdog
from slop_runtime.program import Program
from slop_runtime.spec.options import RunOptions


def program_name(path: str) -> str:
    """The name by which a Temporal worker knows the program in a file."""
    return os.path.splitext(os.path.basename(path))[0]


def refuse_host_flags(args: argparse.Namespace, *more: str) -> None:
    """On Temporal the worker is the host, and these would silently do nothing."""
    for name in (*HOST_FLAGS, *more):
        if getattr(args, name):
            flag = "--global" if name == "globals" else f"--{name.replace('_', '-')}"
            owner = "" if name in more else ": give it to `slopc worker`"
            raise UsageError(f"{flag} cannot be used with --temporal{owner}")


def run_options(args: argparse.Namespace) -> RunOptions:
    """What a run is asked for, wherever it runs."""
    return {"flow": args.flow, **limit_options(args)}


def run_program(
    program: Program[Any],
    path: str,
    args: argparse.Namespace,
    explain: Callable[[RunError], None] | None = None,
) -> int:
    def here(reporting: RunOptions) -> Result:
        given = read_input(args)
        options = host_options(args) | run_options(args) | reporting
        options["dry"] = args.dry
        if args.journal:
            options["journal"] = args.journal
            options["launch"] = launch_record(path, args)
        own_limit = limits_given(args).keys() & {"iterations", "seconds"}
        with nullcontext() if own_limit else watchdog():
            return program.run(given, **options)

    def on_temporal(reporting: RunOptions) -> Result:
        refuse_host_flags(args, "dry", "journal")
        options = run_options(args) | reporting
        return parts.run_remote(
            program_name(path), read_input(args), args.temporal, options
        )

    reporter = Reporter(args, has_agents=bool(program.flows))
    return reporter.report(on_temporal if args.temporal else here, explain)
