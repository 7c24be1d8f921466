"""Strings, type words and fields of a flow that do not mean what they seem to."""

import re
from collections import defaultdict
from collections.abc import Iterator

from slop_runtime.spec.flows import FLOW_STATE
from slopc.slang import tree
from slopc.slang.contracts import SHAPES, Contracts, words_of
from slopc.source.diagnostics import (
    Diagnostic,
    did_you_mean,
    note,
    quoted,
    rewording,
    warning,
)
from slopc.source.ranges import Span

_HOLE = re.compile(r"\$?\{\{? ?(@?[A-Za-z_]\w*)(?:\.\w+)* ?\}\}?|\$([A-Za-z_]\w*)")
_DESCRIPTION = re.compile(r"any|array|object|.+\[\]")
"""JSON's words for what no checked word says, so there is nothing better to write."""
_MEANT = {
    **dict.fromkeys(("bool", "true", "false", "flag"), "boolean"),
    **dict.fromkeys(("int", "integer", "float", "double", "num", "decimal"), "number"),
    **dict.fromkeys(("str", "text"), "string"),
    **{word: word for word in SHAPES},
}
_STATUSES = ("idle", "running", "committed", "escalated")
_COLLECTIONS = {"list": "array", "array": "array", "dict": "object", "map": "object"}


def findings(flow: tree.Flow) -> Iterator[Diagnostic]:
    agents, contracts = tree.own(flow, tree.Agent), Contracts(flow)
    shared = {field.name for field in flow.parameters}
    shared |= {each.alias for each in tree.own(flow, tree.Import)}
    shared |= {f"@{agent.name}" for agent in agents}
    for deliver in tree.own(flow, tree.Deliver):
        yield from _holes(deliver, shared)
    for item in tree.within(flow, tree.Item):
        yield from filter(None, map(_no_such_status, _parts(item)))
    for agent in agents:
        yield from _endless(agent)
        known = {*shared, *tree.variables_of(agent), *tree.bindings_of(agent)}
        promised, givers = contracts.promised(agent), _givers(agent)
        for item in tree.within(agent, tree.Item):
            yield from _holes(item, known)
            if isinstance(item, tree.Stake):
                yield from filter(None, map(_unchecked, item.contract or ()))
            for part in _parts(item):
                yield from _of_several(part, givers)
            for test in _tests(item):
                yield from _always_true(test, promised, givers)


def _parts(item: tree.Item) -> Iterator[tree.Expression]:
    return (part for each in tree.expressions_of(item) for part in tree.parts_of(each))


def _holes(item: tree.Item, known: set[str]) -> Iterator[Diagnostic]:
    texts: list[tuple[object, Span]] = []
    hint = "SLANG has no holes: pass `{}` as an argument of its own"
    match item:
        case tree.Setting(name="role", values=[text]) | tree.Escalate(reason=text):
            texts = [(text, item.span)]
            hint = "SLANG has no holes: leave `{}` out, or pass it to a stake"
        case tree.Stake() | tree.Assign() | tree.Commit() | tree.Deliver():
            test = getattr(item, "condition", None)
            tested = set(tree.parts_of(test)) if test else set()
            literals = (p for p in _parts(item) if isinstance(p, tree.Literal))
            texts = [(each.value, each.span) for each in literals if each not in tested]
    for words, span in texts:
        holes = _HOLE.finditer(words) if isinstance(words, str) else ()
        if hole := next((h for h in holes if (h[1] or h[2]) in known), None):
            message = (
                f"{quoted(hole[0])} is not filled in, and goes on as it is written"
            )
            yield note("R316", message, span, hint.format(hole[0].strip("${} ")))


def _unchecked(field: tree.Field) -> Diagnostic | None:
    word = field.type
    if word in SHAPES or _DESCRIPTION.fullmatch(word):
        return None
    message = f'"{word}" is not a checked type, so any `{field.name}` passes'
    first = next(iter(re.findall(r"[a-z]+", word.lower())), "")
    near = did_you_mean(first, SHAPES) if len(first) > 3 else None
    meant = _MEANT.get(first) or getattr(near, "right", None)
    hint = 'the checked types are "string", "number" and "boolean"'
    if first in _COLLECTIONS:
        meant = _COLLECTIONS[first]
        hint = f'{hint}; where it is enough that the field is there, write "{meant}"'
    elif meant:
        hint = f'write "{meant}"'
        message += ', even the text "false"' * (meant == "boolean")
    hint = rewording(hint, f'"{word}"', f'"{meant}"') if meant else hint
    # Any other word may be meant for the model alone.
    report = warning if meant in SHAPES else note
    return report("R313", message, field.span, hint)


def _givers(agent: tree.Agent) -> dict[str, list[tree.Item]]:
    """All that gives each name a value."""
    found = defaultdict[str, list[tree.Item]](list)
    for item in tree.within(agent, tree.Item):
        match item:
            case tree.Await(binding=name) | tree.Assign(target=name):
                found[name].append(item)
            case tree.Stake(target=str(name)):
                found[name].append(item)
    for name, items in found.items():
        match items:
            case [tree.Assign(value=tree.Name(name=other))] if other in found:
                found[name] = found[other]
    return dict(found)


def _of_several(
    part: tree.Expression, givers: dict[str, list[tree.Item]]
) -> Iterator[Diagnostic]:
    """A field of a reply, read from the map or list that holds several replies."""
    if not (isinstance(part, tree.Dotted) and isinstance(part.base, tree.Name)):
        return
    name, field = part.base.name, part.fields[0]
    given = givers.get(name, [])
    awaits = [each for each in given if isinstance(each, tree.Await)]
    if not given or len(awaits) < len(given):
        return
    if all(len(each.sources) > 1 for each in awaits):
        sources = list({s.name: None for each in awaits for s in each.sources})
        if field not in sources:
            message = f"`{name}` has a reply under each sender's name, so `{name}.{field}` is null"
            spelt = " && ".join(f"{name}.{each}.{field}" for each in sources[:3])
            is_sender = len(part.fields) > 1 or field.lower() in map(str.lower, sources)
            hint = did_you_mean(field, sources) if is_sender else None
            yield note(
                "R317", message, part.span, hint or f"name the sender: `{spelt}`"
            )
    elif all(each.count is not None for each in awaits) and field != "length":
        message = f"`{name}` is a list of replies, so `{name}.{field}` is null"
        hint = "await each reply under a name of its own, or pass the list to a stake"
        yield note("R317", message, part.span, hint)


def _tests(item: tree.Item) -> Iterator[tree.Expression]:
    pending = [getattr(item, "condition", None) or getattr(item, "until", None)]
    while pending:
        test = pending.pop()
        if isinstance(test, tree.Logic):
            pending += test.operands
        elif test is not None:
            yield test


def _always_true(
    test: tree.Expression,
    promised: dict[str, list[tree.Stake]],
    givers: dict[str, list[tree.Item]],
) -> Iterator[Diagnostic]:
    """A name that may have no reply yet is tested to see whether it has one."""
    if not isinstance(test, tree.Name) or test.name not in promised:
        return
    name, first = test.name, givers[test.name][0]
    if first.span > test.span or getattr(first, "condition", None):
        return
    words = (pair for stake in promised[name] for pair in words_of(stake).items())
    if flags := [field for field, word in words if word == "boolean"]:
        right = f"{name}.{flags[0]}"
        message = f"`{name}` is the whole reply, which is true whatever it says"
        hint = rewording(f"test its field: `{right}`", name, right)
        yield note("R318", message, test.span, hint)


def _no_such_status(part: tree.Expression) -> Diagnostic | None:
    match part:
        case tree.Comparison(
            left=tree.Dotted(base=tree.Address(), fields=["status"]),
            operator="==" | "!=",
            right=tree.Literal(value=word, span=span),
        ) if (
            word not in _STATUSES
        ):
            hint = f"a status is one of {', '.join(_STATUSES)}"
            return note("R319", "no agent ever has this status", span, hint)
    return None


def _endless(agent: tree.Agent) -> Iterator[Diagnostic]:
    """A loop that waits for a variable, and neither sets it nor ends the agent."""
    for loop in tree.within(agent, tree.Repeat):
        name = loop.until.name if isinstance(loop.until, tree.Name) else ""
        ends = (
            isinstance(i, tree.Commit | tree.Escalate)
            for i in tree.within(loop, tree.Item)
        )
        changed = {*tree.variables_of(loop), *tree.bindings_of(loop), *FLOW_STATE}
        if name not in changed and name in tree.variables_of(agent) and not any(ends):
            if name not in _true_at_first(agent):
                message = (
                    f"nothing in this loop sets `{name}`, so it uses up the rounds"
                )
                yield note("R319", message, loop.until.span, f"add `set {name} = ...`")


def _true_at_first(agent: tree.Agent) -> set[str]:
    assigns = tree.within(agent, tree.Assign)
    return {a.target for a in assigns if getattr(a.value, "value", None) is True}
