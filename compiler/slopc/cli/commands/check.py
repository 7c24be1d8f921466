"""`slopc check`."""

import argparse

from slop_runtime.cli import streams
from slop_runtime.cli.command import FAILURE, SUCCESS, add_report_flags
from slop_runtime.cli.summary import counted
from slopc.cli import problems, sources
from slopc.cli.findings import ProgramChecker, add_checker_flags
from slopc.source.diagnostics import CompileError, Diagnostic


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_source_paths(parser)
    add_checker_flags(parser)
    add_report_flags(parser)


def main(args: argparse.Namespace) -> int:
    files = list(
        dict.fromkeys(f for path in args.paths for f in sources.sources_at(path))
    )
    if not files:
        raise sources.no_sources(args.paths)
    checker = ProgramChecker(args)
    found: list[Diagnostic] = []
    with sources.rare_garbage_collection():
        for file in files:
            try:
                found += checker.check(sources.analyse(file, args))
            except CompileError as error:
                found += error.diagnostics
    found = list(dict.fromkeys(found))  # Several files may import the same one.
    errors = len(problems.errors_in(found))
    if args.json:
        streams.write_json({"diagnostics": [each.as_json() for each in found]})
    else:
        problems.show(found)
        counts = (
            f"{counted(errors, 'error')}, {counted(len(found) - errors, 'warning')}"
        )
        verdict = counts if found else "no problems"
        streams.write(f"{counted(len(files), 'file')} checked: {verdict}\n")
    return FAILURE if errors else SUCCESS
