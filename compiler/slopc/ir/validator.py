"""The rules that a tree must keep. The tests apply them after every pass."""

from collections.abc import Iterator
from dataclasses import fields
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from slopc import ir
from slopc.ir.control_flow import ways_out

MADE_BY_PASSES = (ir.BuiltinCall, ir.ServiceCall, ir.IsUnset, ir.Steps)
"""No front end makes these."""


class InvalidTree(Exception):
    """A fault of the compiler's, never of the program's."""


def validate(root: ir.Function, *, resolved: bool) -> None:
    """`resolved` says whether the tree has been through name resolution."""
    absent = (ir.Splice, ir.Update) if resolved else (ir.Splice, *MADE_BY_PASSES)
    seen: set[ir.Node] = set()
    for node in ir.walk(root):
        if node in seen:
            _refuse(node, "it stands in the tree twice")
        seen.add(node)
        if isinstance(node, absent):
            _refuse(node, "there may be none at this stage")
        if (
            resolved
            and isinstance(node, ir.RuntimeCall)
            and (node.shortcut or node.offers)
        ):
            _refuse(node, "its shortcut or offers are still there")
        for problem in (*_wrong_fields(node), *_wrong_form(node)):
            _refuse(node, problem)
    _check_variables(root, frozenset())


def _refuse(node: ir.Node, problem: str) -> None:
    file, line, column, *_ = node.span
    raise InvalidTree(f"{file}:{line}:{column}: {type(node).__name__}: {problem}")


def _wrong_fields(node: ir.Node) -> Iterator[str]:
    for name, hint in _field_types(type(node)).items():  # type: ignore[arg-type]
        if not _fits(getattr(node, name), hint):
            yield f"the field {name!r} holds a value of the wrong type"


@cache
def _field_types(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind, localns=vars(ir))
    return {field.name: hints[field.name] for field in fields(kind)}


def _fits(value: object, hint: Any) -> bool:
    if type(hint) is type:
        return isinstance(value, hint)
    origin, args = get_origin(hint), get_args(hint)
    if origin is Literal:
        return value in args
    if origin is not tuple:  # A union.
        return any(_fits(value, arg) for arg in args)
    if not isinstance(value, tuple):
        return False
    items = args[:1] * len(value) if args[-1] is ... else args
    return len(items) == len(value) and all(map(_fits, value, items))


def _wrong_form(node: ir.Node) -> Iterator[str]:
    span = node.span
    if not (1, 1) <= (span.line, span.column) < (span.end_line, span.end_column):
        yield "its span is empty, or ends before it starts"
    match node:
        case (
            ir.If(branches=())
            | ir.Try(handlers=())
            | ir.Assign(targets=())
            | ir.For(targets=())
            | ir.Clause(targets=())
            | ir.Compare(links=())
            | ir.Logical(operands=())
            | ir.Comprehension(clauses=())
        ):
            yield "a part that it needs is empty"
        case ir.Comprehension() if (node.kind == "map") != (node.key is not None):
            yield "a map has a key, and nothing else has"
        case ir.Function() if ways_out(node.body) & {"break", "continue"}:
            yield "a `break` or `continue` in it is outside any loop"


def _check_variables(function: ir.Function, outer: frozenset[ir.Var]) -> None:
    """A variable that is read has a fallback, or is bound by a function around it."""
    nodes = list(ir.walk(*ir.children(function), into_functions=False))
    known = outer.union(*map(_bound_by, nodes))
    for node in nodes:
        if isinstance(node, ir.Function):
            _check_variables(node, known)
        elif isinstance(node, ir.Name | ir.IsUnset):
            if node.var not in known and node.var.fallback is None:
                _refuse(node, f"nothing in reach binds `{node.var.name}`")


def _bound_by(node: ir.Node) -> Iterator[ir.Var]:
    if isinstance(node, ir.Assign):
        yield from (each.var for each in node.targets if isinstance(each, ir.Name))
    elif not isinstance(node, ir.Name | ir.IsUnset):
        yield from _variables_in(tuple(vars(node).values()))


def _variables_in(field: object) -> Iterator[ir.Var]:
    if isinstance(field, ir.Var):
        yield field
    elif type(field) is tuple:
        for item in field:
            yield from _variables_in(item)
