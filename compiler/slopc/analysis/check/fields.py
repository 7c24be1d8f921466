"""Fields that a schema, a result or one of the program's own maps does not have."""

from collections.abc import Iterator
from dataclasses import replace

from slopc import ir
from slopc.analysis.check.binding import of_wrong_shape
from slopc.analysis.check.kinds import in_words, subject
from slopc.analysis.check.program import Program, listing
from slopc.facts.inference import types as t
from slopc.passes.purity import constant_key, key_of
from slopc.source.diagnostics import Diagnostic, Guess, warning

_SIZE_WORDS = ("length", "len", "size", "count")


def findings(program: Program) -> Iterator[Diagnostic]:
    for field in program.nodes(ir.Field):
        yield from _missing(program, field.base, field.name, field.span)
        yield from _of_no_map(program, field)
    for index in program.nodes(ir.Index):
        yield from _missing(program, index.base, key_of(index), index.span)
    for call in program.nodes(ir.BuiltinCall):
        if call.name == "get" and len(call.args) == 2:
            key = constant_key(call.args[1])
            yield from _missing(program, call.args[0], key, call.span)
    for match in program.nodes(ir.Match):
        for pattern in (arm.pattern for arm in match.arms):
            for key, _ in pattern.entries if isinstance(pattern, ir.MapPattern) else ():
                yield from _missing(program, match.subject, key, pattern.span)
    for emit in program.nodes(ir.Emit):
        shape = (program.tree.script_of(emit).agent or program.module).output_shape
        if isinstance(shape, ir.RecordShape):
            yield from _misfit(program, emit, shape)


def _missing(
    program: Program, base: ir.Expr, key: str | None, span: ir.Span
) -> Iterator[Diagnostic]:
    known = program.type_of(base)
    if key is None or key in program.assigned_keys or not known.only(t.MAP | t.NONE):
        return
    records = [cell for cell in known.cells if cell.declared]
    if not records or not program.extended.isdisjoint(known.cells):
        return
    if any(cell.items.type.kinds for cell in known.cells if not cell.declared):
        return
    names = {name for cell in known.cells for name in cell.fields}
    if key not in names:
        message = f"the schema of {subject(base)} has no field `{key}`"
        yield warning("K301", message, span, program.one_of(key, names, "its fields"))


def _of_no_map(program: Program, field: ir.Field) -> Iterator[Diagnostic]:
    known = program.type_of(field.base).without_none()
    # Programs test any result for `error`, and polymorphic code tests types first.
    if field.name == "error" or program.is_tested(field.base):
        return
    if known.only(t.SCALAR | t.LIST | t.SET):
        hint: str | None = None
        if field.name in _SIZE_WORDS and known.may(t.STR | t.LIST | t.SET):
            hint = Guess("did you mean `len(...)`?")
        elif known.only(t.STR) and _is_model_text(program, field.base):
            hint = "give the call a `schema` to get fields"
        kind = in_words(known.kinds)
        message = (
            f"{subject(field.base)} is {kind}, so its `{field.name}` is always none"
        )
        yield warning("K301", message, field.span, hint)


def _is_model_text(program: Program, value: ir.Expr) -> bool:
    calls = (o for o in program.facts.origins(value) if isinstance(o, ir.ServiceCall))
    return any(call.full_name == "llm.call" for call in calls)


def _misfit(
    program: Program, emit: ir.Emit, shape: ir.RecordShape
) -> Iterator[Diagnostic]:
    given, fields = dict(emit.kwargs), dict(shape.fields)
    required = {
        n for n, each in fields.items() if not isinstance(each, ir.OptionalShape)
    }
    if given and (missing := required - given.keys()):
        strays = sorted(given.keys() - fields.keys())
        hint = program.did_you_mean(strays[0], missing, 0.6) if strays else None
        message = f"this output lacks {listing(missing)}, which `===OUTPUT===` requires"
        yield warning("K305", message, emit.span, hint)
    for name in given.keys() & fields.keys():
        # A whole float passes for an int.
        if not program.type_of(given[name]).may(t.FLOAT):
            found = of_wrong_shape(
                program, f"the output's `{name}`", given[name], fields[name]
            )
            yield from (replace(each, code="K305") for each in found)
