"""Boxes a loop variable that is both changed and captured.

A closure normally keeps its round's value as a default argument. That is a copy, so a
variable that changes moves into a list of one element, which the closure keeps instead.
"""

from dataclasses import replace
from typing import Any

from slopc import ir
from slopc.passes.variables import assigned_by, introduced_by, mentioned_in


def box_changed_captures(root: ir.Function) -> ir.Function:
    def rewrite(node: Any) -> Any:
        if not ir.holds(node, ir.Function):
            return node
        if isinstance(node, ir.Expr) and not isinstance(node, ir.Function):
            return node
        node = ir.map_children(node, rewrite)
        if isinstance(node, (ir.For, ir.Handler, ir.Arm)):
            binders = ir.walk(node.pattern) if isinstance(node, ir.Arm) else [node]
            for var in [var for binder in binders for var in introduced_by(binder)]:
                if _is_changed_and_captured(var, node.body):
                    node = replace(node, body=(_boxed(var, node.body),))
        return node

    rewritten: ir.Function = rewrite(root)
    return rewritten


def _is_changed_and_captured(var: ir.Var, body: ir.Block) -> bool:
    if var not in mentioned_in(ir.find(body, ir.Function)):
        return False
    nodes = list(ir.walk(*body))
    if any(isinstance(node, ir.Def) and node.var is var for node in nodes):
        return False
    return any(var in assigned_by(node) for node in nodes)


def _boxed(var: ir.Var, body: ir.Block) -> ir.Stmt:
    """A `match` that always matches gives the box a scope of one round."""
    span = var.span
    box = ir.Var(f"{var.name}_box", span, invented=True)

    def through_box(node: Any) -> Any:
        if isinstance(node, ir.Name) and node.var is var:
            return ir.Index(node.span, ir.Name(node.span, box), ir.Const(node.span, 0))
        return ir.map_children(node, through_box)

    arm = ir.Arm(
        span, ir.CapturePattern(span, box), None, tuple(map(through_box, body))
    )
    return ir.Match(span, ir.ListLiteral(span, (ir.Name(span, var),)), (arm,))
