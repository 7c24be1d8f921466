"""How blocks and functions exit, given which calls never come back."""

from slopc import ir
from slopc.facts.tree import Tree
from slopc.ir.control_flow import Reachable
from slopc.passes.purity import row_of


def raises(value: ir.Expr) -> bool:
    """Whether it is a call of `error`, which no function in a map can stand in for."""
    if not isinstance(value, ir.BuiltinCall) or value.method is not None:
        return False
    return row_of(value).never_returns


class Exits(Reachable):
    def __init__(self, tree: Tree) -> None:
        super().__init__(True)
        self._direct = tree.direct
        self.never_returning: set[ir.Function] = set()
        """Functions in which every path stops, fails or goes on for ever."""
        pending = set(self._direct.values())
        while pending:
            found = {each for each in pending if self.ways_out(each.body) <= {"stop"}}
            self.never_returning |= found
            calls = (call for each in found for call in tree.direct_calls[each])
            callers = {tree.function_of[call] for call in calls}
            pending = callers.difference(self.never_returning, tree.entries)

    def never_returns(self, value: ir.Expr) -> bool:
        if isinstance(value, ir.Call):
            return self._direct.get(value) in self.never_returning
        return raises(value)
