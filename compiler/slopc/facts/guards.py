"""Decides which guards a program needs, and leaves out those that are proved needless.

Every loop is charged, every recursive function checks its depth, and text that can feed
its own growth checks its size. So does an integer that can.
"""

from typing import Literal

from slopc import ir
from slopc.facts.effects import Effects
from slopc.facts.inference import types as t
from slopc.facts.native_builtins import spelling_of
from slopc.facts.natives import Natives
from slopc.passes.purity import row_of
from slopc.passes.variables import Variables, roots

LONG_LOOP = 100
Guard = Literal[
    "bounded",  # any loop
    "counted",  # charged in one go, and refunded the rounds that it leaves unrun
    "prepaid",  # charged in one go, since it is sure to run to the end of its list
    "compress",  # `bounded` with no call and no copy, for a list that stays as it is
]


class Guards:
    def __init__(
        self,
        module: ir.Module,
        variables: Variables,
        natives: Natives,
        effects: Effects,
        concurrent: set[ir.For],
    ) -> None:
        self.natives = natives
        self._effects = effects
        self.hot: dict[ir.Node, Guard] = {}
        """The innermost loops of long ones, which get a faster guard than `bounded`."""
        self._in_long_loop = False
        self._long_lists: set[ir.Node] = set()
        self.concurrent = concurrent
        """Parallel loops that have something to overlap."""
        self.sized: set[ir.Expr] = set(natives.facts.doubling)
        self.passes_depth: set[ir.Function] = set()
        """Recursive functions that are only called by name; the depth is an argument."""
        self.enters_recursion: set[ir.Call] = set()
        """Their calls from outside, which start at the top level."""
        self.checked_integers: set[ir.Assign] = set()
        """Assignments of an integer that grows slowly enough to be checked afterwards."""
        self.keyed: dict[ir.BuiltinCall, Guard] = {}
        """Calls of Python's own `sorted`, `min`, `max` or `sum` with a key, charged by element."""
        self.tracks_depth: set[ir.Function] = set()
        """The other recursive functions; a decorator keeps their depth on the run."""
        for root in roots(module):
            for statement in root.body:
                self._visit(statement, repeated=False)
        self._guard_recursion(variables)

    def _visit(self, node: ir.Node, repeated: bool) -> bool:
        """Guard the node, and say whether it is quick and free of charges."""
        if repeated and node in self.natives.facts.self_feeding:
            assert isinstance(node, ir.Expr)
            self.sized.add(node)
        if isinstance(node, (ir.For, ir.Comprehension)):
            self._guard_loop(node, repeated)
            return False
        repeated = repeated or isinstance(node, (ir.While, ir.Function))
        quiet = all([self._visit(child, repeated) for child in ir.children(node)])
        if isinstance(node, ir.Assign):
            self._guard_integer(node)
        if isinstance(node, ir.BuiltinCall):
            spelling = spelling_of(node, self.natives)
            if spelling is None:
                return False
            if spelling.form in ("keyed", "mapped"):
                is_hot = self._in_long_loop or self._is_long(node.args[0])
                self.keyed[node] = "counted" if is_hot else "bounded"
        return quiet and not self._effects.charges(node)

    def _guard_integer(self, node: ir.Assign) -> None:
        natives, pending = self.natives, [node.value]
        while (
            pending and len(node.targets) == 1 and isinstance(node.targets[0], ir.Name)
        ):
            step = pending.pop()
            if isinstance(step, ir.Binary) and step.operator in ("+", "-", "*"):
                operands = [step.left, step.right]
                if all(natives.holds(operand, t.INT) for operand in operands):
                    pending += operands
                    squares = step.operator == "*" and all(
                        natives.type_of(operand).growth for operand in operands
                    )
                    if not squares and natives.operator(step) is None:
                        natives.checked_afterwards.add(step)
                        self.checked_integers.add(node)

    def _guard_loop(self, loop: ir.For | ir.Comprehension, repeated: bool) -> None:
        inside: list[ir.Node]
        if isinstance(loop, ir.For):
            source, modifiers, inside = loop.source, loop.modifiers, list(loop.body)
            simple = loop.modifiers is None
        else:
            first, *others = loop.clauses
            source, modifiers = first.source, None
            inside = [
                *first.conditions,
                *others,
                *filter(None, [loop.key, loop.element]),
            ]
            simple = not others
        for part in filter(None, [source, modifiers]):
            self._visit(part, repeated)
        outer = self._in_long_loop
        # Beside a call of a model or a service, no guard takes any time.
        if self._is_long(source) and not self._effects.any_awaits(inside):
            self._in_long_loop = True
            self._long_lists.add(loop)
        if all([self._visit(part, True) for part in inside]) and simple:
            if self._in_long_loop:
                self.hot[loop] = self._fastest(loop, source, inside)
        self._in_long_loop = outer

    def _is_long(self, source: ir.Expr) -> bool:
        """Whether it is a range that is written to be long, or is made from one."""
        facts = self.natives.facts
        for origin in facts.origins(source):
            match origin:
                case ir.BuiltinCall() if row_of(origin).gives == "range":
                    if LONG_LOOP <= facts.elements(origin).high < t.SIZE.high - 1:
                        return True
                case ir.BuiltinCall(args=(ir.BuiltinCall() as inner,)):
                    if row_of(origin).gives == "listed" and self._is_long(inner):
                        return True
                case ir.Comprehension() if origin in self._long_lists:
                    return True
        return False

    def _fastest(
        self, loop: ir.For | ir.Comprehension, source: ir.Expr, inside: list[ir.Node]
    ) -> Guard:
        """For a loop in which nothing else is charged, or slow."""
        natives = self.natives
        plain = isinstance(source, (ir.Name, ir.Field, ir.Index))
        if not (plain and natives.holds(source, t.LIST)):
            return "counted"
        if not all(map(self._always_goes_on, inside)):
            return "counted"
        stops_early = isinstance(loop, ir.Comprehension) and loop.kind in ("any", "all")
        return "compress" if stops_early else "prepaid"

    def _always_goes_on(self, node: ir.Node) -> bool:
        """Whether it neither fails, nor leaves its loop, nor changes a container."""
        match node:
            case ir.Assign(targets=(ir.Name(),)):
                return not self.natives.can_fail(node.value)
            case ir.If() | ir.Branch() | ir.Continue() | ir.Comment() | ir.Blank():
                return all(map(self._always_goes_on, ir.children(node)))
        return isinstance(node, ir.Expr) and not self.natives.can_fail(node)

    def _guard_recursion(self, variables: Variables) -> None:
        effects = self._effects
        by_name = {
            variables.definition(var)
            for var in variables.assignments
            if effects.only_called(var)
        }
        cycles = {cycle[0]: cycle for cycle in effects.cycle_of.values()}
        all_by_name = {f for f, cycle in cycles.items() if by_name.issuperset(cycle)}
        for function, cycle in effects.cycle_of.items():
            if cycle[0] in all_by_name:
                self.passes_depth.add(function)
            elif function not in effects.callbacks:
                self.tracks_depth.add(function)
        for caller, nodes in variables.own_nodes.items():
            for node in nodes:
                callee = effects.direct.get(node) if isinstance(node, ir.Call) else None
                if (
                    callee in self.passes_depth
                    and effects.cycle_of.get(caller) is not effects.cycle_of[callee]
                ):
                    assert isinstance(node, ir.Call)
                    self.enters_recursion.add(node)
