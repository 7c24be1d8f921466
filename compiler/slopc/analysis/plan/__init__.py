"""Upper bounds on what a program can spend."""

from slopc.analysis.plan.costs import Costs
from slopc.analysis.plan.report import PlanReport
from slopc.facts.analysis import Analysis
from slopc.source.deep_stack import on_deep_stack

__all__ = ["PlanReport", "plan"]


def plan(analysis: Analysis) -> PlanReport:
    return on_deep_stack(
        lambda: PlanReport(Costs(analysis).of_program(), analysis.outgoing)
    )
