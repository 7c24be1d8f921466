"""The builtins that are a plain Python function or method for some argument types."""

from typing import Literal, NamedTuple

from slopc import ir
from slopc.passes.inference import types as t
from slopc.passes.inference.builtin_rules import constant_key, replacement_growth
from slopc.passes.natives import Natives
from slopc.passes.purity import row_of


class Spelling(NamedTuple):
    """A `statement` is a method that gives nothing, so its result must not be used."""

    form: Literal[
        "function",
        "method",
        "statement",
        "keyed",
        "entry",
        "prefix",
        "contains",
        "view",
        "is_none",
        "text",
    ]
    name: str = ""


MAX_UNGUARDED_GROWTH = 4
_ANYTHING = -1
_SIZED = t.STR | t.LIST | t.MAP | t.SET
_BY_KINDS: dict[str, list[tuple[tuple[int, ...], Spelling]]] = {}


def _allow(names: str, form: str, *signatures: tuple[int, ...]) -> None:
    for name in names.split():
        spelling = Spelling(form, name)  # type: ignore[arg-type]
        _BY_KINDS.setdefault(name, []).extend((kinds, spelling) for kinds in signatures)


_allow("len", "function", (_SIZED,))
_allow("abs", "function", (t.NUMBER,))
_allow("min max", "function", (t.NUMBER, t.NUMBER), (t.INT, t.INT, t.INT))
_allow("int float", "function", (t.NUMBER,))
_allow("bool", "function", (_ANYTHING,))
_allow("upper lower split", "method", (t.STR,))
_allow("strip lstrip rstrip", "method", (t.STR,), (t.STR, t.STR))
_allow("startswith endswith find", "method", (t.STR, t.STR))
_allow("pop", "method", (t.LIST,))
_allow("append", "statement", (t.LIST, _ANYTHING))
_allow("add", "statement", (t.SET, t.STR))
_allow("contains", "contains", (t.STR, t.STR))
_allow("has_key", "contains", (t.MAP, _ANYTHING))
_allow("keys values", "view", (t.MAP,))


def spelling_of(call: ir.BuiltinCall, natives: Natives) -> Spelling | None:
    facts, name, args = natives.facts, row_of(call).name, call.args
    if call.kwargs or not args or call in facts.dynamic_methods or not facts.typed:
        return None
    for kinds, spelling in _BY_KINDS.get(name, ()):
        if len(kinds) == len(args) and all(
            kind == _ANYTHING or natives.holds(arg, kind)
            for arg, kind in zip(args, kinds)
        ):
            if spelling.form == "contains" and not isinstance(
                args[1], (ir.Const, ir.Name)
            ):
                return None  # `in` evaluates its operands the other way round.
            if spelling.form == "view" and any(
                c.open for c in facts.type_of(args[0]).cells
            ):
                return None
            return spelling
    first = args[0]
    match name, len(args):
        case "str", 1:
            return Spelling("text")
        case "is_none", 1 if isinstance(first, (ir.Name, ir.Field, ir.Index)):
            return Spelling("is_none")
        case "split", 2 if natives.holds(first, t.STR) and constant_key(args[1]):
            return Spelling("method", "split")
        case "get", 2 | 3 if access := natives.entry(first, constant_key(args[1])):
            if access == "get":
                return Spelling("method", "get")
            if all(isinstance(default, ir.Const) for default in args[2:]):
                return Spelling("entry")
        case "sum", 1 if natives.holds(first, t.LIST) and facts.elements(first).only(
            t.INT
        ):
            return Spelling("function", "sum")
        case "sorted" | "min" | "max", 1 if natives.holds(first, t.LIST):
            return (
                Spelling("function", name)
                if _is_ordered(facts.elements(first))
                else None
            )
        case "sorted" | "min" | "max", 2 if facts.type_of(first).only(t.LIST):
            return Spelling("keyed", name) if _is_sort_key(args[1], natives) else None
        case "take", 2 if natives.holds(first, t.LIST) and natives.holds(
            args[1], t.INT
        ):
            return Spelling("prefix") if facts.type_of(args[1]).low >= 0 else None
        case "replace", 3 if natives.holds(first, t.STR) and _grows_little(
            call, natives
        ):
            return Spelling("method", "replace")
        case "any" | "all", 1 if (
            isinstance(first, ir.Comprehension) and first.kind == "list"
        ):
            return Spelling("function", name)
    return None


def _is_ordered(value: t.Type) -> bool:
    return value.only(t.INT) or value.only(t.STR)


def _is_sort_key(callback: ir.Expr, natives: Natives) -> bool:
    match callback:
        case ir.Function(parameters=[_], body=[ir.Return(value=ir.Expr() as key)]):
            return _is_ordered(natives.type_of(key)) and not natives.can_fail(key)
    return False


def _grows_little(call: ir.BuiltinCall, natives: Natives) -> bool:
    growth = replacement_growth(call)
    if growth is None:
        return False
    feeds = natives.type_of(call.args[0]).feeds.bit_count()
    rare = call not in natives.facts.self_feeding and feeds < t.MAX_UNGUARDED_FEEDS
    return growth <= 1 or (rare and growth <= MAX_UNGUARDED_GROWTH)
