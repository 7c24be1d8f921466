"""What inference found, for the passes after it."""

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.statements import Statements
from slopc.facts.inference.types import Type
from slopc.passes.variables import Variables


class Facts:
    """With `typed` off every type is unknown, and only the call graph remains."""

    def __init__(self, solved: Statements, typed: bool = True) -> None:
        expressions = solved.expressions
        self.typed = typed
        self.store = expressions.store
        self._types = expressions.types
        self._targets = expressions.calls.targets
        self.reach_host = expressions.calls.reach_host
        """Calls that may go to a function or service that the host passed as a value."""
        self.dynamic_methods = expressions.calls.dynamic_methods
        """`x.name(...)` that may be a function in a map, or a method of a service."""
        self.self_feeding = expressions.self_feeding
        """Concatenations whose result may come back as one of their parts."""
        self.doubling = expressions.doubling
        """Concatenations of several parts that may each be very large."""

    def type_of(self, node: ir.Expr) -> Type:
        """`NOTHING` for an expression that can never give a value."""
        return self._types.get(node, t.ANY) if self.typed else t.ANY

    def type_of_var(self, var: ir.Var) -> Type:
        return self.store.variable(var).type if self.typed else t.ANY

    def result_of(self, function: ir.Function) -> Type:
        return self.store.callee(function).result.type if self.typed else t.ANY

    def elements(self, node: ir.Expr) -> Type:
        return self.store.elements(self.type_of(node))

    def targets(self, site: ir.Node) -> list[ir.Function | str]:
        """The functions, and the builtins by name, that a site may call or call back."""
        return list(self._targets.get(site, ())) if isinstance(site, ir.Expr) else []

    def may_be_printed(self, function: ir.Function) -> bool:
        return self.store.callee(function) in self.store.printed


def infer_types(module: ir.Module, variables: Variables, typed: bool = True) -> Facts:
    statements = Statements(module, variables)
    statements.solve()
    return Facts(statements, typed)
