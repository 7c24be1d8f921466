"""Prints assignments."""

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.expressions import Expressions
from slopc.codegen.syntax import Expression, Statement
from slopc.facts.inference import types as t
from slopc.facts.native_builtins import spelling_of
from slopc.passes.purity import is_plain


def _is_variable(node: ir.Expr, var: ir.Var) -> bool:
    return isinstance(node, ir.Name) and node.var is var


class Assignments(Expressions):
    def line(self, node: ir.Node, statement: cst.BaseSmallStatement) -> Statement:
        return syntax.line(self.build.at(node.span, statement))

    def evaluated(self, value: ir.Expr) -> Statement:
        if isinstance(value, ir.BuiltinCall):
            return self.line(value, cst.Expr(self.builtin_call(value, discarded=True)))
        return self.line(value, cst.Expr(self.expression(value)))

    def declaration(
        self, var: ir.Var, value: Expression | None = None
    ) -> cst.AnnAssign:
        self.frame.declared.add(var)
        annotation = self.records.annotation(self.declarations.annotation(var))
        return cst.AnnAssign(self.variable(var), cst.Annotation(annotation), value)

    def is_undeclared(self, var: ir.Var) -> bool:
        own = self.layout.home[var] is self.frame.scope
        return (
            own
            and var not in self.frame.declared
            and var not in self.variables.introduced
        )

    def assignment(self, node: ir.Assign) -> list[Statement]:
        statements = self._assignment(node)
        if node in self.guards.checked_integers:
            bits = self.build.method(self.expression(node.targets[0]), "bit_length")
            too_many = self.build.compare(
                bits, [(">", self.imports.op("MAX_INT_BITS"))]
            )
            refuse = self.line(node.value, cst.Raise(self.helper("int_too_large")))
            statements.append(cst.If(too_many, cst.IndentedBlock([refuse])))
        return statements

    def _assignment(self, node: ir.Assign) -> list[Statement]:
        if len(node.targets) > 1:
            return self._unpacking(node)
        (target,) = node.targets
        if in_place := self._in_place(node, target):
            return in_place
        if not isinstance(target, ir.Name):
            return self._store(node, target)
        var, value = target.var, self.expression(node.value)
        if self.is_undeclared(var) and self.declarations.needs_annotation(
            var, node.value
        ):
            return [self.line(node, self.declaration(var, value))]
        self.frame.declared.add(var)
        return [self.line(node, syntax.assign(self.variable(var), value))]

    def _in_place(self, node: ir.Assign, target: ir.Target) -> list[Statement]:
        """`x += 1`, `text += more` and `xs.append(x)`, where they mean the same."""
        value = node.value
        if isinstance(target, ir.Name):
            if isinstance(value, ir.BuiltinCall) and value.args:
                spelling = spelling_of(value, self.natives)
                appends = spelling is not None and spelling.form == "statement"
                if (
                    appends
                    and _is_variable(value.args[0], target.var)
                    and is_plain(value.args[1])
                ):
                    return [self.evaluated(value)]
            if isinstance(value, ir.Template) or self.natives.joins_text(value):
                return self._more_text(node, target)
        if not node.updates or not isinstance(value, ir.Binary):
            return []
        operator = self.natives.operator(value)
        if operator is None:
            return []
        if isinstance(target, ir.Name):
            if not _is_variable(value.left, target.var):
                return []
            place: Expression = self.variable(target.var)
        elif self.natives.stores(target) and isinstance(
            value.left, (ir.Field, ir.Index)
        ):
            if not self.natives.access(value.left):
                return []
            place = self.build.at(target.span, self.place(target))
        else:
            return []
        return [
            self.line(node, syntax.updated(place, operator, self.number(value.right)))
        ]

    def _more_text(self, node: ir.Assign, target: ir.Name) -> list[Statement]:
        """Python grows text in place only for `+=`; an f-string would copy it each time."""
        parts, guarded = self.text_parts(node.value)
        parts = [p for p in parts if not (isinstance(p, ir.Const) and p.value == "")]
        if len(parts) < 2 or not _is_variable(parts[0], target.var):
            return []
        if not self.natives.holds(parts[0], t.STR):
            return []
        added = syntax.updated(
            self.variable(target.var), "+", self.interpolated(parts[1:])
        )
        statements = [self.line(node, added)]
        if guarded:
            size = self.python("len", self.variable(target.var))
            too_long = self.build.compare(size, [(">", syntax.dotted("rt.max_size"))])
            refuse = self.line(node.value, cst.Expr(self.on_run("too_large")))
            statements.append(cst.If(too_long, cst.IndentedBlock([refuse])))
        return statements

    def _store(self, node: ir.Assign, target: ir.Field | ir.Index) -> list[Statement]:
        value = self.expression(node.value)
        if self.natives.stores(target) or self._order_is_free(node.value, target):
            return [self._stored(node, target, value)]
        # The helper would look at the target first, and the value must come first.
        name = self.names.invent("value", self.frame.scope)
        first = self.line(node, syntax.assign(cst.Name(name), value))
        return [first, self._stored(node, target, cst.Name(name))]

    def _order_is_free(self, value: ir.Expr, target: ir.Field | ir.Index) -> bool:
        parts = ir.children(target)
        steady = all(
            isinstance(part, ir.Const)
            or (
                isinstance(part, ir.Name)
                and not part.maybe_unset
                and part.var not in self.variables.updated_elsewhere
            )
            for part in parts
        )
        return steady or is_plain(value, *parts)

    def _stored(
        self, node: ir.Assign, target: ir.Field | ir.Index, value: Expression
    ) -> Statement:
        if self.natives.stores(target):
            place = self.build.at(target.span, self.place(target))
            return self.line(node, syntax.assign(place, value))
        return self.line(node, cst.Expr(self.stored(target, value)))

    def _unpacking(self, node: ir.Assign) -> list[Statement]:
        before: list[Statement] = []
        after: list[Statement] = []
        names: list[Expression] = []
        items = node.value.items if isinstance(node.value, ir.ListLiteral) else ()
        if len(items) == len(node.targets):
            value = syntax.bare_tuple(self.expressions(items))
        else:
            count = syntax.constant(len(node.targets))
            value = self.helper("unpack", self.expression(node.value), count)
        for target in node.targets:
            if isinstance(target, ir.Name):
                if self.is_undeclared(target.var):
                    before.append(syntax.line(self.declaration(target.var)))
                names.append(self.variable(target.var))
            elif self.natives.stores(target) and not after:
                names.append(self.build.at(target.span, self.place(target)))
            else:
                name = self.names.invent("value", self.frame.scope)
                names.append(cst.Name(name))
                after.append(self._stored(node, target, cst.Name(name)))
        return [
            *before,
            self.line(node, syntax.assign(syntax.bare_tuple(names), value)),
            *after,
        ]
