"""Decides whether `row.seat-no` looks up one key, or subtracts `no` from `row.seat`.

It subtracts if `no` is a variable. That may be a global, which only the run knows of, so
where the program has none the arithmetic around the key is lowered in both readings.
"""

from collections.abc import Callable

from slop_runtime.spec.builtins import method_row
from slopc import ir
from slopc.slop.parser import parse_without_keys
from slopc.slop.scanner import KEYWORDS
from slopc.slop.scopes import Scope
from slopc.slop.syntax import Syntax
from slopc.source.diagnostics import note

_NO_NUMBERS = ("str", "bool", "list")


def judge(field: Syntax, following: list[Syntax], scope: Scope) -> None:
    """Report how a hyphenated field is to be read. `following` are the next trailers."""
    dot, key = field.children
    first, *later = key.text.split("-")
    calls_method = [trailer.kind for trailer in following[:2]] == ["field", "call"]
    if not KEYWORDS.keys().isdisjoint(later) or calls_method and dot.text == "?.":
        return
    free = [word for word in later if scope.find(word) is None]
    # The last word may also be a service, as in `row.total-fees.get(k)`.
    if free and not (calls_method and _may_give_number(following[0])):
        ends_in_no_number = calls_method and len(following) == 2
        scope.notes.open_words += () if ends_in_no_number else free
        return
    scope.notes.subtractions.add(key.start)
    if not following:
        message = f"`.{key.text}` subtracts, since `{later[0]}` is a variable"
        hint = (
            f'write `.{" - ".join([first, *later])}`, or `["{key.text}"]` for the key'
        )
        scope.notes.doubts.append(note("S312", message, key.span, hint))


def _may_give_number(method: Syntax) -> bool:
    row = method_row(method.children[1].text)
    result = row and row.function.__annotations__.get("return")
    return getattr(result, "__name__", result) not in _NO_NUMBERS


def in_both_readings(
    node: Syntax, scope: Scope, lower: Callable[[Syntax, Scope], ir.Expr]
) -> ir.Expr:
    """Lower arithmetic. All of it, as `2 * row.a-b` groups differently when it subtracts."""
    notes = scope.notes
    outer, notes.open_words = notes.open_words, []
    with_keys = lower(node, scope)
    words, notes.open_words = dict.fromkeys(notes.open_words), outer
    other = parse_without_keys(node) if words else None
    if other is None:
        return with_keys
    span = node.span

    def optional(part: ir.Node) -> ir.Node:
        if isinstance(part, ir.HostName | ir.BuiltinRef) and part.name in words:
            return ir.HostName(part.span, part.name, default="")
        return ir.map_children(part, optional)

    names = tuple(ir.Const(span, word) for word in words)
    asks = ir.RuntimeAttribute(span, ir.RunRef(span), "has_globals")
    test = ir.RuntimeCall(span, asks, names, returns="bool")
    subtracting = ir.map_children(lower(other, scope), optional)
    return ir.Conditional(span, test, subtracting, with_keys)
