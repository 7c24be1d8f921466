"""How much of the facts' types a type checker sees in the printed code."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from slopc import ir
from slopc.codegen import annotations
from slopc.codegen.annotations import (
    ANY,
    DECIMAL,
    NO_RETURN,
    Annotation,
    LiteralRecord,
    without_none,
)
from slopc.codegen.inferred import Inferred
from slopc.facts.analysis import Analysis
from slopc.facts.inference import types as t
from slopc.facts.inference.declared import result_hint
from slopc.facts.native_builtins import spelling_of
from slopc.passes import signatures
from slopc.passes.purity import constant_key, key_of, row_of

_SCALARS = {"bool", "int", "float", "str", DECIMAL}
_RECORDS = (ir.RecordShape, LiteralRecord)
_LITERALS = (ir.Const, ir.ListLiteral, ir.MapLiteral, ir.Comprehension)


class Declared(Protocol):
    def of_variable(self, var: ir.Var) -> Annotation | None: ...

    def result(self, function: ir.Function) -> Annotation: ...


class View:
    def __init__(
        self,
        analysis: Analysis,
        inferred: Inferred,
        declarations: Declared,
        entry_names: Mapping[ir.Expr, str],
    ) -> None:
        self._natives = analysis.natives
        self._facts = analysis.facts
        self._effects = analysis.effects
        self._guards = analysis.guards
        self._declared = analysis.module.declared
        self._inferred = inferred
        self._declarations = declarations
        self._entry_names = entry_names

    def is_typed(self, node: ir.Expr) -> bool:
        """Whether it is sure not to be `Any`, which a typed function may not return."""
        match node:
            case ir.Conditional():
                return self.is_typed(node.then) and self.is_typed(node.otherwise)
            case ir.Logical():
                return all(map(self.is_typed, node.operands))
            case ir.Slice() if self._natives.slices(node):
                return self.is_typed(node.base)
            case ir.Binary() if self._natives.adds_items(node):
                return True
            case ir.BuiltinCall() if spelling := spelling_of(node, self._natives):
                if spelling.form in ("slice", "prefix"):
                    return self.is_typed(node.args[0])
                if spelling.name in ("sorted", "set") or spelling.form == "view":
                    return True
        return isinstance(node, _LITERALS) or self.seen(node) not in (ANY, None)

    def of_target(self, loop: ir.For | ir.Clause, var: ir.Var) -> Annotation | None:
        """`rt.bounded` passes on the type of records and of text, and no other."""
        if len(loop.targets) > 1 and not loop.indexed:
            source = loop.source
            gives = row_of(source).gives if isinstance(source, ir.BuiltinCall) else None
            return ANY if gives == "entries" and var is not loop.targets[0] else None
        whole = loop if isinstance(loop, ir.For) else self._facts.tree.parent[loop]
        is_paced = isinstance(loop, ir.For) and loop.modifiers and loop.modifiers.rate
        if is_paced or whole in self._guards.hot:
            return None
        if var is not loop.targets[-1]:
            return "int"
        if self._facts.elements(loop.source).only(t.NUMBER):
            return ANY
        match self.seen(loop.source):
            case ("list" | "set", item):
                is_kept = item == "str" or isinstance(item, (*_RECORDS, ir.EnumShape))
                return item if is_kept else ANY
            case "Any":
                return ANY
        return None

    def seen(self, node: ir.Expr) -> Annotation | None:
        """How much of the facts' type mypy sees in the printed expression.

        All of it through Python's own operations, `Any` after a helper, and what the
        signature says after a call. None means unsure, which earns an annotation.
        """
        natives = self._natives
        match node:
            case ir.Name():
                held = (
                    ANY
                    if node.maybe_unset
                    else self._declarations.of_variable(node.var)
                )
                return (
                    held
                    if self._facts.type_of(node).may(t.NONE)
                    else without_none(held)
                )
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
            case ir.Const() | ir.Unary(operator="not"):
                return self._fact(node)
            case ir.Template() | ir.Binary() if natives.is_concatenation(node):
                return self._of_text(node)
            case ir.Comprehension(kind="any" | "all"):
                return self._fact(node)
            case ir.Comprehension(kind="list"):
                return self._if_alike(node, [node.element])
            case ir.Unary() if natives.holds(node.operand, t.NUMBER):
                return self._through(node, node.operand)
            case ir.Binary() if operator := natives.operator(node):
                exact = operator != "**"
                return self._through(node, node.left, node.right) if exact else None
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
                    *map(self.seen, (first, links[0][1]))
                }
                return None if unsure else self._fact(node)
            case ir.Conditional():
                return self._if_alike(node, [node.then, node.otherwise])
            case ir.Logical():
                return self._if_alike(node, node.operands, node.operator == "or")
            case ir.ListLiteral():
                return self._if_alike(node, node.items)
            case ir.MapLiteral():
                return self._if_alike(node, [value for _, value in node.entries])
            case ir.Field() | ir.Index():
                return self._of_entry(node)
            case ir.Slice():
                return self.seen(node.base) if natives.slices(node) else ANY
            case ir.Call():
                direct = self._effects.direct.get(node)
                result = self._declarations.result(direct) if direct else ANY
                return None if result in ("None", NO_RETURN) else result
            case ir.BuiltinCall():
                return self._of_builtin(node)
            case ir.ServiceCall():
                return self._of_service(node)
            case ir.RuntimeCall() | ir.RuntimeAttribute():
                return {"any": ANY, "none": None}.get(node.returns, node.returns)  # type: ignore[arg-type]
            case _:
                return None

    def _fact(self, node: ir.Expr) -> Annotation | None:
        own = self._inferred.loosely(self._facts.type_of(node))
        return None if own == ANY else own

    def _if_alike(
        self, node: ir.Expr, parts: Sequence[ir.Expr], drops_none: bool = False
    ) -> Annotation | None:
        """mypy makes `object` of parts that differ, and ignores what is added later."""
        found, own = list(map(self.seen, parts)), self._fact(node)
        if drops_none:
            found[:-1] = map(without_none, found[:-1])
        is_made = isinstance(node, _LITERALS)
        wanted = own[-1] if is_made and type(own) is tuple else None if is_made else own
        is_plain = wanted in _SCALARS or isinstance(wanted, _RECORDS)
        return own if is_plain and set(found) == {wanted} else None

    def _of_text(self, node: ir.Template | ir.Binary) -> Annotation | None:
        """One hole is printed with no f-string around it, as is `more` in `text += more`."""
        written = (
            node.parts if isinstance(node, ir.Template) else (node.left, node.right)
        )
        parts = [part for part in written if constant_key(part) != ""]
        is_bare = 0 < len(parts) <= 2 and not any(map(constant_key, parts))
        if is_bare and self._natives.holds(parts[-1], t.STR):
            return self._fact(node) if self.is_typed(parts[-1]) else None
        return self._fact(node)

    def _through(self, node: ir.Expr, *operands: ir.Expr) -> Annotation | None:
        found = set(map(self.seen, operands))
        return ANY if ANY in found else self._fact(node) if found <= _SCALARS else None

    def _of_entry(self, node: ir.Field | ir.Index) -> Annotation | None:
        access, is_tested = self._natives.access(node), node in self._facts.never_none
        if not access or (is_tested and node not in self._entry_names):
            return ANY
        base = self.seen(node.base)
        key = key_of(node)
        match base:
            case "Any" | "str":
                return base
            case ir.RecordShape() if shape := dict(base.fields).get(key or ""):
                # A record's class says more than the facts do, such as `Literal`.
                found = annotations.of_shape(shape)
                found = ANY if without_none(found) == ANY else found
            case LiteralRecord():
                found = dict(base.fields).get(key or "")
            case ("list" | "dict", *_, item) if access == "subscript":
                found = item
            case _:
                return None
        return without_none(found) if is_tested else found

    def _of_builtin(self, node: ir.BuiltinCall) -> Annotation | None:
        row, spelling = row_of(node), spelling_of(node, self._natives)
        if spelling is None or spelling.form == "statement":
            plain = signatures.fits(row.function, len(node.args), node.kwargs)
            if node in self._facts.dynamic_methods or not plain:
                return ANY
            twin = row.calls_back and self._effects.awaits(node)
            return None if twin else annotations.of_hint(result_hint(row.function))
        if not spelling.args:
            return None
        first, is_scalar = node.args[0], result_hint(row.function) in (bool, int, float)
        match spelling.form, row.gives:
            case "text", _ if self._natives.holds(first, t.STR):
                return self.seen(first)
            case "text" | "join", _:
                return self._fact(node)
            case "function" | "is_none" | "contains", _ if is_scalar:
                return self._fact(node)
            case "slice" | "prefix", _:
                return self.seen(first)
            case "method", "entry":
                table, own = self.seen(first), self._fact(node)
                is_alike = table == ("dict", "str", own) and own in _SCALARS
                return self._if_alike(node, node.args[2:]) if is_alike else None
            case "method", _:
                return self._through(node, first)
            case "math", _:
                return self._fact(node) if self.is_typed(first) else None
            case "function", "magnitude" | "least" | "greatest" if self._natives.holds(
                first, t.NUMBER
            ):
                return self._if_alike(node, node.args)
            case "function", "least" | "greatest" if self.seen(first) == (
                "list",
                self._fact(node),
            ):
                return self._fact(node)
            case "function", "total" if self.seen(first) == ("list", "int"):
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
