"""A program as a Mermaid flowchart."""

from slopc.analysis.graph.flows import draw_flows
from slopc.analysis.graph.scripts import draw_script
from slopc.facts.analysis import Analysis
from slopc.source.deep_stack import on_deep_stack

__all__ = ["mermaid"]


def mermaid(analysis: Analysis) -> str:
    """A flow's agents and messages, or a script's control flow and calls."""
    if flows := [entry.wiring for entry in analysis.module.entries if entry.wiring]:
        return str(draw_flows(flows))
    return str(on_deep_stack(lambda: draw_script(analysis)))
