"""What the commands that print one text about a program share."""

import argparse
from collections.abc import Callable

from slop_runtime.cli import streams
from slop_runtime.cli.command import SUCCESS, add_report_flags
from slopc.cli import sources
from slopc.cli.findings import ProgramChecker, add_checker_flags
from slopc.facts.analysis import Analysis


def add_view_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_source_file(parser)
    add_checker_flags(parser)
    add_report_flags(parser)


def analysis_to_show(args: argparse.Namespace) -> Analysis:
    analysis = sources.analyse(args.file, args)
    if args.strict:
        ProgramChecker(args).warn_or_stop(analysis)
    return analysis


def show_view(
    args: argparse.Namespace, key: str, view: Callable[[Analysis], str]
) -> int:
    text = view(analysis_to_show(args))
    if args.json:
        streams.write_json({key: text})
    else:
        streams.write_file_text(text.rstrip("\n") + "\n")
    return SUCCESS
