"""`slopc show`."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from slop_runtime.base.errors import JournalError
from slop_runtime.base.result import Pause, Result
from slop_runtime.cli import streams, summary
from slop_runtime.cli.command import FAILURE, SUCCESS, add_report_flags
from slop_runtime.cli.progress import one_line
from slop_runtime.core.approvals import pause_of, resume_command
from slop_runtime.layers.journal.encoding import decode_request
from slop_runtime.layers.journal.history import History
from slop_runtime.layers.journal.journal_file import is_journal
from slop_runtime.layers.journal.reading import look_at
from slop_runtime.values.json_text import dumps
from slopc.cli.steps import lines_of, steps_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "journals",
        metavar="JOURNAL",
        nargs="+",
        help="one journal to show step by step, or several or a folder to list",
    )
    add_report_flags(parser)


def main(args: argparse.Namespace) -> int:
    first, *others = args.journals
    if others or os.path.isdir(first):
        return _list(args)
    history, result = look_at(first)
    steps = steps_of(history)
    if args.json:
        streams.write_json(_described(first, history, result) | {"steps": steps})
        return SUCCESS
    lines = [f"{history.start['source'] or 'a program'}, run {result.run_id}", ""]
    for step in steps:
        lines += [*lines_of(step), ""]
    lines += [f"output: {summary.shown(output)}" for output in result.outputs]
    lines += [f"warning: {warning}" for warning in result.warnings]
    lines += [summary.status_line(result), *summary.spending_lines(result)]
    _write([*lines, *_how_to_answer(first, history, result)])
    return SUCCESS


def _list(args: argparse.Namespace) -> int:
    rows: list[dict[str, Any]] = []
    lines: list[str] = []
    for path in _journals_among(args.journals):
        try:
            history, result = look_at(path)
        except JournalError as problem:
            rows.append({"journal": path, "error": problem.as_json()})
            lines.append(f"{path}: error[{problem.code}]: {problem.message}")
            continue
        rows.append(_described(path, history, result))
        lines.append(f"{path}: {one_line(summary.status_line(result), 500)}")
        lines += _how_to_answer(path, history, result)
    if args.json:
        streams.write_json({"journals": rows})
    else:
        waiting = sum(row.get("status") == "paused" for row in rows)
        _write(
            [*lines, f"{summary.counted(len(rows), 'journal')}, {waiting:,} waiting"]
        )
    return FAILURE if any("error" in row for row in rows) else SUCCESS


def _journals_among(paths: list[str]) -> Iterator[str]:
    for path in paths:
        if os.path.isdir(path):
            yield from map(str, filter(is_journal, sorted(Path(path).rglob("*"))))
        elif not (path.endswith("-journal") and path.removesuffix("-journal") in paths):
            yield path  # That other is SQLite's own, which a shell's `*` matches too.


def _waiting(history: History, result: Result) -> list[Pause]:
    return [pause_of(decode_request(p), result.run_id) for p in history.waiting()]


def _described(path: str, history: History, result: Result) -> dict[str, Any]:
    waiting = list(map(vars, _waiting(history, result)))
    return {"journal": path, **summary.result_json(result), "waiting": waiting}


def _how_to_answer(path: str, history: History, result: Result) -> Iterator[str]:
    for pause in _waiting(history, result):
        if pause != result.pause:
            yield f"  also waits for: {one_line(summary.shown(pause.reason), 500)}"
        if pause.schema:
            yield f"  The answer must fit {dumps(pause.schema)}"
        yield f"  To go on: {resume_command([path], pause)}"


def _write(lines: list[str]) -> None:
    streams.write(summary.printable("\n".join(lines)) + "\n")
