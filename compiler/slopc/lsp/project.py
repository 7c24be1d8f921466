"""What depends on the project's settings: violations of its policy, and dollars."""

import os
from collections.abc import Iterator
from dataclasses import replace

from slopc.analysis.plan import PlanReport, plan
from slopc.analysis.plan.amounts import PER_DOLLAR
from slopc.analysis.plan.report import Figures, shown_dollars
from slopc.analysis.policy import Policy, violations
from slopc.lsp.reading import Reading, holds
from slopc.lsp.workspace import Workspace
from slopc.project import find_project
from slopc.source.diagnostics import CompileError, Diagnostic
from slopc.source.ranges import Span


def _policy(workspace: Workspace, path: str) -> Policy:
    """The editor's folder stands for the current one, so no file below can shadow it."""
    roots = [root for root in workspace.roots if path.startswith(root + os.sep)]
    for folder in (*sorted(roots), os.path.dirname(path)):
        if project := find_project(folder):
            return project.policy_for(path)
    return Policy()


def findings(workspace: Workspace, reading: Reading) -> list[Diagnostic]:
    try:
        policy = _policy(workspace, reading.path)
        found = violations(reading.analysis, policy) if reading.analysis else []
    except CompileError as failure:
        found = failure.diagnostics
    return [*reading.findings, *map(_with_whole_path, found)]


def _with_whole_path(found: Diagnostic) -> Diagnostic:
    file = found.span.file
    file = os.path.abspath(file) if os.path.isfile(file) else file
    return replace(found, span=found.span._replace(file=file))


def worst_cases(workspace: Workspace, reading: Reading) -> Iterator[tuple[int, str]]:
    """A label for each line that opens a loop or calls a model: that of the first."""
    if reading.analysis is None:
        return
    try:
        policy = _policy(workspace, reading.path)
    except CompileError:  # It is among the findings, and no price can be trusted.
        return
    gaps = [each.span for each in reading.analysis.context.repairs]
    functions = (s.extent for s in reading.mentions.values() if s.kind == "function")
    if any(gap.file != reading.path for gap in gaps) or _has_gap(gaps, *functions):
        return
    report, seen = plan(reading.analysis, policy.pricing), set()
    for span, figures in report.sites.items():
        if span.file == reading.path and span.line not in seen:
            seen.add(span.line)
            if not _has_gap(gaps, span):
                yield span.line, _label(figures if gaps else _within(figures, report))


def _has_gap(gaps: list[Span], *spans: Span | None) -> bool:
    """Whether a statement that was left out, and may spend, belongs to one of them."""
    return any(
        holds(span, gap[1:3]) or holds(gap, span[1:3])
        for span in filter(None, spans)
        for gap in gaps
        if gap.file == span.file
    )


def _within(own: Figures, whole: PlanReport) -> Figures:
    """A flow's round budget may end a loop before its own limit does."""
    totals = whole.plan.iterations, whole.plan.llm_calls, whole.llm_requests, whole.cost
    known = ([n for n in pair if n is not None] for pair in zip(own, totals))
    return Figures._make(min(each, default=None) for each in known)


def _label(most: Figures) -> str:
    if most.llm_calls == 0:
        return f"{_counted(most.iterations, 'round')} · no model calls"
    calls = _counted(most.llm_calls, "model call")
    if most.llm_calls is None:
        return calls
    dollars = "dollars unknown"
    if most.cost is not None:
        dollars = f"≤ {shown_dollars(round(most.cost * PER_DOLLAR))}"
    return " · ".join([calls, _counted(most.llm_requests, "request"), dollars])


def _counted(most: int | None, noun: str) -> str:
    if most is None:
        return f"no bound on {noun}s"
    return f"≤ {most:,} {noun}{'s' * (most != 1)}"
