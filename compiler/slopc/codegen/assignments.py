"""Prints assignments."""

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.calls import builtin_call
from slopc.codegen.operators import insisted, stored, subscripted
from slopc.codegen.strings import interpolated, text_parts
from slopc.codegen.syntax import Expression, Statement
from slopc.codegen.writer import Writer
from slopc.facts.inference import types as t
from slopc.facts.native_builtins import spelling_of
from slopc.passes.purity import is_plain


def _is_variable(node: ir.Expr, var: ir.Var) -> bool:
    return isinstance(node, ir.Name) and node.var is var


def evaluated(w: Writer, value: ir.Expr) -> Statement:
    if isinstance(value, ir.BuiltinCall):
        return w.line(value, cst.Expr(builtin_call(w, value, discarded=True)))
    return w.line(value, cst.Expr(w.expression(value)))


def declaration(
    w: Writer, var: ir.Var, value: Expression | None = None
) -> cst.AnnAssign:
    w.frame.declared.add(var)
    annotation = w.records.annotation(w.declarations.annotation(var))
    return cst.AnnAssign(w.variable(var), cst.Annotation(annotation), value)


def is_undeclared(w: Writer, var: ir.Var) -> bool:
    own = w.scopes.home[var] is w.frame.scope
    return own and var not in w.frame.declared and var not in w.variables.introduced


def assignment(w: Writer, node: ir.Assign) -> list[Statement]:
    statements = _assignment(w, node)
    if node in w.guards.checked_integers:
        bits = w.build.method(w.expression(node.targets[0]), "bit_length")
        too_many = w.build.compare(bits, [(">", w.imports.op("MAX_INT_BITS"))])
        refuse = w.line(node.value, cst.Raise(w.helper("int_too_large")))
        statements.append(cst.If(too_many, cst.IndentedBlock([refuse])))
    return statements


def _assignment(w: Writer, node: ir.Assign) -> list[Statement]:
    if len(node.targets) > 1:
        return _unpacking(w, node)
    (target,) = node.targets
    if in_place := _in_place(w, node, target):
        return in_place
    if not isinstance(target, ir.Name):
        return _store(w, node, target)
    var, value = target.var, w.expression(node.value)
    if is_undeclared(w, var) and w.declarations.needs_annotation(var, node.value):
        return [w.line(node, declaration(w, var, value))]
    if w.declarations.narrows_wrongly(var, node.value):
        value = w.helper("unchecked", value)
    w.frame.declared.add(var)
    return [w.line(node, syntax.assign(w.variable(var), value))]


def _in_place(w: Writer, node: ir.Assign, target: ir.Target) -> list[Statement]:
    """`x += 1`, `text += more` and `xs.append(x)`, where they mean the same."""
    value = node.value
    if isinstance(target, ir.Name):
        if isinstance(value, ir.BuiltinCall) and value.args:
            spelling = spelling_of(value, w.natives)
            appends = spelling is not None and spelling.form == "statement"
            if (
                appends
                and _is_variable(value.args[0], target.var)
                and is_plain(value.args[1])
            ):
                return [evaluated(w, value)]
        if more_text := _more_text(w, node, target):
            return more_text
    if not node.updates or not isinstance(value, ir.Binary):
        return []
    operator = w.natives.operator(value)
    if operator is None:
        return []
    if isinstance(target, ir.Name):
        if not _is_variable(value.left, target.var):
            return []
        place: Expression = w.variable(target.var)
    elif w.natives.stores(target) and isinstance(value.left, (ir.Field, ir.Index)):
        if not w.natives.access(value.left):
            return []
        place = w.build.at(target.span, subscripted(w, target))
    else:
        return []
    return [w.line(node, syntax.updated(place, operator, insisted(w, value.right)))]


def _more_text(w: Writer, node: ir.Assign, target: ir.Name) -> list[Statement]:
    """Python grows text in place only for `+=`; an f-string would copy it each time."""
    parts, guarded = text_parts(w, node.value)
    parts = [p for p in parts if not (isinstance(p, ir.Const) and p.value == "")]
    if len(parts) > 1 and _is_variable(parts[0], target.var):
        if w.natives.holds(parts[0], t.STR):
            return _appended(w, node, interpolated(w, parts[1:]), guarded)
    return _if_text(w, node, target)


def _appended(
    w: Writer, node: ir.Assign, more: Expression, guarded: bool
) -> list[Statement]:
    (target,) = node.targets
    statements = [w.line(node, syntax.updated(w.expression(target), "+", more))]
    if guarded:
        size = w.python("len", w.expression(target))
        too_long = w.build.compare(size, [(">", syntax.dotted("rt.max_size"))])
        refuse = w.line(node.value, cst.Expr(w.on_run("too_large")))
        statements.append(cst.If(too_long, cst.IndentedBlock([refuse])))
    return statements


def _if_text(w: Writer, node: ir.Assign, target: ir.Name) -> list[Statement]:
    """What is probably text, but may be anything, grows in place once it is seen to be."""
    value, var = node.value, target.var
    addends = w.natives.added_to_likely_text(value, var)
    if not addends or value not in w.guards.sized or is_undeclared(w, var):
        return []
    before: list[Statement] = []
    if isinstance(value, ir.Binary) and len(addends) == 1:
        name = w.names.invent("more", w.frame.scope)
        before.append(
            w.line(node, syntax.assign(cst.Name(name), w.expression(value.right)))
        )
        more: Expression = cst.Name(name)
        if not w.natives.holds(value.right, t.STR):
            more = w.build.at(value.right.span, w.helper("text", more))
        whole = w.build.at(value.span, w.helper("add", w.variable(var), cst.Name(name)))
    else:
        more, whole = interpolated(w, addends), w.expression(value)
    kind = w.python("type", w.variable(var))
    otherwise = w.line(node, syntax.assign(w.variable(var), whole))
    choice = cst.If(
        w.build.compare(kind, [("is", w.imports.python("str"))]),
        cst.IndentedBlock(_appended(w, node, more, guarded=True)),
        cst.Else(cst.IndentedBlock([otherwise])),
    )
    return [*before, choice]


def _store(w: Writer, node: ir.Assign, target: ir.Field | ir.Index) -> list[Statement]:
    value = w.expression(node.value)
    if w.natives.stores(target) or _order_is_free(w, node.value, target):
        return [_stored(w, node, target, value)]
    # The helper would look at the target first, and the value must come first.
    name = w.names.invent("value", w.frame.scope)
    first = w.line(node, syntax.assign(cst.Name(name), value))
    return [first, _stored(w, node, target, cst.Name(name))]


def _order_is_free(w: Writer, value: ir.Expr, target: ir.Field | ir.Index) -> bool:
    parts = ir.children(target)
    steady = all(
        isinstance(part, ir.Const)
        or (
            isinstance(part, ir.Name)
            and not part.maybe_unset
            and part.var not in w.variables.updated_elsewhere
        )
        for part in parts
    )
    return steady or is_plain(value, *parts)


def _stored(
    w: Writer, node: ir.Assign, target: ir.Field | ir.Index, value: Expression
) -> Statement:
    if w.natives.stores(target):
        place = w.build.at(target.span, subscripted(w, target))
        return w.line(node, syntax.assign(place, value))
    return w.line(node, cst.Expr(stored(w, target, value)))


def _unpacking(w: Writer, node: ir.Assign) -> list[Statement]:
    before: list[Statement] = []
    after: list[Statement] = []
    names: list[Expression] = []
    items = node.value.items if isinstance(node.value, ir.ListLiteral) else ()
    if len(items) == len(node.targets):
        value = syntax.bare_tuple(w.expressions(items))
    else:
        count = syntax.constant(len(node.targets))
        value = w.helper("unpack", w.expression(node.value), count)
    for target in node.targets:
        if isinstance(target, ir.Name):
            if is_undeclared(w, target.var):
                before.append(syntax.line(declaration(w, target.var)))
            names.append(w.variable(target.var))
        elif w.natives.stores(target) and not after:
            names.append(w.build.at(target.span, subscripted(w, target)))
        else:
            name = w.names.invent("value", w.frame.scope)
            names.append(cst.Name(name))
            after.append(_stored(w, node, target, cst.Name(name)))
    return [
        *before,
        w.line(node, syntax.assign(syntax.bare_tuple(names), value)),
        *after,
    ]
