"""Kinds of value, as findings name them."""

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.builtin_rules import constant_key
from slopc.facts.inference.types import Type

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


def key_of(node: ir.Field | ir.Index) -> str | None:
    return node.name if isinstance(node, ir.Field) else constant_key(node.index)
