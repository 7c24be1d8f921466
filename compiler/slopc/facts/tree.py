"""A module read upwards and sideways: what holds a node, and which call goes where."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar

from slopc import ir
from slopc.passes import signatures
from slopc.passes.variables import Variables, roots

N = TypeVar("N", bound=ir.Node)


class Tree:
    def __init__(self, module: ir.Module, variables: Variables) -> None:
        self.module = module
        self.variables = variables
        self.entries = roots(module)
        self.function_of: dict[ir.Node, ir.Function] = {}
        """Every node; within one function, in the order of the source."""
        self._by_kind: defaultdict[type, list[Any]] = defaultdict(list)
        for function, nodes in variables.own_nodes.items():
            self.function_of.update(dict.fromkeys(nodes, function))
            for node in nodes:
                self._by_kind[type(node)].append(node)
        self.direct: dict[ir.Call, ir.Function] = {}
        """Calls by name of one known function, with arguments that fit."""
        self.direct_calls: defaultdict[ir.Function, list[ir.Call]] = defaultdict(list)
        for call in self.nodes(ir.Call):
            if callee := self._named_function(call):
                self.direct[call] = callee
                self.direct_calls[callee].append(call)
        self.only_called = {
            node.function
            for node in self.nodes(ir.Def)
            if variables.definition(node.var)
            and len(variables.reads[node.var]) == len(self.direct_calls[node.function])
        }
        """Functions whose name is used for direct calls and nothing else."""
        self.results: defaultdict[ir.Function, list[ir.Expr]] = defaultdict(list)
        """The expressions that each function returns."""
        for node in self.nodes(ir.Return):
            if node.value is not None:
                self.results[self.function_of[node]].append(node.value)

    def nodes(self, kind: type[N]) -> list[N]:
        return self._by_kind[kind]

    @cached_property
    def agent_calls(self) -> dict[ir.RuntimeCall, tuple[ir.Function, ir.Expr]]:
        """The calls that run a script or a flow, each with its function and its input."""
        found = {}
        for call in self.nodes(ir.RuntimeCall):
            match call.args:
                case (_, ir.Name(var=var), given):
                    function = self.variables.definition(var)
                    if function and function.agent:
                        found[call] = function, given
        return found

    def script_of(self, node: ir.Node) -> ir.Function:
        """The entry or the agent that a node belongs to."""
        function = self.function_of[node]
        while not function.agent and function in self.function_of:
            function = self.function_of[function]
        return function

    @cached_property
    def parent(self) -> dict[ir.Node, ir.Node]:
        parents = [*self.entries, *self.function_of]
        return {child: node for node in parents for child in ir.children(node)}

    @cached_property
    def position(self) -> dict[ir.Node, int]:
        return {node: number for number, node in enumerate(self.function_of)}

    def end(self, node: ir.Node) -> int:
        """The position of the last node that this one holds in its own function."""
        while not isinstance(node, ir.Function) and ir.children(node):
            node = ir.children(node)[-1]
        return self.position[node]

    def last_beside(self, statement: ir.Node) -> ir.Node:
        """The last statement of its block."""
        beside = reversed(ir.children(self.parent[statement]))
        return next(node for node in beside if isinstance(node, ir.Stmt))

    def ancestors(self, node: ir.Node) -> Iterator[ir.Node]:
        """The nodes around this one, up to and including its function."""
        while node in self.parent:
            node = self.parent[node]
            yield node
            if isinstance(node, ir.Function):
                return

    def always_follows(self, first: ir.Node, then: ir.Node) -> bool:
        """Whether `then` stands after the statement `first`, in its block or deeper."""
        block, below = self.parent[first], then
        for above in self.ancestors(then):
            if above is block:
                later = self.position[below] > self.position[first]
                return later and not isinstance(below, ir.Handler)
            below = above
        return False

    def _named_function(self, call: ir.Call) -> ir.Function | None:
        if not isinstance(call.callee, ir.Name):
            return None
        function = self.variables.definition(call.callee.var)
        return function if function and _reached(function, call) is not None else None

    def calls_of(self, function: ir.Function) -> list[ir.Call] | None:
        """Every call of a function, or None if it is also used as a value."""
        return self.direct_calls[function] if function in self.only_called else None

    def arguments(self, call: ir.Call) -> dict[ir.Var, ir.Expr]:
        """What each parameter gets in a direct call."""
        function = self.direct[call]
        values = [*call.args, *(value for _, value in call.kwargs)]
        given = zip(_reached(function, call) or (), values)
        defaults = {p.var: p.default for p in function.parameters if p.default}
        return defaults | {parameter.var: value for parameter, value in given}


def _reached(function: ir.Function, call: ir.Call) -> list[ir.Parameter] | None:
    return signatures.bind(function, len(call.args), [name for name, _ in call.kwargs])
