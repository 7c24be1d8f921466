"""Makes `total += a_call()` read `total` after the call, so that no other round's is lost."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from slopc import ir


def read_targets_last(root: ir.Function, updates: Collection[ir.Assign]) -> ir.Function:
    def rewrite(node: Any) -> Any:
        rewritten = ir.map_children(node, rewrite)
        if node not in updates:
            return rewritten
        span, change = rewritten.value.right.span, rewritten.value.right
        var = ir.Var("change", span, invented=True)
        first = ir.Assign(span, change, (ir.Name(span, var),))
        value = replace(rewritten.value, right=ir.Name(span, var))
        return ir.Splice(node.span, (first, replace(rewritten, value=value)))

    spliced: ir.Function = ir.flatten_splices(rewrite(root))
    return spliced
