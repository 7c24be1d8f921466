"""Whether two programs are one, but for the name of a variable or a type."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from itertools import zip_longest
from typing import Any

from slopc import ir
from slopc.facts.analysis import Analysis


def difference(before: Analysis, after: Analysis, old: str, new: str) -> str | None:
    """How the programs may behave differently, if they may."""
    for one, other in zip_longest(_essence(before), _essence(after)):
        if one != other:
            return (
                "the program would do something else, as the name itself counts there"
            )
    tree, pairs = before.facts.tree, zip(
        *(a.variables.functions for a in (before, after))
    )
    calls: list[ir.Call | ir.MethodCall] = [
        *tree.nodes(ir.Call),
        *tree.nodes(ir.MethodCall),
    ]
    labels = {k for call in calls if call not in tree.direct for k, _ in call.kwargs}
    for one, other in pairs:
        is_shown = before.facts.may_be_printed(one) and one not in tree.only_called
        if one.name != other.name and is_shown:
            return (
                f"the function `{old}` may be printed or shown to a model, by its name"
            )
        names = [[p.var.name for p in each.parameters] for each in (one, other)]
        if names[0] != names[1] and one not in tree.only_called:
            if {old, new} & labels or is_shown:
                return "the function is used as a value, and may be given it by name"
    return None


def _essence(analysis: Analysis) -> Iterator[object]:
    """The module as a flat row of values, with numbers for the names that do not count."""
    module, numbers = analysis.module, dict[ir.Var, int]()
    stack: list[Any] = [module.entries, module.input_shape, module.output_shape]
    stack += [
        (c.result, *c.parameters.values()) for c in module.declared.calls.values()
    ]
    stack += [each.shape for each in module.declared.values.values()]
    while stack:
        part = stack.pop()
        if isinstance(part, ir.Var):
            yield numbers.setdefault(part, len(numbers))
            yield analysis.variables.from_host(part) and part.name
        elif isinstance(part, ir.Span):
            continue
        elif isinstance(part, ir.Call) and part in analysis.facts.tree.direct:
            given = analysis.facts.tree.arguments(part)
            stack += [part.callee, [*given], part.args, [v for _, v in part.kwargs]]
        elif is_dataclass(part):
            yield type(part)
            is_label = isinstance(part, (ir.Function, ir.RecordShape))
            kept = (f for f in fields(part) if not (is_label and f.name == "name"))
            stack += [getattr(part, each.name) for each in kept]
        elif isinstance(part, (tuple, list)):
            yield len(part)
            stack += part
        else:
            yield part
