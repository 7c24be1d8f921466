"""What a name means inside an agent."""

from slop_runtime.spec.flows import local_name
from slopc import ir
from slopc.slang import tree
from slopc.slang.lower_expressions import FlowExpressions, fields_of


class AgentExpressions(FlowExpressions):
    """Lowers the expressions of an agent. `owner` holds its `me`.

    The runtime looks a name up, since a variable that has not been assigned yet lets a
    parameter show through. Each lookup has the plain local as its shortcut.
    """

    def __init__(
        self, owner: ir.Var, aliases: frozenset[str], agent: tree.Agent
    ) -> None:
        super().__init__(owner, aliases)
        variables = tree.variables_of(agent)
        self.bindings = {
            name: ir.Var(
                local_name(name, hidden=name in variables), span, ir.Const(span, None)
            )
            for name, span in tree.bindings_of(agent).items()
        }
        self.variables: dict[str, ir.Var] = {}
        for name, span in variables.items():
            binding = self.bindings.get(name)
            fallback = ir.Name(span, binding) if binding else ir.Const(span, None)
            self.variables[name] = ir.Var(local_name(name), span, fallback)

    def flow(self, span: ir.Span) -> ir.Expr:
        return ir.RuntimeAttribute(span, ir.Name(span, self.owner), "flow")

    def name(self, span: ir.Span, name: str) -> ir.Expr:
        local = self._local(span, name)
        if local or name == "confidence":
            return self.call(span, "lookup", ir.Const(span, name), shortcut=local)
        return super().name(span, name)

    def argument(self, expression: tree.Expression) -> ir.Expr:
        """An argument of a stake, in which what is unbound stands for itself."""
        span = expression.span
        fields: tuple[str, ...] = ()
        match expression:
            case tree.Address(name=name):
                return ir.Const(span, f"@{name}")
            case tree.ListOf(items=items):
                return ir.ListLiteral(span, tuple(map(self.argument, items)))
            case (tree.Name() as root) | tree.Dotted(base=tree.Name() as root) if (
                root.name not in tree.FLOW_STATE
            ):
                if isinstance(expression, tree.Dotted):
                    fields = expression.fields
                local = self._local(root.span, root.name)
                source = ir.Const(span, ".".join((root.name, *fields)))
                shortcut = local and fields_of(span, local, fields)
                return self.call(span, "argument", source, shortcut=shortcut)
        return self.value(expression)

    def _local(self, span: ir.Span, name: str) -> ir.Name | None:
        var = self.variables.get(name) or self.bindings.get(name)
        return ir.Name(span, var) if var else None
