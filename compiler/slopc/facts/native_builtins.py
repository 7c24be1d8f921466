"""The builtins that are a plain Python function or method for some argument types."""

from typing import Literal, NamedTuple

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.builtin_rules import constant_key, replacement_growth
from slopc.facts.natives import Natives
from slopc.passes.purity import row_of

Form = Literal[
    "function",  # name(a, b)
    "math",  # math's name(a)
    "method",  # a.name(b)
    "statement",  # a.name(b), which gives nothing, so its result must not be used
    "keyed",  # name(a, key=b)
    "entry",  # a[b]
    "slice",  # a[b:c]
    "prefix",  # a[:b]
    "contains",  # b in a
    "view",  # list(a.name())
    "is_none",  # a is None
    "text",  # the printed form of a
]


class Spelling(NamedTuple):
    form: Form
    name: str = ""


MAX_UNGUARDED_GROWTH = 4
_ANYTHING = -1
_SIZED = t.STR | t.LIST | t.MAP | t.SET
_BY_KINDS: dict[str, list[tuple[tuple[int, ...], Spelling]]] = {}


def _allow(
    names: str, form: Form, *signatures: tuple[int, ...], as_name: str = ""
) -> None:
    for name in names.split():
        spelling = Spelling(form, as_name or name)
        _BY_KINDS.setdefault(name, []).extend((kinds, spelling) for kinds in signatures)


_allow("len", "function", (_SIZED,))
_allow("abs int float", "function", (t.NUMBER,))
_allow("min max", "function", (t.NUMBER, t.NUMBER), (t.INT, t.INT, t.INT))
_allow("bool", "function", (_ANYTHING,))
_allow("sqrt floor ceil", "math", (t.NUMBER,))
_allow("upper lower capitalize split isalpha isalnum isspace", "method", (t.STR,))
_allow("isdigit", "method", (t.STR,), as_name="isdecimal")
_allow("split_words", "method", (t.STR,), as_name="split")
_allow("strip lstrip rstrip", "method", (t.STR,), (t.STR, t.STR))
_allow("startswith endswith find count", "method", (t.STR, t.STR))
_allow("pop", "method", (t.LIST,))
_allow("append", "statement", (t.LIST, _ANYTHING))
_allow("add", "statement", (t.SET, t.SCALAR))
_allow("slice", "slice", (t.STR, t.INT), (t.STR, t.INT, t.INT))
_allow("slice", "slice", (t.LIST, t.INT), (t.LIST, t.INT, t.INT))
_allow("str", "text", (_ANYTHING,))


def spelling_of(call: ir.BuiltinCall, natives: Natives) -> Spelling | None:
    facts, name, args = natives.facts, row_of(call).name, call.args
    if call.kwargs or not args or call in facts.dynamic_methods or not facts.typed:
        return None
    for kinds, spelling in _BY_KINDS.get(name, ()):
        if len(kinds) == len(args) and all(
            kind == _ANYTHING or natives.holds(arg, kind)
            for arg, kind in zip(args, kinds)
        ):
            return spelling
    if natives.holds(args[0], t.STR):
        return _on_text(call, natives)
    if natives.holds(args[0], t.MAP):
        return _on_map(call, natives)
    if facts.type_of(args[0]).only(t.LIST):
        return _on_list(call, natives)
    if name == "is_none" and isinstance(args[-1], (ir.Name, ir.Field, ir.Index)):
        return Spelling("is_none") if len(args) == 1 else None
    return None


def _on_text(call: ir.BuiltinCall, natives: Natives) -> Spelling | None:
    match call.name, call.args:
        case "split", [_, separator] if constant_key(separator):
            return Spelling("method", "split")
        case "replace", _ if _grows_little(call, natives):
            return Spelling("method", "replace")
        case "contains", _:
            return _membership(call, natives)
    return None


def _on_map(call: ir.BuiltinCall, natives: Natives) -> Spelling | None:
    mapping = call.args[0]
    match call.name, call.args[1:]:
        case "keys" | "values", []:
            declared = any(cell.open for cell in natives.type_of(mapping).cells)
            return None if declared else Spelling("view", call.name)
        case "get", [key, *default] if len(default) <= 1:
            access = natives.entry(mapping, constant_key(key))
            if access == "get":
                return Spelling("method", "get")
            if access and all(isinstance(unused, ir.Const) for unused in default):
                return Spelling("entry")
        case "has_key" | "contains", _:
            return _membership(call, natives)
    return None


def _on_list(call: ir.BuiltinCall, natives: Natives) -> Spelling | None:
    name, items = row_of(call).name, call.args[0]
    elements = natives.facts.elements(items) if natives.holds(items, t.LIST) else t.ANY
    match name, call.args[1:]:
        case "sum", [] if elements.only(t.INT):
            return Spelling("function", name)
        case "sorted" | "min" | "max", [] if _is_ordered(elements):
            return Spelling("function", name)
        case "sorted" | "min" | "max", [key] if _is_sort_key(key, natives):
            return Spelling("keyed", name)
        case "any" | "all", [] if isinstance(items, ir.Comprehension):
            return Spelling("function", name)
        case "take", [count] if natives.holds(items, t.LIST):
            wanted = natives.type_of(count)
            return (
                Spelling("prefix") if wanted.only(t.INT) and wanted.low >= 0 else None
            )
        case "contains", _:
            return _membership(call, natives)
    return None


def _membership(call: ir.BuiltinCall, natives: Natives) -> Spelling | None:
    """`in` evaluates its operands the other way round, so the order must not matter."""
    match call.args:
        case [container, item] if natives.finds(item, container):
            steady = isinstance(item, ir.Const) or not natives.can_fail(container)
            return (
                Spelling("contains") if steady and not natives.can_fail(item) else None
            )
    return None


def _is_ordered(value: t.Type) -> bool:
    return value.only(t.INT) or value.only(t.STR)


def _is_sort_key(callback: ir.Expr, natives: Natives) -> bool:
    match callback:
        case ir.Function(parameters=[_], body=[ir.Return(value=key)]) if key:
            return _is_ordered(natives.type_of(key)) and not natives.can_fail(key)
    return False


def _grows_little(call: ir.BuiltinCall, natives: Natives) -> bool:
    growth = replacement_growth(call)
    if growth is None:
        return False
    feeds = natives.type_of(call.args[0]).feeds.bit_count()
    rare = call not in natives.facts.self_feeding and feeds < t.MAX_UNGUARDED_FEEDS
    return growth <= 1 or (rare and growth <= MAX_UNGUARDED_GROWTH)
