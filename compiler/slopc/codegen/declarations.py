"""Decides where the facts' types must be written out, as mypy would not see them."""

from collections.abc import Sequence
from types import NoneType
from typing import NoReturn

from slopc import ir
from slopc.codegen import annotations
from slopc.codegen.annotations import ANY, Annotation
from slopc.facts.analysis import Analysis
from slopc.facts.inference import types as t
from slopc.facts.inference.builtin_rules import constant_key
from slopc.facts.inference.declared import result_hint
from slopc.facts.native_builtins import spelling_of
from slopc.passes import signatures
from slopc.passes.purity import row_of

MAX_ROUNDS = 6
_SCALARS = {"bool", "int", "float", "str"}
_LITERALS = (ir.ListLiteral, ir.MapLiteral, ir.Comprehension)


def gives_nothing(node: ir.Expr, declared: ir.Declared) -> bool:
    """Whether mypy knows that the call has no result to use."""
    if signature := declared.of_call(node):
        return not signature.answers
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
        self._declared = analysis.module.declared
        self._effects = analysis.effects
        guards = analysis.guards
        self._first_values: dict[ir.Var, ir.Expr | None] = {}
        self._known: dict[ir.Var, Annotation | None] = {}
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
            self._known.clear()
            if len(self._results) == before:
                return
        self._results.clear()

    def _is_typed(self, node: ir.Expr) -> bool:
        if isinstance(node, ir.Conditional):
            return self._is_typed(node.then) and self._is_typed(node.otherwise)
        return isinstance(node, _LITERALS) or self._seen(node) not in (ANY, None)

    def _of(self, value: t.Type) -> Annotation:
        return annotations.of_type(value, self._facts)

    def result(self, function: ir.Function) -> Annotation:
        if function in self.unused_results:
            return "None"
        if function in self._results:
            return self._results[function]
        nodes = self._variables.own_nodes[function]
        returns = any(
            isinstance(n, ir.Return)
            and n.value
            and not gives_nothing(n.value, self._declared)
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
        seen, wanted = self._seen(first_value), self.annotation(var)
        once = self._variables.assignments[var] == 1
        # Only helpers touch an unknown value, and they take any type.
        unknown = self._facts.type_of_var(var).kinds & t.UNKNOWN and not var.declared
        return seen != wanted and not (once and (seen == ANY or unknown))

    def _of_variable(self, var: ir.Var) -> Annotation | None:
        if var not in self._known:
            self._known[var] = None
            source = self._variables.introduced.get(var)
            value = self._first_values.get(var)
            if isinstance(source, (ir.For, ir.Clause)):
                counts = len(source.targets) > 1 and var is source.targets[0]
                self._known[var] = None if counts else ANY
            elif isinstance(source, ir.Parameter):
                self._known[var] = self.annotation(var)
            elif source is None and var in self._first_values:
                if value is not None and not self.needs_annotation(var, value):
                    self._known[var] = self._seen(value)
                elif self._variables.definition(var) is None:
                    self._known[var] = self.annotation(var)
        return self._known[var]

    def _seen(self, node: ir.Expr) -> Annotation | None:
        """How much of the facts' type mypy sees in the printed expression.

        All of it through Python's own operations, `Any` after a helper, and what the
        signature says after a call. None means unsure, which earns an annotation.
        """
        natives = self._natives
        match node:
            case ir.Name():
                return ANY if node.maybe_unset else self._of_variable(node.var)
            case ir.BuiltinRef(unless_global=True):
                return ANY
            case ir.Pause(schema=ir.SchemaRef(shape=shape)):
                return shape if isinstance(shape, ir.RecordShape) else None
            case ir.HostName(name=name, default=None) if name in self._declared.values:
                shape = self._declared.values[name].shape
                is_class = not isinstance(shape, (ir.OptionalShape, ir.EnumShape))
                return annotations.of_shape(shape) if is_class else None
            case ir.Call() | ir.ServiceCall() if said := self._declared.of_call(node):
                is_typed = said.answers and said.bind(node) is not None
                return annotations.of_shape(said.result) if is_typed else ANY
            case ir.HostName(default=None) | ir.Pause() | ir.MethodCall():
                return ANY
            case ir.Const() | ir.Template() | ir.Unary(operator="not"):
                return self._fact(node)
            case ir.Comprehension(kind="any" | "all"):
                return self._fact(node)
            case ir.Unary() if natives.holds(node.operand, t.NUMBER):
                return self._through(node, node.operand)
            case ir.Binary() if operator := natives.operator(node):
                exact = operator != "**"
                return self._through(node, node.left, node.right) if exact else None
            case ir.Binary() if natives.joins_text(node):
                return self._fact(node)
            case ir.Binary() if natives.repeats_literal(node):
                return self._if_alike(node, [node.right])
            case ir.Binary() if natives.adds_items(node):
                return None
            case ir.Unary() | ir.Binary():
                return ANY
            case ir.Compare(first=first, links=links):
                native = natives.comparison(links[0][0], first, links[0][1])
                overloads = len(links) == 1 and native and native[0] in "<>=!"
                unsure = overloads and {ANY, None} & {
                    *map(self._seen, (first, links[0][1]))
                }
                return None if unsure else self._fact(node)
            case ir.Conditional():
                return self._if_alike(node, [node.then, node.otherwise])
            case ir.Logical():
                return self._if_alike(node, node.operands)
            case ir.ListLiteral():
                return self._if_alike(node, node.items)
            case ir.MapLiteral():
                return self._if_alike(node, [value for _, value in node.entries])
            case ir.Field() | ir.Index():
                return self._of_entry(node)
            case ir.Slice():
                return self._seen(node.base) if natives.slices(node) else ANY
            case ir.Call():
                direct = self._effects.direct.get(node)
                return self._results.get(direct, ANY) if direct else ANY
            case ir.BuiltinCall():
                return self._of_builtin(node)
            case ir.ServiceCall():
                return self._of_service(node)
            case ir.RuntimeCall() | ir.RuntimeAttribute():
                return {"any": ANY, "none": None}.get(node.returns, node.returns)  # type: ignore[arg-type]
            case _:
                return None

    def _fact(self, node: ir.Expr) -> Annotation | None:
        own = self._of(self._facts.type_of(node))
        return None if own == ANY else own

    def _if_alike(self, node: ir.Expr, parts: Sequence[ir.Expr]) -> Annotation | None:
        """mypy makes `object` of parts that differ, and ignores what is added later."""
        found, own = set(map(self._seen, parts)), self._fact(node)
        widened = type(own) is tuple and own[-1] == ANY
        return own if len(found) == 1 and found <= _SCALARS and not widened else None

    def _through(self, node: ir.Expr, *operands: ir.Expr) -> Annotation | None:
        found = set(map(self._seen, operands))
        return ANY if ANY in found else self._fact(node) if found <= _SCALARS else None

    def _of_entry(self, node: ir.Field | ir.Index) -> Annotation | None:
        access = self._natives.access(node)
        base = self._seen(node.base) if access else ANY
        if base in (ANY, "str"):
            return base
        if access == "subscript" and isinstance(base, ir.RecordShape):
            # A record's class says more than the facts do, such as `Literal`.
            key = node.name if isinstance(node, ir.Field) else constant_key(node.index)
            return annotations.of_shape(dict(base.fields)[key or ""])
        return base[-1] if access == "subscript" and type(base) is tuple else None

    def _of_builtin(self, node: ir.BuiltinCall) -> Annotation | None:
        row, spelling = row_of(node), spelling_of(node, self._natives)
        if spelling is None or spelling.form == "statement":
            plain = signatures.fits(row.function, len(node.args), node.kwargs)
            if node in self._facts.dynamic_methods or not plain:
                return ANY
            twin = row.calls_back and self._effects.awaits(node)
            return None if twin else annotations.of_hint(result_hint(row.function))
        first, is_scalar = node.args[0], result_hint(row.function) in (bool, int, float)
        match spelling.form, row.gives:
            case "text", _:
                return self._fact(node)
            case "function" | "is_none" | "contains", _ if is_scalar:
                return self._fact(node)
            case "slice" | "prefix", _:
                return self._seen(first)
            case "method", _:
                return self._through(node, first)
            case ("math", _) | ("function", "magnitude" | "least" | "greatest"):
                return self._if_alike(node, node.args)
            case _, "total" if self._seen(first) == ("list", "int"):
                return self._fact(node)
        return None

    def _of_service(self, node: ir.ServiceCall) -> Annotation | None:
        method = signatures.own_method(node)
        if not (method and signatures.fits(method, len(node.args) + 1, node.kwargs)):
            return ANY
        match node.method, signatures.schema_of(node):
            case "call", ir.SchemaRef(shape=ir.RecordShape() as record):
                return record
            case "call", None if node.service == "llm":
                return self._fact(node)
            case _, None:
                return annotations.of_hint(result_hint(method))
        return None
