"""Upper bounds on what a program can spend."""

from slopc.analysis.plan.costs import Costs
from slopc.analysis.plan.pricing import ASSUMPTIONS, Pricing
from slopc.analysis.plan.report import PlanReport
from slopc.facts.analysis import Analysis
from slopc.facts.sources.requests import may_send_data
from slopc.source.deep_stack import on_deep_stack

__all__ = ["ASSUMPTIONS", "PlanReport", "Pricing", "plan"]


def plan(analysis: Analysis, pricing: Pricing | None = None) -> PlanReport:
    """Only with `pricing` are prompts measured and prices looked up."""

    def work() -> PlanReport:
        costs = Costs(analysis, pricing)
        outgoing = analysis.outgoing if may_send_data(analysis.facts) else []
        report = PlanReport(costs.of_program(), outgoing, pricing, costs.sites)
        report.assumptions = costs.questions.assumptions()
        return report

    return on_deep_stack(work)
