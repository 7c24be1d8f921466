"""The way of a program, from text to text. Only its last stage loads libcst and black."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import PurePath
from types import CodeType, ModuleType
from typing import Any, TypeVar

from slop_runtime.base.positions import MAP_NAME
from slopc import ir
from slopc.agents import Agents
from slopc.facts.analysis import Analysis as Analysis
from slopc.facts.certainties import certainties
from slopc.passes.assignment import Certainty
from slopc.passes.builtin_values import yield_to_globals
from slopc.passes.calls import classify_calls
from slopc.passes.chains import cut_chains
from slopc.passes.deep_blocks import outline_deep_blocks
from slopc.passes.pipelines import build_comprehensions
from slopc.passes.resolve import leaves_doubt, resolve_names
from slopc.passes.round_captures import box_changed_captures
from slopc.passes.updates import read_targets_last
from slopc.source.context import Context, Loader
from slopc.source.deep_stack import on_deep_stack
from slopc.source.diagnostics import CompileError, Diagnostic, error, with_sources
from slopc.source.files import SUFFIXES, file_loader, plain_lines
from slopc.source.recovery import read_past_errors
from slopc.source.repairs import Repair
from slopc.source.size_limits import MAX_FILE_CHARACTERS
from slopc.source.symbols import Index

T = TypeVar("T")
FRONT_ENDS = {suffix: f"slopc{suffix}" for suffix in SUFFIXES}
REWRITES: tuple[Callable[[ir.Function], ir.Function], ...] = (
    box_changed_captures,
    outline_deep_blocks,
    classify_calls,
    build_comprehensions,
    yield_to_globals,
    cut_chains,
)
_module_numbers = count()


def front_end(filename: str) -> ModuleType:
    suffix = PurePath(filename).suffix.lower()
    if suffix not in FRONT_ENDS:
        problem = (
            "the file's name must end in .slop or .slang, to say which language it is"
        )
        raise CompileError([error("C100", problem, ir.Span(filename, 1, 1))])
    return import_module(FRONT_ENDS[suffix])


def _clean(text: str, filename: str) -> str:
    if len(text) > MAX_FILE_CHARACTERS:
        problem = f"the file is longer than {MAX_FILE_CHARACTERS:,} characters"
        raise CompileError([error("C101", problem, ir.Span(filename, 1, 1))])
    return plain_lines(text)


def _quoting_sources(work: Callable[[], T], sources: dict[str, str]) -> T:
    try:
        return on_deep_stack(work)
    except CompileError as failure:
        found = failure.diagnostics
    except RecursionError:  # From Python 3.12 on, C code has a limit of its own.
        start = ir.Span(next(iter(sources)), 1, 1)
        hint = "split its longest chain of operators, or of `elif`s"
        found = [error("C102", "this file is too deep for this Python", start, hint)]
    raise CompileError(with_sources(found, sources))


def _rewritten(
    module: ir.Module, rewrite: Callable[[ir.Function], ir.Function]
) -> ir.Module:
    entries = [replace(e, function=rewrite(e.function)) for e in module.entries]
    return replace(module, entries=tuple(entries))


def _repair(text: str, problem: Diagnostic) -> Repair | None:
    repair: Repair | None = front_end(problem.span.file).repair(text, problem)
    return repair


def parse_tree(text: str, filename: str) -> Any:
    """The syntax tree, as values that JSON can hold."""
    text, parse = _clean(text, filename), front_end(filename).parse_tree
    return _quoting_sources(lambda: parse(text, filename), {filename: text})


def lower(
    text: str, filename: str, context: Context, agents: Agents | None = None
) -> ir.Module:
    """The IR of a file in either language, before any rewrite."""
    agents = agents or Agents(context, lower)
    module: ir.Module = front_end(filename).lower(text, filename, context, agents)
    return agents.declaring(module)


def analyse(
    text: str,
    filename: str,
    *,
    loader: Loader | None = None,
    include_dirs: Iterable[str] = (),
    infer: bool = True,
    past_errors: bool = False,
    index: Index | None = None,
) -> Analysis:
    """With `past_errors`, a file that does not compile gives the analysis of the rest.

    That serves `check`, which adds the errors to its findings, and never `generate`.
    """
    front_end(filename)  # A wrong name is reported before anything else.
    text = _clean(text, filename)

    def load(path: str) -> str | None:
        loaded = (loader or file_loader)(path)
        return None if loaded is None else _clean(loaded, path)

    context = Context(
        load, tuple(map(str, include_dirs)), {filename: text}, index=index
    )

    def work() -> Analysis:
        read = partial(lower, filename=filename, context=context)
        lowered = read_past_errors(read, filename, context, _repair)
        if context.errors and not past_errors:
            raise CompileError(context.errors)
        findings = with_sources(dict.fromkeys(context.findings), context.sources)

        def analysed(certain: frozenset[Certainty]) -> Analysis:
            module = _rewritten(lowered, partial(resolve_names, certain=certain))
            for rewrite in REWRITES:
                module = _rewritten(module, rewrite)
            return Analysis.of(module, context, findings, infer)

        # Only the facts show that some variables are always set, or that an update waits.
        analysis = analysed(frozenset())
        tree = analysis.facts.tree
        uses: list[ir.Node] = [*tree.nodes(ir.Name), *tree.nodes(ir.Assign)]
        if any(map(leaves_doubt, uses)):
            if certain := certainties(analysis.facts.with_types()):
                analysis = analysed(certain)
        updates = {u for each in analysis.rounds for u in each.interruptible_updates()}
        if not updates:
            return analysis
        rewrite = partial(read_targets_last, updates=updates)
        module = _rewritten(analysis.module, rewrite)
        return Analysis.of(module, context, findings, infer)

    return _quoting_sources(work, context.sources)


def generate(analysis: Analysis, *, formatted: bool = True) -> str:
    """A self-contained module. One that is only run, never read, can do without black."""
    from slopc.codegen import write_module

    return _quoting_sources(
        lambda: write_module(analysis, formatted), analysis.context.sources
    )


def generate_with_map(analysis: Analysis) -> tuple[str, str]:
    """A module, and the source map that belongs beside it."""
    from slopc.codegen import write_module_and_map

    return _quoting_sources(
        lambda: write_module_and_map(analysis), analysis.context.sources
    )


def generate_with_lines(analysis: Analysis) -> tuple[str, dict[int, int]]:
    """A module, and the line in it of each line of the main file that became code."""
    from slopc.codegen import write_module_and_lines

    return _quoting_sources(
        lambda: write_module_and_lines(analysis), analysis.context.sources
    )


def import_program(analysis: Analysis, name: str) -> ModuleType:
    """Import a program without black, and with no source map until one is asked for."""
    from slopc.codegen import compile_module

    code, table = _quoting_sources(
        lambda: compile_module(analysis, f"<slopc {name}>"), analysis.context.sources
    )
    return _executed(code, name, {MAP_NAME: table})


def import_code(code: str, name: str) -> ModuleType:
    """Import generated code that is in memory."""
    return _executed(compile(code, f"<slopc {name}>", "exec"), name, {})


def _executed(code: CodeType, name: str, given: dict[str, object]) -> ModuleType:
    """The module is not added to `sys.modules`."""
    module = ModuleType(
        f"{name}_{next(_module_numbers)}" if name in sys.modules else name
    )
    vars(module).update(given)
    exec(code, vars(module))
    return module
