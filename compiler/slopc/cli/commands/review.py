"""`slopc review`."""

import argparse
import os
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from slop_runtime.cli import streams
from slop_runtime.cli.command import SUCCESS, add_report_flags
from slopc.cli import projects, sources
from slopc.cli.review import commits
from slopc.cli.review.markdown import summary
from slopc.cli.review.surveys import Survey, survey
from slopc.project import find_project
from slopc.source.diagnostics import CompileError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--base",
        metavar="REV",
        required=True,
        help="the commit to compare the files here with, such as origin/main",
    )
    projects.add_paths(parser)
    add_report_flags(parser)
    parser.set_defaults(strict=False)


def main(args: argparse.Namespace) -> int:
    top = commits.top_folder()
    commit = commits.commit_named(args.base)
    args.paths = [_for_both(path, top) for path in args.paths]
    args.include = [_for_both(path, top) for path in args.include]
    project = find_project()
    if project:
        projects.paths_to_read(args, project)
    with sources.rare_garbage_collection(), TemporaryDirectory() as scratch:
        after = survey(project, args)
        copy = commits.check_out(commit, top, Path(scratch))
        here = copy / os.path.relpath(os.path.realpath(os.curdir), top)
        here.mkdir(parents=True, exist_ok=True)
        with chdir(here):
            before = _survey_of_base(str(copy), args)
    if args.paths and not (before.agents or after.agents):
        raise sources.no_sources(args.paths)
    text = summary(args.base, before, after)
    if args.json:
        streams.write_json({"markdown": text})
    else:
        streams.write_file_text(text)
    return SUCCESS


def _for_both(path: str, top: str) -> str:
    """The path as it leads to the same file here and in the copy of the base."""
    whole = Path(path).resolve()
    return os.path.relpath(whole) if whole.is_relative_to(top) else str(whole)


def _survey_of_base(top: str, args: argparse.Namespace) -> Survey:
    try:
        return survey(find_project(top=top), args)
    except (
        CompileError
    ) as error:  # The change under review may be what mends its policy.
        found = survey(None, args)
        found.findings = error.diagnostics
        return found
