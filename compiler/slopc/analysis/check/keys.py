"""Misspelt keys of the maps that the program builds itself."""

import re
from collections.abc import Iterator

from slopc import ir
from slopc.analysis.check.kinds import subject, words_in
from slopc.analysis.check.program import Program
from slopc.facts.inference import types as t
from slopc.passes.purity import constant_key, key_of
from slopc.source.diagnostics import Diagnostic, note, suggest, warning
from slopc.source.spelling import is_slip


def findings(program: Program) -> Iterator[Diagnostic]:
    targets = {each for node in program.nodes(ir.Assign) for each in node.targets}
    lookups = list(_lookups(program))
    read = {key for node, _, key in lookups if node not in targets}
    for node, base, key in lookups:
        known = _made_of(program, base)
        if key is None or not _is_closed(program, known):
            continue
        if node in targets:
            written = {name for cell in known.cells for name in cell.required}
            near = [name for name in sorted(written) if is_slip(key, name, strict=True)]
            if near and key not in read and key not in written:
                message = f"this adds the key `{key}`, and `{near[0]}` stays as it was"
                yield note("K308", message, node.span, suggest(key, near[0]))
        elif not any(key in cell.fields for cell in known.cells):
            names = {name for cell in known.cells for name in cell.fields}
            if meant := _meant(program, node, key, names):
                message = f"{subject(base)} has no key `{key}`, so this never finds one"
                if isinstance(node, (ir.Field, ir.Index)):
                    message = (
                        f"{subject(base)} has no key `{key}`, so this is always none"
                    )
                if _allows_for_none(program, node):  # The key may be an optional one.
                    yield note("K308", message, node.span, suggest(key, meant))
                else:
                    yield warning("K301", message, node.span, suggest(key, meant))


def _lookups(program: Program) -> Iterator[tuple[ir.Node, ir.Expr, str | None]]:
    entries: list[ir.Field | ir.Index] = [*program.nodes(ir.Field)]
    for entry in entries + [*program.nodes(ir.Index)]:
        yield entry, entry.base, key_of(entry)
    for _, _, given in program.calls_of("get", "has_key"):
        if "mapping" in given and "key" in given:
            yield given["key"], given["mapping"], constant_key(given["key"])
    for compare in program.nodes(ir.Compare):
        match compare.links:
            case [("in" | "not in", mapping)]:
                yield compare.first, mapping, constant_key(compare.first)
    for match in program.nodes(ir.Match):
        for pattern in (arm.pattern for arm in match.arms):
            if isinstance(pattern, ir.MapPattern):
                yield from ((pattern, match.subject, key) for key, _ in pattern.entries)


def _made_of(program: Program, value: ir.Expr) -> t.Type:
    """The maps whose keys it has: those that were merged or copied, or else its own."""
    match program.facts.origins(value):
        case [ir.BuiltinCall(name="merge" | "copy", args=parts, kwargs=())]:
            if not program.facts.store.unknown_is_mutated:
                return t.join_all(map(program.type_of, parts))
    return program.type_of(value)


def _is_closed(program: Program, known: t.Type) -> bool:
    """Whether the program spells out every key that the map can have."""
    if not known.only(t.MAP | t.NONE) or not program.extended.isdisjoint(known.cells):
        return False
    return not any(cell.open or cell.items.type.kinds for cell in known.cells)


def _allows_for_none(program: Program, node: ir.Node) -> bool:
    parent = program.tree.parent[node]
    return (
        not isinstance(node, (ir.Field, ir.Index))
        or node.optional
        or (isinstance(parent, ir.Logical) and parent.operator == "or")
        or (isinstance(parent, ir.Compare) and _names_none(parent))
    )


def _meant(program: Program, node: ir.Node, key: str, names: set[str]) -> str | None:
    """A key that is like none of the others may well be an optional one."""
    plurals = {re.sub("y$", "ies", key), re.sub("ies$", "y", key)}
    slips = program.slips(key, names) or sorted(plurals & names)
    if slips or _allows_for_none(program, node):
        return slips[0] if slips else None
    near = program.nearest(key, names, 0.75) if len(key) > 3 else None
    if near is None or re.sub(r"\d", "", near) == re.sub(r"\d", "", key):
        return None
    # `min_size` beside `max_size` is another key, and `size_max` is not.
    own, other = words_in(key) - words_in(near), words_in(near) - words_in(key)
    are_siblings = own and other and words_in(key) & words_in(near)
    if are_siblings and not any(a[:4] == b[:4] for a in own for b in other):
        return None
    return near


def _names_none(compare: ir.Compare) -> bool:
    operands = (each for each in ir.children(compare) if isinstance(each, ir.Const))
    return any(each.value is None for each in operands)
