"""Turns `map`, `filter` and their kin into comprehensions."""

from functools import cache
from typing import Any, Literal

from slopc import ir
from slopc.passes.calls import classify
from slopc.passes.purity import is_plain, row_of


def build_comprehensions(root: ir.Function) -> ir.Function:
    defined = {node.var for node in ir.find([root], ir.Def)}

    @cache
    def may_be_own(method: str) -> bool:
        """`x.map(...)` could mean a function that the program keeps under that key."""
        nodes = list(ir.walk(root))
        return (
            any(field.name == method for field in ir.find([root], ir.Field))
            or any(key.value == method for key in ir.find([root], ir.Const))
            or (_computes_keys(nodes) and _keeps_functions(nodes, defined))
        )

    def rewrite(node: Any) -> Any:
        if not ir.holds(node, ir.BuiltinCall):
            return node
        node = ir.map_children(node, rewrite)
        if isinstance(node, ir.BuiltinCall) and row_of(node).comprehension:
            if len(node.args) == 2 and not node.kwargs:
                if node.method is None or not may_be_own(node.method):
                    return _stage(node, defined) or node
        return node

    rewritten: ir.Function = rewrite(root)
    return rewritten


def _computes_keys(nodes: list[ir.Node]) -> bool:
    keys: list[ir.Expr | None] = []
    for node in nodes:
        match node:
            case ir.Assign():
                keys += (t.index for t in node.targets if isinstance(t, ir.Index))
            case ir.MapLiteral():
                keys += (key for key, _ in node.entries)
            case ir.Comprehension():
                keys.append(node.key)
            case ir.BuiltinCall() if row_of(node).gives == "paired":
                return True
            case ir.BuiltinCall(args=(_,)) if row_of(node).comprehension == "map":
                return True
    return any(key and not isinstance(key, ir.Const) for key in keys)


def _keeps_functions(nodes: list[ir.Node], defined: set[ir.Var]) -> bool:
    """Whether a function is used in another way than being defined, called or called back."""
    used: set[ir.Node] = set()
    for node in nodes:
        match node:
            case ir.Def(function=value) | ir.Call(callee=value):
                used.add(value)
            case ir.BuiltinCall() if row_of(node).calls_back:
                used.update(node.args[1:], (value for _, value in node.kwargs))
    return any(
        isinstance(node, (ir.Function, ir.BuiltinRef))
        or (isinstance(node, ir.Name) and node.var in defined)
        for node in nodes[1:]
        if node not in used
    )


def _stage(call: ir.BuiltinCall, defined: set[ir.Var]) -> ir.Expr | None:
    source, callback = call.args
    opened = _open(callback, defined)
    if opened is None:
        return None
    item, body = opened
    span, stage = call.span, row_of(call).comprehension
    kind: Literal["list", "any", "all"] = "list"
    conditions: tuple[ir.Expr, ...] = ()
    if stage in ("filter", "reject"):
        conditions = (body if stage == "filter" else ir.Unary(span, "not", body),)
        body = ir.Name(span, item)
    elif stage != "map":
        if not is_plain(body):  # A generator cannot await.
            return None
        kind = "any" if stage == "any" else "all"
    clause = ir.Clause(span, (item,), source, conditions=conditions)
    return ir.Comprehension(span, kind, (clause,), None, body)


def _open(callback: ir.Expr, defined: set[ir.Var]) -> tuple[ir.Var, ir.Expr] | None:
    """A variable for the item, and what the callback makes of it."""
    match callback:
        case ir.Function(
            parameters=(ir.Parameter(var=var, default=None),),
            body=(ir.Return(value=body),),
        ) if body:
            return var, body
        case ir.Name(var=var) if var not in defined:
            return None
        case ir.Name() | ir.BuiltinRef() | ir.HostName() | ir.Field(base=ir.HostName()):
            span = callback.span
            item = ir.Var("item", span, invented=True)
            return item, classify(ir.Call(span, callback, (ir.Name(span, item),)))
    return None
