"""`protect` and `confirm`."""

from collections.abc import Iterator
from functools import lru_cache

from slop_runtime.base.excerpts import source_lines
from slopc import ir
from slopc.analysis.policy.rules import Policy, matches, may_be, protected_arguments
from slopc.facts.analysis import Analysis
from slopc.facts.model_calls import ModelCalls
from slopc.facts.sources.requests import tool_names
from slopc.facts.sources.state import ANY_ARGUMENT, Outgoing, Trust
from slopc.facts.sources.tracing import trace
from slopc.facts.sources.values import CHOICE, Source, Step
from slopc.source.diagnostics import Diagnostic, error

MAX_PATHS = 4
MAX_STEPS = 20
MAX_QUOTED = 90
_INDENT = "\n      "
_WAYS_TO_CLEAR = (
    "test that it equals a trusted value, or is `in` a trusted list, set or map",
    "bound a number on both sides, by its schema or as in `if 0 <= n <= 5` (NaN fails `n < 0` and `n > 5` alike)",
    "show all of it in `pause(..., schema: bool)`, and go on only after a yes",
)
_IN_FLOW = 'pass it from the flow\'s input, as in `to: to || ""`, since a bare name may be the result'
_UNTRACED = "the program is too tangled to trace, so every source counts: pass fewer shared lists and maps through recursion"
_AS_TOOL = (
    "take the tool from the model, and make the call in the program, after a check"
)


def findings(analysis: Analysis, policy: Policy) -> Iterator[Diagnostic]:
    guarded = (
        any(protected_arguments(call, entry) for entry in policy.protect)
        or any(may_be(call, entry) for entry in policy.confirm)
        for call in analysis.outgoing
    )
    if any(guarded):
        trust = Trust(
            lambda name: matches(name, policy.trusted),
            lambda name: matches(name, policy.clears),
        )
        for call in trace(analysis.facts, trust):
            yield from _unprotected(analysis, policy, call)
            yield from _unconfirmed(policy, call)
    model_calls = ModelCalls(analysis.facts)
    for node in analysis.facts.tree.nodes(ir.ServiceCall):
        for name in (
            tool_names(model_calls.tools(node)) if node.method == "chat" else ()
        ):
            yield from _unconfirmed(policy, Outgoing(node, name, by_model=True))


def _unconfirmed(policy: Policy, call: Outgoing) -> Iterator[Diagnostic]:
    for entry in policy.confirm:
        name = entry if call.name != entry and "*" not in entry else call.name
        if not may_be(call, entry) or matches(name, policy.waive):
            continue
        start = f"`{name}` needs a person's yes, but"
        if call.by_model:
            holds = "holds" if name == call.name else "may hold"
            message = f"{start} a model {holds} it as a tool"
            hint = (
                "list the model's `tools` without it, and make the call in the program"
            )
            yield error("K606", message, call.node.span, hint)
        elif not call.confirmed:
            this = "this call" if name == call.name else "this call, which may be it,"
            message = f"{start} {this} can be reached without one"
            hint = 'call it only `if pause("...", schema: bool)`'
            if isinstance(call.node, ir.RuntimeCall):
                hint = (
                    "a flow has no `bool` pause: make the call in a script that runs it"
                )
            yield error("K606", message, call.node.span, hint)


def _unprotected(
    analysis: Analysis, policy: Policy, call: Outgoing
) -> Iterator[Diagnostic]:
    covered = {
        entry: patterns
        for entry in policy.protect
        if (patterns := protected_arguments(call, entry))
    }
    if not covered or matches(call.name, policy.waive):
        return
    reported = set()
    for argument, sources in call.arguments.items():
        row = f"{call.name}.{argument}"
        if matches(row, policy.waive):
            continue
        for entry, patterns in covered.items():
            is_placed = patterns[0].isdigit()
            is_exact = matches(argument, patterns) and "*" not in row
            if not is_exact and matches(entry, policy.waive):
                continue
            if argument.isdigit() and not is_placed:
                yield _by_place(call)
                break
            may_be_it = argument == ANY_ARGUMENT or is_placed and not argument.isdigit()
            if sources and (may_be_it or matches(argument, patterns)):
                name = row if is_exact else entry
                if name not in reported:
                    yield _written_by(analysis, call, name, is_exact, sources)
                reported.add(name)
                break


def _by_place(call: Outgoing) -> Diagnostic:
    message = (
        f"`{call.name}` is protected and not declared, but gets an argument by place"
    )
    hint = "name each argument, or declare the method under `===SERVICES===`"
    return error("K605", message, call.node.span, hint)


def _written_by(
    analysis: Analysis,
    call: Outgoing,
    name: str,
    is_exact: bool,
    sources: dict[Source, Step],
) -> Diagnostic:
    # That a choice was made is the least of it, so it comes last.
    ordered = sorted(sources, key=lambda each: (each.name == CHOICE, each.name))
    *others, last = (f"`{each.name}`" for each in ordered)
    listed = f"{', '.join(others)} and {last}" if others else last
    message = f"`{name}` is protected, but {listed} can write it"
    if call.by_model:
        message += ", through a model's tool"
    elif not is_exact:
        message += ", through names that are worked out here"
    if not call.is_traced:
        return error("K604", message, call.node.span, _UNTRACED)
    ways = [*_WAYS_TO_CLEAR]
    if call.by_model or isinstance(call.node, ir.RuntimeCall):
        ways = [_AS_TOOL if call.by_model else _IN_FLOW]
    elif "*" in call.name:
        ways = ["write the name of what it calls"]
    ways.append(f"in the policy, add to `trusted` or `clears`, or `waive` `{name}`")
    lines = ["to clear it:", *(f"  - {way}" for way in ways)]
    for source in reversed(ordered[:MAX_PATHS]):
        lines[:0] = [f"from `{source.name}`:", *_path(analysis, sources[source])]
    return error("K604", message, call.node.span, _INDENT.join(lines))


def _path(analysis: Analysis, step: Step) -> list[str]:
    """Of a long one, the start and the end."""
    spans = [each for each in step.spans() if each.line]
    if (left_out := len(spans) - MAX_STEPS) <= 1:
        return [_quoted(analysis, each) for each in spans]
    half = MAX_STEPS // 2
    lines = [_quoted(analysis, each) for each in (*spans[:half], *spans[-half:])]
    return [*lines[:half], f"  ... {left_out} more steps", *lines[half:]]


_lines_of = lru_cache(maxsize=8)(source_lines)


def _quoted(analysis: Analysis, span: ir.Span) -> str:
    lines = _lines_of(analysis.context.sources.get(span.file, ""))
    text = "".join(lines[span.line - 1 : span.line]).strip()
    text = text if len(text) <= MAX_QUOTED else f"{text[: MAX_QUOTED - 3]}..."
    shown = "".join(c if c.isprintable() else " " for c in text)
    return f"  {span.file}:{span.line}: {shown}"
