"""Holds a program to what its project allows."""

from slopc.analysis.plan import PlanReport, plan
from slopc.analysis.policy import flows, reach
from slopc.analysis.policy.entries import lacking_arguments, unused_entries
from slopc.analysis.policy.rules import Policy
from slopc.facts.analysis import Analysis
from slopc.source.deep_stack import on_deep_stack
from slopc.source.diagnostics import Diagnostic, with_sources

__all__ = ["Policy", "unused_entries", "violations"]


def violations(
    analysis: Analysis, policy: Policy, report: PlanReport | None = None
) -> list[Diagnostic]:
    """Each is an error, and stands at its call unless the policy itself is at fault.

    `report` is the priced plan, for a caller that has made it already.
    """

    def work() -> list[Diagnostic]:
        found = [*flows.findings(analysis, policy)]
        if policy.limits_reach:
            pricing = None if policy.max_cost is None else policy.pricing
            found += reach.findings(analysis, policy, report or plan(analysis, pricing))
        return found

    main = analysis.module.filename
    found = sorted(on_deep_stack(work), key=lambda f: (f.span.file != main, f.span))
    found = with_sources(dict.fromkeys(found), analysis.context.sources)
    if analysis.context.errors:  # What was left out may hold a bound, a test or a yes.
        by_name = (each for each in found if each.code in ("K601", "K602"))
        found = analysis.context.without_echoes(by_name)
    return [*lacking_arguments(analysis, policy), *found]
