"""Sorts calls into builtins, services and the rest, and gives each its simplest form."""

from dataclasses import replace
from itertools import islice
from typing import Any

from slop_runtime.spec.builtins import BUILTINS, method_row
from slopc import ir
from slopc.passes import signatures
from slopc.passes.purity import is_plain

MAX_REPEATED = 12
_CLASSIFIED = (ir.Call, ir.MethodCall, ir.Compare, ir.Unary, ir.Assign)
"""The kinds that `classify` has a case for."""


def classify_calls(root: ir.Function) -> ir.Function:
    def rewrite(node: ir.Node) -> Any:
        if not ir.holds(node, *_CLASSIFIED):
            return node
        node = ir.map_children(node, rewrite)
        return classify(node) if type(node) in _CLASSIFIED else node

    classified: ir.Function = rewrite(root)
    return classified


def classify(node: ir.Node) -> Any:
    match node:
        case ir.Call(callee=ir.BuiltinRef(name=name)):
            row, count = BUILTINS[name], len(node.args)
            if row.yields and not signatures.fits(row.function, count, node.kwargs):
                return replace(node, callee=ir.HostName(node.callee.span, name))
            return _interpolate(ir.BuiltinCall(node.span, name, node.args, node.kwargs))
        case ir.MethodCall(receiver=ir.HostName(name=service), name=method) | ir.Call(
            callee=ir.Field(base=ir.HostName(name=service), name=method)
        ):
            return ir.ServiceCall(node.span, service, method, node.args, node.kwargs)
        case ir.MethodCall(optional=True):
            return _unless_none(node)
        case ir.MethodCall() if found := method_row(node.name):
            args = (node.receiver, *node.args)
            call = ir.BuiltinCall(node.span, found.name, args, node.kwargs, node.name)
            return _interpolate(call)
        case ir.Compare(links=[*middle, _]) if not all(
            _is_repeatable(m) for _, m in middle
        ):
            return _link_by_link(node)
        case ir.Unary(operator="-", operand=ir.Const(value=int(n) | float(n))):
            return node if isinstance(n, bool) else ir.Const(node.span, -n)
        case ir.Assign(value=ir.Function() as function, targets=(ir.Name(var=var),)):
            return ir.Def(node.span, var, function)
    return node


def _is_repeatable(node: ir.Expr) -> bool:
    """Whether it is harmless, and short enough, to write out twice."""
    return len(
        list(islice(ir.walk(node), MAX_REPEATED + 1))
    ) <= MAX_REPEATED and is_plain(node)


def _link_by_link(chain: ir.Compare) -> ir.Expr:
    """`a < f() < b`, with `f` called once and `b` evaluated only if it is needed."""
    span, ((operator, operand), *rest) = chain.span, chain.links
    left, middle = (ir.Var(name, span, invented=True) for name in ("left", "middle"))
    first = ir.Compare(span, ir.Name(span, left), ((operator, ir.Name(span, middle)),))
    others = classify(ir.Compare(span, ir.Name(span, middle), tuple(rest)))
    both = ir.Logical(span, "and", (first, others))
    return ir.Steps(span, ((left, chain.first), (middle, operand)), both)


def _unless_none(call: ir.MethodCall) -> ir.Expr:
    span, receiver = call.span, call.receiver
    var = ir.Var("receiver", span, invented=True)
    read = receiver if _is_repeatable(receiver) else ir.Name(span, var)
    is_none = ir.Compare(span, ir.clone(read), (("==", ir.Const(span, None)),))
    called = classify(replace(call, receiver=read, optional=False))
    choice = ir.Conditional(span, is_none, ir.Const(span, None), called)
    return choice if read is receiver else ir.Steps(span, ((var, receiver),), choice)


def _interpolate(call: ir.BuiltinCall) -> ir.Expr:
    """`format("{} of {}", a, b)` as a template, where that means the same."""
    match call:
        case ir.BuiltinCall(
            name="format", args=(ir.Const(value=str(pattern)), *values), kwargs=()
        ):
            pieces = pattern.split("{}")
            other_braces = any(brace in piece for piece in pieces for brace in "{}")
            if len(pieces) == len(values) + 1 and not other_braces:
                if is_plain(*values[1:]):
                    parts: list[ir.Expr] = [ir.Const(call.span, pieces[0])]
                    for value, piece in zip(values, pieces[1:]):
                        parts += [value, ir.Const(call.span, piece)]
                    return ir.Template(call.span, tuple(parts))
    return call
