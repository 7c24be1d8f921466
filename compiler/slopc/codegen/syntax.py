"""Builds libcst nodes, with the parentheses that precedence needs."""

import keyword
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby
from math import isfinite
from typing import Any, TypeVar

import libcst as cst

from slopc import ir

Expression = cst.BaseExpression
Statement = cst.SimpleStatementLine | cst.BaseCompoundStatement
N = TypeVar("N", bound=cst.CSTNode)

LAMBDA, IF, OR, AND, NOT, COMPARE, SUM, PRODUCT, SIGN, POWER, AWAIT, ATOM = range(12)
_BINARY: dict[str, tuple[Any, Any, int]] = {
    "+": (cst.Add, cst.AddAssign, SUM),
    "-": (cst.Subtract, cst.SubtractAssign, SUM),
    "*": (cst.Multiply, cst.MultiplyAssign, PRODUCT),
    "/": (cst.Divide, cst.DivideAssign, PRODUCT),
    "//": (cst.FloorDivide, cst.FloorDivideAssign, PRODUCT),
    "%": (cst.Modulo, cst.ModuloAssign, PRODUCT),
    "**": (cst.Power, cst.PowerAssign, POWER),
    "|": (cst.BitOr, cst.BitOrAssign, SUM),
}
_COMPARISONS: dict[str, Any] = {
    "==": cst.Equal,
    "!=": cst.NotEqual,
    "<": cst.LessThan,
    "<=": cst.LessThanEqual,
    ">": cst.GreaterThan,
    ">=": cst.GreaterThanEqual,
    "in": cst.In,
    "not in": cst.NotIn,
    "is": cst.Is,
    "is not": cst.IsNot,
}
_OPERATOR_LEVELS: dict[type, int] = {
    **{kind: level for kind, _, level in _BINARY.values()},
    cst.Or: OR,
    cst.And: AND,
    cst.Not: NOT,
    cst.Minus: SIGN,
    cst.Plus: SIGN,
}
_NODE_LEVELS: dict[type, int] = {
    cst.Lambda: LAMBDA,
    cst.IfExp: IF,
    cst.Comparison: COMPARE,
    cst.Await: AWAIT,
}
_PARENTHESES: dict[str, Any] = {"lpar": (cst.LeftParen(),), "rpar": (cst.RightParen(),)}
_TIGHT = cst.SimpleWhitespace("")
TIGHT_EQUAL = cst.AssignEqual(_TIGHT, _TIGHT)
LONGEST_DECIMAL_BITS = 12_000
"""Python refuses longer decimal literals."""


def is_identifier(word: str) -> bool:
    """Whether Python takes the word as a name, and keeps it as it is."""
    return (
        word.isidentifier()
        and not keyword.iskeyword(word)
        and not word.startswith("__")
        and unicodedata.normalize("NFKC", word) == word
    )


def escape(text: str, quote: str) -> str:
    text = text.replace("\\", "\\\\").replace(quote, "\\" + quote)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def string(text: str) -> cst.SimpleString:
    # Single quotes can stand inside an f-string; elsewhere they are changed later.
    return cst.SimpleString(f"'{escape(text, chr(39))}'")


def constant(value: ir.Scalar) -> Expression:
    if isinstance(value, str):
        return string(value)
    if value is None or isinstance(value, bool):
        return cst.Name(str(value))
    if isinstance(value, float) and not isfinite(value):
        magnitude: Expression = cst.Float("1e999")
    elif isinstance(value, float):
        magnitude = cst.Float(repr(abs(value)))
    elif value.bit_length() > LONGEST_DECIMAL_BITS:
        magnitude = cst.Integer(hex(abs(value)))
    else:
        magnitude = cst.Integer(
            f"{abs(value):_}" if abs(value) >= 100_000 else str(abs(value))
        )
    negative = value < 0 or (value == 0 and str(value).startswith("-"))
    return cst.UnaryOperation(cst.Minus(), magnitude) if negative else magnitude


def dotted(path: str) -> Expression:
    first, *rest = path.split(".")
    node: Expression = cst.Name(first)
    for name in rest:
        node = cst.Attribute(node, cst.Name(name))
    return node


def line(statement: cst.BaseSmallStatement) -> cst.SimpleStatementLine:
    return cst.SimpleStatementLine([statement])


def assign(target: Any, value: Expression) -> cst.Assign:
    return cst.Assign([cst.AssignTarget(target)], value)


def updated(target: Any, operator: str, value: Expression) -> cst.AugAssign:
    return cst.AugAssign(target, _BINARY[operator][1](), value)


def elements(items: Iterable[Expression]) -> list[cst.Element]:
    return [cst.Element(item) for item in items]


def one_to_a_line(node: Expression) -> Expression:
    """By a last comma, which black obeys. Git cannot merge two changes to one line."""
    field = "args" if isinstance(node, cst.Call) else "elements"
    *earlier, last = getattr(node, field)
    parts = [*earlier, last.with_changes(comma=cst.Comma())]
    return node.with_changes(**{field: parts})


def bare_tuple(items: Sequence[Expression]) -> Any:
    return items[0] if len(items) == 1 else cst.Tuple(elements(items), lpar=(), rpar=())


def code_of(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


class Syntax:
    """Also remembers the source of each node that can fail."""

    def __init__(self) -> None:
        self.spans: dict[cst.CSTNode, ir.Span] = {}

    def at(self, span: ir.Span, node: N) -> N:
        self.spans.setdefault(node, span)
        return node

    def operand(self, node: Expression, level: int) -> Expression:
        """The node, in parentheses if it binds less tightly than `level`."""
        own = _NODE_LEVELS.get(type(node)) if not hasattr(node, "operator") else None
        if own is None:
            own = _OPERATOR_LEVELS.get(type(getattr(node, "operator", None)), ATOM)
        return node if own >= level else self.parenthesised(node)

    def parenthesised(self, node: Expression) -> Expression:
        if node.lpar:
            return node
        wrapped = node.with_changes(**_PARENTHESES)
        return self.at(self.spans[node], wrapped) if node in self.spans else wrapped

    def binary(self, left: Expression, operator: str, right: Expression) -> Expression:
        kind, _, level = _BINARY[operator]
        levels = (level + 1, SIGN) if level == POWER else (level, level + 1)
        return cst.BinaryOperation(
            self.operand(left, levels[0]), kind(), self.operand(right, levels[1])
        )

    def compare(
        self, first: Expression, links: Iterable[tuple[str, Expression]]
    ) -> Expression:
        targets = [
            cst.ComparisonTarget(_COMPARISONS[operator](), self.operand(other, SUM))
            for operator, other in links
        ]
        return cst.Comparison(self.operand(first, SUM), targets)

    def logical(self, operator: str, operands: Sequence[Expression]) -> Expression:
        kind, level = (cst.And, AND) if operator == "and" else (cst.Or, OR)
        joined = self.operand(operands[0], level if len(operands) > 1 else LAMBDA)
        for other in operands[1:]:
            joined = cst.BooleanOperation(
                joined, kind(), self.operand(other, level + 1)
            )
        return joined

    def negation(self, node: Expression) -> Expression:
        return cst.UnaryOperation(cst.Not(), self.operand(node, NOT))

    def signed(self, sign: str, node: Expression) -> Expression:
        operator = cst.Minus() if sign == "-" else cst.Plus()
        return cst.UnaryOperation(operator, self.operand(node, SIGN))

    def conditional(
        self, test: Expression, then: Expression, otherwise: Expression
    ) -> Expression:
        return cst.IfExp(
            self.operand(test, OR), self.operand(then, OR), self.operand(otherwise, IF)
        )

    def awaited(self, node: Expression) -> Expression:
        return cst.Await(node)

    def walrus(self, name: str, value: Expression) -> Expression:
        return cst.NamedExpr(cst.Name(name), value, **_PARENTHESES)

    def attribute(self, base: Expression, name: str) -> Expression:
        return cst.Attribute(self.operand(base, ATOM), cst.Name(name))

    def subscript(
        self, base: Expression, *indexes: Expression | cst.Slice
    ) -> Expression:
        parts = [i if isinstance(i, cst.Slice) else cst.Index(i) for i in indexes]
        return cst.Subscript(
            self.operand(base, ATOM), list(map(cst.SubscriptElement, parts))
        )

    def mapping(self, entries: Iterable[tuple[Expression, Expression]]) -> Expression:
        return cst.Dict(
            [cst.DictElement(self.operand(k, OR), self._grouped(v)) for k, v in entries]
        )

    def _grouped(self, value: Expression) -> Expression:
        """Text of several lines reads best as one indented group."""
        several = isinstance(value, cst.ConcatenatedString)
        return self.parenthesised(value) if several else value

    def call(
        self,
        callee: Expression,
        args: Iterable[Expression] = (),
        kwargs: Iterable[tuple[str, Expression]] = (),
    ) -> Expression:
        arguments = [cst.Arg(arg) for arg in args]
        for plain, group in groupby(kwargs, lambda named: is_identifier(named[0])):
            if plain:
                arguments += [
                    cst.Arg(self._grouped(value), cst.Name(name), TIGHT_EQUAL)
                    for name, value in group
                ]
            else:
                entries = ((string(name), value) for name, value in group)
                arguments.append(cst.Arg(self.mapping(entries), star="**"))
        return cst.Call(self.operand(callee, ATOM), arguments)

    def method(self, base: Expression, name: str, *args: Expression) -> Expression:
        return self.call(self.attribute(base, name), args)
