"""Whether the arguments of a call fit a signature, by number, name and kind."""

from collections.abc import Iterator, Sequence

from slopc import ir
from slopc.analysis.check.kinds import ALL_KINDS, in_words, is_known
from slopc.analysis.check.program import Program, listing
from slopc.analysis.check.signatures import Parameters
from slopc.facts.inference import types as t
from slopc.passes.purity import constant_key
from slopc.source.diagnostics import Diagnostic, warning

_KINDS = {
    "string": t.STR,
    "int": t.INT,
    "float": t.NUMBER,
    "number": t.NUMBER,
    "bool": t.BOOL,
    "decimal": t.NUMBER | t.STR,
    "any": ALL_KINDS,
}


def misfits(
    program: Program,
    label: str,
    span: ir.Span,
    signature: Parameters,
    args: Sequence[ir.Expr],
    kwargs: ir.Keywords,
) -> Iterator[Diagnostic]:
    bound = dict(zip(signature.positional, args))
    if len(args) > len(bound) and not signature.more_positional:
        most = f"at most {len(bound)} argument{'s' * (len(bound) != 1)}"
        by_name = " without a name" * (len(signature.named) > len(bound))
        message = f"{label} takes {most}{by_name}, but gets {len(args)}"
        hint = f"it takes {', '.join(signature.positional)}" if bound else None
        yield warning("K401", message, span, hint)
    meant = set()
    for name, value in kwargs:
        parameter = signature.parameter(name)
        if parameter in bound:
            yield warning("K401", f"{label} gets two values for `{name}`", value.span)
        elif parameter is not None:
            bound[parameter] = value
        elif not signature.more_named:
            meant.add(program.nearest(name, signature.named, 0.6))
            hint = program.one_of(name, signature.named, "its parameters")
            yield warning(
                "K401", f"{label} has no parameter `{name}`", value.span, hint
            )
    if missing := [n for n in signature.required if n not in bound and n not in meant]:
        yield warning("K401", f"{label} needs a value for {listing(missing)}", span)
    for name, value in bound.items():
        if shape := signature.shapes.get(name):
            yield from of_wrong_shape(
                program, f"`{name}` of {label}", value, shape, signature.is_declared
            )


def of_wrong_shape(
    program: Program, what: str, value: ir.Expr, shape: ir.Shape, in_depth: bool = False
) -> Iterator[Diagnostic]:
    yield from of_wrong_kind(program, what, value, kinds_of_shape(shape))
    while isinstance(shape, ir.OptionalShape):
        shape = shape.inner
    if isinstance(shape, ir.ListShape) and isinstance(value, ir.ListLiteral):
        for item in value.items if in_depth else ():
            yield from of_wrong_shape(
                program, f"an item of {what}", item, shape.item, True
            )
    if isinstance(shape, ir.RecordShape) and isinstance(value, ir.MapLiteral):
        yield from _of_record(program, what, value, shape) if in_depth else ()
    if isinstance(shape, ir.EnumShape) and isinstance(value, ir.Const):
        words = [member for member in shape.members if isinstance(member, str)]
        if words and isinstance(value.value, str) and value.value not in words:
            hint = program.one_of(value.value, words, "it takes")
            yield warning("K402", f'{what} cannot be "{value.value}"', value.span, hint)


def _of_record(
    program: Program, what: str, value: ir.MapLiteral, shape: ir.RecordShape
) -> Iterator[Diagnostic]:
    fields, meant = dict(shape.fields), set()
    for key, entry in value.entries:
        if (name := constant_key(key)) is None:
            return
        meant.add(name if name in fields else program.nearest(name, fields, 0.6))
        if name in fields:
            inner = f"`{name}` of {what}"
            yield from of_wrong_shape(program, inner, entry, fields[name], True)
        else:
            hint = program.one_of(name, fields, "its fields")
            yield warning("K301", f"{what} has no field `{name}`", key.span, hint)
    if missing := [name for name in shape.required if name not in meant]:
        yield warning("K402", f"{what} lacks {listing(missing)}", value.span)


def of_wrong_kind(
    program: Program, what: str, value: ir.Expr, wanted: int
) -> Iterator[Diagnostic]:
    known = program.type_of(value)
    if is_known(known) and not known.kinds & wanted and not program.is_tested(value):
        if known.kinds != t.NONE or isinstance(value, ir.Const):
            needed = in_words(wanted & ~t.NONE & ~t.SET)
            message = f"{what} must be {needed}, not {in_words(known.kinds)}"
            yield warning("K402", message, value.span)


def kinds_of_shape(shape: ir.Shape) -> int:
    match shape:
        case ir.OptionalShape():
            return kinds_of_shape(shape.inner) | t.NONE
        case ir.ScalarShape():
            return _KINDS[shape.kind]
        case ir.EnumShape():
            return t.join_all(map(t.of_constant, shape.members)).kinds
        case ir.ListShape():
            return t.LIST | t.SET
    return t.MAP
