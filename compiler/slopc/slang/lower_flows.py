"""A file of flows, with all that they import, to one IR module."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from slop_runtime.spec.flows import FLOW_STATE
from slopc import ir
from slopc.agents import Agents
from slopc.slang import tree
from slopc.slang.comments import CommentPlacer, Notes, Placed, PlacedBlock
from slopc.slang.contracts import ANY_SHAPE, SHAPES, Contracts
from slopc.slang.imports import Linked, imported_by
from slopc.slang.lower_agents import AgentLowering
from slopc.slang.lower_expressions import FlowExpressions, runtime
from slopc.slang.wiring import wiring_of

_ABOUT_INPUT = " Every prompt of this flow holds all of the input."
_STAGES: dict[type[tree.Item], int] = {
    tree.Agent: 0,
    tree.Budget: 1,
    tree.Converge: 1,
    tree.Import: 2,
    tree.Deliver: 3,
    tree.Expect: 3,
}
"""The order in which the parts of a flow take effect. It runs before the last stage."""


def lower_file(flows: Sequence[Linked], agents: Agents) -> ir.Module:
    file = flows[0].file
    layout = _lay_out(file)
    entries = []
    for linked, placed in zip(flows, layout.items):
        function = _entry(linked, agents)
        before = () if linked is flows[0] else _comments(placed.before)
        after = layout.closing if linked is flows[-1] else ()
        body = (*before, *function.body, *after)
        own, *imported = (
            wiring_of(each.flow) for each in (linked, *imported_by(linked))
        )
        entry = ir.Entry(replace(function, body=body), own, tuple(imported))
        entries.append(agents.linked(entry))
    header = layout.items[0].before
    return ir.Module(file.name, tuple(entries), header, _input_shape(file))


def _lay_out(file: tree.File) -> PlacedBlock[tree.Flow]:
    return CommentPlacer(file).lay_out(tree.Block((0, len(file.text)), file.flows))


def _comments(notes: Notes) -> Notes:
    comments = (note for note in notes if isinstance(note, ir.Comment))
    return tuple(replace(comment, trailing=False) for comment in comments)


def _input_shape(file: tree.File) -> ir.Shape | None:
    shapes: dict[str, ir.Shape] = {}
    for field in (field for flow in file.flows for field in flow.parameters):
        shape = SHAPES.get(field.type, ANY_SHAPE)
        shapes[field.name] = (
            shape if shapes.get(field.name, shape) == shape else ANY_SHAPE
        )
    fields = tuple((name, ir.OptionalShape(shape)) for name, shape in shapes.items())
    return ir.RecordShape("input", fields) if fields else None


def _entry(root: Linked, agents: Agents) -> ir.Function:
    functions: dict[Linked, ir.Var] = {}
    definitions: list[ir.Stmt] = []
    for linked in imported_by(root):
        span = linked.flow.span
        stem = os.path.splitext(os.path.basename(linked.file.name))[0]
        words = re.findall("[A-Za-z][A-Za-z0-9]*", stem) or ["imported"]
        name = "_".join(words if "flow" in words[:-1] else [*words, "flow"])
        functions[linked] = var = ir.Var(name, span, invented=True)
        parent = ir.Var("parent", span, declared=runtime("Flow"), invented=True)
        body = _FlowLowering(linked, functions, agents, parent=parent).body()
        layout = _lay_out(linked.file)
        body = (*_comments(layout.items[0].before), *body, *layout.closing)
        parameters = (ir.Parameter(span, parent),)
        function = ir.Function(span, name, parameters, body)
        definitions.append(ir.Def(span, var, function))
    span = root.flow.span
    given = ir.Var("input", span, invented=True)
    body = _FlowLowering(root, functions, agents, given=given).body()
    return ir.Function(
        span, "main", (ir.Parameter(span, given),), (*definitions, *body)
    )


class _FlowLowering:
    """A flow has either the `parent` that imports it, or the input that it is `given`."""

    def __init__(
        self,
        linked: Linked,
        functions: dict[Linked, ir.Var],
        scripts: Agents,
        *,
        parent: ir.Var | None = None,
        given: ir.Var | None = None,
    ) -> None:
        self._linked = linked
        self._flow = flow = linked.flow
        self._functions = functions
        self._scripts = scripts
        self._parent = parent
        self._given = given
        self._placer = CommentPlacer(linked.file)
        self._aliases = frozenset([*linked.imports, *linked.scripts])
        owner = ir.Var("flow", flow.span, declared=runtime("Flow"), invented=True)
        self._names = FlowExpressions(owner, self._aliases)
        self._call = self._names.call
        self._agents: dict[str, ir.Var] = {}
        self._converge = next(iter(tree.own(flow, tree.Converge)), None)
        self._budget = next(iter(tree.own(flow, tree.Budget)), None)
        self._contracts = Contracts(flow)
        self._barrier = False

    def body(self) -> ir.Block:
        span = self._flow.span
        opening, items, closing = self._placer.lay_out(self._flow.body)
        stages: list[list[ir.Stmt]] = [[], [], [], []]
        for placed in items:
            stages[_STAGES[type(placed.item)]] += self._item(placed)
        agents, settings, imports, afterwards = stages
        flow = self._names.flow
        result = ir.RuntimeAttribute(span, flow(span), "result")
        return (
            *agents,
            *_comments(opening),
            *([ir.Comment(span, _ABOUT_INPUT)] if self._given else []),
            ir.Assign(span, self._opening(), (ir.Name(span, self._names.owner),)),
            *settings,
            *imports,
            ir.Evaluate(span, self._run()),
            *afterwards,
            *closing,
            ir.Return(span, flow(span) if self._parent else result),
        )

    def _item(self, placed: Placed[tree.Item]) -> ir.Block:
        before, item, after = placed
        if isinstance(item, tree.Agent):
            return (*_comments(before), self._agent(item))
        call = self._statement(item)
        if call is None:
            return _comments((*before, *after))
        return (*_comments(before), ir.Evaluate(item.span, call), *after)

    def _agent(self, agent: tree.Agent) -> ir.Stmt:
        records = self._contracts.records(agent)
        lowering = AgentLowering(
            self._flow, agent, self._placer, self._aliases, records
        )
        function = lowering.function()
        self._barrier |= lowering.needs_barrier
        self._agents[agent.name] = var = ir.Var(agent.name, agent.name_span)
        return ir.Def(agent.span, var, function)

    def _statement(self, item: tree.Item) -> ir.Expr | None:
        """None for one that has no effect here."""
        span, names = item.span, self._names
        match item:
            case tree.Budget() if item is self._budget:
                limits = tuple(
                    (k, names.value(v)) for k, v in self._flow.limits.items()
                )
                return self._call(span, "budget", kwargs=limits, returns="none")
            case tree.Converge(condition=condition) if item is self._converge:
                self._barrier |= condition != tree.Name(condition.span, "all_committed")
                body = (ir.Return(span, names.value(condition), implicit=True),)
                test = ir.Function(span, None, (), body)
                return self._call(span, "converge", test, returns="none")
            case tree.Import(alias=alias) if alias in self._linked.scripts:
                return self._script(span, alias)
            case tree.Import(alias=alias):
                function = ir.Name(span, self._functions[self._linked.imports[alias]])
                args = ir.Const(span, alias), function
                return self._call(span, "include", *args, awaited=True, returns="none")
            case tree.Deliver(call=call) if self._parent is None:
                return self._deliver(span, call)
            case tree.Expect(condition=condition) if self._parent is None:
                source, outcome = ir.Const(span, item.source), names.value(condition)
                return self._call(span, "expect", source, outcome, returns="none")
        return None

    def _script(self, span: ir.Span, alias: str) -> ir.Expr:
        """Its input is the flow's parameters, of which an imported flow has none."""
        script = self._scripts.get(self._linked.scripts[alias], span, "E409")
        given = ir.Name(span, self._given) if self._given else ir.MapLiteral(span, ())
        include = ir.RuntimeAttribute(span, self._names.flow(span), "include_script")
        call = script.call(span, given, include, ir.Const(span, alias))
        return replace(call, returns="none")

    def _deliver(self, span: ir.Span, call: tree.Call) -> ir.Expr:
        arguments: dict[str, ir.Expr] = {}
        for place, argument in enumerate(call.arguments):
            given = argument.value
            if isinstance(given, tree.Name) and given.name not in FLOW_STATE:
                name = ir.Const(given.span, given.name)
                value: ir.Expr = self._call(given.span, "argument", name)
            else:
                value = self._names.value(given)
            arguments[argument.name or f"arg{place}"] = value
        entries = tuple((ir.Const(span, key), each) for key, each in arguments.items())
        args = ir.Const(span, call.name), ir.MapLiteral(span, entries)
        cost = ir.Cost(service_calls=((call.name, 1),))
        return self._call(
            span, "deliver", *args, awaited=True, returns="none", cost=cost
        )

    def _opening(self) -> ir.Expr:
        span = self._flow.span
        name = ir.Const(span, self._flow.name)
        traits = {"barrier": self._barrier, "asks_human": tree.questions_of(self._flow)}
        kwargs = tuple((k, ir.Const(span, True)) for k, has in traits.items() if has)
        kind = runtime("Flow")
        if self._given is not None:
            args = ir.RunRef(span), name, ir.Name(span, self._given)
            return ir.RuntimeCall(span, kind, args, kwargs, returns=kind)
        assert self._parent is not None
        subflow = ir.RuntimeAttribute(span, ir.Name(span, self._parent), "subflow")
        return ir.RuntimeCall(span, subflow, (name,), kwargs, returns=kind)

    def _run(self) -> ir.Expr:
        span = self._flow.span
        agents = tuple((name, ir.Name(span, var)) for name, var in self._agents.items())
        return self._call(
            span,
            "run",
            kwargs=agents,
            awaited=True,
            returns="none",
            awaits_at_most=wiring_of(self._flow).rounds,
        )
