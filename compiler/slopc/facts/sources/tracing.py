"""Follows sources through statements, expressions and the program's own functions.

Inference has one cell for each expression, and one for all that comes from outside. That
would mix the calls of a helper, and a changed answer with the input. So here a function
is followed once for each chain of calls, and each answer has containers of its own.
"""

from collections import defaultdict
from functools import partial
from typing import assert_never

from slop_runtime.spec.builtins import BUILTINS, Builtin
from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.order import MAX_REACHING
from slopc.facts.program import Facts
from slopc.facts.sources import builtin_rules, flows, requests, worst_case
from slopc.facts.sources.clearing import Clearances
from slopc.facts.sources.deciders import Decider, Deciders
from slopc.facts.sources.places import key_of, key_text
from slopc.facts.sources.state import Arguments, At, Frame, Outgoing, State, Trust
from slopc.facts.sources.values import (
    INPUT,
    NOTHING,
    Slot,
    TooMuchWork,
    Value,
    containers,
    union,
    without,
)
from slopc.passes import signatures
from slopc.passes.purity import row_of

MAX_CALLERS = 4
SPARE_NODES = 20_000
"""Once frames have added this many nodes to the program's own, calls share a frame."""
MAX_PLACES = 8
"""The items of a list literal up to this long are told apart."""
AnyCall = ir.Call | ir.MethodCall | ir.BuiltinCall | ir.ServiceCall | ir.RuntimeCall
Visited = ir.Stmt | ir.Branch | ir.Parameter | ir.Handler


def trace(facts: Facts, trust: Trust | None = None) -> list[Outgoing]:
    """The calls that can leave a program, in the order of the source.

    With `trust`, each argument has only the untrusted sources that nothing has cleared.
    In a program too tangled to follow, each has every source.
    """
    facts = facts.with_types()
    if not any(requests.may_leave(facts, node) for node in facts.tree.function_of):
        return []
    tracer = Tracer(facts, trust)
    try:
        tracer.solve()
    except TooMuchWork:
        tracer.assume_the_worst()
    return sorted(tracer.outgoing.values(), key=lambda c: (c.node.span, c.name))


class Tracer(State):
    def __init__(self, facts: Facts, trust: Trust | None) -> None:
        super().__init__(facts, trust)
        self._tree = facts.tree
        self._deciders = Deciders(facts.tree)
        self._clearances = Clearances(facts) if trust else None
        self._calls: dict[Frame, dict[tuple[ir.Node, Frame], None]] = {}
        """Each frame that has begun, with the calls that it makes."""
        self._spare = len(facts.tree.function_of) + SPARE_NODES
        self._catches = any(each.var for each in facts.tree.nodes(ir.Handler))
        self._catchers: list[Slot] = []
        """Where an error in the present statement may go."""
        self._returns: defaultdict[ir.Function, list[ir.Node]] = defaultdict(list)
        for node in facts.tree.nodes(ir.Return):
            self._returns[facts.tree.function_of[node]].append(node)

    def solve(self) -> None:
        module, entries = self._tree.module, [Frame(e) for e in self._tree.entries]
        shape = module.input_shape if module.checks_input else None
        for frame in entries:
            parameter, at = frame.function.parameters[0], At(frame.function, frame)
            given = self.source(INPUT, parameter.span._replace(line=0), given=True)
            value = requests.shaped(self, at, shape, given, given)
            self._bind(parameter, parameter.var, value, frame, is_step=False)
            self._begin(frame)
        self.heap.solve()
        if self._clearances:
            self._mark_confirmed(entries, self._clearances.after_yes)

    def assume_the_worst(self) -> None:
        after_yes = self._clearances.after_yes if self._clearances else set()
        calls = worst_case.calls(self)
        self.outgoing = {(call.node, call.name): call for call in calls}
        for call in calls:
            call.confirmed = call.node in after_yes

    def _mark_confirmed(self, entries: list[Frame], after_yes: set[ir.Node]) -> None:
        unasked, pending = set(entries), list(entries)
        while pending:
            for site, callee in self._calls[pending.pop()]:
                if site not in after_yes and callee not in unasked:
                    unasked.add(callee)
                    pending.append(callee)
        for call in self.outgoing.values():
            call.confirmed = call.node in after_yes or unasked.isdisjoint(call.frames)

    # Functions

    def _begin(self, frame: Frame) -> None:
        if frame not in self._calls:
            self._calls[frame] = {}
            nodes = self._tree.variables.own_nodes[frame.function]
            self._spare -= len(nodes)
            for node in nodes:
                if isinstance(node, Visited):
                    self.heap.later(partial(self._visit, node, frame))

    def frame_for(self, at: At, function: ir.Function) -> Frame:
        frame = Frame(function, (*at.frame.callers, at.node)[-MAX_CALLERS:])
        return frame if frame in self._calls or self._spare > 0 else Frame(function)

    def enter(
        self, at: At, function: ir.Function, given: dict[ir.Parameter, Value]
    ) -> Value:
        frame = self.frame_for(at, function)
        self._begin(frame)
        self._calls[at.frame][at.node, frame] = None
        for parameter, value in given.items():
            self.heap.write(passed := Slot(), value, at.node.span)
            self._bind(parameter, parameter.var, passed.value, frame, is_step=False)
        if self._catchers:
            self.may_raise(self.heap.read(self.heap.slot("raised", frame)))
        returns = self._returns[function]
        deciders = self._deciders.between(returns, None)
        result = self.heap.read(self.heap.slot("result", frame))
        return union(result, self._picked_by(deciders, frame))

    def call(self, at: At, callee: Value, given: Arguments) -> Value:
        results = [requests.through_value(self, at, callee, given)]
        for part in callee:
            if isinstance(part, ir.Function):
                bound = signatures.bind(part, len(given.by_place), list(given.by_name))
                if bound is not None:
                    results.append(self.enter(at, part, dict(zip(bound, given.all))))
            elif isinstance(part, Builtin):
                results.append(requests.of_builtin(self, at, part, given))
        return union(*results, requests.choice_in(callee))

    def call_back(self, at: At, callee: Value, value: Value, count: int = 1) -> Value:
        """A function of the program's gets the value for each of its parameters."""
        others = without(callee, ir.Function)
        results = [self.call(at, others, Arguments([value] * count, {}))]
        for part in callee:
            if isinstance(part, ir.Function):
                given = dict.fromkeys(part.parameters, value)
                results.append(self.enter(at, part, given))
        return union(*results)

    def may_raise(self, value: Value) -> None:
        for slot in self._catchers:
            self.heap.write(slot, value)

    # Variables

    def _bind(
        self,
        site: ir.Node,
        var: ir.Var,
        value: Value,
        frame: Frame,
        is_step: bool = True,
    ) -> None:
        heap, order = self.heap, self.facts.order
        span = site.span if is_step else None
        heap.write(heap.slot(order.made_by[site][var], frame), value, span)
        if len(order.bindings[var]) > 1:
            value = union(value, self._picked_by([*self._deciders.of(site)], frame))
        heap.write(heap.slot(var), value, span)

    def _read(self, at: At, node: ir.Name) -> Value:
        heap, order, var = self.heap, self.facts.order, node.var
        bindings = order.reaching(node)
        is_own = self._tree.variables.owner[var] is at.frame.function
        if is_own and order.changes_in_order(var) and len(bindings) <= MAX_REACHING:
            found = [heap.read(heap.slot(each, at.frame)) for each in bindings]
            if len(bindings) > 1:
                tests = self._deciders.between((each.site for each in bindings), node)
                found.append(self._picked_by(tests, at.frame))
        else:
            found = [heap.read(heap.slot(var))]
        if node.maybe_unset:
            found.append(requests.host_value(self, at, var.name))
        return union(*found)

    def _picked_by(self, deciders: list[Decider], frame: Frame) -> Value:
        slots = (self.heap.slot("picks", each, frame) for each in deciders)
        return union(*map(self.heap.read, slots))

    def _decide(self, decider: ir.Node, test: ir.Expr, frame: Frame) -> Value:
        value = self.evaluate(test, frame)
        self.heap.write(self.heap.slot("picks", decider, frame), self.picked(value))
        return value

    def put(self, at: At, target: Value, key: str | None, value: Value) -> None:
        for held in containers(target):
            tests = self._deciders.between([at.node], held.site)
            picked = self._picked_by(tests, at.frame)
            self.heap.change(held, key, union(value, picked), at.node.span)

    # Statements

    def _visit(self, node: Visited, frame: Frame) -> None:
        heap = self.heap
        self._catchers = self._catchers_of(node, frame) if self._catches else []
        match node:
            case ir.Assign():
                self._assign(node, frame)
            case ir.Evaluate():
                self.evaluate(node.value, frame)
            case ir.Def():
                self._bind(node, node.var, {node.function: None}, frame)
            case ir.Branch():
                self._decide(self._tree.parent[node], node.test, frame)
            case ir.Return():
                value = self.evaluate(node.value, frame) if node.value else NOTHING
                heap.write(heap.slot("result", frame), value, node.span)
            case ir.Emit():
                self._emit(node, frame)
            case ir.Parameter():
                if node.default is not None:
                    self._bind(
                        node, node.var, self.evaluate(node.default, frame), frame
                    )
            case ir.Handler():
                if node.var is not None:
                    self._bind(node, node.var, self._error(node, frame), frame)
            case ir.For() | ir.While():
                if isinstance(node, ir.For):
                    self._bind_targets(node, frame)
                else:
                    self._decide(node, node.test, frame)
                for modifier in ir.children(node.modifiers) if node.modifiers else ():
                    assert isinstance(modifier, ir.Expr)
                    self.evaluate(modifier, frame)
            case ir.Match():
                subject = self._decide(node, node.subject, frame)
                for arm in node.arms:
                    self._capture(arm.pattern, subject, frame)
                    if arm.guard is not None:
                        self._decide(node, arm.guard, frame)
            case ir.If() | ir.Try() | ir.Comment() | ir.Blank():
                pass
            case ir.Break() | ir.Continue() | ir.Stop():
                pass
            case ir.Update() | ir.Splice():
                raise AssertionError("the passes leave no such statement")
            case _:
                assert_never(node)

    def _catchers_of(self, node: ir.Node, frame: Frame) -> list[Slot]:
        """An error may quote any value that the statement which failed had in hand."""
        is_entry = frame.function in self._tree.entries
        found = [] if is_entry else [self.heap.slot("raised", frame)]
        for above in self._tree.ancestors(node):
            if isinstance(above, ir.Try) and not isinstance(node, ir.Handler):
                found.append(self.heap.slot("raised", above, frame))
            node = above
        return found

    def _error(self, handler: ir.Handler, frame: Frame) -> Value:
        """Its text may quote what was raised, and its data is what `error` was given."""
        heap = self.heap
        raised = heap.read(heap.slot("raised", self._tree.parent[handler], frame))
        error = heap.container((handler, frame), handler, 0)
        heap.fill(error, None, heap.contents(heap.read(heap.slot("error data"))))
        return union(heap.text(raised), {error: None})

    def _assign(self, node: ir.Assign, frame: Frame) -> None:
        whole = self.evaluate(node.value, frame)
        for place, target in enumerate(node.targets):
            value = whole if len(node.targets) == 1 else self._unpacked(whole, place)
            if isinstance(target, ir.Name):
                self._bind(node, target.var, value, frame)
                continue
            base = self.evaluate(target.base, frame)
            if isinstance(target, ir.Index):
                key = self.evaluate(target.index, frame)
                value = union(value, self.picked(key))
                if self.facts.type_of(target.base).may(t.MAP):
                    for held in containers(base):
                        self.heap.add_keys(held, self.heap.text(key), node.span)
            self.put(At(target, frame), base, key_of(target), value)

    def _emit(self, node: ir.Emit, frame: Frame) -> None:
        given = self.arguments(node, frame)
        named = self.heap.container((node, frame), node)
        named.is_map = True
        for key, value in given.by_name.items():
            self.heap.fill(named, key, value)
        picked = self._picked_by([*self._deciders.of(node)], frame)
        outputs = union(*given.by_place, {named: None}, picked)
        self.heap.write(self.from_agent("outputs", node, frame), outputs, node.span)

    def _unpacked(self, row: Value, place: int) -> Value:
        return union(self.heap.field(row, str(place)), self.heap.keys(row))

    def _bind_targets(self, loop: ir.For | ir.Clause, frame: Frame) -> None:
        item = self.heap.elements(self.evaluate(loop.source, frame))
        self.may_raise(item)
        values = [NOTHING, item] if loop.indexed else [item]
        if len(values) < len(loop.targets):
            values = [self._unpacked(item, place) for place in range(len(loop.targets))]
        for var, value in zip(loop.targets, values):
            self._bind(loop, var, value, frame)

    def _capture(self, pattern: ir.Pattern, value: Value, frame: Frame) -> None:
        match pattern:
            case ir.CapturePattern(var=ir.Var() as var):
                self._bind(pattern, var, value, frame)
            case ir.ListPattern():
                for place, item in enumerate(pattern.items):
                    self._capture(item, self.heap.field(value, str(place)), frame)
            case ir.MapPattern():
                for key, item in pattern.entries:
                    self._capture(item, self.heap.field(value, key), frame)

    # Expressions

    def evaluate(self, node: ir.Expr, frame: Frame) -> Value:
        value = self._value_of(node, At(node, frame))
        if self._clearances:
            value = self._clearances.applied(node, value, self.heap)
        if self._catchers and value:
            self.may_raise(value)
        return value

    def arguments(self, call: AnyCall | ir.Emit, frame: Frame) -> Arguments:
        return Arguments(
            [self.evaluate(each, frame) for each in call.args],
            {name: self.evaluate(each, frame) for name, each in call.kwargs},
        )

    def _children(self, node: ir.Expr, frame: Frame) -> list[Value]:
        below = (each for each in ir.children(node) if isinstance(each, ir.Expr))
        return [self.evaluate(each, frame) for each in below]

    def _value_of(self, node: ir.Expr, at: At) -> Value:
        heap, frame = self.heap, at.frame
        match node:
            case ir.Name():
                return self._read(at, node)
            case ir.Const() | ir.SchemaRef() | ir.RunRef():
                return NOTHING
            case ir.IsUnset() | ir.RuntimeValue():
                return NOTHING
            case ir.Field():
                return heap.field(self.evaluate(node.base, frame), node.name)
            case ir.Index():
                base, index = self._children(node, frame)
                return union(heap.field(base, key_of(node)), self.picked(index))
            case ir.Template() | ir.Compare() | ir.Unary() | ir.Truthy():
                return heap.text(*self._children(node, frame))
            case ir.Binary():
                return self._binary(at, node, *self._children(node, frame))
            case ir.Slice():
                base, *ends = self._children(node, frame)
                return builtin_rules.part_of(self, at, base, self.picked(*ends))
            case ir.Logical():
                return union(*self._children(node, frame))
            case ir.Conditional():
                test, then, otherwise = self._children(node, frame)
                return union(then, otherwise, self.picked(test))
            case ir.ListLiteral() | ir.SetLiteral() | ir.MapLiteral():
                return self._literal(at, node)
            case ir.Comprehension():
                return self._comprehension(at, node)
            case ir.Steps():
                for var, step in node.steps:
                    self._bind(node, var, self.evaluate(step, frame), frame)
                return self.evaluate(node.result, frame)
            case ir.Function():
                return {node: None}
            case ir.BuiltinRef():
                row: Value = {BUILTINS[node.name]: None}
                if node.unless_global:
                    return union(row, requests.host_value(self, at, node.name))
                return row
            case ir.HostName():
                return requests.host_value(self, at, node.name)
            case ir.Call():
                callee = self.evaluate(node.callee, frame)
                return self.call(at, callee, self.arguments(node, frame))
            case ir.MethodCall():
                method = heap.field(self.evaluate(node.receiver, frame), node.name)
                return self.call(at, method, self.arguments(node, frame))
            case ir.BuiltinCall():
                return self._builtin_call(at, node)
            case ir.ServiceCall():
                given = self.arguments(node, frame)
                return requests.of_method(self, at, node.service, node.method, given)
            case ir.Pause():
                self._children(node, frame)
                return requests.of_pause(self, at, node)
            case ir.RuntimeCall() | ir.RuntimeAttribute():
                return flows.value_of(self, at, node)
        assert_never(node)

    def _binary(self, at: At, node: ir.Binary, left: Value, right: Value) -> Value:
        known, found = self.facts.type_of(node.left), []
        if not known.only(t.LIST):
            found.append(self.heap.text(left, right))
        if known.may(t.LIST | t.SET) and not self.facts.type_of(node).only(t.SCALAR):
            items = union(self.heap.elements(left), self.heap.elements(right))
            found.append(self.list_of(at, items))
        return union(*found)

    def _literal(
        self, at: At, node: ir.ListLiteral | ir.SetLiteral | ir.MapLiteral
    ) -> Value:
        values = self._children(node, at.frame)
        cells = self.facts.type_of(node).cells
        if not any(values) and cells and not any(cell.mutated for cell in cells):
            return NOTHING
        held = self.made(at)
        if isinstance(node, ir.MapLiteral):
            held.is_map = True
            for (key, _), name, value in zip(node.entries, values[::2], values[1::2]):
                self.heap.write(held.keys, self.heap.text(name))
                self.heap.fill(held, key_text(key), union(value, self.picked(name)))
        else:
            in_order = isinstance(node, ir.ListLiteral) and len(values) <= MAX_PLACES
            for place, value in enumerate(values):
                self.heap.fill(held, str(place) if in_order else None, value)
        return {held: None}

    def _comprehension(self, at: At, node: ir.Comprehension) -> Value:
        tests: list[Value] = []
        for clause in node.clauses:
            self._bind_targets(clause, at.frame)
            tests += (self.evaluate(each, at.frame) for each in clause.conditions)
        key = self.evaluate(node.key, at.frame) if node.key else NOTHING
        element = union(self.evaluate(node.element, at.frame), self.picked(*tests, key))
        if node.kind in ("any", "all"):
            return self.heap.text(element)
        held = self.made(at)
        held.is_map = node.kind == "map"
        self.heap.write(held.keys, self.heap.text(key))
        self.heap.fill(held, None, element)
        return {held: None}

    def _builtin_call(self, at: At, node: ir.BuiltinCall) -> Value:
        given = self.arguments(node, at.frame)
        result = requests.of_builtin(self, at, row_of(node), given)
        if node.method is None or node not in self.facts.dynamic_methods:
            return result
        receiver, *others = given.by_place
        method = self.heap.field(receiver, node.method)
        return union(result, self.call(at, method, Arguments(others, given.by_name)))
