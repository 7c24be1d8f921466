"""What a name means inside an agent."""

from collections.abc import Iterable

from slop_runtime.spec.flows import FLOW_STATE
from slopc import ir
from slopc.slang import tree
from slopc.slang.contracts import SHAPES
from slopc.slang.lower_expressions import FlowExpressions, fields_of, runtime


class AgentExpressions(FlowExpressions):
    """Lowers the expressions of an agent. `owner` holds its `me`.

    A variable that has not been assigned yet lets a parameter show through, so a name is
    a lookup that is offered the variable, and has the plain local as its shortcut.

    A name in `records` is two variables: the text of the reply, and its typed fields.
    """

    def __init__(
        self,
        owner: ir.Var,
        flow: tree.Flow,
        aliases: frozenset[str],
        agent: tree.Agent,
        records: dict[str, ir.RecordShape],
    ) -> None:
        super().__init__(owner, aliases)
        variables = tree.variables_of(agent)
        self.bindings: dict[str, ir.Var] = {}
        for name, span in tree.bindings_of(agent).items():
            hidden = name in variables
            local = f"{name}_received" if hidden else name
            self.bindings[name] = ir.Var(
                local, span, ir.Const(span, None), invented=hidden
            )
        self.variables: dict[str, ir.Var] = {}
        for name, span in variables.items():
            binding = self.bindings.get(name)
            fallback = ir.Name(span, binding) if binding else ir.Const(span, None)
            self.variables[name] = ir.Var(name, span, fallback)
        self._records: dict[str, tuple[ir.Var, ir.RecordShape]] = {}
        for name, shape in records.items():
            holders = self.variables if name in variables else self.bindings
            fields = holders[name]
            self._records[name] = fields, shape
            span = fields.span
            holders[name] = ir.Var(
                f"{name}_text", span, ir.Const(span, None), invented=True
            )
        first = (self.variables | self.bindings).items()
        self.locals = [name for name, var in sorted(first, key=lambda e: e[1].span)]
        taken = {*self.locals, *aliases, "confidence"}
        self._parameters = {
            p.name: p.span for p in flow.parameters if p.name not in taken
        }
        self._reads: dict[str, tuple[str, ir.Var]] = {}
        """How each parameter was first read, and the variable that holds the result."""

    def offers(self, span: ir.Span, names: Iterable[str]) -> ir.Keywords:
        """The locals of these names, as the runtime takes them."""
        maps: dict[str, list[tuple[ir.Expr, ir.Expr]]] = {"variables": [], "hidden": []}
        for name in names:
            for word, var in self.holders(name).items():
                maps[word].append((ir.Const(span, name), ir.Name(span, var)))
        return tuple((word, ir.MapLiteral(span, tuple(e))) for word, e in maps.items())

    def holders(self, name: str) -> dict[str, ir.Var]:
        """A binding is `hidden` if there is a variable of its name."""
        found = filter(None, (self.variables.get(name), self.bindings.get(name)))
        return dict(zip(("variables", "hidden"), found))

    def read_fields(self, span: ir.Span, name: str) -> ir.Block:
        """What follows an assignment of the name."""
        if name not in self._records:
            return ()
        (fields, shape), text = self._records[name], self.holders(name)["variables"]
        args = ir.Name(span, text), ir.SchemaRef(span, shape)
        value = ir.RuntimeCall(span, runtime("fields"), args, returns=shape)
        return (ir.Assign(span, value, (ir.Name(span, fields),)),)

    def typed_field(self, expression: tree.Expression, *words: str) -> ir.Expr | None:
        match expression:
            case tree.Dotted(span, tree.Name(name=name), [field]) if (
                name in self._records
            ):
                fields, shape = self._records[name]
                if dict(shape.fields).get(field) in [
                    SHAPES[w] for w in words or SHAPES
                ]:
                    return ir.Field(span, ir.Name(span, fields), field)
        return None

    def parameter_reads(self) -> ir.Block:
        """What the agent does first. Known only once all else has been lowered."""
        reads = sorted(self._reads.items(), key=lambda read: self._parameters[read[0]])
        return tuple(
            ir.Assign(
                var.span,
                self.call(var.span, method, ir.Const(var.span, name)),
                (ir.Name(var.span, var),),
            )
            for name, (method, var) in reads
        )

    def _parameter(self, span: ir.Span, name: str, method: str) -> ir.Expr:
        """A missing one is none to `param`, and its own name to `argument`."""
        first, var = self._reads.setdefault(name, (method, ir.Var(name, span)))
        if first == method:
            return ir.Name(span, var)
        return self.call(span, method, ir.Const(span, name))

    def flow(self, span: ir.Span) -> ir.Expr:
        return ir.RuntimeAttribute(span, ir.Name(span, self.owner), "flow")

    def name(self, span: ir.Span, name: str) -> ir.Expr:
        local = self._local(span, name)
        if local or name == "confidence":
            word, offers = ir.Const(span, name), self.offers(span, [name])
            return self.call(span, "lookup", word, shortcut=local, offers=offers)
        if name in self._parameters:
            return self._parameter(span, name, "param")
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
                root.name not in FLOW_STATE
            ):
                if isinstance(expression, tree.Dotted):
                    fields = expression.fields
                elif root.name in self._parameters:
                    return self._parameter(span, root.name, "argument")
                local = self._local(root.span, root.name)
                source = ir.Const(span, ".".join((root.name, *fields)))
                shortcut = self.typed_field(expression) or (
                    local and fields_of(span, local, fields)
                )
                offers = self.offers(span, [root.name])
                return self.call(
                    span, "argument", source, shortcut=shortcut, offers=offers
                )
        return self.value(expression)

    def _local(self, span: ir.Span, name: str) -> ir.Name | None:
        var = self.variables.get(name) or self.bindings.get(name)
        return ir.Name(span, var) if var else None
