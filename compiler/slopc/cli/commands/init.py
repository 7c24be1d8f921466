"""`slopc init`."""

import argparse
import os
import shlex

from slop_runtime.cli import streams
from slop_runtime.cli.command import SUCCESS, CommandError, add_report_flags
from slopc.slang import starter_files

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
    for name, text in {_SCRIPT_NAME: _SCRIPT, **starter_files()}.items():
        path = os.path.normpath(os.path.join(args.folder, name))
        (created if _create(path, text) else kept).append(path)
    if args.json:
        streams.write_json({"created": created, "kept": kept})
        return SUCCESS
    script = shlex.quote(os.path.normpath(os.path.join(args.folder, _SCRIPT_NAME)))
    lines = [f"created {path}" for path in created]
    lines += [f"kept {path}, which was already there" for path in kept]
    lines += ["", "Try it with no API key:", f"  slopc run {script} --llm echo"]
    streams.write("\n".join(lines) + "\n")
    return SUCCESS


def _create(path: str, text: str) -> bool:
    os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    try:
        with open(path, "xb") as file:
            file.write(text.encode())
    except FileExistsError:
        return False
    return True
