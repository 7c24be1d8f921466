"""The builtins that are a plain Python function or method for some argument types."""

from collections.abc import Callable
from typing import NamedTuple

from slop_runtime.spec.builtins import Form
from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.builtin_rules import joined_by_literal, replacement_growth
from slopc.facts.natives import Natives
from slopc.passes.purity import constant_key, row_of


class Spelling(NamedTuple):
    form: Form
    name: str
    """Python's name; of a `join`, the separator."""
    args: tuple[ir.Expr, ...]
    """In the order of the form, whichever of them were named."""
    reverse: ir.Expr | None = None


MAX_UNGUARDED_GROWTH = 4
SHORT_ANSWER = 500
"""Under the default limits, all the answers of a run with this many items fit in one value."""
_KINDS = {
    "int": t.INT,
    "number": t.NUMBER,
    "string": t.STR,
    "scalar": t.SCALAR,
    "list": t.LIST,
    "map": t.MAP,
    "set": t.SET,
}


def spelling_of(call: ir.BuiltinCall, natives: Natives) -> Spelling | None:
    facts, row, args = natives.facts, row_of(call), call.args
    if not row.native or call in facts.dynamic_methods or not facts.typed:
        return None
    named, reverse = dict(call.kwargs), None
    if row.calls in ("order", "candidates") and len(args) == 1 and "key" in named:
        args = (*args, named.pop("key"))
    if row.calls == "order" and isinstance(flag := named.get("reverse"), ir.Const):
        reverse = named.pop("reverse") if type(flag.value) is bool else None
    if named:
        return None
    for form, when, name in row.native:
        for words in map(str.split, when.split(",")):
            if len(words) == len(args) and all(
                _is(word, arg, natives) for word, arg in zip(words, args)
            ):
                spelling = Spelling(form, name or row.name, args, reverse)
                return _if_safe(spelling, call, natives)
    return None


def _is(word: str, arg: ir.Expr, natives: Natives) -> bool:
    """Whether an argument is what this word of a row's `Native` asks for."""
    value, holds = natives.type_of(arg), natives.holds
    match word:
        case "any":
            return True
        case "literal":
            return bool(constant_key(arg))
        case "count":
            return value.only(t.INT) and value.low >= 0
        case "sequence":
            return holds(arg, t.STR) or holds(arg, t.LIST)
        case "any_list":  # mypy need not see it.
            return value.only(t.LIST)
        case "sized":
            return value.only(t.STR | t.LIST | t.MAP | t.SET)
        case "list_entry":
            is_entry = isinstance(arg, (ir.Field, ir.Index)) and value.may(t.LIST)
            return is_entry and value.only(t.LIST | t.NONE)
        case "new_list":
            return value.only(t.LIST) and _is_paid_for(arg, natives)
        case "numbers":
            return holds(arg, t.LIST) and _adds_up(natives.facts.elements(arg))
        case "ordered":
            return holds(arg, t.LIST) and _is_ordered(natives.facts.elements(arg))
        case "texts":
            return value.only(t.LIST) and natives.facts.elements(arg).only(t.STR)
        case "term":
            return _is_safe_callback(arg, _adds_up, natives)
        case "comprehension":
            return isinstance(arg, ir.Comprehension) and value.only(t.LIST)
        case "closed_map":
            return holds(arg, t.MAP) and not any(cell.open for cell in value.cells)
        case "sort_key":
            return _is_safe_callback(arg, _is_ordered, natives)
        case "place":
            is_known = holds(arg, t.STR) or holds(arg, t.MAP) or value.only(t.LIST)
            return isinstance(arg, (ir.Name, ir.Field, ir.Index)) and not is_known
    return holds(arg, _KINDS[word])


def _is_paid_for(items: ir.Expr, natives: Natives) -> bool:
    """Whether a limit on rounds or calls bounds how many such elements there can be."""
    match natives.facts.tree.module.declared.of_call(items):
        case ir.Signature(result=ir.ListShape(constraints=bounds)):
            most = dict(bounds).get("max")
            return isinstance(most, int) and most <= SHORT_ANSWER
    return isinstance(items, (ir.Comprehension, ir.ListLiteral))


def _if_safe(
    spelling: Spelling, call: ir.BuiltinCall, natives: Natives
) -> Spelling | None:
    """The conditions that are on the call as a whole."""
    safe = True
    if spelling.form == "entry":
        mapping, key, *default = call.args
        access = natives.entry(mapping, constant_key(key))
        if access == "get":
            return spelling._replace(form="method", name="get")
        safe = bool(access) and all(isinstance(unused, ir.Const) for unused in default)
    elif spelling.form == "contains":
        # `in` evaluates its operands the other way round, so the order must not matter.
        container, item = call.args
        steady = isinstance(item, ir.Const) or not natives.can_fail(container)
        safe = natives.finds(item, container) and steady and not natives.can_fail(item)
    elif spelling.form == "join":
        return _joining(call, natives)
    elif spelling.form == "statement" and natives.type_of(call.args[0]).may(t.NONE):
        entry, item = call.args
        assert isinstance(entry, (ir.Field, ir.Index))
        safe = natives.insists_on(entry, item)
    elif not call.args:
        pass
    elif natives.type_of(call.args[0]).only(t.SET) and row_of(call).adds:
        # Python would take `true` for `1`, and a NaN for itself.
        added = natives.type_of(call.args[1])
        members = t.join(natives.facts.elements(call.args[0]), added)
        words = t.STR | t.NONE
        safe = added.only(words) or any(
            members.only(words | k) for k in (t.INT, t.BOOL)
        )
    elif row_of(call).gives == "replaced":
        safe = _grows_little(call, natives)
    return spelling if safe else None


def _is_ordered(value: t.Type) -> bool:
    return any(map(value.only, (t.NUMBER, t.STR, t.INT | t.DECIMAL)))


def _adds_up(value: t.Type) -> bool:
    return value.only(t.INT) or value.only(t.FLOAT)


def _is_safe_callback(
    callback: ir.Expr, suits: Callable[[t.Type], bool], natives: Natives
) -> bool:
    match callback:
        case ir.Function(
            parameters=[ir.Parameter(default=None)], body=[ir.Return(value=answer)]
        ) if answer:
            return suits(natives.type_of(answer)) and not natives.can_fail(answer)
    return False


def _joining(call: ir.BuiltinCall, natives: Natives) -> Spelling | None:
    """A `join` is a concatenation like another, and needs a guard when those do."""
    parts, gap = joined_by_literal(call) or (None, "")
    if parts is None or not _is("texts", parts, natives):
        return None
    # That the list itself is joined again and again makes no result larger.
    texts = natives.facts.store.elements(natives.type_of(parts)._replace(feeds=0))
    if texts.feeds & (t.BULK | t.REPEATED) or call in natives.facts.self_feeding:
        return None
    return Spelling("join", gap, (parts,))


def _grows_little(call: ir.BuiltinCall, natives: Natives) -> bool:
    growth = replacement_growth(call)
    if growth is None:
        return False
    feeds = (natives.type_of(call.args[0]).feeds & ~t.REPEATED).bit_count()
    rare = call not in natives.facts.self_feeding and feeds < t.MAX_UNGUARDED_FEEDS
    return growth <= 1 or (rare and growth <= MAX_UNGUARDED_GROWTH)
