"""What the commands share of a project: its sources, and the findings of its policy."""

import argparse
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

from slop_runtime.cli.command import CommandError, UsageError
from slopc.analysis.policy import Policy, unused_entries
from slopc.cli import sources
from slopc.facts.analysis import Analysis
from slopc.facts.libraries import is_library
from slopc.project import Project
from slopc.source.diagnostics import CompileError, Diagnostic


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        help="a .slop or .slang file, or a folder (default: the project's sources)",
    )
    parser.add_argument(
        "--project",
        action="store_true",
        help="with no PATH and no [tool.slopc], take the current folder",
    )
    sources.add_include_flag(parser)


def paths_to_read(args: argparse.Namespace, project: Project | None) -> list[str]:
    if args.paths or (args.project and not project):
        return list(args.paths) or [os.curdir]
    if project is None:
        raise UsageError(
            "name a PATH, or add a [tool.slopc] table to pyproject.toml,"
            " as `slopc init` does"
        )
    for path in project.sources:
        if not os.path.exists(path):
            raise CommandError(
                f"`sources` names {path}, which is not there", project.file
            )
    return list(project.sources)


def files_at(paths: list[str]) -> list[str]:
    return list(dict.fromkeys(f for path in paths for f in sources.sources_at(path)))


def files_to_read(args: argparse.Namespace, project: Project | None) -> list[str]:
    paths = paths_to_read(args, project)
    if files := files_at(paths):
        return files
    raise sources.no_sources(paths)


def policy_for(path: str, project: Project | None) -> Policy:
    return project.policy_for(path) if project else Policy()


def without_libraries(analyses: Mapping[str, Analysis]) -> list[str]:
    """The files that are there to be run."""
    used = {
        os.path.realpath(file)
        for path, analysis in analyses.items()
        for file in analysis.context.sources.keys() - {path}
    }
    return [
        path
        for path, analysis in analyses.items()
        if not is_library(analysis, os.path.realpath(path) in used)
    ]


def idle_entries(
    project: Project | None, known: Mapping[str, Analysis], args: argparse.Namespace
) -> list[Diagnostic]:
    """Entries of the policy that match nothing, in these files or the project's others."""
    if project is None:
        return []

    def programs() -> Iterator[tuple[Analysis, Policy]]:
        for path in dict.fromkeys([*known, *files_at(list(project.sources))]):
            with suppress(CompileError):
                analysis = known.get(path) or sources.analyse(path, args)
                yield analysis, project.policy_for(path)

    found = unused_entries(project.policies, programs())
    return [f.regraded("warning", "error") for f in found] if args.strict else found
