"""The size of what a builtin gives, from those of its arguments."""

from math import ceil, inf
from typing import TYPE_CHECKING

from slop_runtime.spec.builtins import FOR_EACH, ROWS, Builtin
from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.sizes.lengths import multiplied
from slopc.facts.sizes.text_units import (
    FLOAT,
    INDEX,
    NONE,
    Form,
    Path,
    inner,
    of_constant,
    of_part_of_text,
)

if TYPE_CHECKING:
    from slopc.facts.sizes.texts import Texts

PASSING = ("target", "element", "taken", "entry", "least", "greatest")
"""The results that are values which exist already, and whose changes are counted there."""
WITH_EACH = (*FOR_EACH, "order")
LISTED_TEXT = len('"x", ')
"""How many times longer a text gets as a list of its characters."""
_WHOLE_FLOAT = len(f"{-1e308:.0f}")
_GROWTH = {
    **dict.fromkeys(("str", "strip", "lstrip", "rstrip", "dedent", "regex_match"), 1),
    **dict.fromkeys(("wrap", "format_list", "base64_encode"), 2),
    **dict.fromkeys(("upper", "lower", "title", "capitalize", "url_encode"), 3),
    "html_escape": 6,
}
"""How many times longer than the first argument the text can be."""
_SHORT = ("now", "today", "type", "chr", "uuid", "random_uuid")
_SHORT_BYTES = 130
_PIECES = ("split", "lines", "words", "regex_split", "regex_find_all")
_MERGING = ("merge", "union", "intersection", "difference", "symmetric_difference")


def size(
    texts: "Texts",
    call: ir.BuiltinCall | ir.ServiceCall,
    row: Builtin,
    args: list[ir.Expr],
    form: Form,
    path: Path,
) -> float:
    found = None
    if row.name in _SHORT or row.name.startswith("hash_"):
        found = of_part_of_text(path) if path else _SHORT_BYTES
    elif args and (row.calls_back or len(args) == len(call.args) + len(call.kwargs)):
        found = _of_values(texts, call, row, args, form, path)
        if found is None:
            text_form: Form = "json" if form == "json" else "printed"
            found = _of_text(texts, call, row.name, args, text_form)
            found = found and (of_part_of_text(path) if path else found + 2 * NONE)
    return texts.hole(call, "other") if found is None else found


def _of_values(
    texts: "Texts",
    call: ir.Expr,
    row: Builtin,
    args: list[ir.Expr],
    form: Form,
    path: Path,
) -> float | None:
    """A whole list that no rule covers is still bounded by its length and its elements."""
    sizes, type_of, first, rest = texts.sizes, texts.facts.type_of, args[0], path[1:]
    lists = [
        a
        for a in args
        if sizes.most(a) == inf and not type_of(a).only(t.NUMBER | t.FUNCTION)
    ]
    if row.name in _MERGING:
        return texts.together(args, form, path)
    if row.name in _PIECES:
        whole = texts.largest(
            args[:2],
            inner(form) if not path else "json" if form == "json" else "printed",
        )
        return (
            of_part_of_text(rest)
            if rest
            else whole if path else LISTED_TEXT * (whole + 2)
        )
    if row.name == "json_parse":
        return texts.size(first, "json") * 2
    match row.gives:
        case "target" | "part":
            return texts.size(first, form, path)
        case "listed" | "members" | "elements" | "joined":
            given = (
                lists
                if row.either_order
                else args if row.gives == "joined" else [first]
            )
            may_split = not path and any(type_of(a).may(t.STR) for a in given)
            return texts.together(given, form, path) * (
                LISTED_TEXT if may_split else 1
            ) + 2 * (not path)
        case "least" | "greatest" if len(args) > 1:
            return max(
                texts.largest(args, form, path), texts.size(first, form, (None, *path))
            )
        case "element" | "taken" | "entry" | "least" | "greatest":
            key = args[1] if row.gives == "entry" and len(args) > 1 else None
            step = (
                key.value
                if isinstance(key, ir.Const) and isinstance(key.value, str)
                else None
            )
            defaults = (
                args[2:] if row.gives != "element" or row.name == "nth" else args[1:]
            )
            element = texts.size(first, form, (step, *path))
            return max(
                element, texts.largest(defaults, form, path), 0 if path else NONE
            )
        case "keys" | "values":
            return texts.size(
                first, form if path else inner(form), path and (None, *rest)
            )
        case "answers" if path:
            keys = texts.size(first, form, (None,)) if type_of(first).may(t.MAP) else 0
            return max(texts.answers(call, form, rest), keys)
        case "flattened" if row.calls_back:
            each = texts.answers(call, inner(form)) + 2
            return each if path else texts.times(sizes.length(first), each, call) + 2
        case "flattened":
            return texts.size(first, inner(form), (None,) if path else ())
        case "groups" | "keyed_groups" if len(path) > 1:
            return texts.largest(
                lists if row.either_order else [first], form, (None, *path[2:])
            )
        case "groups" if path:
            items = lists if row.either_order else [first]
            count = (
                min(map(sizes.most, args))
                if row.length in ("chunks", "windows")
                else inf
            )
            each = texts.largest(items, inner(form), (None,)) + 2
            return min(
                texts.together(items, form) * LISTED_TEXT,
                multiplied(max(count, 0), each) + 2,
            )
        case gives if gives in ROWS and path:
            if rest:
                return max(
                    texts.largest(args, form, (None, *path[2:])),
                    0 if path[2:] else INDEX,
                )
            return (
                sum(2 * texts.size(a, inner(form), (None,)) + 2 for a in args)
                + INDEX
                + 4
            )
        case "total" if not row.calls_back or len(args) == 1:
            return texts.size(first, inner(form)) + FLOAT
        case "whole" | "rounded" | "magnitude":
            return 0 if path else texts.size(first) + _WHOLE_FLOAT
    return None


def _of_text(
    texts: "Texts", call: ir.Expr, name: str, args: list[ir.Expr], form: Form
) -> float | None:
    def size(node: ir.Expr) -> float:
        return texts.size(node, form)

    def most(node: ir.Expr) -> float:
        return max(texts.sizes.most(node), 0)

    match name, args:
        case "regex_match", _:
            return texts.largest(args, form)
        case _, [text, *_] if name in _GROWTH:
            return size(text) * _GROWTH[name]
        case "json_stringify", [value]:
            return texts.size(value, "json") * (2 if form == "json" else 1)
        case "join", [items]:
            return size(items)
        case "join", [items, separator]:
            type_of = texts.facts.type_of
            orders = [(items, separator)] * type_of(separator).may(t.STR)
            if type_of(items).may(t.STR) and not type_of(separator).only(t.STR):
                orders.append((separator, items))
            return max(
                (
                    size(a) + multiplied(min(texts.sizes.length(a), size(a)), size(b))
                    for a, b in orders
                ),
                default=0,
            )
        case "format", [template, *values]:
            slots = size(template)
            if isinstance(template, ir.Const):
                slots = str(template.value).count("{")
                if slots == str(template.value).count("{}"):
                    return size(template) + texts.together(values, form)
            return size(template) + multiplied(slots, texts.largest(values, form))
        case "replace", [text, old, new, *_]:
            replaced = (
                of_constant(old.value, "printed") if isinstance(old, ir.Const) else 0
            )
            growth = size(new) / replaced if replaced else size(new) + 1
            return (
                size(text) * max(ceil(growth), 1) + size(new) if growth < inf else inf
            )
        case "repeat", [text, count]:
            return texts.times(max(most(count), 1), size(text), call)
        case "indent", [text, spaces]:
            return texts.times(most(spaces) + 1, size(text), call)
        case "pad_left" | "pad_right", [text, width, *fill]:
            return size(text) + texts.times(
                most(width), max([1, *map(size, fill)]), call
            )
        case "fixed", [number, places]:
            return size(number) + _WHOLE_FLOAT + texts.times(most(places), 1, call)
    return None
