"""`allow`, `models` and the ceilings."""

from collections.abc import Iterator

from slopc import ir
from slopc.analysis.plan import PlanReport
from slopc.analysis.policy.rules import Names, Policy, matches, may_be
from slopc.facts.analysis import Analysis
from slopc.facts.model_calls import ANY_NAME, DEFAULT_MODEL, ModelCalls, asks_model
from slopc.facts.sources.requests import ANY_TOOL
from slopc.source.diagnostics import Diagnostic, did_you_mean, error

_DYNAMIC = (
    "what this calls is decided while the program runs, so `allow` cannot cover it"
)
_ALLOW_IT = "if this call is meant, add it to `allow` in pyproject.toml"


def _ceiling_hint(key: str) -> str:
    return f"`slopc plan` shows the figures; the ceiling is `{key}` in pyproject.toml"


def findings(
    analysis: Analysis, policy: Policy, report: PlanReport
) -> Iterator[Diagnostic]:
    asking = [
        node
        for node in analysis.facts.tree.function_of
        if isinstance(node, (ir.ServiceCall, ir.RuntimeCall)) and asks_model(node)
    ]
    asking.sort(key=lambda node: node.span)
    start = ir.Span(analysis.module.filename, 1, 1)
    if policy.allow is not None:
        yield from _unlisted_calls(analysis, policy.allow, report)
    if policy.models is not None:
        yield from _unlisted_models(analysis, policy.models, report, asking, start)
    for sentence in report.violations(policy.max_llm_calls, None, policy.max_cost):
        is_cost = sentence.startswith("cost")
        cause = next(iter(report.unpriced), None) if is_cost else None
        hint = _ceiling_hint("max-cost" if is_cost else "max-llm-calls")
        span = asking[0].span if asking else start
        yield error(
            "K603", sentence, *((cause.span, cause.hint) if cause else (span, hint))
        )
    for entry, ceiling in policy.max_service_calls.items():
        calls = [call for call in analysis.outgoing if may_be(call, entry)]
        names = [name for name in report.plan.service_calls if matches(name, [entry])]
        if "*" not in entry:
            names = [entry, *(call.name for call in calls if call.any_service)]
        for name in dict.fromkeys(names):
            spans = [c.node.span for c in calls if may_be(c, name)] or [start]
            for sentence in report.violations(None, {name: ceiling}):
                yield error(
                    "K603", sentence, spans[0], _ceiling_hint("max-service-calls")
                )


def _unlisted_calls(
    analysis: Analysis, allow: Names, report: PlanReport
) -> Iterator[Diagnostic]:
    dynamic = {c.span[:2]: c.span for c in report.unbounded if c.kind == "dynamic"}
    for call in analysis.outgoing:
        name, span = call.name, call.node.span
        if ANY_NAME in name and name != ANY_TOOL:
            dynamic[span[:2]] = span
        elif call.overridable or matches(name, allow):
            continue
        elif name == ANY_TOOL:
            message = (
                f"this can call any of the host's tools, and `allow` lacks `{name}`"
            )
            hint = "list them in the call" if call.by_model else "name the tool here"
            yield error("K601", message, span, hint)
        else:
            message = f"`{name}` is not in the policy's `allow`"
            yield error("K601", message, span, did_you_mean(name, allow) or _ALLOW_IT)
    for span in dynamic.values():
        yield error("K601", _DYNAMIC, span, "write the name of each service and tool")


def _unlisted_models(
    analysis: Analysis,
    models: Names,
    report: PlanReport,
    asking: list[ir.ServiceCall | ir.RuntimeCall],
    start: ir.Span,
) -> Iterator[Diagnostic]:
    routes = ModelCalls(analysis.facts).routes
    for name in report.plan.models:
        if matches(name, models):
            continue
        message = {
            ANY_NAME: "this model is chosen while the program runs, so `models` cannot cover it",
            DEFAULT_MODEL: "this leaves the model to the host, and `models` lacks `default`",
        }.get(name, f"`{name}` is not in the policy's `models`")
        hint = f"it lists {', '.join(f'`{each}`' for each in models) or 'none'}"
        spans = [c.span for c in asking if any(r.model == name for r in routes(c))]
        yield from (error("K602", message, span, hint) for span in spans or [start])
