"""What the commands share of a project: its sources, and the findings of its policy."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from slop_runtime.cli.command import CommandError, UsageError
from slopc.cli import sources
from slopc.source.diagnostics import CompileError, Diagnostic

if TYPE_CHECKING:  # A build from the cache loads none of the compiler.
    from slopc.analysis.policy import Policy
    from slopc.facts.analysis import Analysis
    from slopc.project import Project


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
    from slopc.analysis.policy import Policy

    return project.policy_for(path) if project else Policy()


class Role(NamedTuple):
    """What one file shows of which files are libraries."""

    imports: list[str]
    is_library: bool
    is_library_if_used: bool


def role_of(analysis: Analysis) -> Role:
    from slopc.facts.libraries import is_library

    imports = sorted(analysis.context.sources.keys() - {analysis.module.filename})
    return Role(imports, is_library(analysis, False), is_library(analysis, True))


def libraries_among(roles: Mapping[str, Role]) -> set[str]:
    """The files that hold only helpers or declarations."""
    used = {os.path.realpath(file) for role in roles.values() for file in role.imports}
    return {
        path
        for path, role in roles.items()
        if role.is_library
        or (role.is_library_if_used and os.path.realpath(path) in used)
    }


def without_libraries(analyses: Mapping[str, Analysis]) -> list[str]:
    """The files that are there to be run."""
    libraries = libraries_among({p: role_of(each) for p, each in analyses.items()})
    return [path for path in analyses if path not in libraries]


def idle_entries(
    project: Project | None, known: Mapping[str, Analysis], args: argparse.Namespace
) -> list[Diagnostic]:
    """Entries of the policy that match nothing, in these files or the project's others."""
    from slopc.analysis.policy import unused_entries

    if project is None:
        return []

    def programs() -> Iterator[tuple[Analysis, Policy]]:
        for path in dict.fromkeys([*known, *files_at(list(project.sources))]):
            with suppress(CompileError):
                analysis = known.get(path) or sources.analyse(path, args)
                yield analysis, project.policy_for(path)

    found = unused_entries(project.policies, programs())
    return [f.regraded("warning", "error") for f in found] if args.strict else found
