"""Names that neither the program nor the host gives a meaning."""

import builtins
from collections.abc import Iterable, Iterator
from dataclasses import replace

from slop_runtime.base import errors
from slop_runtime.spec.builtins import BUILTINS, CONSTANTS, NAMESPACES, method_row
from slop_runtime.spec.model_calls import OWN_SERVICES
from slopc import ir
from slopc.analysis.check.host import use_at
from slopc.analysis.check.program import Program, listing
from slopc.passes.purity import row_of
from slopc.passes.variables import assigned_by
from slopc.source import habits
from slopc.source.diagnostics import Diagnostic, suggest, warning

_TYPE_WORDS = ("int", "float", "bool", "list")
_ERROR_NAMES = {
    name
    for name, kind in vars(errors).items()
    if isinstance(kind, type) and issubclass(kind, errors.RunError)
}


def _variable_names(program: Program) -> set[str]:
    return {var.name for var in program.variables.owner if not var.invented}


def of_front_end(program: Program, found: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """The front end's findings, given what the host supplies for holes in strings."""
    holes = {n.span: n.name for n in program.nodes(ir.HostName) if n.default}
    known = _variable_names(program).union(program.host.globals) if holes else set()
    for finding in found:
        name = holes.get(finding.span)
        if name is None:
            yield finding
        elif not program.host.supplies(name):
            near = None if name in known else program.did_you_mean(name, known, 0.75)
            yield replace(finding, hint=near or finding.hint)


def findings(program: Program) -> Iterator[Diagnostic]:
    """Each name is reported once, where it first stands."""
    host, variables = program.host, _variable_names(program)
    reported = set(OWN_SERVICES)
    services: dict[str, ir.Node] = {}
    for node, name in sorted(_left_to_host(program), key=lambda place: place[0].span):
        if name in reported or host.supplies(name):
            continue
        reported.add(name)
        if name in variables:
            hint = "set it before this line, or in a scope that reaches here"
            yield warning("K201", f"`{name}` has no value here", node.span, hint)
        elif isinstance(node, ir.HostName):
            hint = _hint(program, node, variables)
            yield warning("K201", f"nothing defines `{name}`", node.span, hint)
        else:
            services[name] = node
    yield from _services(program, services, variables)
    yield from _hidden_by_builtins(program)
    yield from _error_names(program)


def _services(
    program: Program, unknown: dict[str, ir.Node], variables: set[str]
) -> Iterator[Diagnostic]:
    """Told of no services, it has no reason to doubt these, and lists them just once."""
    host = program.host
    known = host.service_names.union(
        host.globals, host.declared.names, OWN_SERVICES, NAMESPACES
    )
    expected: dict[str, ir.Node] = {}
    for name, node in unknown.items():
        choices = known
        if isinstance(node, ir.ServiceCall) and method_row(node.method):
            choices = known | _in_reach(program, node, variables)
        near = habits.for_library(name, getattr(node, "method", ""))
        near = near or program.did_you_mean(name, choices, 0.75)
        near = near or program.did_you_mean(name, expected, 0.9)
        if near or host.service_names:
            hint = near or f"the host's services: {listing(host.service_names)}"
            message = f"there is no service or variable called `{name}`"
            yield warning("K202", message, node.span, hint)
        else:
            expected[name] = node
    if expected:
        noun = "services" if len(expected) > 1 else "service"
        message = f"the host must supply the {noun} {listing(expected)}"
        hint = (
            "to have the calls checked, use ===SERVICES===, --services or --mcp-config"
        )
        yield warning("K202", message, next(iter(expected.values())).span, hint)


def _hidden_by_builtins(program: Program) -> Iterator[Diagnostic]:
    host = program.host
    reads = [
        (n.span, n.name)
        for n in program.nodes(ir.BuiltinRef)
        if host.really_supplies(n.name)
        and not (n.unless_global and host.gives_data(n.name))
    ]
    for call in program.nodes(ir.BuiltinCall):
        if (
            call.method is None
            and call.name in host.globals
            and not row_of(call).yields
        ):
            reads.append((call.span, call.name))
    for name, span in {
        name: span for span, name in sorted(reads, reverse=True)
    }.items():
        message = f"`{name}` here is the builtin, not the host's `{name}`"
        yield warning("K206", message, span, "have the host use another name")


def _left_to_host(program: Program) -> Iterator[tuple[ir.Node, str]]:
    host = program.host
    in_namespace = {
        field.base
        for field in program.nodes(ir.Field)
        if isinstance(field.base, ir.HostName)
        and host.is_own(field.base.name, field.name)
    }
    for node in program.nodes(ir.HostName):
        if node.default is None and node not in in_namespace:
            yield node, node.name
    calls: list[ir.Expr] = [
        *program.nodes(ir.ServiceCall),
        *program.nodes(ir.BuiltinCall),
    ]
    for call in calls:
        if (use := use_at(call)) and host.methods(use.service) is None:
            yield call, use.service


def _in_reach(program: Program, node: ir.Node, variables: set[str]) -> set[str]:
    """The names that may have been meant, which those being given a value are not."""
    unborn: list[ir.Var] = []
    for above in program.tree.ancestors(node):
        unborn += assigned_by(above)
        if isinstance(above, (ir.For, ir.Clause)) and node is above.source:
            unborn += above.targets
        node = above
    names = variables - {var.name for var in unborn}
    return names.union(program.host.globals, program.host.declared.names, ["input"])


def _habit(program: Program, node: ir.HostName) -> str | None:
    match parent := program.tree.parent[node]:
        case ir.Index() if parent.base is node:
            return habits.for_generic_type(node.name)
        case ir.Field(name="pi" | "PI") if node.name.lower() == "math":
            return "write `acos(-1)`"
    is_called = isinstance(parent, ir.Call) and parent.callee is node
    return habits.for_name(node.name, is_called)


def _hint(program: Program, node: ir.HostName, variables: set[str]) -> str:
    name = node.name
    if habit := _habit(program, node):
        return habit
    if name in program.enum_words:
        return suggest(name, f'"{name}"')
    choices, parent = _in_reach(program, node, variables), program.tree.parent[node]
    if isinstance(parent, ir.Call) and parent.callee is node:
        choices.update(each for each in BUILTINS if not each.startswith(f"{name}_"))
    elif isinstance(parent, ir.MapLiteral):  # It may be a schema.
        choices.update(CONSTANTS, _TYPE_WORDS)
    choices.update(each.name for each in program.host.declared.types)
    declare = f"if the host supplies it, say so with `--global {name}`"
    return (
        program.did_you_mean(name, choices, 0.66 if len(name) < 4 else 0.75) or declare
    )


def _error_names(program: Program) -> Iterator[Diagnostic]:
    """A service may raise errors of any name, so only a near miss is suspect."""
    for handler in program.nodes(ir.Handler):
        name = handler.error_name
        if name == "LimitExceeded":
            yield warning("K205", "no `catch` takes `LimitExceeded`", handler.span)
        elif name and name not in _ERROR_NAMES and not hasattr(builtins, name):
            if hint := program.did_you_mean(name, _ERROR_NAMES, 0.88):
                message = f"the runtime has no error called `{name}`"
                yield warning("K205", message, handler.span, hint)
