"""Types for the checker: the inferred ones, sharpened by order and by the host's word.

The host's annotations are not enforced, so codegen must never see these.
"""

from dataclasses import replace

from slopc import ir
from slopc.analysis.check import host_shapes
from slopc.analysis.check.host import Host, use_at
from slopc.analysis.origins import Origins
from slopc.analysis.plan.requests import own_arguments
from slopc.facts.inference import declared
from slopc.facts.inference import types as t
from slopc.facts.inference.builtin_rules import constant_key
from slopc.facts.inference.store import Store
from slopc.facts.inference.types import Type
from slopc.passes.purity import row_of

MAX_STEPS_BACK = 500
_KIND_WORDS = {
    t.NONE: "none",
    t.BOOL: "a bool",
    t.INT: "an int",
    t.FLOAT: "a float",
    t.STR: "a string",
    t.LIST: "a list",
    t.MAP: "a map",
    t.SET: "a set",
    t.FUNCTION: "a function",
}
ALL_KINDS = sum(_KIND_WORDS)


def is_known(value: Type) -> bool:
    return value.only(ALL_KINDS)


def in_words(kinds: int) -> str:
    words = [word for kind, word in _KIND_WORDS.items() if kinds & kind]
    text = " or ".join(sorted(words, key=lambda word: word == "none"))
    return text.replace("an int or a float", "a number")


def key_of(node: ir.Field | ir.Index) -> str | None:
    return node.name if isinstance(node, ir.Field) else constant_key(node.index)


class KnownTypes:
    def __init__(self, origins: Origins, host: Host) -> None:
        self._origins = origins
        self._host = host
        self._inferred = origins.facts.type_of
        self._store = Store()
        self._known: dict[ir.Expr | ir.Var, Type] = {}
        self._steps_back = 0
        self.assigned_keys: set[str] = set()
        """The keys that the program sets on any map."""
        self.extended: set[t.Cell] = set()
        """Lists to which it adds, and maps to which it adds keys that are worked out."""
        self._note_changes()

    def _note_changes(self) -> None:
        changed: list[ir.Expr] = []
        for node in self._origins.function_of:
            if isinstance(node, ir.BuiltinCall) and row_of(node).adds:
                changed += node.args[:1]
            for target in node.targets if isinstance(node, ir.Assign) else ():
                if not isinstance(target, ir.Name):
                    key = key_of(target)
                    self.assigned_keys.update(() if key is None else [key])
                    changed += [target.base] * (key is None)
        self.extended = {cell for value in changed for cell in self.of(value).cells}
        self._known.clear()

    def of_shape(self, site: object, shape: ir.Shape) -> Type:
        return declared.of_shape(self._store, site, shape)

    def of(self, subject: ir.Expr | ir.Var) -> Type:
        if subject not in self._known:
            if isinstance(subject, ir.Var):
                self._known[subject] = self._origins.facts.type_of_var(subject)
            else:
                self._known[subject] = self._inferred(subject)
            if self._steps_back < MAX_STEPS_BACK and self._known[subject].kinds:
                self._steps_back += 1
                sharper = self._sharper(subject)
                self._steps_back -= 1
                if sharper is not None and is_known(sharper):
                    self._known[subject] = sharper
        return self._known[subject]

    def elements(self, source: Type) -> Type:
        if not self.extended.isdisjoint(source.cells):
            return t.ANY
        return self._store.elements(source)

    def _sharper(self, subject: ir.Expr | ir.Var) -> Type | None:
        match subject:
            case ir.Var():
                return self._of_variable(subject)
            case ir.Name(maybe_unset=False):
                return self.of(self._origins.latest_value(subject) or subject.var)
            case ir.Field() | ir.Index():
                return self._of_part(subject)
            case ir.Slice() if self.of(subject.base).only(t.LIST):
                return self.of(subject.base)
            case ir.Comprehension(kind="list"):
                return self._store.container(subject, "list", self.of(subject.element))
            case ir.ServiceCall() | ir.BuiltinCall() if use := use_at(subject):
                shape = self._result(subject, use.service, use.method)
                return None if shape is None else self.of_shape(subject, shape)
            case ir.BuiltinCall(args=(first, *_)) if self.of(first).only(t.LIST):
                return self._of_builtin(subject, self.of(first))
            case ir.Call(callee=ir.HostName(name=name)):
                function = self._host.function(name)
                return self.of_shape(subject, function.result) if function else None
            case ir.Conditional() | ir.Steps():
                return t.join_all(map(self.of, self._origins.choices(subject) or ()))
            case ir.Call() if called := self._origins.effects.direct.get(subject):
                results = map(self.of, self._origins.returned_by(called))
                may_be_none = self._inferred(subject).kinds & t.NONE
                return t.join_all([*results, *[t.NONE_TYPE] * bool(may_be_none)])
        return None

    def _of_variable(self, var: ir.Var) -> Type | None:
        origins = self._origins
        binder = origins.variables.introduced.get(var)
        if isinstance(binder, (ir.For, ir.Clause)) and var not in origins.assignments:
            source = binder.source
            if var is not binder.targets[-1]:
                return None
            if len(binder.targets) == 1 or binder.indexed:
                return self.elements(self.of(source))
            if isinstance(source, ir.BuiltinCall) and source.name == "enumerate":
                return self.elements(self.of(source.args[0])) if source.args else None
        function = origins.variables.owner[var]
        if function in origins.effects.callbacks and var not in origins.assignments:
            call = origins.parent[function]
            assert isinstance(call, ir.BuiltinCall)
            if len(function.parameters) == 1 and len(call.args) in (1, 2):
                if isinstance(binder, ir.Parameter) and row_of(call).calls != "fold":
                    return self.elements(self.of(call.args[0]))
        values = origins.values_of(var)
        return t.join_all(map(self.of, values)) if values else None

    def _of_part(self, node: ir.Field | ir.Index) -> Type | None:
        base, key = self.of(node.base), key_of(node)
        none = t.NONE_TYPE if node.optional and base.may(t.NONE) else t.NOTHING
        base = base.without_none()
        if base.only(t.LIST) and isinstance(node, ir.Index):
            return t.join(self.elements(base), t.NONE_TYPE if node.optional else none)
        if not base.only(t.MAP) or key is None or key in self.assigned_keys:
            return None
        if not all(key in cell.declared for cell in base.cells):
            return None
        if not self.extended.isdisjoint(base.cells):
            return None
        return t.join_all([none, *(cell.fields[key].type for cell in base.cells)])

    def _of_builtin(self, call: ir.BuiltinCall, items: Type) -> Type | None:
        if call in self._origins.facts.dynamic_methods:
            return None
        if row_of(call).keeps_elements:
            return items
        if row_of(call).calls == "candidates":
            return self.elements(items) if len(call.args) <= 2 else None
        if row_of(call).gives == "element":
            return t.join(self.elements(items), t.NONE_TYPE)
        return None

    def _result(self, call: ir.Expr, service: str, method: str) -> ir.Shape | None:
        signature = self._host.method(service, method)
        if signature is None:
            return None
        if not (
            isinstance(call, ir.ServiceCall) and self._host.is_own(service, method)
        ):
            return signature.result
        given = own_arguments(call) or {}
        if "schema" in given:
            return None
        if method == "classify" and isinstance(signature.result, ir.RecordShape):
            category = self._categories(given.get("categories"))
            fields = dict(signature.result.fields) | category
            return replace(signature.result, fields=tuple(fields.items()))
        return None if signature.result == host_shapes.ANY else signature.result

    def _categories(self, given: ir.Expr | None) -> dict[str, ir.Shape]:
        words: list[str | None] = []
        for origin in self._origins.of(given) if given else ():
            if any(cell.mutated for cell in self._inferred(origin).cells):
                return {}
            if isinstance(origin, ir.ListLiteral):
                words += map(constant_key, origin.items)
            elif isinstance(origin, ir.MapLiteral):
                words += (constant_key(key) for key, _ in origin.entries)
            else:
                return {}
        members = tuple(word for word in words if word is not None)
        complete = members and len(members) == len(words)
        return {"category": ir.EnumShape(members)} if complete else {}
