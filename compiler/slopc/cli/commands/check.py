"""`slopc check`."""

import argparse
from collections import Counter

from slop_runtime.cli import streams
from slop_runtime.cli.command import FAILURE, SUCCESS, add_report_flags
from slop_runtime.cli.summary import counted
from slopc.analysis.policy import violations
from slopc.cli import problems, projects, sources
from slopc.cli.findings import ProgramChecker, add_checker_flags
from slopc.project import find_project
from slopc.source.diagnostics import CompileError, Diagnostic


def add_arguments(parser: argparse.ArgumentParser) -> None:
    projects.add_paths(parser)
    add_checker_flags(parser)
    add_report_flags(parser)


def main(args: argparse.Namespace) -> int:
    project = find_project()
    files = projects.files_to_read(args, project)
    checker = ProgramChecker(args)
    found: list[Diagnostic] = []
    analyses = {}
    with sources.rare_garbage_collection():
        for file in files:
            try:
                analysis = sources.analyse(file, args, past_errors=True)
                if not analysis.context.errors:
                    analyses[file] = analysis
                found += checker.check(analysis)
                found += violations(analysis, projects.policy_for(file, project))
            except CompileError as error:
                found += error.diagnostics
        found += projects.idle_entries(project, analyses, args)
    found = list(dict.fromkeys(found))  # Several files may import the same one.
    if args.json:
        streams.write_json({"diagnostics": [each.as_json() for each in found]})
    else:
        problems.show(found)
        verdict = _counts(found) if found else "no problems"
        streams.write(f"{counted(len(files), 'file')} checked: {verdict}\n")
    return FAILURE if problems.errors_in(found) else SUCCESS


def _counts(found: list[Diagnostic]) -> str:
    counts = Counter(each.severity for each in found)
    shown = [counted(counts["error"], "error"), counted(counts["warning"], "warning")]
    if counts["note"]:
        shown.append(counted(counts["note"], "note"))
    return ", ".join(shown)
