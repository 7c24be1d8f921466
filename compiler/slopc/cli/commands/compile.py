"""`slopc`, `slopc FILE`, `slopc DIR -o DIR` and `--diff`."""

import argparse
import os
from typing import NamedTuple

from slop_runtime.base.positions import MAP_SUFFIX
from slop_runtime.cli import streams
from slop_runtime.cli.command import FAILURE, SUCCESS, UsageError, add_report_flags
from slop_runtime.cli.flags import above_zero
from slopc.cli import generated_files, problems, projects, sources
from slopc.cli.building import build_all
from slopc.cli.building.cache import Cache, cache_folder
from slopc.cli.building.orders import Built, Order
from slopc.cli.findings import ProgramChecker, add_checker_flags
from slopc.cli.targets import Target, find_orphans, find_targets, name_clashes
from slopc.source.diagnostics import Diagnostic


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
    parser.add_argument(
        "-j",
        "--jobs",
        metavar="N",
        type=above_zero,
        help="files to compile at once (default: one for each core)",
    )
    parser.add_argument(
        "--no-cache",
        dest="cache",
        action="store_false",
        help="neither read nor write the cache of earlier builds",
    )
    add_checker_flags(parser)
    add_report_flags(parser)


def main(args: argparse.Namespace) -> int:
    out = None if args.output in ("", "-") else args.output
    is_whole = not args.paths
    project = None
    if is_whole:
        from slopc.project import find_project

        project = find_project()
    args.paths = projects.paths_to_read(args, project)
    if project and project.output and out is None:
        out = os.path.join(project.output, "")
    prints = out is None and not (args.diff or is_whole)
    # This comes before the host's files and `.env` can change the environment.
    folder = cache_folder() if args.cache and not prints else None
    compiler = _Compiler(args, Cache(folder, project and project.table))
    with sources.rare_garbage_collection():
        if prints:
            return _print_module(compiler, args)
        targets = find_targets(args.paths, out)
        orphans = find_orphans(args.paths, out, targets)
        if not (targets or orphans):
            raise sources.no_sources(args.paths)
        compiler.prepare({t.source: _has_map_file(t, args) for t in targets})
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
    def __init__(self, args: argparse.Namespace, cache: Cache) -> None:
        self._args = args
        self._cache = cache
        has_host = args.services or args.mcp_config
        self._host_checker = ProgramChecker(args) if has_host else None
        """What a host offers can change unseen, so these checks are made each time."""
        self.found: list[Diagnostic] = []
        self._built: dict[str, Built] = {}

    def prepare(self, has_map_file: dict[str, bool]) -> None:
        """Build these sources. What there is to say of each is left for later."""
        args = self._args
        orders = [
            Order(
                source,
                map_file,
                include_dirs=tuple(args.include),
                infer=args.infer,
                checks=self._host_checker is None,
                strict=args.strict,
                globals=tuple(name for name, _ in args.globals or ()),
            )
            for source, map_file in has_map_file.items()
        ]
        self._built = dict(zip(has_map_file, build_all(orders, self._cache, args.jobs)))

    def libraries_among(self, targets: list[Target]) -> list[Target]:
        roles = {path: built.role for path, built in self._built.items() if built.role}
        libraries = projects.libraries_among(roles)
        return [target for target in targets if target.source in libraries]

    def check(self, path: str) -> bool:
        """Report the file's findings, and say whether its build may go on."""
        found = self._built[path].findings
        if self._host_checker and not found:
            analysis = sources.analyse(path, self._args, self._args.infer)
            found = self._host_checker.for_a_build(analysis)
        self.report(found)
        return not problems.errors_in(found)

    def compile(self, path: str) -> list[str]:
        """The module's text, then that of its map file if it has one. Empty on error."""
        if not self.check(path):
            return []
        self.report(self._built[path].refusals)
        return self._built[path].texts

    def report(self, diagnostics: list[Diagnostic]) -> None:
        self.found += diagnostics
        if not self._args.json:
            problems.show(diagnostics)


def _print_module(compiler: _Compiler, args: argparse.Namespace) -> int:
    if len(args.paths) > 1 or os.path.isdir(args.paths[0]):
        raise UsageError("a folder or several files need -o DIR, or --diff")
    if args.source_map == "file":
        raise UsageError("--source-map file needs -o, to have a module to stand beside")
    compiler.prepare({args.paths[0]: False})
    code = next(iter(compiler.compile(args.paths[0])), None)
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
    if not compiler.check(library.source):
        return [_Outcome("failed", library.output, library.source)]
    is_left_over = generated_files.is_generated(library.output)
    return [_Outcome("orphaned", library.output, library.source)] * is_left_over


def _build(
    compiler: _Compiler, target: Target, args: argparse.Namespace
) -> list[_Outcome]:
    """One outcome for a module and its map, and one for a map that is left over."""
    texts = compiler.compile(target.source)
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
