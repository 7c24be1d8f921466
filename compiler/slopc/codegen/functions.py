"""Prints functions and lambdas, and what each scope must declare first."""

from collections.abc import Iterable, Sequence
from types import NoneType

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.annotations import ANY, Annotation, without_none
from slopc.codegen.assignments import declaration, is_undeclared
from slopc.codegen.comments import prepend
from slopc.codegen.imports import OPS, RUNTIME
from slopc.codegen.scopes import Scope
from slopc.codegen.syntax import Expression, Statement
from slopc.codegen.writer import Frame, Writer
from slopc.passes.variables import assigned_by

_BLOCKS = (ir.For, ir.CapturePattern, ir.Handler)
_HOLDERS = (ir.MapLiteral, ir.ListLiteral, ir.Call, ir.BuiltinCall, ir.ServiceCall)
_RUN = ir.RuntimeName(RUNTIME, "Run")


def definition(w: Writer, node: ir.Def) -> list[Statement]:
    var, function = node.var, node.function
    kept = {v: w.variable(v) for v in _kept_per_round(w, function)}
    if w.variables.definition(var) is function:
        w.frame.declared.add(var)
        return [function_def(w, function, w.names[var], kept)]
    name = w.names.invent(var.name, w.frame.scope)
    bind: cst.BaseSmallStatement = syntax.assign(w.variable(var), cst.Name(name))
    if is_undeclared(w, var):
        bind = declaration(w, var, cst.Name(name))
    return [function_def(w, function, name, kept), syntax.line(bind)]


def function_value(w: Writer, function: ir.Function, name: str) -> Expression:
    if not _needs_def(w, function):
        return _lambda(w, function)
    kept = _kept_per_round(w, function, lifted=True)
    name = w.names.invent(name, w.frame.scope)
    later = {var: cst.Name("None") for var in kept}
    w.frame.lifted.append(function_def(w, function, name, later))
    if not kept:
        return cst.Name(name)
    values = [(w.names[var], w.variable(var)) for var in kept]
    return w.build.call(w.imports.op("capture"), [cst.Name(name)], values)


def _needs_def(w: Writer, function: ir.Function) -> bool:
    nested = (n for n in w.variables.own_nodes[function] if isinstance(n, ir.Function))
    return (
        function in w.effects.asynchronous
        or function in w.guards.tracks_depth
        or any(parameter.default for parameter in function.parameters)
        or len(function.body) != 1
        or _is_kept(w, function)
        or any(_needs_def(w, inner) for inner in nested)
    )


def _is_kept(w: Writer, function: ir.Function) -> bool:
    """Only a `def` can give the parameter types of a lambda that is stored or passed on.

    It is made before its statement, which will do if that makes the lambda just once.
    """
    if not function.parameters or function in w.effects.callbacks:
        return False
    above = w.facts.tree.ancestors(function)
    holder = next(n for n in above if not isinstance(n, _HOLDERS))
    outer = w.facts.tree.function_of[function]
    is_lambda = not isinstance(w.facts.tree.parent.get(outer), (ir.Def, NoneType))
    is_simple = isinstance(holder, (ir.Assign, ir.Evaluate, ir.Emit, ir.Return))
    return is_simple and not (is_lambda or _kept_per_round(w, function))


def _kept_per_round(
    w: Writer, function: ir.Function, lifted: bool = False
) -> list[ir.Var]:
    """The loop variables whose present value the function must keep for later."""
    kept = []
    for var in w.variables.free(function):
        source = w.variables.introduced.get(var)
        if source is None or isinstance(source, ir.Parameter):
            continue
        out_of_sight = lifted and isinstance(source, ir.Clause)
        outlives = function not in w.effects.callbacks
        if out_of_sight or (outlives and not w.variables.assignments[var]):
            kept.append(var)
    return kept


def _lambda(w: Writer, function: ir.Function) -> Expression:
    (result,) = function.body
    assert isinstance(result, ir.Return)
    kept = [
        cst.Param(w.variable(var), equal=syntax.TIGHT_EQUAL, default=w.variable(var))
        for var in _kept_per_round(w, function)
    ]
    parameters = [cst.Param(w.variable(p.var)) for p in function.parameters]
    body = w.expression(result.value) if result.value else cst.Name("None")
    return cst.Lambda(cst.Parameters(parameters, kwonly_params=kept), body)


def typed_parameter(
    w: Writer, name: str, annotation: Annotation, default: Expression | None = None
) -> cst.Param:
    kind = cst.Annotation(w.records.annotation(annotation))
    return cst.Param(cst.Name(name), kind, default=default)


def function_def(
    w: Writer,
    function: ir.Function,
    name: str,
    kept: dict[ir.Var, cst.Name] | None = None,
    is_entry: bool = False,
) -> cst.FunctionDef:
    outer, w.frame = w.frame, Frame(function, function)
    parameters, opening = _parameters(w, function)
    if is_entry or function in w.scopes.takes_run:
        parameters.insert(0, typed_parameter(w, "rt", _RUN))
    extra = [
        typed_parameter(w, w.names[v], ANY, value) for v, value in (kept or {}).items()
    ]
    body = scope_body(w, function, function.body, opening)
    w.frame = outer
    result = w.declarations.result(function)
    if result != without_none(result) and "next" in w.facts.exits.ways_out(
        function.body
    ):
        ending = syntax.line(cst.Return(cst.Name("None")))
        body = body.with_changes(body=[*body.body, ending])
    return define(
        w,
        name,
        cst.Parameters(parameters, kwonly_params=extra),
        body,
        result,
        is_entry or function in w.effects.asynchronous,
        _decorators(w, function, name),
    )


def define(
    w: Writer,
    name: str,
    parameters: cst.Parameters,
    body: cst.IndentedBlock,
    result: Annotation,
    asynchronous: bool,
    decorators: Sequence[cst.Decorator] = (),
) -> cst.FunctionDef:
    return cst.FunctionDef(
        cst.Name(name),
        parameters,
        body,
        decorators,
        cst.Annotation(w.records.annotation(result)),
        cst.Asynchronous() if asynchronous else None,
    )


def _decorators(w: Writer, function: ir.Function, name: str) -> list[cst.Decorator]:
    decorators = []
    printed_as = function.name or "<lambda>"
    if printed_as != name and w.facts.may_be_printed(function):
        if function not in w.effects.callbacks:
            decorators.append(w.helper("named", syntax.string(printed_as)))
    if function in w.guards.tracks_depth:
        decorators.append(w.imports.op("recursive"))
    return [cst.Decorator(decorator) for decorator in decorators]


def _parameters(
    w: Writer, function: ir.Function
) -> tuple[list[cst.Param], list[Statement]]:
    """Python evaluates a default once, so one that is not constant moves inside."""
    parameters: list[cst.Param] = []
    opening: list[Statement] = []
    if function in w.guards.passes_depth:
        depth = w.names.shared("depth")
        parameters.append(typed_parameter(w, depth, ir.RuntimeName(OPS, "Depth")))
        # Left out of the source map, so that the error points at the call.
        deeper = syntax.assign(cst.Name(depth), w.python("next", cst.Name(depth)))
        opening.append(syntax.line(deeper))
    for parameter in function.parameters:
        var, default, given = parameter.var, parameter.default, None
        if isinstance(default, ir.Const):
            given = w.expression(default)
        elif default is not None:
            given = w.imports.op("UNSET")
            fill = ir.Assign(default.span, default, (ir.Name(default.span, var),))
            missing = w.expression(ir.IsUnset(parameter.span, var))
            opening.append(cst.If(missing, w.block([fill])))
        annotation = w.declarations.annotation(var)
        parameters.append(typed_parameter(w, w.names[var], annotation, given))
    return parameters, opening


def scope_body(
    w: Writer, scope: Scope, body: Iterable[ir.Stmt], opening: list[Statement]
) -> cst.IndentedBlock:
    changed = (var for node in w.scopes.nodes_in(scope) for var in assigned_by(node))
    outer = {w.names[v]: None for v in changed if w.scopes.home[v] is not scope}
    first: list[Statement] = []
    if outer:
        first.append(
            syntax.line(cst.Nonlocal([cst.NameItem(cst.Name(n)) for n in outer]))
        )
    first += _declared_first(w, scope)
    return prepend(first + opening, w.block(body, last=True))


def _declared_first(w: Writer, scope: Scope) -> list[Statement]:
    statements: list[Statement] = []
    assigned_here = {v for node in w.scopes.nodes_in(scope) for v in assigned_by(node)}
    for var in w.names.residents(scope):
        source = w.variables.introduced.get(var)
        if w.variables.from_host(var):
            statements += _from_host(w, var)
        elif source is None and var not in assigned_here:
            statements.append(syntax.line(declaration(w, var)))
        elif isinstance(source, _BLOCKS) and source is not scope:
            sharing = w.names.sharing(var)
            if var is sharing[0] and (kind := w.declarations.ahead_of_blocks(sharing)):
                annotation = cst.Annotation(w.records.annotation(kind))
                statements.append(
                    syntax.line(cst.AnnAssign(w.variable(var), annotation))
                )
    return statements


def _from_host(w: Writer, var: ir.Var) -> list[Statement]:
    """A variable that may be read before it is set starts as the host's global."""
    supplied, name = syntax.dotted("rt.globals"), syntax.string(var.name)
    has_it = w.build.compare(name, [("in", supplied)])
    value = w.build.subscript(supplied.deep_clone(), name.deep_clone())
    start = syntax.line(syntax.assign(w.variable(var), value))
    w.frame.declared.add(var)
    return [cst.If(has_it, cst.IndentedBlock([start]))]
