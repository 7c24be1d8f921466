"""The mistakes that stop a flow from compiling."""

from collections.abc import Iterator

from slopc.slang import tree
from slopc.source.diagnostics import Diagnostic, did_you_mean, error

MOST_HINTS = 20
"""Each costs a search of all the names."""
_SPECIAL = {
    "out": "`@out` can only follow the `->` of a stake",
    "all": "`@all` can only follow the `->` of a stake; to await anyone, use `@any`",
    "any": "`@any` can only be awaited; to send to everyone, use `@all`",
    "Human": (
        "`@Human` can follow `escalate` or be awaited, and only an agent that awaits it can"
        " send to it"
    ),
}


def errors_in_file(file: tree.File) -> Iterator[Diagnostic]:
    names = set()
    for flow in file.flows:
        if flow.name in names:
            message = f"there is already a flow {flow.name!r}, so neither can be chosen"
            yield error(
                "E410", message, tree.heading(flow), "give each flow its own name"
            )
        names.add(flow.name)


def errors_in(flow: tree.Flow) -> Iterator[Diagnostic]:
    known: dict[str, int] = {}
    for item in flow.body.items:
        if not isinstance(item, (tree.Agent, tree.Import)):
            continue
        name = item.name if isinstance(item, tree.Agent) else item.alias
        span = tree.heading(item) if isinstance(item, tree.Agent) else item.span
        if name in _SPECIAL:
            message = f"`@{name}` has a meaning of its own, so it cannot name an agent"
            yield error("R306", message, span)
        elif name in known:
            message = f"the name `{name}` is already taken, on line {known[name]}"
            yield error("R306", message, span)
        known.setdefault(name, item.span.line)

    unknown = 0
    shown = {
        stake
        for agent in tree.own(flow, tree.Agent)
        if tree.questions_of(agent)
        for stake in tree.within(agent, tree.Stake)
    }
    for item in tree.within(flow, tree.Item):
        for address, special in addresses_in(item, shown):
            name = address.name
            if name not in known and name not in special:
                hint = _SPECIAL.get(name)
                if hint is None and (unknown := unknown + 1) <= MOST_HINTS:
                    choices = [f"@{each}" for each in (*known, *special) if each != "*"]
                    hint = did_you_mean(f"@{name}", choices)
                yield error("R300", f"there is no agent `{name}`", address.span, hint)
        if isinstance(item, tree.Await) and (problem := _await_problem(item)):
            yield error("E408", problem, item.span)


def addresses_in(
    item: tree.Item, shown: set[tree.Stake]
) -> Iterator[tuple[tree.Address, tuple[str, ...]]]:
    """Each `@name` in an item, with the special names that are valid where it stands.

    `shown` are the stakes whose reply a person may be asked about.
    """
    if isinstance(item, tree.Stake):
        special = ("out", "all", *["Human"] * (item in shown))
        yield from ((to, special) for to in item.recipients)
    elif isinstance(item, tree.Await):
        yield from ((source, ("any", "*", "Human")) for source in item.sources)
    elif isinstance(item, tree.Escalate):
        yield item.target, ("Human",)
    for expression in tree.expressions_of(item):
        for part in tree.parts_of(expression):
            if isinstance(part, tree.Address):
                yield part, ()


def _await_problem(item: tree.Await) -> str | None:
    names = [source.name for source in item.sources]
    count = item.count
    if item.asks_human and (len(names) > 1 or count is not None):
        return "`@Human` gives one answer at a time, so it needs an `await` of its own"
    if len(names) > 1 and count is not None:
        return "`count` needs a single source; several sources give one message each"
    if len(names) > 1 and item.from_anyone:
        return "`@any` cannot be one of several sources"
    if len(set(names)) < len(names):
        return "a source is named twice; for two messages, write `(count: 2)`"
    if isinstance(count, tree.Literal):
        evident = type(count.value) is not int or count.value < 1
    else:
        evident = isinstance(count, (tree.ListOf, tree.Comparison, tree.Address))
    return "`count` must be a whole number above 0" if evident else None
