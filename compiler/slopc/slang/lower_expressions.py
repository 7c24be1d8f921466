"""Expressions to IR."""

from typing import Any, cast

from slop_runtime.spec.flows import ALL, ANY, FLOW_STATE, HUMAN, OUT
from slopc import ir
from slopc.slang import tree

_SPECIAL_ADDRESSES = {OUT: "OUT", ALL: "ALL", ANY: "ANY", "*": "ANY", HUMAN: "HUMAN"}
_AGENT_FIELDS: dict[str, Any] = {"output": "any", "committed": "bool", "status": "str"}
_SCALARS = ("bool", "int", "float", "str")
"""Python and SLANG agree on the truth of these."""


def runtime(name: str) -> ir.RuntimeName:
    return ir.RuntimeName("slop_runtime.flow", name)


def address(written: tree.Address) -> ir.Expr:
    if special := _SPECIAL_ADDRESSES.get(written.name):
        return ir.RuntimeValue(written.span, runtime(special))
    return ir.Const(written.span, written.name)


def fields_of(
    span: ir.Span,
    base: ir.Expr,
    fields: tuple[str, ...],
    shortcut: ir.Expr | None = None,
) -> ir.Expr:
    args = (base, *(ir.Const(span, field) for field in fields))
    return (
        ir.RuntimeCall(span, runtime("dot"), args, shortcut=shortcut)
        if fields
        else base
    )


class FlowExpressions:
    """Lowers the expressions of a flow. `owner` holds the runtime's `Flow`."""

    def __init__(self, owner: ir.Var, aliases: frozenset[str]) -> None:
        self.owner = owner
        self._aliases = aliases
        self.reads_state = False
        """Whether an expression has read an agent's state, or the flow's."""

    def call(
        self, span: ir.Span, method: str, *args: ir.Expr, **rest: Any
    ) -> ir.RuntimeCall:
        """A call of one of the owner's methods."""
        callee = ir.RuntimeAttribute(span, ir.Name(span, self.owner), method)
        return ir.RuntimeCall(span, callee, args, **rest)

    def flow(self, span: ir.Span) -> ir.Expr:
        return ir.Name(span, self.owner)

    def name(self, span: ir.Span, name: str) -> ir.Expr:
        method = "lookup" if name in self._aliases else "param"
        return self.call(span, method, ir.Const(span, name))

    def typed_field(self, expression: tree.Expression, *words: str) -> ir.Expr | None:
        """A field that a contract has checked, if it is one, and of one of these types."""
        return None

    def _number(self, expression: tree.Expression) -> ir.Expr | None:
        if isinstance(expression, tree.Literal) and type(expression.value) in (
            int,
            float,
        ):
            return ir.Const(expression.span, expression.value)
        return self.typed_field(expression, "number")

    def condition(self, expression: tree.Expression) -> ir.Expr:
        if isinstance(expression, tree.Logic):
            return _logical(expression, [*map(self.condition, expression.operands)])
        value = self.value(expression)
        if _states_type(value, *_SCALARS):
            return value
        return ir.Truthy(expression.span, value, runtime("truthy"))

    def value(self, expression: tree.Expression) -> ir.Expr:
        span = expression.span
        match expression:
            case tree.Literal(value=value):
                return ir.Const(span, value)
            case tree.Name(name=name) if name in FLOW_STATE:
                self.reads_state = True
                kind: Any = "bool" if name == "all_committed" else "int"
                return ir.RuntimeAttribute(span, self.flow(span), name, kind)
            case tree.Name(name=name):
                return self.name(span, name)
            case tree.Address():
                return ir.RuntimeAttribute(span, self._agent(expression), "state")
            case tree.ListOf(items=items):
                return ir.ListLiteral(span, tuple(map(self.value, items)))
            case tree.Dotted():
                return self._dotted(expression)
            case tree.Comparison():
                return self._comparison(expression)
            case tree.Logic(operands=operands):
                values = [*map(self.value, operands)]
                if all(_states_type(value, *_SCALARS) for value in values[:-1]):
                    return _logical(expression, values)
                # No expression has an effect, so it is safe to evaluate them all.
                helper = "both" if expression.operator == "&&" else "either"
                return ir.RuntimeCall(span, runtime(helper), tuple(values))

    def _agent(self, written: tree.Address) -> ir.Expr:
        self.reads_state = True
        span = written.span
        callee = ir.RuntimeAttribute(span, self.flow(span), "agent")
        name = ir.Const(span, written.name)
        return ir.RuntimeCall(span, callee, (name,), returns=runtime("Agent"))

    def _dotted(self, dotted: tree.Dotted) -> ir.Expr:
        span, fields = dotted.span, dotted.fields
        base: ir.Expr
        if isinstance(dotted.base, tree.Address) and fields[0] in _AGENT_FIELDS:
            agent = self._agent(dotted.base)
            base = ir.RuntimeAttribute(span, agent, fields[0], _AGENT_FIELDS[fields[0]])
            fields = fields[1:]
        else:
            base = self.value(dotted.base)
        return fields_of(span, base, fields, self.typed_field(dotted))

    def _comparison(self, comparison: tree.Comparison) -> ir.Expr:
        span, operator = comparison.span, comparison.operator
        left, right = self.value(comparison.left), self.value(comparison.right)
        if operator == "contains":
            helper = runtime("contains")
            return ir.RuntimeCall(span, helper, (left, right), returns="bool")
        numeric = all(_states_type(side, "int", "float") for side in (left, right))
        symbol = cast(ir.CompareOperator, operator)
        if numeric or operator in ("==", "!="):
            return ir.Compare(span, left, ((symbol, right),))
        one, other = self._number(comparison.left), self._number(comparison.right)
        plainly = one and other and ir.Compare(span, one, ((symbol, other),))
        args = left, ir.Const(span, operator), right
        return ir.RuntimeCall(
            span, runtime("compare"), args, returns="bool", shortcut=plainly
        )


def _logical(logic: tree.Logic, operands: list[ir.Expr]) -> ir.Expr:
    if logic.operator == "&&":
        return ir.Logical(logic.span, "and", tuple(operands))
    return ir.Logical(logic.span, "or", tuple(operands))


def _states_type(value: ir.Expr, *types: str) -> bool:
    """Whether a node itself says that it is of one of these types. Nothing is inferred."""
    match value:
        case ir.Const():
            return type(value.value).__name__ in types
        case ir.RuntimeCall() | ir.RuntimeAttribute():
            return value.returns in types
        case ir.Logical():
            return all(_states_type(operand, *types) for operand in value.operands)
    return isinstance(value, ir.Compare) and "bool" in types
