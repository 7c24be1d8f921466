"""Compiles the scripts and flows that a program runs as agents, each to one function."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from slopc import ir
from slopc.source.context import Context
from slopc.source.diagnostics import fail
from slopc.source.size_limits import MAX_IMPORT_DEPTH

RUN_AGENT = ir.RuntimeName("slop_runtime.agents", "run_agent")


class Agent(NamedTuple):
    """The variable that holds such a function, and what the function promises."""

    var: ir.Var
    contract: ir.AgentContract

    def call(
        self,
        span: ir.Span,
        input: ir.Expr,
        through: ir.RuntimeName | ir.RuntimeAttribute = RUN_AGENT,
        first: ir.Expr | None = None,
    ) -> ir.RuntimeCall:
        """`through(first, function, input)`, which is `run_agent(rt, ...)` unless given."""
        args = first or ir.RunRef(span), ir.Name(span, self.var), input
        shapes = zip(("takes", "emits"), self.contract)
        kwargs = tuple((k, ir.SchemaRef(span, shape)) for k, shape in shapes if shape)
        return ir.RuntimeCall(span, through, args, kwargs, awaited=True)


class Agents:
    """Those of one compilation. `lower` is the front end for a file of either language."""

    def __init__(
        self,
        context: Context,
        lower: Callable[[str, str, Context, "Agents"], ir.Module],
    ) -> None:
        self._context = context
        self._lower = lower
        self._under_way: list[str] = []
        self._known: dict[str, Agent] = {}
        self._definitions: list[ir.Stmt] = []
        self._flows: list[ir.FlowWiring] = []
        self._declared = ir.Declared()

    @property
    def is_inside(self) -> bool:
        """Whether the file that is being lowered is such an agent's."""
        return bool(self._under_way)

    def get(self, path: str, span: ir.Span, code: str) -> Agent:
        """The agent in a file that has been loaded. `code` is that of an error at `span`."""
        if path in self._under_way:
            circle = [*self._under_way[self._under_way.index(path) :], path]
            names = " -> ".join(map(os.path.basename, circle))
            fail(code, f"these agents run each other in a circle: {names}", span)
        if len(self._under_way) >= MAX_IMPORT_DEPTH:
            fail(code, f"agents run one another at most {MAX_IMPORT_DEPTH} deep", span)
        if path not in self._known:
            self._under_way.append(path)
            module = self._lower(self._context.sources[path], path, self._context, self)
            self._under_way.pop()
            self._known[path] = self._define(module)
        return self._known[path]

    def linked(self, entry: ir.Entry) -> ir.Entry:
        """The entry, opening with every agent that it runs at any depth."""
        if self.is_inside or not self._known:
            return entry
        body = (*self._definitions, *entry.function.body)
        imported = (*entry.imported, *self._flows)
        self._known, self._definitions, self._flows = {}, [], []
        return ir.Entry(replace(entry.function, body=body), entry.wiring, imported)

    def declaring(self, module: ir.Module) -> ir.Module:
        """The module, with what its agents declare too: they all have one host."""
        self._declared = _merged(self._declared, module.declared)
        return replace(module, declared=self._declared)

    def _define(self, module: ir.Module) -> Agent:
        entry, file = module.entries[0], os.path.basename(module.filename)
        name, span = os.path.splitext(file)[0], entry.function.span
        takes = module.input_shape if module.checks_input else None
        contract = ir.AgentContract(
            _renamed(takes, "input", name),
            _renamed(module.output_shape, "output", name),
        )
        var = ir.Var(name, span, invented=True)
        function = replace(entry.function, name=name, agent=contract)
        header = (each for each in module.header if isinstance(each, ir.Comment))
        self._definitions += (*header, ir.Def(span, var, function))
        self._flows += filter(None, (entry.wiring, *entry.imported))
        return Agent(var, contract)


def _merged(one: ir.Declared, two: ir.Declared) -> ir.Declared:
    earlier = {name: (what, span) for name, what, span in _claims(one)}
    for name, what, span in _claims(two):
        if name in earlier and earlier[name][0] != what:
            there = earlier[name][1]
            place = f"{os.path.basename(there.file)}:{there.line}"
            hint = "declare it once, in a file that both of them `===USE===`"
            fail("S307", f"`{name}` is declared differently at {place}", span, hint)
    types = {(each.name, each.shape): each for each in (*one.types, *two.types)}
    calls, values = {**one.calls, **two.calls}, {**one.values, **two.values}
    return ir.Declared(calls, values, tuple(types.values()))


def _claims(declared: ir.Declared) -> Iterator[tuple[str, object, ir.Span]]:
    """What each name of the host's is said to be."""
    for name, call in declared.calls.items():
        yield name, (call, [*call.parameters]), call.span
        if call.method is not None:
            yield call.owner, "a service", call.span
    for name, value in declared.values.items():
        yield name, value.shape, value.span


def _renamed(shape: ir.Shape | None, section: str, agent: str) -> ir.Shape | None:
    """`Input` and `Output` are the module's own, so an agent's are `BillingInput`."""
    if isinstance(shape, ir.RecordShape) and shape.name == section:
        return replace(shape, name=f"{agent}_{section}")
    return shape
