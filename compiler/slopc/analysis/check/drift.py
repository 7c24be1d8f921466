"""Where `===SERVICES===` and the host's own signatures disagree."""

from collections.abc import Iterator

from slop_runtime.schemas.shapes import is_optional
from slopc import ir
from slopc.analysis.check.binding import kinds_of_shape
from slopc.analysis.check.host import use_at
from slopc.analysis.check.kinds import in_words
from slopc.analysis.check.program import Program, listing
from slopc.analysis.check.signatures import Parameters
from slopc.facts.inference import types as t
from slopc.facts.inference.declared import HOST_DECIMAL
from slopc.source.diagnostics import Diagnostic, warning

_HINT = "change the declaration, or write it anew with `slopc interface`"


def findings(program: Program) -> Iterator[Diagnostic]:
    host = program.host
    for declared in host.declared.calls.values():
        if declared.method is None:
            real = host.hosts_function(declared.owner)
        elif host.knows(declared.owner):
            real = host.hosts_method(declared.owner, declared.method)
            if real is None:
                methods = host.hosts_methods(declared.owner)
                hint = program.one_of(declared.method, methods, "its methods")
                message = f"the host has no method `{declared.name}`"
                yield warning("K207", message, declared.span, hint)
        else:
            continue
        for reason in _differences(declared, real) if real else ():
            message = f"`{declared.name}` is not as the host has it: {reason}"
            yield warning("K207", message, declared.span, _HINT)
    yield from _not_supplied(program)


def _not_supplied(program: Program) -> Iterator[Diagnostic]:
    host, reported = program.host, set()
    for use in map(use_at, program.nodes(ir.ServiceCall)):
        if use and host.service_names and host.declared.methods(use.service):
            if not host.really_supplies(use.service) and use.service not in reported:
                reported.add(use.service)
                message = (
                    f"`{use.service}` is declared, but the host does not supply it"
                )
                hint = program.one_of(use.service, host.service_names, "its services")
                yield warning("K202", message, use.span, hint)


def _differences(declared: ir.Signature, real: Parameters) -> Iterator[str]:
    reached = {name: real.parameter(name) for name in declared.parameters}
    for place, name in enumerate(declared.parameters):
        unnamed = [p for p in real.positional[place : place + 1] if p not in real.named]
        reached[name] = parameter = reached[name] or next(iter(unnamed), None)
        if parameter is None:
            if not real.more_named:
                yield f"it has no parameter `{name}`, but {listing(real.named)}"
        elif parameter in real.required and name not in declared.required:
            yield f"it needs a value for `{name}`"
        elif parameter in real.shapes:
            shape = declared.parameters[name]
            yield from _of_argument(shape, real.shapes[parameter], name)
    missing = [name for name in real.required if name not in reached.values()]
    if missing and all(reached.values()):
        yield f"it needs a value for {listing(missing)}"
    if real.returns_nothing and declared.answers and not is_optional(declared.result):
        yield "it returns nothing"
    elif declared.answers:
        yield from _of_answer(real.result, declared.result, "")


def _present(shape: ir.Shape) -> ir.Shape:
    return shape.inner if isinstance(shape, ir.OptionalShape) else shape


def _of_argument(given: ir.Shape, taken: ir.Shape, path: str) -> Iterator[str]:
    given, taken = _present(given), _present(taken)
    if not kinds_of_shape(given) & kinds_of_shape(taken):
        yield f"it takes {in_words(kinds_of_shape(taken) & ~t.SET)} for `{path}`"
    match given, taken:
        case ir.EnumShape(), ir.EnumShape() if extra := _beyond(given, taken):
            yield f"it does not take {extra} for `{path}`"
        case ir.ListShape(), ir.ListShape():
            yield from _of_argument(given.item, taken.item, f"{path}[]")
        case ir.RecordShape(), ir.RecordShape():
            fields = dict(taken.fields)
            for name, field in given.fields:
                if name in fields:
                    yield from _of_argument(field, fields[name], f"{path}.{name}")
                else:
                    yield f"its `{path}` has no field `{name}`"


def _of_answer(given: ir.Shape, taken: ir.Shape, path: str) -> Iterator[str]:
    subject = f"its answer's `{path.removeprefix('.')}`" if path else "its answer"
    if taken == ir.ScalarShape("any"):
        return
    if is_optional(given) and not is_optional(taken):
        yield f"{subject} may be none"
    given, taken = _present(given), _present(taken)
    if given == HOST_DECIMAL and getattr(taken, "kind", None) not in ("decimal", "any"):
        yield f"{subject} is a `Decimal`, which only `decimal` keeps exact"
    elif not kinds_of_shape(given) & kinds_of_shape(taken):
        yield f"{subject} is {in_words(kinds_of_shape(given) & ~t.SET)}"
    match given, taken:
        case ir.EnumShape(), ir.EnumShape() if extra := _beyond(given, taken):
            yield f"{subject} may be {extra}"
        case ir.ListShape(), ir.ListShape():
            yield from _of_answer(given.item, taken.item, f"{path}[]")
        case ir.MapShape(), ir.MapShape():
            yield from _of_answer(given.value, taken.value, f"{path}.*")
        case ir.RecordShape(), ir.RecordShape():
            fields = dict(given.fields)
            for name, field in taken.fields:
                if name in fields:
                    yield from _of_answer(fields[name], field, f"{path}.{name}")
                else:
                    yield f"{subject} has no field `{name}`"


def _beyond(given: ir.EnumShape, taken: ir.EnumShape) -> str | None:
    extra = [str(member) for member in given.members if member not in taken.members]
    return listing(extra) if extra else None
