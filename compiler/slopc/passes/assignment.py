"""Definite assignment: at each read, whether a variable has a value yet.

Sets of variables are bit masks. In unreachable code everything counts as assigned.
"""

from collections.abc import Iterable
from typing import Literal

from slopc import ir
from slopc.passes.variables import assigned_by, assigned_in, mentioned_in

EVERYTHING = -1
State = Literal["assigned", "unassigned", "maybe"]


class Assignment:
    def __init__(self) -> None:
        self._bits: dict[ir.Var, int] = {}
        self._at: dict[ir.Name, tuple[int, int]] = {}
        self._must = self._may = 0
        self._breaks: list[int] = []
        self._nested: dict[ir.Function, tuple[ir.Var | None, int]] = {}
        self._at_reads: dict[ir.Var, int] = {}

    def state(self, read: ir.Name, var: ir.Var) -> State:
        """The state of `var`, which is the read's own or one that it falls back on."""
        if var.fallback is None:
            return "assigned"
        must, may = self._at[read]
        bit = self._mask([var])
        return "assigned" if must & bit else "maybe" if may & bit else "unassigned"

    def analyse(self, body: Iterable[ir.Node], assigned: int = 0) -> "Assignment":
        """Follow a function's body, then the functions nested in it."""
        body = tuple(body)
        own = self._mask(assigned_in(body))
        self._must, self._may = assigned & ~own, ~own
        self._nested, self._at_reads = {}, {}
        self._visit_all(body)
        for function, mask in self._first_calls().items():
            self.analyse(ir.children(function), mask)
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

    def _visit_all(self, nodes: Iterable[ir.Node]) -> int:
        for node in nodes:
            self._visit(node)
        return self._must

    def _branch(self, start: int, nodes: Iterable[ir.Node]) -> int:
        self._must = start
        return self._visit_all(nodes)

    def _visit(self, node: ir.Node) -> None:
        match node:
            case ir.Name(var=var):
                self._at[node] = (self._must, self._may)
                self._at_reads[var] = self._at_reads.get(var, EVERYTHING) & self._must
            case ir.Function():
                self._nested[node] = (None, self._must)
            case ir.Assign() | ir.Def():
                self._assign(node)
            case ir.If():
                start, end = self._must, EVERYTHING
                for branch in node.branches:
                    end &= self._branch(start, [branch])
                self._must = end & self._branch(start, node.otherwise)
            case ir.Match():
                self._match(node)
            case ir.For() | ir.While():
                self._loop(node)
            case ir.Try():
                start = self._must
                end = self._visit_all(node.body)
                for handler in node.handlers:
                    end &= self._branch(start, handler.body)
                self._must = end
            case ir.Return() | ir.Stop() | ir.Continue() | ir.Break():
                self._visit_all(ir.children(node))
                if isinstance(node, ir.Break) and self._breaks:
                    self._breaks[-1] &= self._must
                self._must = EVERYTHING
            case _:
                self._visit_all(ir.children(node))

    def _assign(self, node: ir.Assign | ir.Def) -> None:
        if isinstance(node, ir.Assign):
            self._visit(node.value)
            self._visit_all(t for t in node.targets if not isinstance(t, ir.Name))
        mask = self._mask(assigned_by(node))
        self._must |= mask
        self._may |= mask
        if isinstance(node, ir.Def):
            self._nested[node.function] = (node.var, self._must)

    def _match(self, node: ir.Match) -> None:
        self._visit(node.subject)
        start, end = self._must, EVERYTHING
        for arm in node.arms:
            end &= self._branch(start, [arm])
        self._must = end if any(map(matches_everything, node.arms)) else end & start

    def _loop(self, node: ir.For | ir.While) -> None:
        self._visit_all([node.modifiers] if node.modifiers else [])
        if isinstance(node, ir.For):
            self._visit(node.source)
        self._may |= self._mask(assigned_in(node.body))
        start = self._must
        if isinstance(node, ir.While):
            self._visit(node.test)
        self._breaks.append(EVERYTHING)
        end = self._visit_all(node.body)
        at_breaks = self._breaks.pop()
        if isinstance(node, ir.While):
            self._must = at_breaks if is_endless(node) else start
        elif _has_first_round(node) and not _continues(node.body):
            self._must = end & at_breaks
        else:
            self._must = start


def matches_everything(arm: ir.Arm) -> bool:
    return arm.guard is None and isinstance(arm.pattern, ir.CapturePattern)


def is_endless(loop: ir.While) -> bool:
    test = loop.test
    return loop.modifiers is None and isinstance(test, ir.Const) and test.value is True


def _has_first_round(loop: ir.For) -> bool:
    match loop.source:
        case _ if loop.modifiers is not None:
            return False
        case ir.ListLiteral(items=items):
            return bool(items)
        case ir.Call(
            callee=ir.BuiltinRef(name="range"), args=(ir.Const(value=int(n)),)
        ):
            return n > 0
    return False


def _continues(body: ir.Block) -> bool:
    return any(isinstance(n, ir.Continue) for n in ir.walk(*body, into_functions=False))
