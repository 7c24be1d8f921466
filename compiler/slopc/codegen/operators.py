"""Prints operators and lookups: natively where the types allow, else by a named helper."""

from functools import partial

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.strings import as_key, concatenation
from slopc.codegen.syntax import Expression
from slopc.codegen.writer import Writer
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


def unary(w: Writer, node: ir.Unary) -> Expression:
    if node.operator == "not":
        return negation(w, node.operand)
    operand = w.expression(node.operand)
    if w.natives.holds(node.operand, t.NUMBER):
        return w.build.signed(node.operator, operand)
    return w.helper("negate" if node.operator == "-" else "positive", operand)


def condition(w: Writer, node: ir.Expr) -> Expression:
    if isinstance(node, ir.Truthy) and _is_scalar(w, node.value):
        node = node.value
    if w.facts.type_of(node).only(t.FUNCTION):  # mypy takes this for a slip.
        return w.python("bool", w.expression(node))
    return w.expression(node)


def negation(w: Writer, node: ir.Expr) -> Expression:
    return w.build.negation(condition(w, node))


def truthy(w: Writer, node: ir.Truthy) -> Expression:
    value = w.expression(node.value)
    if w.natives.holds(node.value, t.BOOL):
        return value
    return w.build.call(w.imports.runtime(node.test), [value])


def _is_scalar(w: Writer, node: ir.Expr) -> bool:
    return w.natives.holds(node, t.SCALAR)


def insisted(w: Writer, node: ir.Expr) -> Expression:
    """An operand that must not be none. A missing entry fails as none would."""
    if not isinstance(node, (ir.Field, ir.Index)) or node in w.facts.never_none:
        return w.expression(node)
    if w.natives.access(node) == "get":
        return w.build.at(node.span, subscripted(w, node))
    return w.expression(node)


def binary(w: Writer, node: ir.Binary) -> Expression:
    natives, build = w.natives, w.build
    if operator := natives.operator(node):
        return build.binary(insisted(w, node.left), operator, insisted(w, node.right))
    if natives.joins_text(node):
        return concatenation(w, node)
    left = w.expression(node.left)
    if natives.adds_items(node):
        assert isinstance(node.right, ir.ListLiteral)
        added = syntax.elements(w.expressions(node.right.items))
        return cst.List([cst.StarredElement(build.operand(left, syntax.SUM)), *added])
    if natives.repeats_literal(node):
        return build.binary(left, "*", w.expression(node.right))
    return w.helper(_ARITHMETIC[node.operator], left, w.expression(node.right))


def compare(w: Writer, node: ir.Compare) -> Expression:
    build, natives = w.build, w.natives
    if natives.is_divisibility_test(node):
        assert isinstance(node.first, ir.Binary)
        dividend, divisor = w.expressions([node.first.left, node.first.right])
        rest = build.at(node.first.span, build.binary(dividend, "%", divisor))
        return build.compare(rest, [(node.links[0][0], syntax.constant(0))])
    operands = [node.first, *(operand for _, operand in node.links)]
    pairs = list(zip((operator for operator, _ in node.links), operands, operands[1:]))
    spelled = [natives.comparison(*pair) for pair in pairs]
    if all(op and op[0] in "<>" for op in spelled):
        first, *others = [_ordered(w, operand) for operand in operands]
        return build.compare(first, zip(map(str, spelled), others))
    # What stands in the middle of a chain is plain, so it can be evaluated twice.
    tests = [_one_comparison(w, native, *pair) for pair, native in zip(pairs, spelled)]
    return build.logical("and", tests)


def _ordered(w: Writer, node: ir.Expr) -> Expression:
    return w.expression(node) if w.natives.holds(node, t.STR) else insisted(w, node)


def _one_comparison(
    w: Writer, native: str | None, operator: str, left: ir.Expr, right: ir.Expr
) -> Expression:
    if native is None:
        test = w.helper(_COMPARISONS[operator], *w.expressions([left, right]))
        return w.build.negation(test) if operator in ("!=", "not in") else test
    in_map = native.endswith("in") and w.facts.type_of(right).only(t.MAP)
    operand = partial(_ordered, w) if native[0] in "<>" else w.expression
    first = as_key(w, left) if in_map else operand(left)
    return w.build.compare(first, [(native, operand(right))])


def _key_of(w: Writer, node: ir.Field | ir.Index) -> Expression:
    if isinstance(node, ir.Field):
        return syntax.string(node.name)
    if w.natives.holds(node.base, t.MAP):
        return as_key(w, node.index)
    return w.expression(node.index)


def subscripted(w: Writer, node: ir.Field | ir.Index) -> Expression:
    return w.build.subscript(w.expression(node.base), _key_of(w, node))


def lookup(w: Writer, node: ir.Field | ir.Index) -> Expression:
    """An optional entry is named where it is tested, so that a type checker follows."""
    name = w.entry_names.get(node)
    if node in w.facts.never_none:
        if name is None:
            return w.helper("unchecked", _lookup(w, node))
        return cst.Name(name)
    code = w.build.at(node.span, _lookup(w, node))
    return code if name is None else w.build.walrus(name, code)


def _lookup(w: Writer, node: ir.Field | ir.Index) -> Expression:
    match node:
        case ir.Field(base=ir.HostName(name="tools"), name="calls"):
            return w.python("dict", syntax.dotted("rt.tools.calls"))
    access = w.natives.access(node)
    if access == "subscript":
        return subscripted(w, node)
    if access == "attribute" and isinstance(node, ir.Field):
        return w.build.attribute(w.expression(node.base), node.name)
    base, key = w.expression(node.base), _key_of(w, node)
    if access == "get":
        return w.build.method(base, "get", key)
    name = "field" if isinstance(node, ir.Field) else "index"
    return w.helper(f"optional_{name}" if node.optional else name, base, key)


def stored(w: Writer, target: ir.Field | ir.Index, value: Expression) -> Expression:
    name = "set_field" if isinstance(target, ir.Field) else "set_index"
    base = w.expression(target.base)
    return w.build.at(target.span, w.helper(name, base, _key_of(w, target), value))


def sliced(w: Writer, node: ir.Slice) -> Expression:
    base = w.expression(node.base)
    ends = [
        w.expression(end) if end else None for end in (node.start, node.stop, node.step)
    ]
    if w.natives.slices(node):
        ends = [w.build.operand(end, syntax.OR) if end else None for end in ends]
        return w.build.subscript(base, cst.Slice(ends[0], ends[1], ends[2]))
    given = ends if node.step else ends[:2]
    return w.helper("sliced", base, *(end or cst.Name("None") for end in given))
