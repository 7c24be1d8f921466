"""Lowers expressions."""

from collections.abc import Callable
from typing import Literal, cast

from slop_runtime.spec.builtins import BUILTINS, ROWS
from slopc import ir
from slopc.slop import calls, format_specs, hyphenated_keys, schemas
from slopc.slop.scopes import Scope
from slopc.slop.syntax import Syntax, Token
from slopc.source.diagnostics import fail, warning
from slopc.source.size_limits import MAX_BLOCK_DEPTH

_ARITHMETIC = frozenset({"postfix", "unary", "power", "product", "sum"})


def lower(node: Syntax, scope: Scope) -> ir.Expr:
    if node.kind in _ARITHMETIC:
        return hyphenated_keys.in_both_readings(node, scope, _by_its_rule)
    return _RULES[node.kind](node, scope)


def _by_its_rule(node: Syntax, scope: Scope) -> ir.Expr:
    """For an operand, which is part of the arithmetic that is being lowered."""
    return _RULES[node.kind](node, scope)


def _constant(node: Syntax, scope: Scope) -> ir.Expr:
    return ir.Const(node.span, node.token.value)


def _name(node: Syntax, scope: Scope) -> ir.Expr:
    name = node.token
    is_known = scope.find(name.text) or scope.is_declared(name.text)
    if "-" in name.text and not is_known:
        scope.notes.subtractions.add(name.start)
    elif name.text == "pause" and scope.find("pause") is None:
        hint = 'write `pause("Pay?", schema: bool)`, or make it the whole right side of `=`'
        fail("S301", "in an expression, `pause` needs parentheses", name.span, hint)
    return scope.read(name.text, name.span)


def _string(node: Syntax, scope: Scope) -> ir.Expr:
    span, parts = node.span, node.children[1:]
    scope.notes.findings += format_specs.findings(node.token, scope)
    if not node.parts:
        return ir.Const(span, "".join(parts))
    lowered = [
        ir.Const(span, part) if isinstance(part, str) else _hole(part, scope)
        for part in parts
    ]
    return ir.Template(span, tuple(lowered))


def _hole(node: Syntax, scope: Scope) -> ir.Expr:
    name = node.word
    if name is None or "-" in name or scope.meaning(name, node.span) is not None:
        return lower(node, scope)
    message = f"no variable is called `{name}`, so `{{{name}}}` stays as it is written"
    hint = f"the host may supply it; write `\\{{{name}\\}}` to keep the braces for sure"
    scope.notes.findings.append(warning("S310", message, node.span, hint))
    return ir.HostName(node.span, name, default=f"{{{name}}}")


def _ellipsis(node: Syntax, scope: Scope) -> ir.Expr:
    hint = "write `pass` for an empty block"
    fail("S301", "`...` belongs in a schema, such as `list(...)`", node.span, hint)


def _group(node: Syntax, scope: Scope) -> ir.Expr:
    return lower(node.children[1], scope)


def _list(node: Syntax, scope: Scope) -> ir.Expr:
    if schemas.is_open_collection(node):
        return schemas.lower(node, scope)
    return ir.ListLiteral(node.span, tuple([lower(n, scope) for n in node.parts]))


def _set(node: Syntax, scope: Scope) -> ir.Expr:
    if schemas.is_open_collection(node):
        return schemas.lower(node, scope)
    return ir.SetLiteral(node.span, tuple([lower(n, scope) for n in node.parts]))


def lower_map(
    node: Syntax, scope: Scope, lower_value: Callable[[Syntax, Scope], ir.Expr] = lower
) -> ir.Expr:
    entries: list[tuple[ir.Expr, ir.Expr]] = []
    for entry in node.parts:
        key, value = entry.children
        if key.word and not _subtracts(key.word, scope):
            entries.append((ir.Const(key.span, key.word), lower_value(value, scope)))
        elif key.kind == "postfix" and key.parts[-1].kind == "optional":
            hint = "mark the type instead: `name: string?`"
            fail("S306", "a key cannot end in `?`", key.parts[-1].span, hint)
        else:
            entries.append((lower(key, scope), lower_value(value, scope)))
    return ir.MapLiteral(node.span, tuple(entries))


def _subtracts(key: str, scope: Scope) -> bool:
    """Tells the key in `{n-1: x}` from that in `{content-type: x}`."""
    words = key.split("-")
    is_chain = len(words) > 1 and scope.find(key) is None
    return is_chain and all(w[0].isdigit() or scope.find(w) for w in words)


def _unary(node: Syntax, scope: Scope) -> ir.Expr:
    operator, operand = node.children
    return ir.Unary(node.span, operator.text, _by_its_rule(operand, scope))


def _arithmetic(node: Syntax, scope: Scope) -> ir.Expr:
    first, *rest = node.children
    result = _by_its_rule(first, scope)
    for operator, operand in zip(rest[::2], rest[1::2]):
        span = operator.span.through(operand.span)
        result = ir.Binary(span, operator.text, result, _by_its_rule(operand, scope))
    return result


def _comparison(node: Syntax, scope: Scope) -> ir.Expr:
    first, *rest = node.children
    left = lower(first, scope)
    links = [
        ("not in" if operator.type == "NOT" else operator.text, lower(operand, scope))
        for operator, operand in zip(rest[::2], rest[1::2])
    ]
    typed = cast(list[tuple[ir.CompareOperator, ir.Expr]], links)
    return ir.Compare(rest[0].span.through(node.span), left, tuple(typed))


def _logical(node: Syntax, scope: Scope) -> ir.Expr:
    operands = tuple([lower(operand, scope) for operand in node.children])
    return ir.Logical(
        node.span, "or" if node.kind == "disjunction" else "and", operands
    )


def _conditional(node: Syntax, scope: Scope) -> ir.Expr:
    then, test, otherwise = [lower(part, scope) for part in node.parts]
    span = node.children[1].span.through(node.span)
    return ir.Conditional(span, test, then, otherwise)


def _lambda(node: Syntax, scope: Scope) -> ir.Expr:
    inner, listed = scope.child(), node.children[-2]
    if isinstance(listed, Syntax) and listed.kind == "parameters":
        parameters = lower_parameters(listed, inner)
    else:
        names = [listed] if isinstance(listed, Token) else listed.children
        parameters = tuple(ir.Parameter(name.span, inner.bind(name)) for name in names)
    body = node.children[-1]
    result = ir.Return(body.span, lower(body, inner), implicit=True)
    return ir.Function(node.span, None, parameters, (result,))


def lower_parameters(node: Syntax, scope: Scope) -> tuple[ir.Parameter, ...]:
    """Binds the parameters in `scope`. A default sees those before it."""
    parameters: list[ir.Parameter] = []
    spellings: dict[str, str] = {}
    for parameter in node.parts:
        name, _annotation, written = parameter.children
        if written is None and parameters and parameters[-1].default is not None:
            message = (
                f"`{name.text}` needs a default, as the parameter before it has one"
            )
            fail("S204", message, name.span, "put parameters with defaults last")
        # A named argument finds its parameter by the spelling that it has in Python.
        if spellings.setdefault(name.text.replace("-", "_"), name.text) != name.text:
            fail("S203", "two parameters differ only in `-` and `_`", name.span)
        default = lower(written, scope) if written else None
        parameters.append(ir.Parameter(parameter.span, scope.bind(name), default))
    return tuple(parameters)


def _comprehension(node: Syntax, scope: Scope) -> ir.Expr:
    kind: Literal["list", "set", "map"] = "list"
    if node.kind == "set_comprehension":
        kind = "set"
    elif node.kind == "map_comprehension":
        kind = "map"
    element, *written = node.parts
    if len(written) > MAX_BLOCK_DEPTH:
        message = f"a comprehension has at most {MAX_BLOCK_DEPTH} `for` parts"
        fail("S107", message, node.span)
    clauses = []
    for clause in written:
        names, written_source, *tests = clause.parts
        source = lower(written_source, scope)
        scope = scope.child()
        targets = tuple(scope.bind(name) for name in names.children)
        indexed = kind != "map" and is_indexed(targets, source)
        conditions = tuple(lower(test, scope) for test in tests)
        clauses.append(ir.Clause(clause.span, targets, source, indexed, conditions))
    key = None
    if kind == "map":
        key, element = lower(element.children[0], scope), element.children[1]
    return ir.Comprehension(node.span, kind, tuple(clauses), key, lower(element, scope))


def is_indexed(targets: tuple[ir.Var, ...], source: ir.Expr) -> bool:
    """Whether `for a, b in source` gives index and item, rather than unpacking."""
    match source:
        case ir.MethodCall(name=name) | ir.Call(
            callee=ir.BuiltinRef(name=name) | ir.Name(var=ir.Var(name=name))
        ) if (row := BUILTINS.get(name)) and row.gives in ROWS:
            return False
    return len(targets) == 2


_RULES: dict[str, Callable[[Syntax, Scope], ir.Expr]] = {
    "constant": _constant,
    "name": _name,
    "string": _string,
    "ellipsis": _ellipsis,
    "group": _group,
    "list": _list,
    "values": _list,
    "set": _set,
    "map": lower_map,
    "unary": _unary,
    "power": _arithmetic,
    "product": _arithmetic,
    "sum": _arithmetic,
    "comparison": _comparison,
    "conjunction": _logical,
    "disjunction": _logical,
    "conditional": _conditional,
    "lambda": _lambda,
    "generator": _comprehension,
    "list_comprehension": _comprehension,
    "set_comprehension": _comprehension,
    "map_comprehension": _comprehension,
    "postfix": lambda node, scope: calls.lower_postfix(node, scope),
    "pipe": lambda node, scope: calls.lower_pipe(node, scope),
}
