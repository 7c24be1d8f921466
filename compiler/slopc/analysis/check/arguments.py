"""Calls of builtins and of the program's own functions."""

from collections.abc import Iterator

from slop_runtime.spec.builtins import BUILTINS, METHOD_ROWS
from slop_runtime.values.functions import required_parameters
from slopc import ir
from slopc.analysis.check import signatures
from slopc.analysis.check.binding import misfits
from slopc.analysis.check.host import builtin_signature
from slopc.analysis.check.kinds import in_words, is_known
from slopc.analysis.check.operations import kinds_of, must_fail
from slopc.analysis.check.probes import refusal, rejection
from slopc.analysis.check.program import Program
from slopc.facts.inference import types as t
from slopc.facts.sizes.lengths import all_arguments
from slopc.passes.purity import row_of
from slopc.source import habits
from slopc.source.diagnostics import Diagnostic, warning

_VALUES_TO_CALLBACK = {"fold": (2,), "pairs": (2,), "order": (1, 2)}
_LONGEST_TEXT_TRIED = 1000


def findings(program: Program) -> Iterator[Diagnostic]:
    for builtin in program.nodes(ir.BuiltinCall):
        if builtin not in program.facts.dynamic_methods:
            yield from _of_builtin(program, builtin)
    for call in program.nodes(ir.Call):
        yield from _of_function(program, call)
    for method in program.nodes(ir.MethodCall):
        yield from _of_method(program, method)


def _of_builtin(program: Program, call: ir.BuiltinCall) -> Iterator[Diagnostic]:
    row, label = row_of(call), f"`{call.method or call.name}`"
    signature = builtin_signature(row.function)
    found = list(misfits(program, label, call.span, signature, call.args, call.kwargs))
    yield from found
    given = all_arguments(call)
    if found:
        return
    if row.calls:
        counts = _VALUES_TO_CALLBACK.get(row.calls, (1,))
        for value in given:
            if isinstance(value, ir.Function):
                yield from _of_callback(label, value, counts)
    if not row.impure and not row.costly:
        kinds = tuple(kinds_of(program, value) for value in given)
        if reason := refusal(row.function, kinds, tuple(dict(call.kwargs))):
            hint = (
                "for decimal places, write `fixed(x, 2)`"
                if row.name == "format"
                else None
            )
            yield from must_fail(program, call, reason, "K402", hint)
            return
    if reason := _unreadable_text(call):
        yield from must_fail(program, call, reason)


def _unreadable_text(call: ir.BuiltinCall) -> str | None:
    """A pattern, a numeral or JSON that is written in the call, and is not one."""
    row = row_of(call)
    match call.args:
        case (ir.Const(value=str(text)), *_) if len(text) <= _LONGEST_TEXT_TRIED:
            if row.parses:
                others = [""] * ((required_parameters(row.function) or 1) - 1)
                return rejection(row.function, [text, *others])
    return None


def _of_callback(
    label: str, function: ir.Function, counts: tuple[int, ...]
) -> Iterator[Diagnostic]:
    signature = signatures.of_function(function)
    least, most = len(signature.required), len(signature.positional)
    if not any(least <= count <= most for count in counts):
        values = (
            "1 value" if counts == (1,) else f"{' or '.join(map(str, counts))} values"
        )
        message = f"{label} calls its function with {values}, but this one takes {most}"
        yield warning("K401", message, function.span)


def _of_function(program: Program, call: ir.Call) -> Iterator[Diagnostic]:
    callee, known = call.callee, program.type_of(call.callee)
    label = f"`{callee.var.name}`" if isinstance(callee, ir.Name) else "this"
    if not is_known(known) or call in program.tree.direct:
        return
    if not kinds_of(program, callee) & t.FUNCTION:
        reason = f"{label} is {in_words(known.kinds)}, which cannot be called"
        yield from must_fail(program, call, reason)
    elif len(known.functions) == 1:
        function = next(iter(known.functions)).function
        if isinstance(function, ir.Function):
            signature = signatures.of_function(function)
            label = f"`{function.name}`" if function.name else label
            yield from misfits(
                program, label, call.span, signature, call.args, call.kwargs
            )


def _of_method(program: Program, call: ir.MethodCall) -> Iterator[Diagnostic]:
    """A method that is no builtin's has to be a function in a map, or a service's."""
    known = program.type_of(call.receiver)
    if call in program.facts.dynamic_methods or not known.kinds:
        return
    if known.kinds == t.NONE or program.is_tested(call.receiver):
        return
    keys = {
        key
        for cell in known.cells
        for key, slot in cell.fields.items()
        if slot.type.functions
    }
    subject = in_words(known.without_none().kinds) if is_known(known) else "this value"
    hint = habits.for_method(call.name) or program.did_you_mean(
        call.name, keys.union(BUILTINS, METHOD_ROWS)
    )
    yield warning("K203", f"{subject} has no method `{call.name}`", call.span, hint)
