"""Entries of a policy that cannot do what they say, and so would pass for ever."""

from collections.abc import Iterable, Iterator

from slopc.analysis.policy.rules import Policy, matches, may_be, protected_arguments
from slopc.facts.analysis import Analysis
from slopc.facts.sources.state import ANY_ARGUMENT
from slopc.source.diagnostics import Diagnostic, did_you_mean


def lacking_arguments(analysis: Analysis, policy: Policy) -> Iterator[Diagnostic]:
    for entry in policy.protect:
        method, _, argument = entry.rpartition(".")
        signature = analysis.module.declared.calls.get(method)
        if signature and argument != "*":
            names = list(signature.parameters)
            if not any(matches(name, [argument]) for name in names):
                message = (
                    f"`protect` names `{entry}`, but `{method}` has no `{argument}`"
                )
                listed = ", ".join(f"`{name}`" for name in names) or "no arguments"
                hint = did_you_mean(argument, names) or f"it is declared with {listed}"
                yield policy.about_entry(
                    "protect", entry, "error", "K612", message, hint
                )


def unused_entries(
    every: Iterable[Policy], programs: Iterable[tuple[Analysis, Policy]]
) -> list[Diagnostic]:
    """Warnings, for a whole project. It takes no more of the programs than it must."""
    unused = {entry: policy for policy in every for entry in _entries(policy)}
    names: set[str] = set()
    remaining = iter(programs)
    while unused and (program := next(remaining, None)):
        analysis, policy = program
        for key, entry in _entries(policy):
            if _is_used(analysis, key, entry):
                unused.pop((key, entry), None)
        for call in analysis.outgoing:
            names.update([call.name], (f"{call.name}.{a}" for a in call.arguments))
    return [
        policy.about_entry(
            key,
            entry,
            "warning",
            "K613",
            f"`{entry}` in `{key}` matches nothing in the project",
            did_you_mean(entry, names - {entry}),
        )
        for (key, entry), policy in unused.items()
    ]


def _entries(policy: Policy) -> list[tuple[str, str]]:
    keys = {
        "protect": policy.protect,
        "confirm": policy.confirm,
        "max-service-calls": tuple(policy.max_service_calls),
    }
    return [(key, entry) for key, entries in keys.items() for entry in entries]


def _is_used(analysis: Analysis, key: str, entry: str) -> bool:
    if key != "protect":
        return any(may_be(call, entry) for call in analysis.outgoing)
    for call in analysis.outgoing:
        patterns = protected_arguments(call, entry)
        # A declared method that lacks the argument has an error of its own.
        is_open = call.name in analysis.module.declared.calls or patterns == ["*"]
        is_open |= any(a == ANY_ARGUMENT or a.isdigit() for a in call.arguments)
        if patterns and (is_open or any(matches(a, patterns) for a in call.arguments)):
            return True
    return False
