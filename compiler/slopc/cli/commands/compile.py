"""`slopc FILE`, `slopc DIR -o DIR` and `--diff`."""

import argparse
import os
from typing import NamedTuple

from slop_runtime.cli import streams
from slop_runtime.cli.command import FAILURE, SUCCESS, UsageError, add_report_flags
from slopc import pipeline
from slopc.cli import generated_files, problems, sources
from slopc.cli.findings import ProgramChecker, add_checker_flags
from slopc.cli.targets import Target, find_orphans, find_targets, name_clashes
from slopc.source.diagnostics import CompileError, Diagnostic


class _Outcome(NamedTuple):
    state: str
    output: str
    source: str | None = None
    diff: str | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_source_paths(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="the module or folder to write (default: standard output)",
    )
    parser.add_argument(
        "--diff",
        action="store_true",
        help="write nothing; show stale, missing and orphaned modules, and exit 1 if any",
    )
    parser.add_argument(
        "--no-infer",
        dest="infer",
        action="store_false",
        help="use no type inference: the same results from slower code",
    )
    add_checker_flags(parser)
    add_report_flags(parser)


def main(args: argparse.Namespace) -> int:
    out = None if args.output in ("", "-") else args.output
    compiler = _Compiler(args)
    with sources.rare_garbage_collection():
        if out is None and not args.diff:
            return _print_module(compiler, args)
        targets = find_targets(args.paths, out)
        orphans = find_orphans(args.paths, out, targets)
        if not (targets or orphans):
            raise sources.no_sources(args.paths)
        if not args.diff:
            for target in targets:
                generated_files.refuse_foreign(target.output)
        outcomes = [_build(compiler, target, args.diff) for target in targets]
    outcomes += [_Outcome("orphaned", file) for file in orphans]
    if args.json:
        files = [outcome._asdict() for outcome in outcomes]
        streams.write_json(
            {**problems.diagnostics_json(compiler.found), "files": files}
        )
    else:
        _describe(outcomes, args.diff)
    accepted = {"current"} if args.diff else {"current", "written", "orphaned"}
    return SUCCESS if accepted >= {outcome.state for outcome in outcomes} else FAILURE


class _Compiler:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._checker = ProgramChecker(args)
        self.found: list[Diagnostic] = []

    def compile(self, path: str) -> str | None:
        """The module's text, or None after an error."""
        try:
            analysis = sources.analyse(path, self._args, self._args.infer)
            self.report(self._checker.warn_or_stop(analysis))
            return pipeline.generate(analysis)
        except CompileError as error:
            self.report(error.diagnostics)
            return None

    def report(self, diagnostics: list[Diagnostic]) -> None:
        self.found += diagnostics
        if not self._args.json:
            problems.show(diagnostics)


def _print_module(compiler: _Compiler, args: argparse.Namespace) -> int:
    if len(args.paths) > 1 or os.path.isdir(args.paths[0]):
        raise UsageError("a folder or several files need -o DIR, or --diff")
    code = compiler.compile(args.paths[0])
    if args.json:
        streams.write_json(
            {**problems.diagnostics_json(compiler.found), "module": code}
        )
    elif code is not None:
        streams.write_file_text(code)
    return FAILURE if code is None else SUCCESS


def _build(compiler: _Compiler, target: Target, only_compare: bool) -> _Outcome:
    source, output = target
    code = compiler.compile(source)
    if code is None:
        return _Outcome("failed", output, source)
    compiler.report(name_clashes(target))
    if generated_files.is_current(output, code):
        return _Outcome("current", output, source)
    if not only_compare:
        generated_files.write(output, code)
        return _Outcome("written", output, source)
    if not os.path.isfile(output):
        return _Outcome("missing", output, source)
    return _Outcome("stale", output, source, generated_files.difference(output, code))


def _describe(outcomes: list[_Outcome], is_diff: bool) -> None:
    for state, output, source, diff in outcomes:
        if state == "orphaned":
            line = f"{output}: orphaned: it has no source file, so delete it"
            streams.write(line + "\n") if is_diff else streams.tell(line)
        elif state == "missing":
            streams.write(f"{output}: missing: compile {source}\n")
        elif state == "stale":
            why = "" if diff else " (only its source map differs)"
            streams.write(f"{output}: stale{why}: compile {source} again\n{diff}")
