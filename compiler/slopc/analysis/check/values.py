"""Constants that a value can never equal, or that are in the wrong unit or range."""

from collections.abc import Iterator

from slop_runtime.spec.builtins import BUILTINS
from slop_runtime.values.kinds import TYPE_NAMES
from slopc import ir
from slopc.analysis.check.kinds import in_words, subject
from slopc.analysis.check.probes import rejection
from slopc.analysis.check.program import Program, listing
from slopc.facts.inference import types as t
from slopc.facts.model_calls import ModelCalls, asks_model
from slopc.source.diagnostics import Diagnostic, note, rewording, suggest

_TYPE_WORDS = {
    *TYPE_NAMES.values(),
    "service",
    "value",
    "builtin",
    "lambda",
    "function",
}
_OTHER_TYPE_WORDS = {
    **{"str": "string", "array": "list", "dict": "map", "object": "map"},
    **{"integer": "int", "boolean": "bool", "null": "none", "NoneType": "none"},
}
_ERROR_FIELDS = {"msg": "message", "name": "type", "args": "message"}
_SOME_TIME = "2031-03-04T17:05:09Z"


def findings(program: Program) -> Iterator[Diagnostic]:
    for compare in program.nodes(ir.Compare):
        match compare.links:
            case [("==" | "!=", other)]:
                yield from _never_equal(program, compare.first, other)
    yield from _amounts(program)
    yield from _error_fields(program)


def _error_fields(program: Program) -> Iterator[Diagnostic]:
    """The `data` of an error may hold any field, so none is doubted if there is some."""
    for _, call, _ in program.calls_of("error"):
        if len(ir.children(call)) > 1:
            return
    caught = {handler.var for handler in program.nodes(ir.Handler)}
    for field in program.nodes(ir.Field):
        if field.name in _ERROR_FIELDS and isinstance(field.base, ir.Name):
            if field.base.var in caught:
                message = f"a caught error has no `{field.name}`, so this is none"
                hint = suggest(field.name, _ERROR_FIELDS[field.name])
                yield note("K308", message, field.span, hint)


def _never_equal(
    program: Program, value: ir.Expr, other: ir.Expr
) -> Iterator[Diagnostic]:
    if not isinstance(other, (ir.Const, ir.BuiltinRef)):
        return
    known, given = program.type_of(value), program.type_of(other).keeping(~t.NONE)
    match program.facts.origins(value), other:
        case [ir.BuiltinCall(name="type")], ir.Const(value=str(word)) | ir.BuiltinRef(
            name=word
        ):
            if word not in _TYPE_WORDS or isinstance(other, ir.BuiltinRef):
                right = _OTHER_TYPE_WORDS.get(word, word)
                hint = f"it gives one of {listing(_TYPE_WORDS)}"
                if right in _TYPE_WORDS:
                    hint = suggest(program.text_at(other.span), f'"{right}"')
                yield note("K309", "`type` never gives this", other.span, hint)
        case [ir.BuiltinCall(name="lower" | "upper" as name)], ir.Const(
            value=str(word)
        ):
            if (right := BUILTINS[name].function(word)) != word:
                message = f"{subject(value)} is in {name} case, so it never equals this"
                yield note("K309", message, other.span, suggest(word, right))
        case [ir.BuiltinCall(name="len")], ir.Const(value=str()):
            message = f"{subject(value)} is an int, so it never equals a string"
            yield note("K309", message, other.span, "leave out the quotes")
        case [call], ir.Const() if asks_model(call) and known.only(t.STR):
            if given.only(t.BOOL | t.NUMBER) and isinstance(call, ir.ServiceCall):
                message = f"{subject(value)} is text, so it never equals {in_words(given.kinds)}"
                yield note("K309", message, other.span, "give the call a `schema`")


def _amounts(program: Program) -> Iterator[Diagnostic]:
    waits = [given.get("seconds") for _, _, given in program.calls_of("sleep")]
    for wait in waits + [each.timeout for each in program.nodes(ir.Modifiers)]:
        text = program.text_at(wait.span) if isinstance(wait, ir.Const) else ""
        if wait and text in ("500", "1000", "1500", "2000", "5000", "10000", "30000"):
            hint: str = rewording(f"write `{text}ms`, or `{text}s`", text, f"{text}ms")
            yield note("K410", f"this is {text} seconds", wait.span, hint)
    for _, _, given in program.calls_of("time_add"):
        match given.get("duration"):
            case ir.Const(value=str(text), span=span) if len(text) < 50:
                if reason := rejection(
                    BUILTINS["time_add"].function, [_SOME_TIME, text]
                ):
                    hint = 'the largest unit is `h`, so a day is "24h"'
                    yield note("K410", f"this fails: {reason}", span, hint)
    models = ModelCalls(program.facts)
    for call in filter(asks_model, program.nodes(ir.ServiceCall)):
        for heat in models.option(call, "temperature"):
            match heat:
                case ir.Const(value=int(level) | float(level)) if not 0 <= level <= 2:
                    message = "providers refuse this `temperature`"
                    yield note(
                        "K410",
                        message,
                        heat.span,
                        "it runs from 0 to 1, or at some to 2",
                    )
