"""Tells a file that is there to be used from one that is there to be run."""

from slopc import ir
from slopc.facts.analysis import Analysis
from slopc.passes.purity import row_of


def _does_nothing(analysis: Analysis) -> bool:
    """Whether a run would only define functions and constants."""
    module = analysis.module
    if module.input_shape or module.output_shape or module.entries[0].flow is not None:
        return False
    body = module.entries[0].function.body
    if not all(isinstance(s, (ir.Def, ir.Assign, ir.Comment, ir.Blank)) for s in body):
        return False
    nodes = list(ir.walk(*body, into_functions=False))
    called = analysis.effects.reachable_from(nodes)
    nodes += (node for each in called for node in analysis.variables.own_nodes[each])
    return not any(
        isinstance(node, (ir.Emit, ir.Stop))
        or analysis.effects.awaits(node)
        or (isinstance(node, ir.BuiltinCall) and row_of(node).impure)
        for node in nodes
    )


def is_library(analysis: Analysis, is_used: bool) -> bool:
    """A file of nothing but constants is one only if another file uses it."""
    module = analysis.module
    has_functions = len(analysis.variables.functions) > len(module.entries)
    declares = bool(module.declared.names or module.declared.types)
    return (is_used or has_functions or declares) and _does_nothing(analysis)
