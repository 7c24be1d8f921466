"""`slopc init`."""

import argparse
import os
import re
import shlex
from pathlib import PurePath

from slop_runtime.cli import streams
from slop_runtime.cli.command import SUCCESS, CommandError, add_report_flags
from slopc import project
from slopc.slang import starter_files
from slopc.source.diagnostics import CompileError

_ATTRIBUTES_NAME = ".gitattributes"
_ATTRIBUTES = "*.py.map linguist-generated=true\n"
_PROJECT = """\
# With this table, `slopc`, `slopc check` and `slopc plan` need no arguments.
[tool.slopc]
sources = "."

# `slopc check` and `slopc plan` fail if an agent can go beyond this.
[tool.slopc.policy]
allow = ["search_notes"]       # what may be called; "mail.*" is a whole service
max-llm-calls = 200            # in one run, with every retry and repair
trusted = ["input", "choice"]  # the run's input, and a model's pick from a fixed list
# protect = ["mail.send.to"]   # only trusted sources may write it
# confirm = ["mail.send"]      # a person says yes first
"""
_NEXT_STEPS = (
    "Then, in the project's folder:",
    "  slopc        compiles each agent to a Python module",
    "  slopc check  finds mistakes, and applies the policy in pyproject.toml",
    "  slopc plan   shows the most that each agent can spend",
)
_SCRIPT_NAME = "triage.slop"
_SCRIPT = """\
# Sorts support tickets. Try it offline: slopc run triage.slop --llm echo
tickets = ["The export button does nothing", "Could we have a dark theme?"]

for ticket in tickets:
    triage = llm.call(
        prompt: "Classify this ticket: {ticket}",
        schema: {kind: enum(bug, request, question), summary: string}
    )
    emit(ticket: ticket, kind: triage.kind, summary: triage.summary)
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", nargs="?", default=os.curdir, help="default: here"
    )
    add_report_flags(parser)


def main(args: argparse.Namespace) -> int:
    if os.path.exists(args.folder) and not os.path.isdir(args.folder):
        raise CommandError("this is a file, not a folder", args.folder)
    created: list[str] = []
    kept: list[str] = []
    files = {_SCRIPT_NAME: _SCRIPT, **starter_files(), _ATTRIBUTES_NAME: _ATTRIBUTES}
    project_file = os.path.normpath(os.path.join(args.folder, project.FILE_NAME))
    has_table = _is_in_project(args.folder)
    # Inside a project, a second table would hide its policy.
    if os.path.exists(project_file) or not has_table:
        files[project.FILE_NAME] = _PROJECT
    for name, text in files.items():
        path = os.path.normpath(os.path.join(args.folder, name))
        (created if _create(path, text) else kept).append(path)
    attributes = os.path.normpath(os.path.join(args.folder, _ATTRIBUTES_NAME))
    extended = _mark_maps(attributes)
    if args.json:
        more = {"extended": [attributes]} if extended else {}
        streams.write_json({"created": created, "kept": kept, **more})
        return SUCCESS
    # A backslash would get single quotes, which Windows' cmd does not know.
    script = shlex.quote(PurePath(args.folder, _SCRIPT_NAME).as_posix())
    lines = [f"created {path}" for path in created]
    lines += [f"kept {path}, which was already there" for path in kept]
    lines += [f"marked source maps as generated in {attributes}"] if extended else []
    if project_file in kept and not has_table:
        lines += [
            "",
            f"For a policy, add this to {project_file}:",
            "",
            _PROJECT.rstrip(),
        ]
    lines += ["", "Try it with no API key:", f"  slopc run {script} --llm echo"]
    if has_table or project_file in created:
        lines += ["", *_NEXT_STEPS]
    streams.write("\n".join(lines) + "\n")
    return SUCCESS


def _is_in_project(folder: str) -> bool:
    try:
        return project.find_project(folder) is not None
    except CompileError:
        return True


def _mark_maps(path: str) -> bool:
    """Add our line to the user's attributes, unless they have a rule for maps."""
    with open(path, "rb") as file:
        text = file.read()
    if re.search(rb"^\W*\*\.py\.map\s.*linguist-generated", text, re.MULTILINE):
        return False
    with open(path, "ab") as file:
        file.write(b"\n" if text and not text.endswith(b"\n") else b"")
        file.write(_ATTRIBUTES.encode())
    return True


def _create(path: str, text: str) -> bool:
    os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    try:
        with open(path, "xb") as file:
            file.write(text.encode())
    except FileExistsError:
        return False
    return True
