"""Definite assignment: at each read, whether a variable has a value yet.

Sets of variables are bit masks. In unreachable code everything counts as assigned.
"""

from collections.abc import Iterable
from functools import reduce
from operator import and_
from typing import Literal, Self

from slopc import ir
from slopc.ir.control_flow import Loop, Paths, ways_out
from slopc.passes.variables import assigned_by, assigned_in, mentioned_in

UNSET = ir.RuntimeName("slop_runtime.ops", "UNSET")
"""What a variable holds until it is assigned, where the code has to ask."""
EVERYTHING = -1
Status = Literal["assigned", "unassigned", "maybe"]
Certainty = tuple[Literal["stops", "chooses", "runs"], ir.Span]
"""A call never returns, a choice covers every value, or a loop has a first round."""


class Assignment(Paths[int]):
    """Its state is the variables that must have a value."""

    def __init__(self, certain: frozenset[Certainty] = frozenset()) -> None:
        super().__init__(0)
        self._certain = certain
        self._bits: dict[ir.Var, int] = {}
        self._at: dict[ir.Name, tuple[int, int]] = {}
        self._may = 0
        self._nested: dict[ir.Function, tuple[ir.Var | None, int]] = {}
        self._at_reads: dict[ir.Var, int] = {}

    def status(self, read: ir.Name, var: ir.Var) -> Status:
        """The status of `var`, which is the read's own or one that it falls back on."""
        if var.fallback is None:
            return "assigned"
        must, may = self._at[read]
        bit = self._mask([var])
        return "assigned" if must & bit else "maybe" if may & bit else "unassigned"

    def analyse(
        self,
        body: ir.Block,
        parameters: tuple[ir.Parameter, ...] = (),
        assigned: int = 0,
    ) -> Self:
        """Follow a function's body, then the functions nested in it."""
        own = self._mask(assigned_in(body))
        self.state, self._may = assigned & ~own, ~own
        self._nested, self._at_reads = {}, {}
        for parameter in parameters:
            self.evaluate(parameter)
        self.follow(body, self.state)
        for function, mask in self._first_calls().items():
            self.analyse(function.body, function.parameters, mask)
        return self

    def _first_calls(self) -> dict[ir.Function, int]:
        """What is assigned by the time that each nested function can first run.

        A lambda can run once it is made; a `Def`, once something has read its name.
        """
        nested, at_reads = self._nested, self._at_reads
        mentions = {function: mentioned_in([function]) for function in nested}
        defined: dict[ir.Var | None, list[ir.Function]] = {}
        for function, (var, _) in nested.items():
            defined.setdefault(var, []).append(function)
        masks: dict[ir.Function, int] = {}
        pending = list(nested)
        while pending:
            function = pending.pop()
            var, mask = nested[function]
            if var is not None:
                mask |= at_reads.get(var, EVERYTHING)
            if masks.get(function) != mask:
                masks[function] = mask
                for other in mentions[function]:
                    at_reads[other] = at_reads.get(other, EVERYTHING) & mask
                    pending += defined.get(other, ())
        return masks

    def _mask(self, variables: Iterable[ir.Var]) -> int:
        mask = 0
        for var in variables:
            mask |= self._bits.setdefault(var, 1 << len(self._bits))
        return mask

    def merged(self, states: list[int]) -> int:
        return reduce(and_, states, EVERYTHING)

    def evaluate(self, node: ir.Node) -> None:
        match node:
            case ir.Name(var=var):
                self._at[node] = (self.state, self._may)
                self._at_reads[var] = self._at_reads.get(var, EVERYTHING) & self.state
            case ir.Function():
                self._nested[node] = (None, self.state)
            case ir.Def():
                self._assign(node)
                self._nested[node.function] = (node.var, self.state)
            case ir.Assign():
                self.evaluate(node.value)
                for target in node.targets:
                    if not isinstance(target, ir.Name):
                        self.evaluate(target)
                if not node.updates:
                    self._assign(node)
            case _:
                for child in ir.children(node):
                    self.evaluate(child)

    def _assign(self, node: ir.Assign | ir.Def) -> None:
        mask = self._mask(assigned_by(node))
        self.state |= mask
        self._may |= mask

    def begin_rounds(self, loop: Loop) -> None:
        self._may |= self._mask(assigned_in(loop.body))

    def never_returns(self, value: ir.Expr) -> bool:
        return ("stops", value.span) in self._certain

    def always_chooses(self, choice: ir.If | ir.Match) -> bool:
        return ("chooses", choice.span) in self._certain

    def has_first_round(self, loop: ir.For) -> bool:
        match loop.source:
            case _ if ("runs", loop.span) in self._certain:
                return True
            case _ if loop.modifiers is not None or "continue" in ways_out(loop.body):
                return False
            case ir.ListLiteral(items=items):
                return bool(items)
            case ir.Call(
                callee=ir.BuiltinRef(name="range"), args=(ir.Const(value=int(n)),)
            ):
                return n > 0
        return False
