"""Which functions await, recurse or charge iterations, from the whole call graph."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from slop_runtime.spec.builtins import BUILTINS
from slopc import ir
from slopc.facts.program import Facts, Targets
from slopc.passes.purity import row_of

Caller = ir.Function | Targets
"""In the call graph a function calls the targets of its sites, and those their members."""


class Effects:
    def __init__(self, facts: Facts) -> None:
        self._variables = variables = facts.variables
        self._facts = facts
        self.direct = facts.tree.direct
        self.callbacks: set[ir.Function] = set()
        """Lambdas written as the argument of the builtin that calls them."""
        self._calls: dict[Caller, dict[Caller, None]] = {}
        self._callers: defaultdict[Caller, list[Caller]] = defaultdict(list)
        for function, nodes in variables.own_nodes.items():
            self._calls[function] = {}
            for node in nodes:
                self._note_calls(function, node)
        self.cycle_of = _cycles(self._calls)
        """For each recursive function, those that it is recursive with."""
        self.asynchronous: set[Caller] = set()
        self.asynchronous = self._spread(self.awaits) | self._awaited_by_runtime()
        self._charging: set[Caller] = set()
        self._charging = self._spread(self.charges)

    def _note_calls(self, caller: ir.Function, node: ir.Node) -> None:
        if isinstance(node, ir.BuiltinCall) and row_of(node).calls_back:
            if node not in self._facts.dynamic_methods:
                given = ir.children(node)
                self.callbacks.update(f for f in given if isinstance(f, ir.Function))
        if callee := self._called_at(node):
            self._link(caller, callee)
            if isinstance(callee, Targets) and callee not in self._calls:
                self._calls[callee] = {}
                for function in callee.functions:
                    self._link(callee, function)

    def _link(self, caller: Caller, callee: Caller) -> None:
        self._calls[caller][callee] = None
        self._callers[callee].append(caller)

    def _called_at(self, node: ir.Node) -> Caller | None:
        if isinstance(node, ir.Call) and node in self.direct:
            return self.direct[node]
        if node in self._facts.tree.agent_calls:
            return self._facts.tree.agent_calls[node][0]
        calls = isinstance(
            node, (ir.Call, ir.MethodCall, ir.BuiltinCall, ir.ServiceCall)
        )
        return self._facts.targets(node) if calls else None

    def reachable_from(self, nodes: Iterable[ir.Node]) -> list[ir.Function]:
        """The functions that may run because these nodes do."""
        called = [each for each in map(self._called_at, nodes) if each]
        return [f for f in _closure(called, self._calls) if isinstance(f, ir.Function)]

    def _awaited_by_runtime(self) -> set[ir.Function]:
        return {
            function
            for nodes in self._variables.own_nodes.values()
            for node in nodes
            if isinstance(node, ir.RuntimeCall) and node.awaited
            for function in self._facts.targets(node).functions
            if function.name is not None
        }

    def _spread(self, applies: Callable[[ir.Node], bool]) -> set[Caller]:
        """The functions with such a node in them, and all that can call those."""
        own_nodes = self._variables.own_nodes
        found = [f for f, nodes in own_nodes.items() if any(map(applies, nodes))]
        return set(_closure(found, self._callers))

    def awaits(self, node: ir.Node) -> bool:
        """Whether this node itself may make a request."""
        match node:
            case ir.ServiceCall() | ir.Pause():
                return True
            case ir.RuntimeCall():
                return node.awaited
            case ir.Modifiers():
                return node.rate is not None
            case ir.BuiltinCall() if row_of(node).awaited:
                return True
            case ir.Call() | ir.MethodCall() | ir.BuiltinCall():
                builtins = self._facts.targets(node).builtins
                return (
                    node in self._facts.reach_host
                    or any(BUILTINS[name].awaited for name in builtins)
                    or self._called_at(node) in self.asynchronous
                )
        return False

    def any_awaits(self, nodes: Iterable[ir.Node]) -> bool:
        return any(map(self.awaits, ir.walk(*nodes, into_functions=False)))

    def charges(self, node: ir.Node) -> bool:
        """Whether this node itself may charge iterations, or let another branch do so."""
        if isinstance(node, (ir.For, ir.While, ir.Comprehension, ir.RuntimeCall)):
            return True
        if isinstance(node, ir.Call) and node in self.direct:
            callee = self.direct[node]
            return callee in self._charging or callee in self.cycle_of
        return self.awaits(node) or bool(self._facts.targets(node))

    def only_called(self, var: ir.Var) -> bool:
        """Whether a function's name is used for direct calls and nothing else."""
        return self._variables.definition(var) in self._facts.tree.only_called


def _closure(
    start: Iterable[Caller], edges: Mapping[Caller, Iterable[Caller]]
) -> dict[Caller, None]:
    found = dict.fromkeys(start)
    pending = list(found)
    while pending:
        new = [each for each in edges[pending.pop()] if each not in found]
        found.update(dict.fromkeys(new))
        pending += new
    return found


def _cycles(
    calls: dict[Caller, dict[Caller, None]],
) -> dict[ir.Function, list[ir.Function]]:
    """Tarjan's strongly connected components, for those functions that are in a cycle."""
    order: dict[Caller, int] = {}
    lowest: dict[Caller, int] = {}
    stack: list[Caller] = []
    cycles: dict[ir.Function, list[ir.Function]] = {}
    path: list[tuple[Caller, Iterator[Caller], int]] = []

    def enter(function: Caller) -> None:
        order[function] = lowest[function] = len(order)
        path.append((function, iter(calls[function]), len(stack)))
        stack.append(function)

    for start in calls:
        if start not in order:
            enter(start)
        while path:
            function, callees, height = path[-1]
            callee = next(callees, None)
            if callee is not None:
                if callee not in order:
                    enter(callee)
                elif callee in lowest:
                    lowest[function] = min(lowest[function], order[callee])
                continue
            path.pop()
            if lowest[function] < order[function]:
                lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[function])
                continue
            group, stack[height:] = stack[height:], []
            for member in group:
                del lowest[member]
            if len(group) > 1 or function in calls[function]:
                functions = [each for each in group if isinstance(each, ir.Function)]
                cycles.update(dict.fromkeys(functions, functions))
    return cycles
