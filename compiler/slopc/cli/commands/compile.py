"""`slopc`, `slopc FILE`, `slopc DIR -o DIR` and `--diff`."""

import argparse
import os
from contextlib import suppress
from typing import NamedTuple

from slop_runtime.base.positions import MAP_SUFFIX
from slop_runtime.cli import streams
from slop_runtime.cli.command import FAILURE, SUCCESS, UsageError, add_report_flags
from slopc import pipeline
from slopc.cli import generated_files, problems, projects, sources
from slopc.cli.findings import ProgramChecker, add_checker_flags
from slopc.cli.targets import Target, find_orphans, find_targets, name_clashes
from slopc.project import find_project
from slopc.source.diagnostics import CompileError, Diagnostic


class _Outcome(NamedTuple):
    state: str
    output: str
    source: str | None = None
    diff: str | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    projects.add_paths(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="the module or folder to write (default: standard output)",
    )
    parser.add_argument(
        "--diff",
        action="store_true",
        help="write nothing; show stale, missing and orphaned files, and exit 1 if any",
    )
    parser.add_argument(
        "--source-map",
        choices=["file", "inline"],
        help="put it in OUT.map (the default with -o), or in the module",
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
    is_whole = not args.paths
    project = find_project() if is_whole else None
    args.paths = projects.paths_to_read(args, project)
    if project and project.output and out is None:
        out = os.path.join(project.output, "")
    compiler = _Compiler(args)
    with sources.rare_garbage_collection():
        if out is None and not (args.diff or is_whole):
            return _print_module(compiler, args)
        targets = find_targets(args.paths, out)
        orphans = find_orphans(args.paths, out, targets)
        if not (targets or orphans):
            raise sources.no_sources(args.paths)
        libraries = (
            compiler.libraries_among(targets) if _is_build(args, targets) else []
        )
        targets = [target for target in targets if target not in libraries]
        if not args.diff:
            for target in targets:
                generated_files.refuse_foreign(target.output)
                if _has_map_file(target, args):
                    generated_files.refuse_foreign(target.map)
        outcomes = [found for t in targets for found in _build(compiler, t, args)]
        outcomes += [found for t in libraries for found in _check_only(compiler, t)]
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
        self._waiting: dict[str, pipeline.Analysis] = {}

    def libraries_among(self, targets: list[Target]) -> list[Target]:
        """Those that hold only helpers or declarations. Errors are left for later."""
        for target in targets:
            with suppress(CompileError):
                self._waiting[target.source] = self._analyse(target.source)
        libraries = self._waiting.keys() - projects.without_libraries(self._waiting)
        return [target for target in targets if target.source in libraries]

    def _analyse(self, path: str) -> pipeline.Analysis:
        known = self._waiting.pop(path, None)
        return known or sources.analyse(path, self._args, self._args.infer)

    def checked(self, path: str) -> pipeline.Analysis:
        analysis = self._analyse(path)
        self.report(self._checker.warn_or_stop(analysis))
        return analysis

    def compile(self, path: str, map_file: bool) -> tuple[str, ...]:
        """The module's text, then that of its map file if it has one. Empty on error."""
        try:
            analysis = self.checked(path)
            if map_file:
                return pipeline.generate_with_map(analysis)
            return (pipeline.generate(analysis),)
        except CompileError as error:
            self.report(error.diagnostics)
            return ()

    def report(self, diagnostics: list[Diagnostic]) -> None:
        self.found += diagnostics
        if not self._args.json:
            problems.show(diagnostics)


def _print_module(compiler: _Compiler, args: argparse.Namespace) -> int:
    if len(args.paths) > 1 or os.path.isdir(args.paths[0]):
        raise UsageError("a folder or several files need -o DIR, or --diff")
    if args.source_map == "file":
        raise UsageError("--source-map file needs -o, to have a module to stand beside")
    code = next(iter(compiler.compile(args.paths[0], map_file=False)), None)
    if args.json:
        streams.write_json(
            {**problems.diagnostics_json(compiler.found), "module": code}
        )
    elif code is not None:
        streams.write_file_text(code)
    return FAILURE if code is None else SUCCESS


def _has_map_file(target: Target, args: argparse.Namespace) -> bool:
    return args.source_map != "inline" and not generated_files.is_stream(target.output)


def _is_build(args: argparse.Namespace, targets: list[Target]) -> bool:
    """One file that is asked for by name gives a module, whatever it holds."""
    if [target.source for target in targets] != args.paths or len(targets) > 1:
        return True
    return bool(args.diff) and not generated_files.is_generated(targets[0].output)


def _check_only(compiler: _Compiler, library: Target) -> list[_Outcome]:
    try:
        compiler.checked(library.source)
    except CompileError as error:
        compiler.report(error.diagnostics)
        return [_Outcome("failed", library.output, library.source)]
    is_left_over = generated_files.is_generated(library.output)
    return [_Outcome("orphaned", library.output, library.source)] * is_left_over


def _build(
    compiler: _Compiler, target: Target, args: argparse.Namespace
) -> list[_Outcome]:
    """One outcome for a module and its map, and one for a map that is left over."""
    texts = compiler.compile(target.source, _has_map_file(target, args))
    if not texts:
        return [_Outcome("failed", target.output, target.source)]
    compiler.report(name_clashes(target))
    files = dict(zip((target.output, target.map), texts))
    outcomes = [_update(target, files, args.diff)]
    if target.map not in files and generated_files.is_source_map(target.map):
        outcomes.append(_Outcome("orphaned", target.map, target.source))
    return outcomes


def _update(target: Target, files: dict[str, str], only_compare: bool) -> _Outcome:
    source, output = target
    changed = [
        f for f, text in files.items() if not generated_files.is_current(f, text)
    ]
    if not changed:
        return _Outcome("current", output, source)
    if not only_compare:
        for file in changed:
            generated_files.write(file, files[file])
        return _Outcome("written", output, source)
    if not os.path.isfile(changed[0]):
        return _Outcome("missing", changed[0], source)
    diff = generated_files.difference(output, files[output])
    return _Outcome("stale", changed[0], source, diff)


def _describe(outcomes: list[_Outcome], is_diff: bool) -> None:
    for state, output, source, diff in outcomes:
        if state == "orphaned":
            why = "its module holds its own map" if source else "it has no source file"
            if source and not output.endswith(MAP_SUFFIX):
                why = f"{source} holds only helpers or declarations"
            has_map = generated_files.is_source_map(output + MAP_SUFFIX)
            also = f" and {output}{MAP_SUFFIX}" if has_map else ""
            line = f"{output}: orphaned: {why}, so delete it{also}"
            streams.write(line + "\n") if is_diff else streams.tell(line)
        elif state == "missing":
            streams.write(f"{output}: missing: compile {source}\n")
        elif state == "stale":
            why = "" if diff else " (only its source map differs)"
            streams.write(f"{output}: stale{why}: compile {source} again\n{diff}")
