"""Prints an expression of any kind."""

from typing import assert_never

import libcst as cst

from slopc import ir
from slopc.codegen import calls, functions, iteration, operators, strings, syntax
from slopc.codegen.declared_calls import declared_call, declared_value
from slopc.codegen.syntax import Expression
from slopc.codegen.writer import Writer
from slopc.facts.inference import types as t
from slopc.passes.purity import constant_key


def expression(w: Writer, node: ir.Expr) -> Expression:
    """Code that can fail is marked with its place in the source."""
    match node:
        case ir.Const(value=str(text)) if "\n" in text:
            return strings.interpolated(w, [node])
        case ir.Const():
            return syntax.constant(node.value)
        case ir.Name():
            if not node.maybe_unset:
                return w.variable(node.var)
            code: Expression = w.variable(node.var)
        case ir.ListLiteral():
            return cst.List(syntax.elements(w.expressions(node.items)))
        case ir.MapLiteral():
            return _map_literal(w, node)
        case ir.SchemaRef():
            return w.records.schema(node.shape)
        case ir.Function():
            return functions.function_value(w, node, "callback")
        case ir.BuiltinRef():
            code = calls.builtin_value(w, node)
        case ir.HostName():
            code = _host_name(w, node)
        case ir.Template():
            code = strings.concatenation(w, node)
        case ir.SetLiteral():
            code = _set_literal(w, node)
        case ir.Unary():
            code = operators.unary(w, node)
        case ir.Binary():
            code = operators.binary(w, node)
        case ir.Compare():
            code = operators.compare(w, node)
        case ir.Logical():
            code = w.build.logical(node.operator, w.expressions(node.operands))
        case ir.Truthy():
            code = operators.truthy(w, node)
        case ir.Conditional():
            test = operators.condition(w, node.test)
            code = w.build.conditional(
                test, *w.expressions([node.then, node.otherwise])
            )
        case ir.Field() | ir.Index():
            code = operators.lookup(w, node)
        case ir.Slice():
            code = operators.sliced(w, node)
        case ir.Comprehension():
            code = iteration.comprehension(w, node)
        case ir.Call():
            code = declared_call(w, node) or calls.call(w, node)
        case ir.MethodCall():
            code = calls.method_call(w, node)
        case ir.BuiltinCall():
            code = calls.builtin_call(w, node)
        case ir.ServiceCall():
            code = declared_call(w, node) or calls.service_call(w, node)
        case ir.Pause():
            code = calls.pause(w, node)
        case ir.RuntimeCall():
            code = calls.runtime_call(w, node)
        case ir.RuntimeAttribute():
            code = w.build.attribute(w.expression(node.base), node.name)
        case ir.RuntimeValue():
            code = w.imports.runtime(node.name)
        case ir.RunRef():
            code = cst.Name("rt")
        case ir.IsUnset():
            code = w.build.compare(
                w.variable(node.var), [("is", w.imports.op("UNSET"))]
            )
        case ir.Steps():
            code = _steps(w, node)
        case _:
            assert_never(node)
    return w.build.at(node.span, code)


def _host_name(w: Writer, node: ir.HostName) -> Expression:
    if node.default is None and (value := w.module.declared.values.get(node.name)):
        return declared_value(w, value)
    supplied, name = syntax.dotted("rt.globals"), syntax.string(node.name)
    if node.default is None:
        return w.build.subscript(supplied, name)
    return w.build.method(supplied, "get", name, syntax.string(node.default))


def _set_literal(w: Writer, node: ir.SetLiteral) -> Expression:
    items = syntax.elements(w.expressions(node.items))
    members = w.facts.elements(node)
    if members.only(t.STR) or members.only(t.INT):
        return cst.Set(items)
    return w.helper("set_of", cst.List(items))


def _map_literal(w: Writer, node: ir.MapLiteral) -> Expression:
    entries = [
        (strings.as_key(w, key), w.argument(value, constant_key(key) or "callback"))
        for key, value in node.entries
    ]
    keys = [k for key, _ in node.entries if (k := constant_key(key)) is not None]
    if len(set(keys)) == len(keys):
        return w.build.mapping(entries)
    # Linters refuse a literal with a repeated key.
    pairs = (cst.Tuple(syntax.elements(entry)) for entry in entries)
    return w.python("dict", cst.List(syntax.elements(pairs)))


def _steps(w: Writer, node: ir.Steps) -> Expression:
    """`[result for x in [value]][0]` binds a name even where `:=` is not allowed."""
    values = [cst.List([cst.Element(w.expression(e))]) for _, e in node.steps]
    loop = None
    for (var, _), value in reversed(list(zip(node.steps, values))):
        loop = cst.CompFor(w.variable(var), value, inner_for_in=loop)
    assert loop is not None
    bound = cst.ListComp(w.expression(node.result), loop)
    return w.build.subscript(bound, syntax.constant(0))
