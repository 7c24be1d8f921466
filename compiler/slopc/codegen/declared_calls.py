"""Prints the uses of what `===SERVICES===` declares, so that a type checker accepts them."""

from slop_runtime.schemas.shapes import ANY as ANY_SHAPE
from slopc import ir
from slopc.codegen import annotations, syntax
from slopc.codegen.annotations import ANY
from slopc.codegen.protocols import parameter_names
from slopc.codegen.syntax import Expression
from slopc.codegen.writer import Writer
from slopc.facts.inference import types as t
from slopc.passes.purity import constant_key

_KINDS = {
    "string": t.STR,
    "int": t.INT,
    "float": t.NUMBER,
    "number": t.NUMBER,
    "bool": t.BOOL,
    "decimal": t.DECIMAL,
}
_WRITTEN_OUT = (ir.ListLiteral, ir.MapLiteral, ir.Binary, ir.Logical, ir.Steps)


def declared_value(w: Writer, value: ir.Named) -> Expression:
    kind = w.records.annotation(annotations.of_shape(value.shape))
    return w.on_run("value", syntax.string(value.name), kind)


def declared_call(w: Writer, node: ir.Call | ir.ServiceCall) -> Expression | None:
    """None for a call that its `Protocol` would refuse. Its answer is checked even so."""
    signature = w.module.declared.of_call(node)
    if signature is None or signature.bind(node) is None:
        return None
    parent = w.facts.tree.parent[node]
    ends_function = isinstance(parent, ir.Return) and w.frame.scope is w.frame.function
    if not (signature.answers or ends_function or isinstance(parent, ir.Evaluate)):
        return None
    shapes, names = signature.parameters, parameter_names(signature)
    args = [_argument(w, *pair) for pair in zip(node.args, shapes.values())]
    kwargs = [(names[k], _argument(w, value, shapes[k])) for k, value in node.kwargs]
    call = w.build.call(w.protocols.callee(signature), args, kwargs)
    return w.build.awaited(w.build.at(node.span, call))


def _argument(w: Writer, node: ir.Expr, shape: ir.Shape) -> Expression:
    code = w.expression(node)
    return code if _fits(w, node, shape) else w.helper("unchecked", code)


def _fits(w: Writer, node: ir.Expr, shape: ir.Shape) -> bool:
    """Whether a type checker is sure to take the argument for the parameter."""
    value = w.facts.type_of(node)
    if isinstance(shape, ir.OptionalShape):
        value, wanted = value.without_none(), shape.inner
    else:
        wanted = shape
    match node, wanted:
        case _ if wanted == ANY_SHAPE or not value.kinds:
            return True
        case ir.Conditional(), _:
            return _fits(w, node.then, shape) and _fits(w, node.otherwise, shape)
        case ir.ListLiteral(), ir.ListShape(item):
            return all(_fits(w, each, item) for each in node.items)
        case ir.MapLiteral(), ir.MapShape(item):
            return all(_fits(w, each, item) for _, each in node.entries)
        case ir.MapLiteral(), ir.RecordShape() as record:
            given = {constant_key(key) or "": each for key, each in node.entries}
            fields = dict(record.fields)
            return (
                len(given) == len(node.entries)
                and set(record.required) <= given.keys() <= fields.keys()
                and all(_fits(w, each, fields[key]) for key, each in given.items())
            )
        case _ if value.kinds & t.UNKNOWN or w.declarations.seen(node) == ANY:
            return True
        case ir.Name(), ir.EnumShape() if w.declarations.seen(node) == wanted:
            return True
        case ir.Const(value=member), ir.EnumShape(members):
            return type(member) in (str, int) and member in members
        case ir.Field(), ir.EnumShape(members):
            is_word = value.only(t.STR) and value.words and value.words <= set(members)
            records = w.facts.type_of(node.base).cells
            return bool(is_word) and all(cell.keeps_shape for cell in records)
        case _, ir.ScalarShape(kind):
            return value.only(_KINDS.get(kind, 0))
    # A container that is written out takes its type from its parts, in ways of its own.
    own, plain = w.declarations.inferred.of(value), annotations.of_shape(wanted)
    return not isinstance(node, _WRITTEN_OUT) and own != ANY and own == plain
