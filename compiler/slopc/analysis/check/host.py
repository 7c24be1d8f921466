"""What the checker has been told about the program's surroundings."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from slop_runtime.base import parts
from slop_runtime.llm.verbs.table import METHODS
from slop_runtime.spec.builtins import namespace_rows
from slop_runtime.spec.model_calls import OWN_SERVICES
from slop_runtime.spec.services import public_methods, spelled_as
from slop_runtime.values.faults import source_name
from slopc import ir
from slopc.analysis.check import signatures
from slopc.analysis.check.signatures import Parameters
from slopc.facts.analysis import Analysis
from slopc.facts.model_calls import ModelCalls
from slopc.facts.program import Facts

Describe = Callable[[Iterable[str]], Mapping[str, Mapping[str, dict[str, Any]]]]
"""Gives the tools of those of the named MCP servers that exist."""


class ServiceUse(NamedTuple):
    """A call of a service's method. `kwargs` is None where they cannot be seen."""

    span: ir.Span
    service: str
    method: str
    args: tuple[ir.Expr, ...]
    kwargs: ir.Keywords | None


def use_at(node: ir.Node) -> ServiceUse | None:
    match node:
        case ir.ServiceCall():
            return ServiceUse(
                node.span, node.service, node.method, node.args, node.kwargs
            )
        case ir.BuiltinCall(
            name="__mcp_call__",
            args=(ir.Const(value=str(server)), ir.Const(value=str(tool)), *rest),
        ):
            given = None if node.kwargs else _entries(rest[0]) if rest else ()
            return ServiceUse(node.span, server, tool, (), given)
    return None


def tool_uses(facts: Facts) -> Iterator[ServiceUse]:
    """The methods that a model's `tools` list, or a `tools.call`, spells out."""
    models = ModelCalls(facts)
    for node in ir.find(facts.tree.entries, ir.ServiceCall, ir.RuntimeCall):
        names = models.tools(node).names
        if isinstance(node, ir.ServiceCall):
            called = models.called_tools(node)
            names += () if called.all_of_hosts else called.names
        for service, dot, method in (name.partition(".") for name in names):
            if dot:
                yield ServiceUse(node.span, service, method, (), None)


def _entries(value: ir.Expr) -> ir.Keywords | None:
    if not isinstance(value, ir.MapLiteral):
        return None
    named = [(str(k.value), v) for k, v in value.entries if isinstance(k, ir.Const)]
    return tuple(named) if len(named) == len(value.entries) else None


@cache
def builtin_signature(function: Callable[..., Any]) -> Parameters:
    return signatures.of_python(function, source_name)


@cache
def _own_methods(service: str) -> dict[str, Parameters]:
    """Those of `llm`, `models`, `tools`, or of a group of builtins such as `json`."""
    if service in OWN_SERVICES:
        methods = METHODS[service].items()
        return {name: signatures.of_python(each, skip=1) for name, each in methods}
    return {
        name: builtin_signature(row.function)
        for name, row in namespace_rows(service).items()
    }


class Host:
    def __init__(
        self,
        services: Mapping[str, Any],
        globals: Iterable[str],
        declared: ir.Declared,
        models: Mapping[str, Any],
    ) -> None:
        self.models = models
        self.declared = declared
        self._declared_names = declared.names
        self.globals: Mapping[str, Any] = (
            globals if isinstance(globals, Mapping) else dict.fromkeys(globals)
        )
        self.service_names = set(services)
        self._services = services
        self._servers: Mapping[str, Mapping[str, dict[str, Any]]] = {}
        self._methods: dict[str, dict[str, Parameters]] = {}

    def ask_servers(
        self, analysis: Analysis, config: Any, describe: Describe | None
    ) -> None:
        """Start only the servers that the program calls."""
        if config is None and describe is None:
            return
        nodes = (n for own in analysis.variables.own_nodes.values() for n in own)
        called = {use.service for use in map(use_at, nodes) if use}
        called |= {use.service for use in tool_uses(analysis.facts)}
        wanted = sorted(called - self.service_names)
        if config is not None:
            self.service_names.update(parts.servers_for(config).names)
            if describe is None and self.service_names.intersection(wanted):
                self._servers = parts.describe_servers(config, wanted)
        if describe is not None:
            self._servers = describe(wanted)
            self.service_names.update(self._servers)

    def gives_data(self, name: str) -> bool:
        return name in self.globals and not callable(self.globals[name])

    def supplies(self, name: str) -> bool:
        return name in self._declared_names or self.really_supplies(name)

    def really_supplies(self, name: str) -> bool:
        return name in self.globals or name in self.service_names

    def is_own(self, service: str, method: str) -> bool:
        """Whether the runtime itself answers this method."""
        if service == "llm" or not self.supplies(service):
            return method in _own_methods(service)
        replaced = method in self.hosts_methods(service)
        return (
            service in OWN_SERVICES and method in _own_methods(service) and not replaced
        )

    def methods(self, service: str) -> Collection[str] | None:
        """None if they are not known."""
        own = _own_methods(service) if service in OWN_SERVICES else {}
        if declared := self.declared.methods(service):
            return [*declared, *own]
        if self.knows(service):
            return [*self.hosts_methods(service), *own]
        return None if self.supplies(service) else _own_methods(service) or None

    def method(self, service: str, name: str) -> Parameters | None:
        if self.is_own(service, name):
            return _own_methods(service)[name]
        if declared := self.declared.methods(service):
            return signatures.of_declared(declared[name]) if name in declared else None
        return self.hosts_method(service, name)

    def knows(self, service: str) -> bool:
        """Whether it has seen the service's real methods."""
        return service in self._services or service in self._servers

    def hosts_method(self, service: str, name: str) -> Parameters | None:
        methods = self.hosts_methods(service)
        if service in self._servers:
            name = spelled_as(name, methods) or name
        return methods.get(name)

    def function(self, name: str) -> Parameters | None:
        if name in self.declared.calls:
            return signatures.of_declared(self.declared.calls[name])
        return self.hosts_function(name)

    def hosts_function(self, name: str) -> Parameters | None:
        given = self.globals.get(name)
        return signatures.of_python(given) if callable(given) else None

    def hosts_methods(self, service: str) -> dict[str, Parameters]:
        if service not in self._methods:
            tools = self._servers.get(service, {})
            found = {name: signatures.of_tool(tool) for name, tool in tools.items()}
            if service in self._services:
                functions = public_methods(self._services[service])
                found = {name: signatures.of_python(f) for name, f in functions.items()}
            self._methods[service] = found
        return self._methods[service]
