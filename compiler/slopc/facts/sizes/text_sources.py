"""The size of what comes from outside: the input, answers and replies."""

from math import inf
from typing import TYPE_CHECKING

from slop_runtime.llm.verbs import table as verbs
from slop_runtime.schemas.fitting import LONGEST_INT_BITS
from slop_runtime.schemas.hints import shape_of_hint
from slop_runtime.schemas.shapes import ANY, options_of
from slop_runtime.spec.builtins import dotted_row
from slop_runtime.values.decimals import MAX_DIGITS
from slopc import ir
from slopc.facts.inference.declared import result_hint
from slopc.facts.model_calls import ModelCalls, asks_model, own_arguments
from slopc.facts.sizes import lengths, text_builtins
from slopc.facts.sizes.text_units import (
    FLOAT,
    NONE,
    REPRINTED,
    Form,
    HoleKind,
    Path,
    inner,
    of_characters,
    of_constant,
    of_part_of_text,
    of_reply,
)

if TYPE_CHECKING:
    from slopc.facts.sizes.texts import Texts

_ANY_INT = len(str(-(2**LONGEST_INT_BITS)))
_TEXT = ir.ScalarShape("string")
_ENVELOPE = 500
"""The fields that the runtime puts around a reply."""


def size(texts: "Texts", node: ir.Expr, form: Form, path: Path) -> float:
    declared = texts.facts.tree.module.declared
    if signature := declared.of_call(node):
        return stated(texts, node, "service", signature.result, form, path)
    match node:
        case ir.ServiceCall() if asks_model(node):
            return _of_reply(texts, node, form, path)
        case ir.ServiceCall() if row := dotted_row(node.service, node.method):
            return text_builtins.size(texts, node, row, list(node.args), form, path)
        case ir.ServiceCall():
            return texts.hole(node, "service", path)
        case ir.HostName(name=name):
            shape = declared.values[name].shape if name in declared.values else ANY
            return stated(texts, node, "global", shape, form, path)
        case ir.Pause(schema=schema):
            shape = schema.shape if isinstance(schema, ir.SchemaRef) else ANY
            return min(
                stated(texts, node, "pause", shape, form, path),
                texts.input_bytes * REPRINTED,
            )
        case ir.Call() | ir.MethodCall():
            return texts.answers(node, form, path)
    return texts.hole(node, "other")


def of_input(texts: "Texts", read: ir.Expr, form: Form, path: Path) -> float:
    module = texts.facts.tree.module
    shape = (module.checks_input and module.input_shape) or ANY
    return min(
        stated(texts, read, "input", shape, form, path), texts.input_bytes * REPRINTED
    )


def stated(
    texts: "Texts",
    node: ir.Expr,
    kind: HoleKind,
    shape: ir.Shape,
    form: Form,
    path: Path,
) -> float:
    shapes = parts_at(shape, path)
    found = max((of_shape(each, form) for each in shapes), default=0)
    if found < inf:
        return found
    if any(
        isinstance(each, ir.RecordShape)
        for each in parts_at(shape, (*path, None)) + shapes
    ):
        kind = "record"
    return texts.hole(node, kind, path)


def parts_at(shape: ir.Shape, path: Path) -> list[ir.Shape]:
    if not path:
        return options_of(shape)
    step, parts = path[0], list[ir.Shape]()
    for option in options_of(shape):
        match option:
            case ir.RecordShape(fields=fields):
                parts.append(dict(fields).get(step or "", ANY))
            case ir.MapShape():
                parts += [option.value, _TEXT] if step is None else [option.value]
            case ir.ListShape() if step is None:
                parts.append(option.item)
            case ir.ScalarShape(kind="any"):
                parts.append(ANY)
            case ir.ScalarShape(kind="string") | ir.EnumShape() if step is None:
                parts.append(ir.ScalarShape("string", (("max", 1),)))
    return [each for part in parts for each in parts_at(part, path[1:])]


def of_shape(shape: ir.Shape, form: Form) -> float:
    """A record keeps the fields that it does not list, and so has no bound."""
    match shape:
        case ir.OptionalShape():
            return max(of_shape(shape.inner, form), NONE)
        case ir.EnumShape():
            return max(of_constant(member, form) for member in shape.members)
        case ir.ListShape():
            each = of_shape(shape.item, inner(form)) + len(", ")
            return lengths.multiplied(lengths.stated(shape), each) + len("[]")
        case ir.ScalarShape(kind="string"):
            return of_characters(lengths.stated(shape), form)
        case ir.ScalarShape(kind="int" | "number"):
            ends = [dict(shape.constraints).get(end) for end in ("min", "max")]
            whole = (_ANY_INT if e is None else len(f"{float(e):.0f}") for e in ends)
            return max(*whole, FLOAT if shape.kind == "number" else 0)
        case ir.ScalarShape(kind="decimal"):
            return 2 * MAX_DIGITS + len('"-0."')
        case ir.ScalarShape(kind="float" | "bool" | "none"):
            return FLOAT if shape.kind == "float" else len("false")
    return inf


def reply_tokens(texts: "Texts", call: ir.ServiceCall | ir.RuntimeCall) -> float:
    caps = [route.max_tokens for route in ModelCalls(texts.facts).routes(call)]
    most = (texts.sizes.most(cap) if cap else verbs.DEFAULT_MAX_TOKENS for cap in caps)
    tokens = max(most, default=0)
    return texts.hole(call, "other") if tokens == inf else max(tokens, 0)


def _of_reply(texts: "Texts", call: ir.ServiceCall, form: Form, path: Path) -> float:
    given, tokens = own_arguments(call) or {}, reply_tokens(texts, call)
    shape = shape_of_hint(result_hint(verbs.METHODS[call.service][call.method]))
    if call.method in ("call", "extract", "synthesize"):
        schema = given.get("schema")
        shape = (
            schema.shape
            if isinstance(schema, ir.SchemaRef)
            else ANY if schema else _TEXT
        )
    if call.method == "complete" and (not path or path[0] in ("history", None)):
        return texts.hole(call, "other")
    if call.method == "complete" and path[0] == "output" and "finish" in given:
        return of_reply(tokens, "json")
    found = [
        min(
            of_shape(part, form),
            of_reply(tokens, form, getattr(part, "kind", "") == "string"),
        )
        + _ENVELOPE
        * (call.method in ("chat", "find") and not isinstance(part, ir.ScalarShape))
        for part in parts_at(shape, path)
    ]
    size = max(found, default=0)
    if call.method == "ground" and not path and "sources" in given:
        return texts.times(texts.sizes.length(given["sources"]), size + 2, call) + 2
    if call.method == "constrain" and "text" in given:  # With no rules, it is the text.
        unchanged = (
            of_part_of_text(path) if path else texts.size(given["text"], form) + 2
        )
        return max(size, unchanged)
    return size
