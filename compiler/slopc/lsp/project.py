"""What depends on the project's settings: violations of its policy, and dollars."""

from collections.abc import Iterator

from slopc.analysis.plan import Pricing, plan
from slopc.analysis.plan.amounts import PER_DOLLAR
from slopc.analysis.plan.report import Figures, shown_dollars
from slopc.lsp.reading import Reading
from slopc.source.diagnostics import Diagnostic


def findings(reading: Reading) -> list[Diagnostic]:
    return reading.findings


def worst_cases(reading: Reading) -> Iterator[tuple[int, str]]:
    """A label for each line that opens a loop or calls a model: that of the first."""
    if reading.analysis is None or reading.errors:
        return
    seen: set[int] = set()
    for span, figures in plan(reading.analysis, Pricing()).sites.items():
        if span.file == reading.path and span.line not in seen:
            seen.add(span.line)
            yield span.line, _label(figures)


def _label(most: Figures) -> str:
    if most.llm_calls == 0:
        rounds = _counted(most.iterations, "round")
        return f"{rounds} · no model calls"
    if most.llm_calls is None:
        return _counted(None, "model call")
    parts = [
        _counted(most.llm_calls, "model call"),
        _counted(most.llm_requests, "request"),
    ]
    dollars = (
        None if most.cost is None else shown_dollars(round(most.cost * PER_DOLLAR))
    )
    return " · ".join([*parts, f"≤ {dollars}" if dollars else "dollars unknown"])


def _counted(most: int | None, noun: str) -> str:
    if most is None:
        return f"no bound on {noun}s"
    return f"≤ {most:,} {noun}{'s' * (most != 1)}"
