"""Prints operators and lookups: natively where the types allow, else by a named helper."""

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.strings import Strings
from slopc.codegen.syntax import Expression
from slopc.facts.inference import types as t

_ARITHMETIC = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "%": "remainder",
    "**": "power",
}
_COMPARISONS = {
    "==": "equal",
    "!=": "equal",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
    "in": "is_in",
    "not in": "is_in",
}


class Operators(Strings):
    def unary(self, node: ir.Unary) -> Expression:
        if node.operator == "not":
            return self.negation(node.operand)
        operand = self.expression(node.operand)
        if self.natives.holds(node.operand, t.NUMBER):
            return self.build.signed(node.operator, operand)
        return self.helper("negate" if node.operator == "-" else "positive", operand)

    def condition(self, node: ir.Expr) -> Expression:
        if isinstance(node, ir.Truthy) and self._is_scalar(node.value):
            node = node.value
        if self.facts.type_of(node).only(t.FUNCTION):  # mypy takes this for a slip.
            return self.python("bool", self.expression(node))
        return self.expression(node)

    def negation(self, node: ir.Expr) -> Expression:
        return self.build.negation(self.condition(node))

    def truthy(self, node: ir.Truthy) -> Expression:
        value = self.expression(node.value)
        if self.natives.holds(node.value, t.BOOL):
            return value
        return self.build.call(self.imports.runtime(node.test), [value])

    def _is_scalar(self, node: ir.Expr) -> bool:
        return self.natives.holds(node, t.SCALAR)

    def number(self, node: ir.Expr) -> Expression:
        """An operand of native arithmetic. A missing entry fails as none would."""
        if isinstance(node, (ir.Field, ir.Index)) and self.natives.access(node):
            return self.build.at(node.span, self.place(node))
        return self.expression(node)

    def binary(self, node: ir.Binary) -> Expression:
        natives, build = self.natives, self.build
        if operator := natives.operator(node):
            return build.binary(
                self.number(node.left), operator, self.number(node.right)
            )
        if natives.joins_text(node):
            return self.concatenation(node)
        left = self.expression(node.left)
        if natives.adds_items(node):
            assert isinstance(node.right, ir.ListLiteral)
            added = syntax.elements(self.expressions(node.right.items))
            return cst.List(
                [cst.StarredElement(build.operand(left, syntax.SUM)), *added]
            )
        if natives.repeats_literal(node):
            return build.binary(left, "*", self.expression(node.right))
        return self.helper(
            _ARITHMETIC[node.operator], left, self.expression(node.right)
        )

    def compare(self, node: ir.Compare) -> Expression:
        build, natives = self.build, self.natives
        if natives.is_divisibility_test(node):
            assert isinstance(node.first, ir.Binary)
            dividend, divisor = self.expressions([node.first.left, node.first.right])
            rest = build.at(node.first.span, build.binary(dividend, "%", divisor))
            return build.compare(rest, [(node.links[0][0], syntax.constant(0))])
        operands = [node.first, *(operand for _, operand in node.links)]
        pairs = list(
            zip((operator for operator, _ in node.links), operands, operands[1:])
        )
        spelled = [natives.comparison(*pair) for pair in pairs]
        if all(op and op[0] in "<>" for op in spelled):
            first, *others = [self._ordered(operand) for operand in operands]
            return build.compare(first, zip(map(str, spelled), others))
        # What stands in the middle of a chain is plain, so it can be evaluated twice.
        tests = [
            self._one_comparison(native, *pair) for pair, native in zip(pairs, spelled)
        ]
        return build.logical("and", tests)

    def _ordered(self, node: ir.Expr) -> Expression:
        return (
            self.expression(node)
            if self.natives.holds(node, t.STR)
            else self.number(node)
        )

    def _one_comparison(
        self, native: str | None, operator: str, left: ir.Expr, right: ir.Expr
    ) -> Expression:
        if native is None:
            test = self.helper(_COMPARISONS[operator], *self.expressions([left, right]))
            return self.build.negation(test) if operator in ("!=", "not in") else test
        in_map = native.endswith("in") and self.facts.type_of(right).only(t.MAP)
        operand = self._ordered if native[0] in "<>" else self.expression
        first = self.key(left) if in_map else operand(left)
        return self.build.compare(first, [(native, operand(right))])

    def _key_of(self, node: ir.Field | ir.Index) -> Expression:
        if isinstance(node, ir.Field):
            return syntax.string(node.name)
        if self.natives.holds(node.base, t.MAP):
            return self.key(node.index)
        return self.expression(node.index)

    def place(self, node: ir.Field | ir.Index) -> Expression:
        return self.build.subscript(self.expression(node.base), self._key_of(node))

    def lookup(self, node: ir.Field | ir.Index) -> Expression:
        match node:
            case ir.Field(base=ir.HostName(name="tools"), name="calls"):
                return self.python("dict", syntax.dotted("rt.tools.calls"))
        access = self.natives.access(node)
        if access == "subscript":
            return self.place(node)
        base, key = self.expression(node.base), self._key_of(node)
        if access == "get":
            return self.build.method(base, "get", key)
        name = "field" if isinstance(node, ir.Field) else "index"
        return self.helper(f"optional_{name}" if node.optional else name, base, key)

    def stored(self, target: ir.Field | ir.Index, value: Expression) -> Expression:
        name = "set_field" if isinstance(target, ir.Field) else "set_index"
        base = self.expression(target.base)
        return self.build.at(
            target.span, self.helper(name, base, self._key_of(target), value)
        )

    def slice(self, node: ir.Slice) -> Expression:
        base = self.expression(node.base)
        ends = [
            self.expression(end) if end else None
            for end in (node.start, node.stop, node.step)
        ]
        if self.natives.slices(node):
            ends = [self.build.operand(end, syntax.OR) if end else None for end in ends]
            return self.build.subscript(base, cst.Slice(ends[0], ends[1], ends[2]))
        given = ends if node.step else ends[:2]
        return self.helper("sliced", base, *(end or cst.Name("None") for end in given))
