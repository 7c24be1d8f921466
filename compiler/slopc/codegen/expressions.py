"""Prints an expression of any kind."""

from collections.abc import Callable
from typing import Any

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.calls import Calls
from slopc.codegen.iteration import Iteration
from slopc.codegen.syntax import Expression
from slopc.facts.inference import types as t
from slopc.facts.inference.builtin_rules import constant_key

_NEVER_FAIL = (
    ir.Const,
    ir.Name,
    ir.ListLiteral,
    ir.MapLiteral,
    ir.SchemaRef,
    ir.Function,
)


class Expressions(Calls, Iteration):
    def expression(self, node: ir.Expr) -> Expression:
        code = _PRINTERS[type(node)](self, node)
        return code if isinstance(node, _NEVER_FAIL) else self.build.at(node.span, code)

    def constant(self, node: ir.Const) -> Expression:
        if isinstance(node.value, str) and "\n" in node.value:
            return self.interpolated([node])
        return syntax.constant(node.value)

    def name(self, node: ir.Name) -> Expression:
        name = self.variable(node.var)
        return self.build.at(node.span, name) if node.maybe_unset else name

    def host_name(self, node: ir.HostName) -> Expression:
        supplied, name = syntax.dotted("rt.globals"), syntax.string(node.name)
        if node.default is None:
            return self.build.subscript(supplied, name)
        return self.build.method(supplied, "get", name, syntax.string(node.default))

    def list_literal(self, node: ir.ListLiteral) -> Expression:
        return cst.List(syntax.elements(self.expressions(node.items)))

    def set_literal(self, node: ir.SetLiteral) -> Expression:
        items = syntax.elements(self.expressions(node.items))
        members = self.facts.elements(node)
        if members.only(t.STR) or members.only(t.INT):
            return cst.Set(items)
        return self.helper("set_of", cst.List(items))

    def map_literal(self, node: ir.MapLiteral) -> Expression:
        entries = [
            (self.key(key), self.argument(value, constant_key(key) or "callback"))
            for key, value in node.entries
        ]
        keys = [k for key, _ in node.entries if (k := constant_key(key)) is not None]
        if len(set(keys)) == len(keys):
            return self.build.mapping(entries)
        # Linters refuse a literal with a repeated key.
        pairs = (cst.Tuple(syntax.elements(entry)) for entry in entries)
        return self.python("dict", cst.List(syntax.elements(pairs)))

    def schema(self, node: ir.SchemaRef) -> Expression:
        return self.records.schema(node.shape)

    def logical(self, node: ir.Logical) -> Expression:
        return self.build.logical(node.operator, self.expressions(node.operands))

    def conditional(self, node: ir.Conditional) -> Expression:
        test = self.condition(node.test)
        return self.build.conditional(
            test, *self.expressions([node.then, node.otherwise])
        )

    def runtime_attribute(self, node: ir.RuntimeAttribute) -> Expression:
        return self.build.attribute(self.expression(node.base), node.name)

    def runtime_value(self, node: ir.RuntimeValue) -> Expression:
        return self.imports.runtime(node.name)

    def run(self, node: ir.RunRef) -> Expression:
        return cst.Name("rt")

    def is_unset(self, node: ir.IsUnset) -> Expression:
        return self.build.compare(
            self.variable(node.var), [("is", self.imports.op("UNSET"))]
        )

    def steps(self, node: ir.Steps) -> Expression:
        """`[result for x in [value]][0]` binds a name even where `:=` is not allowed."""
        values = [cst.List([cst.Element(self.expression(e))]) for _, e in node.steps]
        loop = None
        for (var, _), value in reversed(list(zip(node.steps, values))):
            loop = cst.CompFor(self.variable(var), value, inner_for_in=loop)
        assert loop is not None
        bound = cst.ListComp(self.expression(node.result), loop)
        return self.build.subscript(bound, syntax.constant(0))


_PRINTERS: dict[type, Callable[[Expressions, Any], Expression]] = {
    ir.Const: Expressions.constant,
    ir.Name: Expressions.name,
    ir.BuiltinRef: Expressions.builtin_value,
    ir.HostName: Expressions.host_name,
    ir.Template: Expressions.concatenation,
    ir.ListLiteral: Expressions.list_literal,
    ir.SetLiteral: Expressions.set_literal,
    ir.MapLiteral: Expressions.map_literal,
    ir.SchemaRef: Expressions.schema,
    ir.Unary: Expressions.unary,
    ir.Binary: Expressions.binary,
    ir.Compare: Expressions.compare,
    ir.Logical: Expressions.logical,
    ir.Truthy: Expressions.truthy,
    ir.Conditional: Expressions.conditional,
    ir.Field: Expressions.lookup,
    ir.Index: Expressions.lookup,
    ir.Slice: Expressions.slice,
    ir.Comprehension: Expressions.comprehension,
    ir.Function: lambda self, node: self.function_value(node),
    ir.Call: Expressions.call,
    ir.MethodCall: Expressions.method_call,
    ir.BuiltinCall: Expressions.builtin_call,
    ir.ServiceCall: Expressions.service_call,
    ir.Pause: Expressions.pause,
    ir.RuntimeCall: Expressions.runtime_call,
    ir.RuntimeAttribute: Expressions.runtime_attribute,
    ir.RuntimeValue: Expressions.runtime_value,
    ir.RunRef: Expressions.run,
    ir.IsUnset: Expressions.is_unset,
    ir.Steps: Expressions.steps,
}
