"""Prints what a loop runs over, with its guard, and comprehensions."""

from dataclasses import replace

import libcst as cst

from slop_runtime.spec.builtins import Gives
from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.operators import condition
from slopc.codegen.strings import as_key
from slopc.codegen.syntax import Expression
from slopc.codegen.writer import Writer
from slopc.facts.inference import types as t
from slopc.passes.purity import row_of
from slopc.passes.variables import mentioned_in

Loop = ir.For | ir.Clause
Keywords = list[tuple[str, Expression]]


def loop_targets(w: Writer, loop: Loop) -> Expression:
    names = [w.build.at(loop.span, w.variable(var)) for var in loop.targets]
    targets: Expression = syntax.bare_tuple(names)
    return targets


def guarded_items(
    w: Writer, loop: Loop, guard: str, modifiers: Keywords | None = None
) -> Expression:
    """The loop's items, under `rt.<guard>`."""
    source, numbered = loop.source, loop.indexed
    start: list[ir.Expr] = []
    if len(loop.targets) == 2 and not numbered:
        match _builtin(w, source):
            case "numbered", [inner, *rest] if len(rest) < 2:
                if all(isinstance(n, ir.Const) and type(n.value) is int for n in rest):
                    source, numbered, start = inner, True, rest
    if guard == "paced" or not numbered:
        items = loop_items(w, loop)
    else:
        items = _source(w, source)
    if guard == "compress":
        compress = w.imports.of("itertools", guard)
        charged = w.build.call(compress, [items, syntax.dotted("rt.fuel")])
    else:
        charged = w.on_run(guard, items, kwargs=modifiers or ())
    w.build.at(loop.span, charged)
    if guard == "paced" or not numbered:
        return charged
    return w.python("enumerate", charged, *w.expressions(start))


def loop_items(w: Writer, loop: Loop) -> Expression:
    """The loop's items. Where it has several targets, each item is a row for them."""
    source, width = loop.source, len(loop.targets)
    if width == 1:
        return _source(w, source)
    if loop.indexed:
        numbered = w.build.call(w.imports.slop("enumerate"), [w.expression(source)])
        return w.build.at(source.span, numbered)
    match _builtin(w, source):
        case "entries", [mapping] if width == 2 and w.natives.holds(mapping, t.MAP):
            return w.build.method(w.expression(mapping), "items")
        case "zipped", lists if len(lists) == width:
            if all(w.natives.holds(each, t.LIST) for each in lists):
                return w.python("zip", *w.expressions(lists))
            return w.expression(source)
        case "entries" | "numbered", _ if width == 2:
            return w.expression(source)
    row = cst.Name(w.names.shared("row"))
    rows = w.build.at(source.span, w.helper("snapshot", w.expression(source)))
    checked = w.helper("unpack", row.deep_clone(), syntax.constant(width))
    each = cst.ListComp(w.build.at(loop.span, checked), cst.CompFor(row, rows))
    return each


def _builtin(w: Writer, node: ir.Expr) -> tuple[Gives | None, list[ir.Expr]]:
    """What a plain call of a builtin gives, and its arguments."""
    if isinstance(node, ir.BuiltinCall) and not node.kwargs:
        if node not in w.facts.dynamic_methods:
            return row_of(node).gives, list(node.args)
    return None, []


def _source(w: Writer, node: ir.Expr) -> Expression:
    """A range that is only looped over is never built."""
    match _builtin(w, node):
        case "listed", [inner] if _builtin(w, inner)[0] == "range":
            return _source(w, inner)
        case "range", ends if 1 <= len(ends) <= 3:
            native = all(w.natives.holds(end, t.INT) for end in ends)
            given = w.expressions(ends)
            made = (
                w.python("range", *given) if native else w.helper("lazy_range", *given)
            )
            return w.build.at(node.span, made)
        case "keys", [mapping] if w.natives.holds(mapping, t.MAP):
            return w.expression(mapping)
    return w.expression(node)


def comprehension(w: Writer, node: ir.Comprehension) -> Expression:
    inner = _fusable_filter(w, node)
    if inner is None:
        return guarded_comprehension(
            w, node, node.clauses, w.guards.hot.get(node, "bounded")
        )
    (clause,) = inner.clauses
    w.names.alias(clause.targets[0], node.clauses[0].targets[0])
    guard = w.guards.hot.get(inner, "bounded")
    fused = guarded_comprehension(w, node, (replace(clause),), guard)
    return w.on_run("charged", w.build.at(inner.span, fused))


def _fusable_filter(w: Writer, node: ir.Comprehension) -> ir.Comprehension | None:
    """The filter before a map, if running both in one pass changes nothing."""
    match node:
        case ir.Comprehension(
            kind="list",
            clauses=[
                ir.Clause(
                    targets=[outer],
                    conditions=[],
                    source=ir.Comprehension(
                        kind="list",
                        clauses=[ir.Clause(targets=[item], conditions=conditions)],
                        element=ir.Name(var=kept),
                    ) as inner,
                )
            ],
        ) if (
            kept is item and w.facts.typed
        ):
            can_fail = w.natives.can_fail
            used = (w.names[v] for v in mentioned_in(conditions) if v is not item)
            if not any(map(can_fail, (*conditions, node.element))):
                return inner if w.names[outer] not in used else None
    return None


def guarded_comprehension(
    w: Writer, node: ir.Comprehension, clauses: tuple[ir.Clause, ...], guard: str
) -> Expression:
    build, loops = w.build, []
    for clause in clauses:
        items = guarded_items(w, clause, guard)
        tests = [build.operand(condition(w, c), syntax.OR) for c in clause.conditions]
        loops.append((loop_targets(w, clause), items, list(map(cst.CompIf, tests))))
    nested = None
    for targets, items, filters in reversed(loops):
        nested = cst.CompFor(targets, items, filters, nested)  # type: ignore[arg-type]
    assert nested is not None
    if node.key is not None:
        key = build.operand(as_key(w, node.key), syntax.OR)
        return cst.DictComp(key, w.expression(node.element), nested)
    element = w.expression(node.element)
    if node.kind == "any" or node.kind == "all":
        lazily = cst.GeneratorExp(element, nested, lpar=(), rpar=())
        return w.python(node.kind, lazily)
    if node.kind == "list":
        return cst.ListComp(element, nested)
    if w.natives.holds(node.element, t.STR):
        return cst.SetComp(element, nested)
    return w.helper("set_of", build.at(node.span, cst.ListComp(element, nested)))
