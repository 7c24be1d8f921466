"""Lowers lookups, calls and pipes."""

from collections.abc import Callable

from slop_runtime.spec.builtins import dotted_row
from slop_runtime.values.functions import required_parameters
from slopc import ir
from slopc.slop import expressions, hyphenated_keys, schemas
from slopc.slop.agent_uses import run_call
from slopc.slop.scopes import RUN, Mention, Namespace, Scope
from slopc.slop.strings import plain_text
from slopc.slop.syntax import Syntax, Token
from slopc.source.diagnostics import fail

_SCHEMA_SECOND = {"llm.call", "llm.extract", "llm.synthesize", "validate.schema"}

Lowering = Callable[[Syntax, Scope], ir.Expr]
Special = dict[int | str, Lowering]
"""The arguments of a call that are not plain expressions, by position or name."""


def lower_pipe(node: Syntax, scope: Scope) -> ir.Expr:
    first, *stages = node.children
    value = expressions.lower(first, scope)
    for stage in stages:
        head, *trailers = stage.children
        if not trailers or trailers[-1].kind != "call":
            trailers.append(Syntax("call", [stage.token], stage.last))
        for trailer in trailers[:-1]:
            if trailer.kind in ("call", "optional"):
                message = "a pipe stage is one function, with or without arguments"
                hint = "to look into a pipe's result, put the pipe in parentheses"
                fail("S201", message, trailer.span, hint)
        value = _chain(head, trailers, scope, value, may_subtract=False)
    return value


def lower_postfix(node: Syntax, scope: Scope, may_subtract: bool = True) -> ir.Expr:
    """Without `may_subtract`, as on the left of `=`, a hyphenated field is a key."""
    if schemas.is_written_as_schema(node, scope):
        return schemas.lower(node, scope)
    return _chain(node.children[0], node.children[1:], scope, None, may_subtract)


def _chain(
    head: Syntax,
    trailers: list[Syntax],
    scope: Scope,
    piped: ir.Expr | None,
    may_subtract: bool,
) -> ir.Expr:
    """`head` and its trailers. `piped` becomes the first argument of the last one."""
    value, position = _start(head, trailers, scope)
    if piped and isinstance(value, ir.Pause) and position == len(trailers):
        hint = "give it its reason in parentheses"
        fail("S301", "`pause` cannot be a stage of a pipe", head.span, hint)
    while position < len(trailers):
        trailer = trailers[position]
        is_method = _is_method_call(trailers, position)
        position += 2 if is_method else 1
        leading = [piped] if piped and position == len(trailers) else []
        if is_method:
            value = _method_call(value, trailer, trailers[position - 1], leading, scope)
        elif trailer.kind == "call":
            value = _call(value, trailer, leading, scope)
        else:
            if (
                may_subtract
                and trailer.kind == "field"
                and "-" in trailer.children[1].text
            ):
                hyphenated_keys.judge(trailer, trailers[position : position + 3], scope)
            value = _lookup(value, trailer, scope)
    return value


def _is_method_call(trailers: list[Syntax], position: int) -> bool:
    return [each.kind for each in trailers[position : position + 2]] == [
        "field",
        "call",
    ]


def _start(head: Syntax, trailers: list[Syntax], scope: Scope) -> tuple[ir.Expr, int]:
    """The value that a chain starts from, and how many trailers went into it."""
    name, first = head.word, trailers[0]
    if name is None:
        return expressions.lower(head, scope), 0
    if name == "pause" and first.kind == "call" and scope.find(name) is None:
        return _pause(head, first, scope), 1
    found = scope.meaning(name, head.span)
    if isinstance(found, ir.Var) and first.kind == "field":
        if first.children[1].text == RUN:
            found = scope.notes.named_after.get(found, found)
            scope.notes.mentions[head.span] = Mention(name, found, scope)
    if isinstance(found, Namespace) and first.kind == "field":
        member = first.children[1]
        if not found.has(member.text) and scope.is_declared(name):
            return ir.HostName(head.span, name), 0
        if member.text not in found.members and _note_subtraction(member, scope):
            return found.as_map(head.span), 0
        return found.member(member), 1
    if found is None and scope.is_declared(name) and first.kind == "field":
        return ir.HostName(head.span, name), 0
    is_free = found is None and scope.find(name.partition("-")[0]) is None
    if is_free and _is_method_call(trailers, 0):
        return ir.HostName(head.span, name), 0
    if found is None and len(trailers) == 1 and first.kind == "field":
        if function := _dotted_builtin(head.token, first.children[1]):
            return function, 1
    if first.kind == "call" and name == "error" and found in scope.notes.caught_errors:
        while found in scope.notes.caught_errors and scope.parent is not None:
            scope = scope.parent
            found = scope.find(name)
    return expressions.lower(head, scope), 0


def _pause(head: Syntax, call: Syntax, scope: Scope) -> ir.Pause:
    for place, part in enumerate(call.parts):
        if part.children[0].text != "schema" if part.kind == "named" else place:
            message = "`pause` takes one reason, without a name, and then `schema:`"
            fail("S201", message, part.span, 'as in `pause("Pay?", schema: bool)`')
    args, kwargs = lower_arguments(call, scope, [], {"schema": schema_argument})
    span = head.span.through(call.span)
    return ir.Pause(span, args[0] if args else None, dict(kwargs).get("schema"))


def _dotted_builtin(namespace: Token, member: Token) -> ir.Expr | None:
    """`json.parse` as a value: a lambda that calls it, so a host's `json` still wins."""
    row = dotted_row(namespace.text, member.text)
    if row is None:
        return None
    span = member.span
    count = required_parameters(row.function) or 0
    names = [ir.Var("value", span, invented=True) for _ in range(count)]
    receiver = ir.HostName(namespace.span, namespace.text)
    args = tuple(ir.Name(span, var) for var in names)
    call = ir.MethodCall(span, receiver, member.text, args, (), False)
    parameters = tuple(ir.Parameter(span, var) for var in names)
    return ir.Function(span, None, parameters, (ir.Return(span, call, implicit=True),))


def _note_subtraction(word: Token, scope: Scope) -> bool:
    if "-" in word.text:
        scope.notes.subtractions.add(word.start)
    return "-" in word.text


def _lookup(base: ir.Expr, trailer: Syntax, scope: Scope) -> ir.Expr:
    mark, *inner = trailer.children
    optional = mark.text.startswith("?")
    if trailer.kind == "field":
        return ir.Field(inner[0].span, base, inner[0].text, optional)
    if trailer.kind == "index":
        return ir.Index(
            trailer.span, base, expressions.lower(inner[0], scope), optional
        )
    if trailer.kind == "slice":
        bounds = [part and expressions.lower(part, scope) for part in inner]
        return ir.Slice(trailer.span, base, *bounds)
    hint = "for a lookup that may find nothing, write `?.` or `?[` without a space"
    fail("S306", "a lone `?` ends a type in a schema", mark.span, hint)


def _call(
    callee: ir.Expr, call: Syntax, leading: list[ir.Expr], scope: Scope
) -> ir.Expr:
    special: Special = {}
    if agent := scope.notes.agents.get(callee):
        given = lower_arguments(call, scope, leading, special)
        return run_call(agent, callee.span.through(call.span), *given)
    if isinstance(callee, ir.BuiltinRef) and callee.name == "match":
        special = {1: _template, "template": _template}
    elif isinstance(callee, ir.BuiltinRef) and callee.name == "validate_schema":
        special = {1: schema_argument, "schema": schema_argument}
    is_named = isinstance(callee, ir.Name | ir.BuiltinRef | ir.HostName)
    span = callee.span.through(call.span) if is_named else call.span
    return ir.Call(span, callee, *lower_arguments(call, scope, leading, special))


def _method_call(
    receiver: ir.Expr, field: Syntax, call: Syntax, leading: list[ir.Expr], scope: Scope
) -> ir.Expr:
    dot, name = field.children
    special: Special = {}
    if not isinstance(receiver, ir.HostName) or dot.type == "OPTIONAL_DOT":
        _note_subtraction(name, scope)
    if not isinstance(receiver, ir.HostName):
        if name.text == "match":
            special = {0: _template, "template": _template}
    elif f"{receiver.name}.{name.text}" in _SCHEMA_SECOND:
        special = {1: schema_argument, "schema": schema_argument}
    elif receiver.name == "llm":
        special = {"schema": schema_argument}
    args, kwargs = lower_arguments(call, scope, leading, special)
    span = name.span.through(call.span)
    match receiver, name.text, args, kwargs:
        case ir.Const(value=str()), "join", [items], ():
            # Said outright, since `join` cannot tell the separator among two strings.
            join = ir.BuiltinRef(name.span, "join")
            return ir.Call(span, join, (items, receiver), ())
    optional = dot.type == "OPTIONAL_DOT"
    return ir.MethodCall(span, receiver, name.text, args, kwargs, optional)


def lower_arguments(
    call: Syntax, scope: Scope, leading: list[ir.Expr], special: Special
) -> tuple[tuple[ir.Expr, ...], ir.Keywords]:
    args = list(leading)
    kwargs: dict[str, ir.Expr] = {}
    for argument in call.parts:
        if argument.kind == "named":
            name, value = argument.children
            if name.text in kwargs:
                fail("S203", f"the argument `{name.text}` is given twice", name.span)
            kwargs[name.text] = special.get(name.text, expressions.lower)(value, scope)
        elif kwargs:
            message = "an argument without a name cannot follow a named one"
            fail("S204", message, argument.span, "put the named arguments last")
        else:
            args.append(special.get(len(args), expressions.lower)(argument, scope))
    return tuple(args), tuple(kwargs.items())


def _template(node: Syntax, scope: Scope) -> ir.Expr:
    if node.kind == "string":
        return ir.Const(node.span, plain_text(node.token))
    return expressions.lower(node, scope)


def schema_argument(node: Syntax, scope: Scope) -> ir.Expr:
    schema = schemas.lower(node, scope)
    scope.notes.schema_arguments.add(schema)
    return schema
