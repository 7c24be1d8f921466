"""Prints calls. Each `await` marks a call that may reach a model or a service."""

from dataclasses import replace
from types import NoneType

import libcst as cst

from slop_runtime.spec.builtins import BUILTINS
from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.iteration import guarded_comprehension
from slopc.codegen.operators import insisted
from slopc.codegen.strings import as_key, as_text
from slopc.codegen.syntax import Expression
from slopc.codegen.writer import Writer
from slopc.facts.inference import types as t
from slopc.facts.inference.declared import result_hint
from slopc.facts.native_builtins import Spelling, spelling_of
from slopc.passes import signatures
from slopc.passes.purity import row_of

Arguments = tuple[list[Expression], list[tuple[str, Expression]]]
_TAKE_KEYS = ("sorted", "len", "set")
"""These do with a map what they do with a list of its keys."""


def _arguments(w: Writer, args: tuple[ir.Expr, ...], kwargs: ir.Keywords) -> Arguments:
    return w.expressions(args), w.keywords(kwargs)


def _awaiting(w: Writer, node: ir.Expr, call: Expression) -> Expression:
    if not w.effects.awaits(node):
        return call
    return w.build.awaited(w.build.at(node.span, call))


def _dynamic(
    w: Writer, node: ir.Expr, how: str, first: list[Expression], arguments: Arguments
) -> Expression:
    args, kwargs = arguments
    awaits = w.effects.awaits(node)
    callee = syntax.dotted(f"rt.{how}") if awaits else w.imports.op(how)
    return _awaiting(w, node, w.build.call(callee, first + args, kwargs))


def call(w: Writer, node: ir.Call) -> Expression:
    if function := w.effects.direct.get(node):
        return _awaiting(w, node, _direct_call(w, node, function))
    callee = w.expression(node.callee)
    arguments = _arguments(w, node.args, node.kwargs)
    if isinstance(node.callee, ir.HostName) or _is_plain_call(w, node):
        return _awaiting(w, node, w.build.call(callee, *arguments))
    return _dynamic(w, node, "call", [callee], arguments)


def _is_plain_call(w: Writer, node: ir.Call) -> bool:
    """Whether each function that it may call takes these arguments, and awaits alike."""
    targets = w.facts.targets(node)
    functions = targets.functions
    return (
        isinstance(node.callee, (ir.Name, ir.Call))
        and w.natives.holds(node.callee, t.FUNCTION)
        and not node.kwargs
        and not targets.builtins
        and all(signatures.bind(f, len(node.args), ()) is not None for f in functions)
        and len({f in w.effects.asynchronous for f in functions}) == 1
    )


def _direct_call(w: Writer, node: ir.Call, function: ir.Function) -> Expression:
    assert isinstance(node.callee, ir.Name)
    args, kwargs = _arguments(w, node.args, node.kwargs)
    python_names = {p.var.name: w.names[p.var] for p in function.parameters}
    kwargs = [(python_names[name], value) for name, value in kwargs]
    if function in w.guards.passes_depth:
        recurses = node not in w.guards.enters_recursion
        args.insert(
            0, syntax.dotted(w.names.shared("depth") if recurses else "rt.depth")
        )
    if function in w.scopes.takes_run:
        args.insert(0, cst.Name("rt"))
    return w.build.call(w.variable(node.callee.var), args, kwargs)


def method_call(w: Writer, node: ir.MethodCall) -> Expression:
    first = [w.expression(node.receiver), syntax.string(node.name)]
    return _dynamic(
        w, node, "call_method", first, _arguments(w, node.args, node.kwargs)
    )


def builtin_value(w: Writer, node: ir.BuiltinRef) -> Expression:
    if node.unless_global:
        supplied = syntax.dotted("rt.globals")
        return w.build.method(supplied, "or_builtin", syntax.string(node.name))
    return w.imports.slop(BUILTINS[node.name].function.__name__)


def builtin_call(
    w: Writer, node: ir.BuiltinCall, discarded: bool = False
) -> Expression:
    row, spelling = row_of(node), spelling_of(node, w.natives)
    if spelling is not None and (discarded or spelling.form != "statement"):
        return _natively(w, node, spelling)
    name = row.function.__name__
    args = [w.argument(arg, f"{name}_callback") for arg in node.args]
    kwargs = [
        (word, w.argument(value, f"{name}_{word}")) for word, value in node.kwargs
    ]
    if node in w.facts.dynamic_methods:
        first = [args[0], syntax.string(node.method or name)]
        return _dynamic(w, node, "call_method", first, (args[1:], kwargs))
    fits = signatures.fits(row.function, len(args), node.kwargs)
    if not fits or (not discarded and result_hint(row.function) is NoneType):
        return _dynamic(w, node, "call", [w.imports.slop(name)], (args, kwargs))
    twin = w.effects.awaits(node) and not row.awaited
    callee = w.imports.slop(f"awaiting.{name}" if twin else name)
    return _awaiting(w, node, w.build.call(callee, args, kwargs))


def _natively(w: Writer, node: ir.BuiltinCall, spelling: Spelling) -> Expression:
    if not spelling.args:
        return w.python(spelling.name)
    build, (first, *rest) = w.build, spelling.args
    if spelling.form == "text":
        return as_text(w, first)
    if spelling.name in _TAKE_KEYS and isinstance(first, ir.BuiltinCall):
        inner = spelling_of(first, w.natives)
        if inner and (inner.form, inner.name) == ("view", "keys"):
            (first,) = inner.args
    if _is_answered_early(w, spelling):
        assert isinstance(first, ir.Comprehension)
        lazy = replace(first, kind="any" if spelling.name == "any" else "all")
        return guarded_comprehension(w, lazy, lazy.clauses, "charged")
    value = insisted(w, first) if spelling.form == "statement" else w.expression(first)
    if spelling.form == "join":
        return build.method(syntax.string(spelling.name), "join", value)
    order = [("reverse", w.expression(spelling.reverse))] if spelling.reverse else []
    if node in w.guards.keyed:
        return _with_callback(w, node, spelling, value, order)
    keyed = bool(rest) and w.natives.holds(first, t.MAP) and spelling.form != "function"
    others = [as_key(w, rest[0])] if keyed else []
    others += w.expressions(rest[len(others) :])
    match spelling.form:
        case "function":
            return build.call(w.imports.python(spelling.name), [value, *others], order)
        case "math":
            return build.call(w.imports.of("math", spelling.name), [value])
        case "slice":
            start, *stop = (build.operand(end, syntax.OR) for end in others)
            return build.subscript(value, cst.Slice(start, stop[0] if stop else None))
        case "entry":
            return build.subscript(value, others[0])
        case "prefix":
            return build.subscript(
                value, cst.Slice(None, build.operand(others[0], syntax.OR))
            )
        case "contains":
            return build.compare(others[0], [("in", value)])
        case "is_none":
            return build.compare(value, [("is", cst.Name("None"))])
        case "view":
            view = build.method(value, "values") if spelling.name == "values" else value
            return w.python("list", view)
    return build.method(value, spelling.name, *others)


def _is_answered_early(w: Writer, spelling: Spelling) -> bool:
    """`any([...])` needs no list if its other elements do nothing but use up rounds."""
    match spelling.name, spelling.args[0]:
        case "any" | "all", ir.Comprehension(clauses=(clause,), element=element):
            parts = (*clause.conditions, element)
            is_list = w.facts.type_of(clause.source).only(t.LIST)
            is_named = isinstance(clause.source, (ir.Name, ir.Field, ir.Index))
            is_plain = is_list and is_named and len(clause.targets) == 1
            return is_plain and not any(map(w.natives.can_fail, parts))
    return False


def _with_callback(
    w: Writer,
    node: ir.BuiltinCall,
    spelling: Spelling,
    source: Expression,
    order: list[tuple[str, Expression]],
) -> Expression:
    items = w.build.at(node.span, w.on_run(w.guards.keyed[node], source))
    callback = w.expression(spelling.args[1])
    if spelling.form == "keyed":
        key = [("key", callback), *order]
        return w.build.call(w.imports.python(spelling.name), [items], key)
    assert isinstance(callback, cst.Lambda)
    each = cst.CompFor(callback.params.params[0].name, items)
    return w.python(spelling.name, cst.GeneratorExp(callback.body, each, (), ()))


def service_call(w: Writer, node: ir.ServiceCall) -> Expression:
    own = signatures.own_method(node)
    if own is not None and signatures.fits(own, len(node.args) + 1, node.kwargs):
        method = "call_named" if _names_a_service(w, node) else node.method
        callee = syntax.dotted(f"rt.{node.service}.{method}")
    else:
        callee = syntax.dotted("rt.services")
        for name in (node.service, node.method):
            if syntax.is_identifier(name) and not name.startswith("_"):
                callee = w.build.attribute(callee, name)
            else:
                callee = w.build.subscript(callee, syntax.string(name))
    return _awaiting(
        w, node, w.build.call(callee, *_arguments(w, node.args, node.kwargs))
    )


def _names_a_service(w: Writer, node: ir.ServiceCall) -> bool:
    """A `tools.call` whose name is computed must not reach every service of the host."""
    if node.service != "tools":
        return False
    alias = node.args[0] if node.args else dict(node.kwargs)["alias"]
    return any("." in name for name in w.facts.texts(alias) or ())


def runtime_call(w: Writer, node: ir.RuntimeCall) -> Expression:
    if isinstance(node.callee, ir.RuntimeName):
        callee = w.imports.runtime(node.callee)
    else:
        callee = w.expression(node.callee)
    return _awaiting(
        w, node, w.build.call(callee, *_arguments(w, node.args, node.kwargs))
    )


def pause(w: Writer, node: ir.Pause) -> Expression:
    reason = [w.expression(node.reason)] if node.reason else []
    marks = [("schema", w.expression(node.schema))] if node.schema else []
    if node in w.yes_or_no:
        marks.append(("yes_or_no", syntax.constant(True)))
    return _awaiting(w, node, w.build.call(syntax.dotted("rt.pause"), reason, marks))
