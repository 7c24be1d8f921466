"""Decides which variables need an annotation, from what mypy would infer without one."""

from types import NoneType
from typing import NoReturn

from slopc import ir
from slopc.codegen import annotations
from slopc.codegen.annotations import ANY, Annotation
from slopc.facts.analysis import Analysis
from slopc.facts.inference import types as t
from slopc.facts.inference.declared import result_hint
from slopc.facts.native_builtins import spelling_of
from slopc.passes import signatures
from slopc.passes.purity import row_of

MAX_ROUNDS = 6
_SCALARS = ("bool", "int", "float", "str")
_LITERALS = (ir.ListLiteral, ir.MapLiteral, ir.Comprehension)


def gives_nothing(node: ir.Expr) -> bool:
    """Whether mypy knows that the call has no result to use."""
    if isinstance(node, ir.RuntimeCall):
        return node.returns == "none"
    if not isinstance(node, ir.BuiltinCall) or node.method is not None:
        return False
    return result_hint(row_of(node).function) in (NoneType, NoReturn)


class Declarations:
    def __init__(self, analysis: Analysis) -> None:
        self._variables = variables = analysis.variables
        self._natives = analysis.natives
        self._facts = analysis.facts
        self._effects = analysis.effects
        guards = analysis.guards
        self._first_values: dict[ir.Var, ir.Expr | None] = {}
        self._seen: dict[ir.Var, Annotation | None] = {}
        self._results: dict[ir.Function, Annotation] = {}
        self.unused_results = self._find_unused_results()
        for function, nodes in variables.own_nodes.items():
            self._note_assignments(function, nodes)
            result = self._of(self._facts.result_of(function))
            if result != ANY and guards.concurrent.isdisjoint(nodes):
                self._results[function] = result
        self._drop_unproven_results()

    def _find_unused_results(self) -> set[ir.Function]:
        variables, direct = self._variables, self._effects.direct
        ignored = {
            node.value
            for nodes in variables.own_nodes.values()
            for node in nodes
            if isinstance(node, ir.Evaluate)
        }
        used = {function for call, function in direct.items() if call not in ignored}
        return {
            function
            for var in variables.assignments
            if variables.reads[var] and self._effects.only_called(var)
            if (function := variables.definition(var)) and function not in used
        }

    def _note_assignments(self, function: ir.Function, nodes: list[ir.Node]) -> None:
        variables = self._variables
        for node in nodes:
            for target in node.targets if isinstance(node, ir.Assign) else ():
                assert isinstance(node, ir.Assign)
                if (
                    isinstance(target, ir.Name)
                    and variables.owner[target.var] is function
                ):
                    value = node.value if len(node.targets) == 1 else None
                    self._first_values.setdefault(target.var, value)
            if isinstance(node, ir.Def):
                self._first_values.setdefault(node.var, None)

    def _drop_unproven_results(self) -> None:
        """mypy refuses to return `Any` from a function that promises more."""
        for _ in range(MAX_ROUNDS):
            before = len(self._results)
            for function in list(self._results):
                nodes = self._variables.own_nodes[function]
                returns = (n.value for n in nodes if isinstance(n, ir.Return))
                if not all(value and self._is_typed(value) for value in returns):
                    del self._results[function]
            self._seen.clear()
            if len(self._results) == before:
                return
        self._results.clear()

    def _is_typed(self, node: ir.Expr) -> bool:
        if isinstance(node, ir.Conditional):
            return self._is_typed(node.then) and self._is_typed(node.otherwise)
        return isinstance(node, _LITERALS) or self.inferred(node) not in (ANY, None)

    def _of(self, value: t.Type) -> Annotation:
        return annotations.of_type(value, self._facts)

    def result(self, function: ir.Function) -> Annotation:
        if function in self.unused_results:
            return "None"
        if function in self._results:
            return self._results[function]
        nodes = self._variables.own_nodes[function]
        returns = any(
            isinstance(n, ir.Return) and n.value and not gives_nothing(n.value)
            for n in nodes
        )
        return ANY if returns or function in self._effects.direct.values() else "None"

    def annotation(self, var: ir.Var) -> Annotation:
        if var.declared is not None:
            imported = isinstance(var.declared, ir.RuntimeName)
            return var.declared if imported else annotations.of_shape(var.declared)  # type: ignore[arg-type]
        if self._variables.from_host(var):
            return ANY
        return self._of(self._facts.type_of_var(var))

    def needs_annotation(self, var: ir.Var, first_value: ir.Expr) -> bool:
        inferred, wanted = self.inferred(first_value), self.annotation(var)
        once = self._variables.assignments[var] == 1
        # Only helpers touch an unknown value, and they take any type.
        unknown = self._facts.type_of_var(var).kinds & t.UNKNOWN and not var.declared
        return inferred != wanted and not (once and (inferred == ANY or unknown))

    def _of_variable(self, var: ir.Var) -> Annotation | None:
        if var not in self._seen:
            self._seen[var] = None
            source, value = self._variables.introduced.get(var), self._first_values.get(
                var
            )
            if isinstance(source, (ir.For, ir.Clause)):
                counts = len(source.targets) > 1 and var is source.targets[0]
                self._seen[var] = None if counts else ANY
            elif isinstance(source, ir.Parameter):
                self._seen[var] = self.annotation(var)
            elif source is None and var in self._first_values:
                if value is not None and not self.needs_annotation(var, value):
                    self._seen[var] = self.inferred(value)
                elif self._variables.definition(var) is None:
                    self._seen[var] = self.annotation(var)
        return self._seen[var]

    def inferred(self, node: ir.Expr) -> Annotation | None:
        """The type that mypy gives the printed expression, or None if that is not sure."""
        natives = self._natives
        match node:
            case ir.Const(value=value):
                return None if value is None else type(value).__name__
            case ir.Name():
                return ANY if node.maybe_unset else self._of_variable(node.var)
            case ir.Template():
                return "str"
            case ir.HostName(default=None) | ir.Pause() | ir.MethodCall():
                return ANY
            case ir.Unary(operator="not") | ir.Comprehension(kind="any" | "all"):
                return "bool"
            case ir.Unary():
                native = natives.holds(node.operand, t.NUMBER)
                return self._of_operands(node, [node.operand]) if native else ANY
            case ir.Binary():
                return self._of_binary(node)
            case ir.Compare():
                operands = [node.first, *(operand for _, operand in node.links)]
                known = all(self.inferred(each) not in (ANY, None) for each in operands)
                ordered = len(operands) == 2 and natives.comparison(
                    node.links[0][0], *operands
                )
                return (
                    "bool"
                    if known or ordered in (None, "in", "not in", "is", "is not")
                    else None
                )
            case ir.Conditional():
                return self._agreed([node.then, node.otherwise], _SCALARS)
            case ir.Logical():
                return self._agreed(list(node.operands), _SCALARS)
            case ir.ListLiteral() if item := self._agreed(list(node.items), _SCALARS):
                return ("list", item)
            case ir.MapLiteral() if item := self._agreed(
                [v for _, v in node.entries], _SCALARS
            ):
                return ("dict", "str", item)
            case ir.Field() | ir.Index():
                return self._of_entry(node)
            case ir.Slice():
                return self.inferred(node.base) if natives.slices(node) else ANY
            case ir.Call():
                direct = self._effects.direct.get(node)
                return self._results.get(direct, ANY) if direct else ANY
            case ir.BuiltinCall():
                return self._of_builtin(node)
            case ir.ServiceCall():
                return self._of_service(node)
            case ir.RuntimeCall() | ir.RuntimeAttribute():
                return {"any": ANY, "none": None}.get(node.returns, node.returns)  # type: ignore[arg-type]
        return None

    def _agreed(
        self, nodes: list[ir.Expr], among: tuple[str, ...]
    ) -> Annotation | None:
        found = {self.inferred(node) for node in nodes}
        return found.pop() if len(found) == 1 and found.issubset(among) else None

    def _of_operands(self, node: ir.Expr, operands: list[ir.Expr]) -> Annotation | None:
        found = [self.inferred(operand) for operand in operands]
        if ANY in found:
            return ANY
        own = self._of(self._facts.type_of(node))
        return own if own in _SCALARS and all(f in _SCALARS for f in found) else None

    def _of_binary(self, node: ir.Binary) -> Annotation | None:
        natives = self._natives
        if operator := natives.operator(node):
            return (
                None
                if operator == "**"
                else self._of_operands(node, [node.left, node.right])
            )
        if natives.joins_text(node):
            return "str"
        if natives.repeats_literal(node):
            return "str" if self.inferred(node.right) == "int" else None
        return None if natives.adds_items(node) else ANY

    def _of_entry(self, node: ir.Field | ir.Index) -> Annotation | None:
        access = self._natives.access(node)
        base = self.inferred(node.base) if access else ANY
        if base == ANY or base == "str":
            return base
        if access == "subscript" and isinstance(base, ir.RecordShape):
            name = (
                node.name
                if isinstance(node, ir.Field)
                else getattr(node.index, "value", "")
            )
            return annotations.of_shape(dict(base.fields)[name])
        if (
            access == "subscript"
            and type(base) is tuple
            and base[0] in ("list", "dict")
        ):
            item: Annotation = base[-1]
            return item
        return None

    def _of_builtin(self, node: ir.BuiltinCall) -> Annotation | None:
        row, spelling = row_of(node), spelling_of(node, self._natives)
        if spelling is None or spelling.form == "statement":
            plain = signatures.fits(row.function, len(node.args), node.kwargs)
            if node in self._facts.dynamic_methods or not plain:
                return ANY
            twin = row.calls_back and self._effects.awaits(node)
            return None if twin else annotations.of_hint(result_hint(row.function))
        if spelling.form == "text":
            return "str"
        is_scalar = result_hint(row.function) in (bool, int, float)
        if is_scalar and spelling.form in ("function", "is_none", "contains"):
            return self._of(self._facts.type_of(node))
        if spelling.form in ("slice", "prefix"):
            return self.inferred(node.args[0])
        if spelling.form == "math" and self.inferred(node.args[0]) in _SCALARS:
            return self._of(self._facts.type_of(node))
        if spelling.form == "method" and self.inferred(node.args[0]) in ("str", ANY):
            own = self._of(self._facts.type_of(node))
            return own if self.inferred(node.args[0]) == "str" else ANY
        if (
            row.gives in ("magnitude", "least", "greatest")
            and spelling.form == "function"
        ):
            return self._agreed(list(node.args), ("int", "float"))
        if row.gives == "total" and self.inferred(node.args[0]) == ("list", "int"):
            return "int"
        return None

    def _of_service(self, node: ir.ServiceCall) -> Annotation | None:
        method = signatures.own_method(node)
        if method is None or not signatures.fits(
            method, len(node.args) + 1, node.kwargs
        ):
            return ANY
        schema = signatures.schema_of(node)
        if isinstance(schema, ir.SchemaRef) and isinstance(
            schema.shape, ir.RecordShape
        ):
            return schema.shape if node.method == "call" else None
        if (node.service, node.method) == ("llm", "call"):
            return "str" if schema is None else None
        return None if schema else annotations.of_hint(result_hint(method))
