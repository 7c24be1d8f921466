"""Cuts very long chains into steps, since Python limits how deep expressions nest.

A chain is a run of nodes of which each is the first thing that the next evaluates.
"""

from dataclasses import replace
from typing import Any

from slopc import ir

LEVELS_PER_STEP = 30
_FIRST_FIELD: dict[type, str] = {
    ir.Binary: "left",
    ir.Field: "base",
    ir.Index: "base",
    ir.Slice: "base",
    ir.MethodCall: "receiver",
}


def cut_chains(root: ir.Function) -> ir.Function:
    level: list[ir.Node] = [root]
    for _ in range(LEVELS_PER_STEP):
        level = [child for node in level for child in node.known_children]
    cut: ir.Function = _rewrite(root) if level else root
    return cut


def _first(node: Any) -> ir.Expr | None:
    first: ir.Expr | None = None
    if type(node) in _FIRST_FIELD:
        first = getattr(node, _FIRST_FIELD[type(node)])
    elif isinstance(node, ir.Comprehension):
        first = node.clauses[0].source
    elif isinstance(node, ir.Call) and not isinstance(
        node.callee, (ir.Name, ir.HostName)
    ):
        first = node.callee
    elif isinstance(node, (ir.Call, ir.BuiltinCall, ir.ServiceCall, ir.RuntimeCall)):
        first = node.args[0] if node.args else None
    return first


def _replace_first(link: Any, new: ir.Expr) -> Any:
    """The link with `new` as its first part, and its other parts rewritten."""
    old = _first(link)

    def change(child: Any) -> Any:
        if isinstance(child, ir.Clause) and child.source is old:
            return ir.map_children(child, change)
        return new if child is old else _rewrite(child)

    return ir.map_children(link, change)


def _rewrite(node: Any) -> Any:
    links = []
    while (first := _first(node)) is not None:
        links.append(node)
        node = first
    result = ir.map_children(node, _rewrite)
    steps = []
    for remaining, link in reversed(list(enumerate(links))):
        if remaining >= 2 and _is_deeper_than(result, LEVELS_PER_STEP):
            var = ir.Var("so_far", link.span, invented=True)
            steps.append((var, result))
            result = ir.Name(link.span, var)
        result = _replace_first(link, result)
    if steps:
        return ir.Steps(result.span, tuple(steps), result)
    if isinstance(result, ir.Assign):
        return replace(result, targets=tuple(map(_as_target, result.targets)))
    return result


def _is_deeper_than(node: ir.Node, levels: int) -> bool:
    return levels < 0 or any(_is_deeper_than(n, levels - 1) for n in ir.children(node))


def _as_target(target: Any) -> Any:
    """A target stays a field or an index; only its base may be cut."""
    if isinstance(target, ir.Steps):
        last: Any = target.result
        return replace(last, base=replace(target, result=last.base))
    return target
