"""Lowers schemas to plain data. `shapes` then makes types of those that are fixed."""

import re

from slop_runtime.schemas.shapes import TYPE_WORDS
from slopc import ir
from slopc.slop import calls, expressions
from slopc.slop.scopes import Scope
from slopc.slop.syntax import Syntax
from slopc.source.diagnostics import fail

_MAX_ALIAS_DEPTH = 8


def lower(node: Syntax, scope: Scope) -> ir.Expr:
    """An expression that stands where a schema is expected."""
    span = node.span
    if _is_type_word(node.word, scope) and not _holds_schema(node, scope, 0):
        return ir.Const(span, TYPE_WORDS[node.token.text])
    if node.word and scope.sight and scope.is_type(node.word):
        scope.meaning(node.word, span)
        return scope.sight.schema(node.word, span)
    if node.kind == "ellipsis":
        return ir.Const(span, "any")
    if node.kind == "set" and is_open_collection(node):
        return ir.Const(span, "object")
    if node.kind == "group":
        return lower(node.parts[0], scope)
    if node.kind == "map":
        return expressions.lower_map(node, scope, lower)
    if node.kind == "list":
        return ir.ListLiteral(span, tuple(lower(item, scope) for item in node.parts))
    if node.kind == "postfix" and node.parts[-1].kind == "optional":
        return _builtin_call("optional", span, (lower(_without_mark(node), scope),))
    word = _called_word(node)
    if word == "enum":
        return _enum(node.parts[1], span, scope)
    if word and _is_type_word(word, scope) and _is_type_call(word, node.parts[1]):
        return _type_call(TYPE_WORDS[word], node.parts[1], span, scope)
    return expressions.lower(node, scope)


def _is_type_word(word: str | None, scope: Scope) -> bool:
    """Unlike the other words, `decimal` gives way to any variable of that name."""
    return word in TYPE_WORDS and not (word == "decimal" and scope.find(word))


def is_open_collection(node: Syntax) -> bool:
    """`{...}` or `[...]`."""
    return [part.kind for part in node.parts] == ["ellipsis"]


def is_written_as_schema(node: Syntax, scope: Scope, depth: int = 0) -> bool:
    """Whether a call or a `T?` can only be meant as a schema, wherever it stands."""
    if node.children[-1].kind == "optional":
        return True
    word = _called_word(node)
    if word != "enum" and word not in TYPE_WORDS or scope.find(word or ""):
        return False
    if scope.is_declared(word or ""):
        return False
    call = node.parts[1]
    if word == "enum":
        return True
    if not word or not call.parts or not _is_type_call(word, call):
        return False
    if word == "decimal":  # With any other argument, it is a function of the host's.
        return all(part.token.text in ("min", "max") for part in call.parts)
    if call.parts[0].kind == "named":
        return TYPE_WORDS[word] != "object"
    return _looks_like_schema(call.parts[0], scope, depth)


def enum_words(tree: Syntax) -> set[str]:
    """The members of every enum in a file, quoted ones included."""
    words: set[str] = set()
    for node in tree.walk():
        if _called_word(node, more=True) == "enum":
            words.update(m.token.text.strip("\"'") for m in node.parts[1].parts)
        elif node.kind == "string" and "enum(" in node.token.text:
            for members in re.findall(r"enum\(([^()]*)\)", node.token.text):
                words.update(re.findall(r"[\w-]+", members))
    return words


def _called_word(node: Syntax, more: bool = False) -> str | None:
    """`f` in `f(...)`. With `more`, other trailers may follow."""
    if node.kind != "postfix" or node.children[1].kind != "call":
        return None
    return node.parts[0].word if more or len(node.children) == 2 else None


def _without_mark(node: Syntax) -> Syntax:
    rest = node.parts
    while rest[-1].kind == "optional":
        rest.pop()
    return rest[0] if len(rest) == 1 else Syntax("postfix", list(rest), rest[-1].last)


def _is_type_call(word: str, call: Syntax) -> bool:
    positional = [part for part in call.parts if part.kind != "named"]
    return len(positional) <= (word == "map" or TYPE_WORDS[word] == "list")


def _looks_like_schema(node: Syntax, scope: Scope, depth: int) -> bool:
    if node.word:
        is_type = node.word in TYPE_WORDS and scope.find(node.word) is None
        return is_type or scope.is_type(node.word) or _holds_schema(node, scope, depth)
    if node.kind == "postfix":
        return is_written_as_schema(node, scope, depth)
    if node.kind == "list":
        return len(node.parts) == 1 and _looks_like_schema(node.parts[0], scope, depth)
    if node.kind == "map":
        values = [entry.parts[1] for entry in node.parts]
        unquoted = [value for value in values if value.kind != "string"]
        return bool(unquoted) and all(
            _looks_like_schema(value, scope, depth) for value in unquoted
        )
    return node.kind == "ellipsis" or node.kind == "set" and is_open_collection(node)


def _holds_schema(name: Syntax, scope: Scope, depth: int) -> bool:
    var, known = scope.find(name.token.text), scope.notes.holds_schema
    if not isinstance(var, ir.Var) or var not in scope.notes.first_values:
        return False
    if var not in known and depth < _MAX_ALIAS_DEPTH:
        known[var] = False  # until shown otherwise, for a value that names itself
        value = scope.notes.first_values[var]
        known[var] = _looks_like_schema(value, scope, depth + 1)
    return known.get(var, False)


def _enum(call: Syntax, span: ir.Span, scope: Scope) -> ir.Expr:
    members = call.parts
    if not members or any(member.kind == "named" for member in members):
        fail("S306", "an enum lists its members: `enum(low, high)`", span)
    if len(members) == 1 and scope.find(members[0].word or ""):
        return _builtin_call("enum", span, (expressions.lower(members[0], scope),))
    return _builtin_call("enum", span, tuple(_word_or_value(m, scope) for m in members))


def _type_call(word: str, call: Syntax, span: ir.Span, scope: Scope) -> ir.Expr:
    """`list(T)`, `map(T)`, `int(min: 1)` or `list(T, max: 3)`."""
    special: calls.Special = {0: lower, "format": _word_or_value}
    item, bounds = calls.lower_arguments(call, scope, [], special)
    schema: ir.Expr = ir.ListLiteral(span, item) if item else ir.Const(span, word)
    if item and word == "object":
        schema = ir.MapLiteral(span, ((ir.Const(span, "$values"), item[0]),))
    return _builtin_call("constrained", span, (schema,), bounds) if bounds else schema


def _word_or_value(node: Syntax, scope: Scope) -> ir.Expr:
    if node.word:
        return ir.Const(node.span, node.word)
    return expressions.lower(node, scope)


def _builtin_call(
    name: str, span: ir.Span, args: tuple[ir.Expr, ...], kwargs: ir.Keywords = ()
) -> ir.Expr:
    return ir.Call(span, ir.BuiltinRef(span, name), args, kwargs)
