"""What a policy says, and how its entries find calls."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from slopc.analysis.plan import Pricing
from slopc.facts.sources.requests import ANY_TOOL
from slopc.facts.sources.state import Outgoing
from slopc.source.diagnostics import Diagnostic, Severity
from slopc.source.ranges import Span

Names = tuple[str, ...]
"""In each, `*` stands for any text."""


@dataclass(frozen=True)
class Policy:
    """The one for a file. None sets no limit."""

    allow: Names | None = None
    models: Names | None = None
    max_llm_calls: int | None = None
    max_cost: float | None = None
    max_service_calls: Mapping[str, int] = field(default_factory=dict)
    trusted: Names = ()
    clears: Names = ()
    protect: Names = ()
    confirm: Names = ()
    waive: Mapping[str, str] = field(default_factory=dict)
    pricing: Pricing = field(default_factory=Pricing)
    written: Mapping[tuple[str, str], tuple[Span, str]] = field(
        default_factory=dict, compare=False
    )
    """By key and entry: where it stands in the project's file, and that line."""

    @property
    def limits_reach(self) -> bool:
        limits = (self.allow, self.models, self.max_llm_calls, self.max_cost)
        return any(each is not None for each in limits) or bool(self.max_service_calls)

    def about_entry(
        self,
        key: str,
        entry: str,
        severity: Severity,
        code: str,
        message: str,
        hint: str | None,
    ) -> Diagnostic:
        span, line = self.written.get((key, entry), (Span("policy", 1, 1), ""))
        return Diagnostic(severity, code, message, span, hint, line)


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, each.replace("[", "[[]")) for each in patterns)


def may_be(call: Outgoing, pattern: str) -> bool:
    """Whether the call may be one that the pattern names, also if its name is computed."""
    name = call.name
    if matches(name, [pattern]):
        return True
    if name == ANY_TOOL:
        return "." not in pattern
    if call.any_service and "." in pattern:
        return matches(name, [pattern.partition(".")[2]])
    if "*" not in name:
        return False
    starts = sorted((each.partition("*")[0] for each in (name, pattern)), key=len)
    return (
        matches(pattern, [name]) or "*" in pattern and starts[1].startswith(starts[0])
    )


def protected_arguments(call: Outgoing, entry: str) -> list[str]:
    """The patterns of the arguments that an entry of `protect` covers in a call."""
    method, _, argument = entry.rpartition(".")
    found = [argument] if method and may_be(call, method) else []
    return ["*"] if may_be(call, entry) else found
