"""Gives each round of a `parallel` loop its own copy of its working variables.

Otherwise `page = web.fetch(url)` in one round would overwrite another's.
"""

from dataclasses import replace
from typing import Any

from slopc import ir
from slopc.ir.control_flow import is_parallel
from slopc.passes.assignment import Assignment
from slopc.passes.variables import assigned_by, assigned_in


def separate_rounds(root: ir.Function) -> ir.Function:
    loops = [n for n in ir.walk(root) if isinstance(n, ir.For) and is_parallel(n)]
    if not loops:
        return root
    private = {loop: _set_before_use(loop) for loop in loops}
    covered = {
        node
        for loop, variables in private.items()
        for node in _reads(loop.body)
        if node.var in variables
    }
    read_outside = {node.var for node in _reads(root.body) if node not in covered}

    def rewrite(node: Any, copies: dict[ir.Var, ir.Var]) -> Any:
        if isinstance(node, ir.Name):
            return replace(node, var=copies.get(node.var, node.var))
        if isinstance(node, ir.For) and node in private:
            inner = copies | {var: ir.Var(var.name, var.span) for var in private[node]}
            header = ir.map_children(
                replace(node, body=()), lambda n: rewrite(n, copies)
            )
            return replace(header, body=tuple(rewrite(n, inner) for n in node.body))
        rewritten = ir.map_children(node, lambda child: rewrite(child, copies))
        if isinstance(node, ir.Def):
            rewritten = replace(rewritten, var=copies.get(node.var, node.var))
        changed = assigned_by(node)
        if isinstance(node, ir.Update) and isinstance(node.target, ir.Name):
            changed = [node.target.var]
        shared = [
            ir.Assign(
                node.span, ir.Name(node.span, copies[v]), (ir.Name(node.span, v),)
            )
            for v in changed
            if v in copies and v in read_outside
        ]
        return ir.Splice(node.span, (rewritten, *shared)) if shared else rewritten

    separated: ir.Function = ir.flatten_splices(rewrite(root, {}))
    return separated


def _reads(body: ir.Block) -> list[ir.Name]:
    nodes = list(ir.walk(*body))
    targets = {t for n in nodes if isinstance(n, ir.Assign) for t in n.targets}
    names = [n for n in nodes if isinstance(n, ir.Name) and n not in targets]
    fallbacks = (n.var.fallback for n in names)
    return names + [name for name in fallbacks if isinstance(name, ir.Name)]


def _set_before_use(loop: ir.For) -> list[ir.Var]:
    """The variables that every round assigns before it reads them."""
    flow = Assignment().analyse(loop.body)
    present = set(ir.walk(*loop.body))
    carried = {
        read.var
        for read in _reads(loop.body)
        if read not in present or flow.status(read, read.var) != "assigned"
    }
    return [v for v in assigned_in(loop.body) if v.fallback and v not in carried]
