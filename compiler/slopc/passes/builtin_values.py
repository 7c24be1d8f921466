"""Decides where a builtin's name gives way to a global of the host's.

It does wherever it is read as a value. It does not where it is called, or is on its way
to being called: as a callback, or through a variable or parameter that is called.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from slop_runtime.spec.builtins import BUILTINS, Builtin
from slopc import ir
from slopc.passes import signatures
from slopc.passes.purity import row_of


def yield_to_globals(root: ir.Function) -> ir.Function:
    if not any(map(_is_name_of_ours, ir.find([root], ir.BuiltinRef, ir.HostName))):
        return root
    nodes = list(ir.walk(root))
    kept = _called(nodes)
    for node in nodes:
        kept.update(ir.walk(*_schemas_given(node)))

    def rewrite(node: ir.Node) -> Any:
        match node:
            case ir.BuiltinRef(name=name) if BUILTINS[name].yields:
                return ir.HostName(node.span, name)
            case ir.BuiltinRef() if node not in kept:
                return replace(node, unless_global=True)
            case ir.HostName(name=name) if _is_name_of_ours(node) and node in kept:
                return ir.Const(node.span, name)
        return ir.map_children(node, rewrite)

    rewritten: ir.Function = rewrite(root)
    return rewritten


def _is_name_of_ours(node: ir.Node) -> bool:
    is_type_word = isinstance(node, ir.HostName) and node.default == node.name
    return is_type_word or isinstance(node, ir.BuiltinRef)


def _called(nodes: list[ir.Node]) -> set[ir.Node]:
    """The expressions whose value the program goes on to call."""
    functions = {n.var: n.function for n in nodes if isinstance(n, ir.Def)}
    values: defaultdict[ir.Var, list[ir.Expr]] = defaultdict(list)
    pending: list[ir.Expr] = []
    for node in nodes:
        match node:
            case ir.Assign(targets=(ir.Name(var=var),)):
                values[var].append(node.value)
            case ir.Parameter(default=default) if default:
                values[node.var].append(default)
            case ir.BuiltinCall() if row_of(node).calls_back:
                pending += _callbacks(row_of(node), node)
            case ir.Call(callee=callee):
                pending.append(callee)
                if isinstance(callee, ir.Name) and callee.var in functions:
                    named = dict(node.kwargs)
                    bound = signatures.bind(
                        functions[callee.var], len(node.args), list(named)
                    )
                    for each, value in zip(bound or (), [*node.args, *named.values()]):
                        values[each.var].append(value)
    called: set[ir.Node] = set()
    while pending:
        called.add(value := pending.pop())
        match value:
            case ir.Name():
                pending += values.pop(value.var, ())
            case ir.Conditional():
                pending += (value.then, value.otherwise)
            case ir.Logical():
                pending += value.operands
    return called


def _callbacks(row: Builtin, call: ir.BuiltinCall) -> Iterator[ir.Expr]:
    """The arguments that stand where the builtin takes its function."""
    code, args, named = row.function.__code__, call.args, dict(call.kwargs)
    places = [2] if row.calls == "pairs" else [1]
    if row.calls == "candidates":
        # `max(words, len)` has a key, and `min(n, count)` a second number.
        yield from named.values()
        if len(args) == 2 and not named and _may_be_key(args[1]):
            yield args[1]
        return
    if row.calls == "fold" or row.gives == "total":
        # Their function may come before or after a starting value.
        rest = [*args[1:], *named.values()]
        is_written = any(isinstance(arg, ir.Function) for arg in rest)
        places = [] if is_written else [1, 2]
    for place in places:
        if place < len(args):
            yield args[place]
        elif code.co_varnames[place] in named:
            yield named[code.co_varnames[place]]


def _may_be_key(value: ir.Expr) -> bool:
    if not isinstance(value, ir.BuiltinRef):
        return False
    row = BUILTINS[value.name]
    return row.function.__code__.co_argcount == 1 or row.gives == "total"


def _schemas_given(node: ir.Node) -> list[ir.Expr]:
    """In a schema, `int` and `list` name types."""
    if isinstance(node, ir.ServiceCall):
        return list(filter(None, [signatures.schema_of(node)]))
    if isinstance(node, ir.BuiltinCall) and row_of(node).category == "Schemas":
        return list(node.args[:1])
    return []
