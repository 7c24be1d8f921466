"""Kinds of value, as findings name them."""

import re

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.types import Type
from slopc.passes.purity import key_of

_KIND_WORDS = {
    t.NONE: "none",
    t.BOOL: "a bool",
    t.INT: "an int",
    t.FLOAT: "a float",
    t.STR: "a string",
    t.LIST: "a list",
    t.MAP: "a map",
    t.SET: "a set",
    t.FUNCTION: "a function",
}
ALL_KINDS = sum(_KIND_WORDS)


def is_known(value: Type) -> bool:
    return value.only(ALL_KINDS)


def in_words(kinds: int) -> str:
    words = [word for kind, word in _KIND_WORDS.items() if kinds & kind]
    text = " or ".join(sorted(words, key=lambda word: word == "none"))
    return text.replace("an int or a float", "a number")


def name_of(value: ir.Expr) -> str:
    """What the author calls a value, or else nothing."""
    match value:
        case ir.Name(var=ir.Var(name=name, invented=False)):
            return name
        case ir.Name(var=ir.Var(name="input")):
            return "input"
        case ir.HostName(name=name):
            return name
        case ir.Field() | ir.Index():
            return key_of(value) or ""
    return ""


def words_in(name: str) -> set[str]:
    """Those of `unit_price`, `unit-price` or `unitPrice`."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}


def subject(value: ir.Expr) -> str:
    if isinstance(value, ir.ServiceCall):
        return f"the result of `{value.full_name}`"
    if isinstance(value, ir.BuiltinCall):
        return f"the result of `{value.method or value.name}`"
    if isinstance(value, ir.Call) and name_of(value.callee):
        return f"the result of `{name_of(value.callee)}`"
    return f"`{name_of(value)}`" if name_of(value) else "this value"


def whole_span(node: ir.Expr) -> ir.Span:
    """From where its first part starts, rather than from its operator."""
    parts = (each.span for each in ir.walk(node) if each.span.file == node.span.file)
    return min(parts).through(node.span)
