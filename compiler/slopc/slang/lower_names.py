"""What a name means at each point of an agent."""

from slop_runtime.spec.flows import local_name
from slopc import ir
from slopc.slang import tree
from slopc.slang.lower_expressions import FlowExpressions


class AgentExpressions(FlowExpressions):
    """Lowers the expressions of an agent, in order. `owner` holds its `me`.

    A name is a plain local where its meaning is certain. Elsewhere the runtime decides,
    since a variable that has not been assigned yet lets a parameter show through.
    """

    def __init__(
        self, owner: ir.Var, aliases: frozenset[str], agent: tree.Agent
    ) -> None:
        super().__init__(owner, aliases)
        self._variables = tree.variables_of(agent)
        self._bindings = tree.bindings_of(agent)
        self._locals: dict[str, ir.Var] = {}
        self.certain: set[str] = set()
        """The locals that every way to this point has assigned."""
        self.possible: set[str] = set()
        """The variables that some way to this point may have assigned."""

    def flow(self, span: ir.Span) -> ir.Expr:
        return ir.RuntimeAttribute(span, ir.Name(span, self.owner), "flow")

    def assign(self, span: ir.Span, name: str, *, binding: bool = False) -> ir.Name:
        local = self._local(name, binding)
        self.certain.add(local)
        if not binding:
            self.possible.add(name)
        return ir.Name(span, self._locals.setdefault(local, ir.Var(local, span)))

    def name(self, span: ir.Span, name: str) -> ir.Expr:
        if var := self._certain_var(name):
            return ir.Name(span, var)
        if name in self._variables or name in self._bindings or name == "confidence":
            return self.call(span, "lookup", ir.Const(span, name))
        return super().name(span, name)

    def argument(self, expression: tree.Expression) -> ir.Expr:
        """An argument of a stake, in which what is unbound stands for itself."""
        span = expression.span
        match expression:
            case tree.Address(name=name):
                return ir.Const(span, f"@{name}")
            case tree.ListOf(items=items):
                return ir.ListLiteral(span, tuple(map(self.argument, items)))
            case tree.Name(name=root):
                source = root
            case tree.Dotted(base=tree.Name(name=root), fields=fields):
                source = ".".join((root, *fields))
            case _:
                return self.value(expression)
        if root in tree.FLOW_STATE or self._certain_var(root):
            return self.value(expression)
        return self.call(span, "argument", ir.Const(span, source))

    def _local(self, name: str, binding: bool) -> str:
        hidden = binding and name in self._variables
        return local_name(name, hidden=hidden)

    def _certain_var(self, name: str) -> ir.Var | None:
        local = self._local(name, binding=name not in self.possible)
        return self._locals[local] if local in self.certain else None
