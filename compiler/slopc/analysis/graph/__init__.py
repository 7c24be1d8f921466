"""A program as a Mermaid flowchart."""

from slopc.analysis.graph.flows import draw_flows
from slopc.analysis.graph.scripts import draw_script
from slopc.facts.analysis import Analysis
from slopc.source.deep_stack import on_deep_stack

__all__ = ["mermaid"]


def mermaid(analysis: Analysis) -> str:
    """A flow's agents and messages, or a script's control flow and calls."""
    is_flow = analysis.module.entries[0].flow is not None
    draw = draw_flows if is_flow else draw_script
    return on_deep_stack(lambda: str(draw(analysis)))
