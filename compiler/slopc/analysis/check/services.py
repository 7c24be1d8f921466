"""Calls of the model, of services and of the host's functions."""

from collections.abc import Iterator
from dataclasses import replace

from slop_runtime.spec.model_calls import OWN_SERVICES, THINKING_LEVELS
from slopc import ir
from slopc.analysis.check.binding import misfits, of_wrong_kind
from slopc.analysis.check.host import ServiceUse, tool_uses, use_at
from slopc.analysis.check.program import Program
from slopc.facts.inference import types as t
from slopc.facts.model_calls import own_arguments
from slopc.source import habits
from slopc.source.diagnostics import Diagnostic, warning

_SEVERAL = t.LIST | t.SET
_KINDS_FOR_THE_MODEL = {
    "model": t.STR | t.MAP | t.NONE,
    "temperature": t.NUMBER | t.NONE,
    "max_tokens": t.INT | t.NONE,
    "stream": t.BOOL | t.NONE,
    "messages": t.LIST | t.NONE,
    "attachments": t.LIST | t.MAP | t.NONE,
    "thinking": t.BOOL | t.STR | t.NONE,
    "max_iterations": t.INT,
    "tools": _SEVERAL | t.NONE,
    "categories": _SEVERAL | t.MAP,
    "options": _SEVERAL,
    "items": _SEVERAL,
    "artifacts": _SEVERAL,
    "sources": _SEVERAL,
}


def findings(program: Program) -> Iterator[Diagnostic]:
    calls: list[ir.Expr] = [
        *program.nodes(ir.ServiceCall),
        *program.nodes(ir.BuiltinCall),
    ]
    for node in calls:
        if use := use_at(node):
            yield from _of_use(program, use)
        if isinstance(node, ir.ServiceCall) and node.service == "llm":
            yield from _of_model_call(program, node)
    for use in tool_uses(program.facts):
        # Only a note, since the host's `tools=` may have an entry of that very name.
        yield from (replace(each, severity="note") for each in _of_use(program, use))
    for field in program.nodes(ir.Field):
        name = field.base.name if isinstance(field.base, ir.HostName) else ""
        if program.host.declared.methods(name) and name not in OWN_SERVICES:
            yield from _of_use(
                program, ServiceUse(field.span, name, field.name, (), None)
            )
    for call in program.nodes(ir.Call):
        name = call.callee.name if isinstance(call.callee, ir.HostName) else ""
        if signature := program.host.function(name):
            label = f"`{name}`"
            yield from misfits(
                program, label, call.span, signature, call.args, call.kwargs
            )


def _of_use(program: Program, use: ServiceUse) -> Iterator[Diagnostic]:
    signature = program.host.method(use.service, use.method)
    if signature is not None and use.kwargs is not None:
        label = f"`{use.service}.{use.method}`"
        yield from misfits(program, label, use.span, signature, use.args, use.kwargs)
    elif (
        signature is None and (methods := program.host.methods(use.service)) is not None
    ):
        hint = program.one_of(use.method, methods, "its methods")
        if not program.host.supplies(use.service):
            hint = habits.for_library(use.service, use.method) or hint
        message = f"`{use.service}` has no method `{use.method}`"
        yield warning("K203", message, use.span, hint)


def _of_model_call(program: Program, call: ir.ServiceCall) -> Iterator[Diagnostic]:
    given, label = own_arguments(call), f"`llm.{call.method}`"
    signature = program.host.method("llm", call.method)
    if given is None or signature is None:
        return
    for name, value in given.items():
        if name in _KINDS_FOR_THE_MODEL and name in signature.named:
            wanted = _KINDS_FOR_THE_MODEL[name]
            yield from of_wrong_kind(program, f"`{name}` of {label}", value, wanted)
    if call.method == "call" and given.keys() <= set(signature.named):
        if given.keys().isdisjoint(["prompt", "messages"]):
            yield warning("K401", f"{label} needs `prompt` or `messages`", call.span)
    match call.method, given.get("stream"):
        case "complete", ir.Const(value=True, span=span):
            yield warning("K401", f"{label} cannot stream", span)
    match given.get("thinking"):
        case ir.Const(value=str(level), span=span) if level not in THINKING_LEVELS:
            hint = program.one_of(level, THINKING_LEVELS, "the levels")
            yield warning("K401", f"`thinking` has no level `{level}`", span, hint)
    if call.method == "synthesize" and given.keys() <= set(signature.named):
        certain = [n for n in ("schema", "goal") if _is_given(program, given.get(n))]
        if len(certain) == 2 or given.keys().isdisjoint(["schema", "goal"]):
            message = f"{label} needs either `schema` or `goal`, and not both"
            yield warning("K401", message, call.span)


def _is_given(program: Program, value: ir.Expr | None) -> bool:
    if value is None:
        return False
    return isinstance(value, ir.SchemaRef) or not program.type_of(value).may(t.NONE)
