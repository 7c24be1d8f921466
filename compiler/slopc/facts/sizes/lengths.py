"""The length of a collection that an expression makes, from those of its parts."""

from math import inf
from typing import TYPE_CHECKING

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.sizes.intervals import distance
from slopc.passes.purity import row_of

if TYPE_CHECKING:
    from slopc.facts.sizes.bounds import Sizes

_MAKING = (
    ir.Const,
    ir.ListLiteral,
    ir.SetLiteral,
    ir.MapLiteral,
    ir.Comprehension,
    ir.Slice,
    ir.Binary,
)
_CAPS_ON_LENGTH = ("max", "max_length", "max_items")


def stated(shape: ir.ListShape | ir.ScalarShape) -> float:
    """The most elements or characters that a schema allows."""
    caps = (n for name, n in shape.constraints if name in _CAPS_ON_LENGTH)
    return max((cap for cap in caps if isinstance(cap, int)), default=inf)


def multiplied(a: float, b: float) -> float:
    return a and b and a * b


def parts(total: float, size: float) -> float:
    """Into how many parts of `size` a total divides, a smaller last one included."""
    return inf if total == inf else -(-max(total, 0) // size)


def makes_new(sizes: "Sizes", node: ir.Node) -> bool:
    """Whether nothing else can have got hold of the value yet."""
    if isinstance(node, ir.BuiltinCall) and row_of(node).length:
        return sizes.is_builtin(node)
    return isinstance(node, _MAKING)


def of_new(sizes: "Sizes", node: ir.Expr) -> float:
    match node:
        case ir.Const(value=value):
            return len(value) if isinstance(value, str) else 0
        case ir.ListLiteral(items=items) | ir.SetLiteral(items=items):
            return len(items)
        case ir.MapLiteral():
            return len(node.entries)
        case ir.Comprehension():
            elements: float = 1
            for clause in node.clauses:
                elements = multiplied(elements, sizes.rounds(clause))
            return elements
        case ir.Slice(step=None):
            return _of_slice(sizes, node.base, node.start, node.stop)
        case ir.Slice():
            return sizes.length(node.base)
        case ir.Binary(operator="+") if sizes.type_of(node.left).only(t.LIST):
            return sizes.length(node.left) + sizes.length(node.right)
        case ir.Binary(operator="*"):
            return multiplied(sizes.length(node.left), max(sizes.most(node.right), 0))
        case ir.BuiltinCall():
            return _of_builtin(sizes, node)
    return inf


def _of_slice(
    sizes: "Sizes", base: ir.Expr, start: ir.Expr | None, stop: ir.Expr | None
) -> float:
    length = sizes.length(base)
    first = sizes.least(start) if start and sizes.type_of(start).only(t.INT) else -inf
    if stop is not None and sizes.type_of(stop).only(t.INT) and sizes.least(stop) >= 0:
        length = min(length, sizes.most(stop))
    if first >= 0:
        length = max(length - first, 0)
    elif start is not None and sizes.most(start) < 0:
        length = min(length, -first)
    return min(length, distance(sizes, start, stop)) if start and stop else length


def _of_builtin(sizes: "Sizes", call: ir.BuiltinCall) -> float:
    length, args = sizes.length, positional(call)
    rule = row_of(call).length
    if rule == "first":
        return length(args[0]) if args else 0 if not call.kwargs else inf
    if rule == "all":
        return sum(map(length, all_arguments(call)))
    match rule, args:
        case "range", [_, *_] if len(args) == len(all_arguments(call)) <= 3:
            return _of_range(sizes, *args)
        case "within_count" | "less_count" | "chunks" | "windows", [items, count]:
            return _of_counted(sizes, rule, items, count)
        case "slice", [items, start, *end]:
            return _of_slice(sizes, items, start, end[0] if end else None)
        case "shortest", [_, *_]:
            return min(map(length, args[:2] if row_of(call).calls_back else args))
        case "two", _:
            return 2
        case "pieces", [ir.Const(value=str(text)), *rest]:
            match rest:
                case [ir.Const(value=str(separator))] if separator:
                    return text.count(separator) + 1
            return len(text) + 1
        case "count", [_, count]:
            return max(sizes.most(count), 0)
        case "answers", [items, ir.Function() as function]:
            results = sizes.facts.tree.results[function]
            return multiplied(length(items), max([1, *map(length, results)]))
    return inf


def _of_counted(sizes: "Sizes", rule: str, items: ir.Expr, count: ir.Expr) -> float:
    """The list and the count may come in either order."""
    if sizes.type_of(items).only(t.INT) or sizes.most(items) < inf:
        items, count = count, items
    length = sizes.length(items)
    if sizes.type_of(items).may(t.INT) and not sizes.type_of(count).only(t.NUMBER):
        length = max(length, sizes.length(count))
    if rule == "within_count":
        return min(length, max(sizes.most(count), 0))
    if rule == "chunks":
        return parts(length, max(sizes.least(count), 1))
    dropped = sizes.least(count) - (rule == "windows")
    return max(length - max(dropped, 0), 0)


def _of_range(sizes: "Sizes", *args: ir.Expr) -> float:
    if len(args) == 1:
        return max(sizes.most(args[0]), 0)
    start, stop, *step = args
    upwards = min(sizes.most(stop) - sizes.least(start), distance(sizes, start, stop))
    if not step or sizes.least(step[0]) > 0:
        return parts(upwards, sizes.least(step[0]) if step else 1)
    downwards = sizes.most(start) - sizes.least(stop)
    if sizes.most(step[0]) < 0:
        return parts(downwards, -sizes.most(step[0]))
    return max(upwards, downwards, 0)


def callback_calls(sizes: "Sizes", call: ir.BuiltinCall) -> float:
    """How often a builtin may call the function that it is given."""
    args = positional(call)
    if not args:
        return inf
    count, calls = sizes.length(args[0]), row_of(call).calls
    if calls == "candidates" and len(args) > 1:
        count = len(args) if call.kwargs or len(args) > 2 else count
    elif calls == "pairs" and len(args) > 1:
        count = min(count, sizes.length(args[1]))
    elif calls == "order" and count < inf:
        targets = sizes.facts.targets(call)
        if targets.builtins or any(len(f.parameters) > 1 for f in targets.functions):
            count *= max(int(count - 1).bit_length(), 1)
    return count if sizes.is_builtin(call) else max(count, 1)


def all_arguments(call: ir.BuiltinCall) -> list[ir.Expr]:
    return [*call.args, *(value for _, value in call.kwargs)]


def positional(call: ir.BuiltinCall) -> list[ir.Expr]:
    """The arguments, with the named ones that could have been written next."""
    args, named = list(call.args), dict(call.kwargs)
    if named:
        code = row_of(call).function.__code__
        for name in code.co_varnames[len(args) : code.co_argcount]:
            if name not in named:
                break
            args.append(named[name])
    return args
