"""What a word at some place stands for, with the type that the facts give it."""

import re
from dataclasses import replace

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.program import Facts
from slopc.lsp import library
from slopc.lsp.reading import Place, Reading
from slopc.slop.spelling import label
from slopc.slop.symbols import type_words
from slopc.source.ranges import Span
from slopc.source.symbols import Symbol

MAX_DEPTH = 3
MAX_FIELDS = 12
_KINDS = {
    t.BOOL: "bool",
    t.INT: "int",
    t.FLOAT: "float",
    t.DECIMAL: "decimal",
    t.STR: "string",
    t.FUNCTION: "function",
}


def type_text(facts: Facts, known: t.Type, depth: int = 0) -> str:
    if not known.kinds or known.kinds & t.UNKNOWN or depth > MAX_DEPTH:
        return "any"
    words = [word for kind, word in _KINDS.items() if known.kinds & kind]
    if known.words and "string" in words:
        members = ", ".join(map(label, sorted(known.words)))
        words[words.index("string")] = f"enum({members})"
    words += sorted({_cell_text(facts, cell, depth + 1) for cell in known.cells})
    if known.kinds & t.NONE:
        return f"{words[0]}?" if len(words) == 1 else " or ".join([*words, "none"])
    return " or ".join(words) or "any"


def _cell_text(facts: Facts, cell: t.Cell, depth: int) -> str:
    if cell.shape is not None and cell.keeps_shape:
        return type_words(cell.shape, facts.tree.module.declared)
    if not cell.fields:
        return f"{cell.kind}({type_text(facts, cell.items.type, depth)})"
    fields = [
        f"{label(name)}: {type_text(facts, slot.type, depth)}"
        for name, slot in [*cell.fields.items()][:MAX_FIELDS]
    ]
    return f"{{{', '.join(fields + ['...'] * (len(cell.fields) > MAX_FIELDS))}}}"


def typed(reading: Reading, symbol: Symbol, at: Span | None = None) -> Symbol:
    """The symbol with its type: that which it has at a mention, or else anywhere."""
    facts = reading.facts
    if facts is None or symbol.kind == "unbound":
        return (
            library.names().get(symbol.name, symbol) if is_script(reading) else symbol
        )
    nodes = reading.nodes.get(at[1:3], []) if at else []
    holders = [var for var in facts.variables.owner if var.span == symbol.span]
    if symbol.kind == "function" and holders:
        if function := facts.variables.definition(holders[0]):
            result = type_text(facts, facts.result_of(function))
            return replace(symbol, detail=f"{symbol.detail} -> {result}")
    if symbol.kind not in ("variable", "parameter") or ": " in symbol.detail:
        return symbol
    reads = [n for n in nodes if isinstance(n, ir.Name) and n.span == at]
    types = [_type_at(facts, each) for each in reads]
    known = t.join_all(types or map(facts.type_of_var, holders))
    return replace(symbol, detail=f"{symbol.name}: {type_text(facts, known)}")


def _type_at(facts: Facts, name: ir.Name) -> t.Type:
    above = facts.tree.parent[name]
    if not isinstance(above, ir.Assign) or name not in above.targets:
        return facts.type_of(name)
    is_alone = len(above.targets) == 1
    return facts.type_of(above.value) if is_alone else facts.type_of_var(name.var)


def is_script(reading: Reading) -> bool:
    return reading.path.lower().endswith(".slop")


def members_at(reading: Reading, place: Place) -> list[Symbol] | None:
    """What may follow the dot before a place of a script. None if there is no such dot."""
    before = reading.source.text[: reading.source.offset(Span("", *place))]
    facts = reading.facts
    if facts is None or not before.endswith("."):
        return None
    owner = reading.mention_at((place[0], place[1] - 1))
    if owner and owner[1].kind in ("unbound", "service"):
        return [*owner[1].members, *library.members_of(owner[1].name)]
    receivers = filter(None, map(_receiver, reading.nodes.get(place, ())))
    known = t.join_all(map(facts.type_of, receivers))
    fields: dict[str, t.Type] = {}
    for cell in known.cells:
        for name, slot in cell.fields.items():
            fields[name] = t.join(fields.get(name, t.NOTHING), slot.type)
    found = [
        Symbol(name, "field", None, f"{label(name)}: {type_text(facts, each)}")
        for name, each in fields.items()
    ]
    return found + [m for name, m in library.methods().items() if name not in fields]


def _receiver(node: ir.Node) -> ir.Expr | None:
    match node:
        case ir.Field(base=value) | ir.MethodCall(receiver=value):
            return value
        case ir.BuiltinCall(args=(value, *_), method=str()):
            return value
    return None


def meaning_at(reading: Reading, place: Place) -> tuple[Span, Symbol] | None:
    if mention := reading.mention_at(place):
        return mention[0], typed(reading, mention[1], mention[0])
    line = "".join(reading.source.text.split("\n")[place[0] - 1 : place[0]])
    for word in re.finditer(r"\w+(?:-[^\W\d]\w*)*", line):
        if word.start() < place[1] <= word.end() + 1 and is_script(reading):
            span = Span(reading.path, place[0], word.start() + 1, 0, word.end() + 1)
            is_called = line[word.end() :].startswith("(")
            for each in members_at(reading, span[1:3]) or ():
                if each.name == word[0]:
                    method = library.methods().get(each.name, each)
                    if each.kind == "field":
                        return span, method if is_called else each
                    return (span, each) if is_called or each != method else None
    return None


def enum_members_at(reading: Reading, place: Place) -> list[Symbol]:
    """Those of the value with which the word or string at a place is compared."""
    facts = reading.facts
    if facts is None:
        return []
    others: list[ir.Node] = []
    for node in reading.nodes.get(place, ()):
        above = facts.tree.parent.get(node)
        if isinstance(above, (ir.ListLiteral, ir.SetLiteral, ir.Arm)):
            above = facts.tree.parent[above]
        if isinstance(above, (ir.Compare, ir.Match)):
            others += ir.children(above)
    types = (facts.type_of(each) for each in others if isinstance(each, ir.Expr))
    words = {word for each in types for word in each.words or ()}
    return [Symbol(word, "member") for word in sorted(words)]
