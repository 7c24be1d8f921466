"""Moves very deep loops and `try` blocks into functions: Python nests only 20 in one."""

from dataclasses import replace
from typing import Any

from slopc import ir
from slopc.ir.control_flow import JUMPS
from slopc.passes.variables import assigned_in

MAX_NESTING = 16
_WEIGHTS: dict[type, int] = {ir.For: 1, ir.While: 1, ir.Try: 1, ir.Handler: 1}


def outline_deep_blocks(root: ir.Function) -> ir.Function:
    outlined: ir.Function = _rewrite(root, 0)
    if outlined is root:
        return root
    return ir.flatten_splices(outlined)


def _rewrite(node: Any, depth: int) -> Any:
    if not ir.holds(node, *_WEIGHTS):
        return node
    if isinstance(node, ir.Function):
        changed = ir.map_children(node, lambda child: _rewrite(child, 0))
        if changed is node:
            return node
        return replace(changed, keeps=tuple(assigned_in(node.body)))
    if isinstance(node, ir.Expr):
        return node
    if depth >= MAX_NESTING and isinstance(node, (ir.For, ir.While, ir.Try)):
        return _outlined(node)
    inner = depth + _WEIGHTS.get(type(node), 0)
    return ir.map_children(node, lambda child: _rewrite(child, inner))


def _outlined(statement: ir.Stmt) -> ir.Stmt:
    """The function reports how it left as a list, and the caller then leaves that way."""
    span = statement.span
    ways: dict[type, None] = {}

    def reporting(node: Any, in_loop: bool) -> Any:
        if isinstance(node, ir.Expr):
            return node
        if isinstance(node, ir.Return) or (
            isinstance(node, (ir.Break, ir.Continue)) and not in_loop
        ):
            ways[type(node)] = None
            value = getattr(node, "value", None) or ir.Const(span, None)
            report = (ir.Const(span, JUMPS[type(node)]), value)
            return ir.Return(node.span, ir.ListLiteral(node.span, report))
        in_loop = in_loop or isinstance(node, (ir.For, ir.While))
        return ir.map_children(node, lambda child: reporting(child, in_loop))

    body = (_rewrite(reporting(statement, False), 0),)
    name = ir.Var("inner_block", span, invented=True)
    definition = ir.Def(span, name, ir.Function(span, name.name, (), body))
    call = ir.Call(span, ir.Name(span, name), ())
    arms = tuple(_leaving_arm(way, span) for way in ways)
    return ir.Splice(
        span,
        (definition, ir.Match(span, call, arms) if arms else ir.Evaluate(span, call)),
    )


def _leaving_arm(way: type, span: ir.Span) -> ir.Arm:
    value = ir.Var("value", span, invented=True) if way is ir.Return else None
    items = (ir.LiteralPattern(span, (JUMPS[way],)), ir.CapturePattern(span, value))
    leave = ir.Return(span, ir.Name(span, value)) if value else way(span)
    return ir.Arm(span, ir.ListPattern(span, items), None, (leave,))
