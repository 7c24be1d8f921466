"""Puts a module together: imports, records, functions, the plan and the source map."""

import ast
import warnings
from collections.abc import Callable, Mapping
from pathlib import PurePath
from types import CodeType
from typing import Any, NamedTuple, cast

import libcst as cst

from slop_runtime.base.limits import Plan
from slop_runtime.base.map_tables import Range, Table
from slop_runtime.base.positions import MAP_NAME
from slop_runtime.base.recursion import borrowed_frames
from slop_runtime.spec.model_calls import OWN_SERVICES
from slop_runtime.spec.versions import CONTRACTS
from slopc import ir
from slopc.analysis.plan import plan
from slopc.codegen import comments, syntax
from slopc.codegen.annotations import ANY
from slopc.codegen.expressions import expression
from slopc.codegen.functions import function_def, function_value
from slopc.codegen.imports import RUNTIME
from slopc.codegen.rendering import double_quoted, render
from slopc.codegen.source_map import MapWriter, marks_of
from slopc.codegen.statements import block
from slopc.codegen.syntax import Expression, Statement
from slopc.codegen.writer import Printers, Writer
from slopc.facts.analysis import Analysis
from slopc.facts.inference.declared import names_decimals
from slopc.passes.purity import row_of
from slopc.source.deep_stack import FRAMES
from slopc.source.diagnostics import CompileError, error

_EMPTY = cst.EmptyLine(indent=False)
_INTERFACE = """\
run, arun, astream = program.run, program.arun, program.astream
start, resume, aresume = program.start, program.resume, program.aresume
"""
_PLAN_ROWS = {
    "iterations": "Loop rounds, at most",
    "llm_calls": "Model calls, at most",
    "llm_requests": "With every retry and repair",
    "output_tokens": "Tokens of all replies, at most",
    "max_tokens": "Tokens of one reply, at most",
    "models": "Requests to each model, at most",
    "tools": "Tools that a model is offered",
    "memory": "Memory banks",
    "pauses": "Questions to a person, at most",
    "service_calls": "Calls of each service, at most",
    "overridable_calls": "Builtins that the host may replace with a service",
    "data_flows": "Who can write each argument",
}
_AS_SCRIPT = """
if __name__ == "__main__":
    program.cli()
"""


class _Draft(NamedTuple):
    """A module before black, with all that its source map is made from."""

    code: str
    spans: Mapping[Range, ir.Span]
    entries: Mapping[str, ir.Span]
    sources: Mapping[str, str]
    filename: str


def write_module(analysis: Analysis, formatted: bool = True) -> str:
    """A module that holds its own source map."""
    code, maps = _finished(_draft(analysis), formatted)
    return f'{code}{MAP_NAME} = "{maps.inline()}"\n{_AS_SCRIPT}'


def write_module_and_map(analysis: Analysis) -> tuple[str, str]:
    code, maps = _finished(_draft(analysis), formatted=True)
    return code + _AS_SCRIPT, maps.file()


def write_module_and_lines(analysis: Analysis) -> tuple[str, dict[int, int]]:
    code, maps = _finished(_draft(analysis), formatted=True)
    return code + _AS_SCRIPT, maps.lines()


def compile_module(
    analysis: Analysis, label: str
) -> tuple[CodeType, Callable[[], Table]]:
    """A module that nobody will read, and a function that makes its source map."""
    draft = _draft(analysis)

    def table() -> Table:
        with borrowed_frames(FRAMES):  # A run may ask from deep in its recursion.
            tree = ast.parse(draft.code)
            return _maps(draft, tree, tree).table()

    return _compile(draft, label), table


def _draft(analysis: Analysis) -> _Draft:
    module = analysis.module
    w = Writer(analysis, Printers(expression, block, function_value))
    tree, footer = _trees(w)
    bounds = _plan(w, plan(analysis).plan)
    code, spans = render(tree, w.build.spans, _opening(w))
    code += render(footer, {}, bounds)[0]
    entries = {n: e.function.span for n, e in zip(w.names.of_entries, module.entries)}
    return _Draft(code, spans, entries, analysis.context.sources, module.filename)


def _finished(draft: _Draft, formatted: bool) -> tuple[str, MapWriter]:
    _compile(draft, draft.filename)
    code = draft.code
    before = after = ast.parse(code)
    if formatted:
        from slopc.codegen.formatting import format_module

        code = format_module(code, before)
        after = ast.parse(code)
    return code + _INTERFACE, _maps(draft, before, after)


def _maps(draft: _Draft, before: ast.Module, after: ast.Module) -> MapWriter:
    marks = marks_of(before, after, draft.spans)
    by_name = {getattr(node, "name", None): node for node in after.body}
    for name, span in draft.entries.items():
        marks[by_name[name]] = span
    return MapWriter(after, marks, draft.sources, draft.filename)


def _compile(draft: _Draft, label: str) -> CodeType:
    """Python has limits of its own on nesting; a program past them is refused here."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return compile(draft.code + _INTERFACE, label, "exec")
    except (SyntaxError, MemoryError, RecursionError) as refusal:
        if isinstance(refusal, SyntaxError) and not refusal.msg.startswith("too many"):
            raise
        line = getattr(refusal, "lineno", None) or 0
        later = [place for place in draft.spans if place[0] >= line]
        span = draft.spans[min(later)] if later else next(iter(draft.entries.values()))
        hint = "move part of it into a function or a variable"
        raise CompileError(
            [error("C102", "this is nested too deeply", span, hint)]
        ) from refusal


def _opening(w: Writer) -> str:
    """The docstring, the author's opening comment, and the imports that were needed."""
    name = syntax.escape(PurePath(w.module.filename).name, '"')
    docstring = (
        f"Generated by slopc from {name}. Edit that file, then compile it again."
    )
    header = cst.Module([], list(map(comments.own_line, w.module.header))).code.strip()
    parts = f'"""{docstring}"""', header, w.imports.code()
    return "\n\n".join(filter(None, parts)) + "\n"


def _trees(w: Writer) -> tuple[cst.Module, cst.Module]:
    """What stands above the plan, and what below it."""
    module = w.module
    for name, shape in ("Input", module.input_shape), ("Output", module.output_shape):
        if shape:
            w.records.section(name, shape)
    w.protocols.declare()
    functions: list[Statement] = []
    for name, entry in zip(w.names.of_entries, module.entries):
        functions += _constants(w, entry.function)
        functions += _hoisted(w, entry.function)
        main = function_def(w, entry.function, name, is_entry=True)
        functions.append(_set_apart(w.protocols.opened(main)))
    program = syntax.line(syntax.assign(cst.Name("program"), _program(w)))
    body = [*map(_set_apart, w.records.declarations), *functions]
    return cst.Module(body), cst.Module([program])


def _set_apart(statement: Statement) -> Statement:
    lines = [_EMPTY, _EMPTY, *statement.leading_lines]
    return statement.with_changes(leading_lines=lines)


def _constants(w: Writer, entry: ir.Function) -> list[Statement]:
    """They take along the comments that touch them, and the gaps between their groups."""
    assignments = set(w.scopes.constants.values())
    moved: list[ir.Stmt] = []
    above: list[ir.Stmt] = []
    for before, node in zip((None, *entry.body), entry.body):
        if node in assignments:
            moved += [*above, node]
        elif isinstance(node, ir.Comment) and node.trailing and before in assignments:
            moved.append(node)
        if isinstance(node, ir.Comment) and not node.trailing:
            above.append(node)
        else:
            above = [node] if isinstance(node, ir.Blank) else []
    if not moved:
        return []
    marked = dict(w.build.spans)
    first, *others = cast(list[Statement], w.block(moved).body)
    w.build.spans = marked  # None of this can fail.
    w.moved.update(node for node in moved if not isinstance(node, ir.Blank))
    return [_set_apart(first), *others]


def _hoisted(w: Writer, entry: ir.Function) -> list[Statement]:
    """Module-level functions take along the comments that touch them."""
    functions: list[Statement] = []
    above: list[ir.Comment] = []
    for node in entry.body:
        if isinstance(node, ir.Def) and node.var in w.scopes.hoisted:
            w.moved.update([node, *above])
            function = function_def(w, node.function, w.names[node.var])
            function = w.protocols.opened(function)
            lines = [comments.own_line(comment) for comment in above]
            functions.append(_set_apart(function.with_changes(leading_lines=lines)))
        own_line = isinstance(node, ir.Comment) and not node.trailing
        above = [*above, node] if own_line else []  # type: ignore[list-item]
    return functions


def _plan(w: Writer, bounds: Plan) -> str:
    """One row to a line. The captions keep rows apart, which lets Git merge them."""
    left_out = Plan(llm_calls=bounds.llm_calls)
    always = {"iterations", "llm_calls", "pauses", "service_calls"}
    if bounds.llm_calls != 0:
        always |= {"llm_requests", "output_tokens"}
    body = "".join(
        f"    # {caption}\n    {name}={_plan_value(getattr(bounds, name))},\n"
        for name, caption in _PLAN_ROWS.items()
        if name in always or getattr(bounds, name) != getattr(left_out, name)
    )
    return f"PLAN = {syntax.code_of(w.imports.of(RUNTIME, 'Plan'))}(\n{body})\n"


def _plan_value(value: Any) -> str:
    if isinstance(value, Mapping):
        rows = [f"{_plan_value(k)}: {_plan_entry(n)}" for k, n in value.items()]
    elif isinstance(value, list):
        rows = list(map(_plan_value, value))
    elif type(value) is int and 10_000 <= value < 100_000:
        return f"{value:_}"  # Like the larger figures beside it.
    else:
        return "".join(double_quoted([syntax.code_of(syntax.constant(value))]))
    opening, closing = "[]" if isinstance(value, list) else "{}"
    lines = "".join(f"\n        {row}," for row in rows) + "\n    " * bool(rows)
    return opening + lines + closing


def _plan_entry(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_plan_value, value))}]"
    return _plan_value(value)


def _globals(w: Writer) -> list[str]:
    """What the host must supply for each read to succeed."""
    reads = w.facts.tree.nodes(ir.HostName)
    needed = {read.name for read in reads if read.default is None}
    return sorted(needed.difference(OWN_SERVICES, w.module.declared.names))


def _program(w: Writer) -> Expression:
    module, build, schema = w.module, w.build, w.records.schema
    entries = dict(zip((entry.flow for entry in module.entries), w.names.of_entries))
    main: Expression = cst.Name("main")
    if None not in entries:
        flows = ((syntax.string(str(flow)), cst.Name(n)) for flow, n in entries.items())
        main = build.mapping(flows)
    settings = [("contract", syntax.constant(CONTRACTS[-1]))]
    if module.input_shape and module.checks_input:
        settings.append(("input", schema(module.input_shape)))
    if module.output_shape:
        settings.append(("output", schema(module.output_shape)))
    if any(
        isinstance(node, ir.Stop) and node.rollback
        for nodes in w.variables.own_nodes.values()
        for node in nodes
    ):
        settings.append(("rolls_back", syntax.constant(True)))
    if None not in entries and w.facts.tree.agent_calls:
        settings.append(("imports_scripts", syntax.constant(True)))
    calls = w.facts.tree.nodes(ir.BuiltinCall)
    if any(row_of(c).category == "Store" for c in calls) and names_decimals(
        w.facts.tree
    ):
        settings.append(("stores_decimals", syntax.constant(True)))
    if names := _globals(w):
        listed = cst.List(syntax.elements(map(syntax.string, names)))
        settings.append(("globals", syntax.one_to_a_line(listed)))
    if declared := w.protocols.table():
        rows = ((syntax.string(name), kind) for name, kind in declared.items())
        settings.append(("declared", syntax.one_to_a_line(build.mapping(rows))))
    given, emitted = module.input_shape, module.output_shape
    types = [schema(given) if given else w.records.annotation(ANY)]
    types += [schema(emitted)] if emitted else []
    program = build.subscript(w.imports.of(RUNTIME, "Program"), *types)
    return build.call(program, [main, cst.Name("PLAN")], settings)
