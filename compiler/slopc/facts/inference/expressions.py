"""The type of each expression, given what the slots hold so far."""

from collections.abc import Hashable, Mapping
from typing import assert_never

from slopc import ir
from slopc.facts.inference import builtin_rules, declared
from slopc.facts.inference import types as t
from slopc.facts.inference.arithmetic import arithmetic, negated, numbers_in
from slopc.facts.inference.builtin_rules import SMALL_COUNT, columns_of
from slopc.facts.inference.calls import Calls
from slopc.facts.inference.reads import Reads
from slopc.facts.inference.repeats import SHORT_LITERAL, is_new_text
from slopc.facts.inference.store import Store
from slopc.facts.inference.types import Type
from slopc.facts.order import Order
from slopc.facts.tree import Tree
from slopc.passes.purity import constant_key

LONG_TABLE = 16
ERROR_TEXTS = ("message", "type")
_FROM_HOST = Type(t.UNKNOWN | t.HOST_FUNCTION | t.SERVICE)
_RUNTIME_RESULTS: dict[object, Type] = {
    "none": t.NONE_TYPE,
    "bool": t.BOOL_TYPE,
    "int": t.integer(),
    "str": t.STR_TYPE,
}


class ExpressionTypes:
    def __init__(
        self,
        tree: Tree,
        store: Store,
        order: Order,
        promised: Mapping[ir.Expr, ir.Shape],
    ) -> None:
        self.store = store
        self.reads = Reads(store, order, self.evaluate)
        self._promised = promised
        self.calls = Calls(store)
        self._tested = order.tested_entries
        self.never_none: set[ir.Expr] = set()
        """Reads of an entry that would be optional, but for a test before them."""
        self.types: dict[ir.Expr, Type] = {}
        self.self_feeding: set[ir.Expr] = set()
        self.doubling: set[ir.Expr] = set()
        self._tree = tree
        self._declared = tree.module.declared
        self._sites: dict[ir.Expr, Hashable] = {}
        """The rows of a long literal table share their cells."""
        self._feed_bits: dict[ir.Expr, int] = {}

    def evaluate(self, node: ir.Expr) -> Type:
        value = self.store.with_decimals(self._type_of(node))
        if node in self._promised and value.kinds:
            value = declared.of_shape(
                self.store, (node, "promised"), self._promised[node]
            )
        self.types[node] = value
        if (
            value.growth
            and not isinstance(node, ir.Binary)
            and not self._calls_self(node)
        ):
            own = self._own_growth(node)
            self.store.write(own, t.integer(growth=value.growth))
        return value

    def _all(self, nodes: tuple[ir.Expr, ...]) -> list[Type]:
        return [self.evaluate(node) for node in nodes]

    def _named(self, kwargs: ir.Keywords) -> list[tuple[str, Type]]:
        return [(name, self.evaluate(value)) for name, value in kwargs]

    def _own_growth(self, node: ir.Expr) -> t.Slot:
        return self.store.callee(self._tree.function_of[node]).own_growth

    def bind_targets(self, loop: ir.For | ir.Clause) -> None:
        source = loop.source
        items = self.store.elements(self.evaluate(source))
        columns = [items]
        if loop.indexed:
            columns = [t.SIZE, items]
        elif len(loop.targets) > 1:
            plain = isinstance(source, ir.BuiltinCall)
            plain = plain and source not in self.calls.dynamic_methods
            args = [self.types[arg] for arg in getattr(source, "args", ())]
            columns = columns_of(source, args, self.store) if plain else []
            if len(columns) != len(loop.targets):
                columns = [self.store.elements(items)] * len(loop.targets)
        for var, value in zip(loop.targets, columns):
            self.reads.assign(var, value)

    def _type_of(self, node: ir.Expr) -> Type:
        store = self.store
        match node:
            case ir.Name():
                value = self.reads.read(node)
                return t.join(value, t.ANY) if node.maybe_unset else value
            case ir.Const(value=str(text)) if len(text) > SHORT_LITERAL:
                return t.STR_TYPE.repeated()
            case ir.Const():
                return t.of_constant(node.value)
            case ir.BuiltinCall():
                return self._builtin_call(node)
            case ir.Binary():
                return self._binary(node)
            case ir.Field():
                return self._after_tests(node, self._field(node))
            case ir.Index():
                return self._after_tests(node, self._index(node))
            case ir.Slice():
                return self._slice(node)
            case ir.Compare():
                return self._compare(node)
            case ir.Unary():
                return self._unary(node)
            case ir.Logical():
                return self._logical(node)
            case ir.Conditional():
                self.evaluate(node.test)
                return t.join(self.evaluate(node.then), self.evaluate(node.otherwise))
            case ir.Template():
                return self._concatenation(node, self._all(node.parts))
            case ir.ListLiteral():
                return self._list_literal(node)
            case ir.SetLiteral():
                return store.container(node, "set", t.join_all(self._all(node.items)))
            case ir.MapLiteral():
                return self._map_literal(node)
            case ir.Comprehension():
                return self._comprehension(node)
            case ir.Call() | ir.ServiceCall() if said := self._declared.of_call(node):
                return self._declared_call(node, said)
            case ir.Call():
                callee, args = self.evaluate(node.callee), self._all(node.args)
                return self.calls.call(node, callee, args, self._named(node.kwargs))
            case ir.MethodCall():
                return self._method_call(node)
            case ir.ServiceCall():
                return self._service_call(node)
            case ir.RuntimeCall():
                return self._runtime_call(node)
            case ir.RuntimeAttribute():
                self.evaluate(node.base)
                return _RUNTIME_RESULTS.get(node.returns, t.ANY)
            case ir.Function():
                return store.callee(node).type
            case ir.BuiltinRef():
                builtin = store.callee(node.name).type
                return t.join(builtin, t.ANY) if node.unless_global else builtin
            case ir.HostName(name=name, default=None) if name in self._declared.values:
                return self._declared_value(name)
            case ir.HostName():
                return t.ANY if node.default == node.name else _FROM_HOST
            case ir.Steps():
                for var, step in node.steps:
                    self.reads.assign(var, self.evaluate(step), node)
                return self.evaluate(node.result)
            case ir.Pause():
                if node.reason is not None:
                    store.print(self.evaluate(node.reason))
                if node.schema is not None:
                    self.evaluate(node.schema)
                if isinstance(node.schema, ir.SchemaRef):
                    return declared.of_shape(store, node, node.schema.shape)
                return t.ANY
            case ir.Truthy():
                self.evaluate(node.value)
                return t.BOOL_TYPE
            case ir.IsUnset():
                return t.BOOL_TYPE
            case ir.RuntimeValue():
                return t.NOTHING if node.name.name == "UNSET" else t.ANY
            case ir.SchemaRef() | ir.RunRef():
                return t.ANY
        assert_never(node)

    def _concatenation(self, node: ir.Expr, parts: list[Type]) -> Type:
        """Text made of parts. It needs a size guard if it can come back as a part."""
        own = self._feed_bits.setdefault(node, 8 << len(self._feed_bits))
        inputs = [self.store.print(part) for part in parts]
        if is_new_text(node):
            inputs = [each & ~t.REPEATED for each in inputs]
        feeds = 0
        for each in inputs:
            feeds |= each
        large = [
            each
            for each in inputs
            if each & t.BULK
            or (each & ~t.REPEATED).bit_count() >= t.MAX_UNGUARDED_FEEDS
        ]
        if feeds & own:
            self.self_feeding.add(node)
            feeds |= t.BULK
        if len(large) > 1:
            self.doubling.add(node)
        return t.STR_TYPE._replace(feeds=feeds | own)

    def _list_literal(self, node: ir.ListLiteral) -> Type:
        site = self._sites.get(node, node)
        if site is not node or len(node.items) > LONG_TABLE:
            self._sites.update(dict.fromkeys(node.items, (site, "row")))
        return self.store.container(site, "list", t.join_all(self._all(node.items)))

    def _map_literal(self, node: ir.MapLiteral) -> Type:
        store = self.store
        keys = frozenset(
            k for key, _ in node.entries if (k := constant_key(key)) is not None
        )
        shared = node in self._sites
        cell = store.cell((self._sites[node], keys) if shared else node, "map")
        cell.literal = node
        if not cell.fields and not cell.mutated:
            cell.required = keys
        for key, value in node.entries:
            key_type, name = self.evaluate(key), constant_key(key)
            if name is None:
                store.add_key(cell, key_type)
            if shared:
                self._sites[value] = (cell, name)
            slot = cell.items if name is None else store.field(cell, name)
            store.write(slot, self.evaluate(value))
        return cell.type

    def _comprehension(self, node: ir.Comprehension) -> Type:
        for clause in node.clauses:
            self.bind_targets(clause)
            self._all(clause.conditions)
        if node.key is not None:
            self.store.add_key(self.store.cell(node, "map"), self.evaluate(node.key))
        element = self.evaluate(node.element)
        if node.kind == "any" or node.kind == "all":
            return t.BOOL_TYPE
        return self.store.container(node, node.kind, element)

    def _unary(self, node: ir.Unary) -> Type:
        operand = self.evaluate(node.operand)
        if node.operator == "not":
            return t.BOOL_TYPE
        return negated(operand) if node.operator == "-" else numbers_in(operand)

    def _binary(self, node: ir.Binary) -> Type:
        store, operator = self.store, node.operator
        left, right = self.evaluate(node.left), self.evaluate(node.right)
        result = arithmetic(operator, left, right)
        if operator in "+-" and result.growth:
            if self._calls_self(node.left) and self._calls_self(node.right):
                # Each term was paid for in calls, so the sum cannot keep doubling.
                own = store.read(self._own_growth(node)).growth
                growth = max(left.growth, right.growth, own + 1)
                result = result._replace(growth=min(growth, t.RUNAWAY_GROWTH))
        if operator == "+" and left.may(t.STR):
            result = t.join(result, self._concatenation(node, [left, right]))
        if operator == "*" and left.may(t.STR) and right.may(t.INT):
            small = isinstance(node.left, ir.Const) and right.only(t.INT)
            feeds = 0 if small and right.high <= SMALL_COUNT else t.BULK
            result = t.join(
                result, t.STR_TYPE._replace(feeds=feeds | store.print(left))
            )
        if operator in ("+", "*") and left.may(t.LIST):
            if right.may(t.LIST if operator == "+" else t.INT):
                lists = t.join(left, right) if operator == "+" else left
                lists = lists._replace(kinds=lists.kinds & ~t.STR)
                items = store.elements(lists)
                if operator == "*" or left.cells & right.cells:
                    items = items.repeated()
                result = t.join(result, store.container(node, "list", items))
        return result

    def _calls_self(self, node: ir.Expr) -> bool:
        match node:
            case ir.Call(callee=ir.Name(var=var)):
                return (
                    self._tree.variables.definition(var) is self._tree.function_of[node]
                )
            case ir.Binary(operator="+" | "-"):
                return self._calls_self(node.right) and self._calls_self(node.left)
        return False

    def _compare(self, node: ir.Compare) -> Type:
        left = self.evaluate(node.first)
        for operator, operand in node.links:
            if operator.endswith("in"):
                self.store.print(left)
            left = self.evaluate(operand)
        return t.BOOL_TYPE

    def _logical(self, node: ir.Logical) -> Type:
        *earlier, last = self._all(node.operands)
        if node.operator == "or":
            earlier = [operand.without_none() for operand in earlier]
        return t.join_all([*earlier, last])

    def _field(self, node: ir.Field) -> Type:
        base = self.evaluate(node.base)
        if node.name in ERROR_TEXTS and self._tree.variables.is_caught(node.base):
            return t.STR_TYPE._replace(feeds=self.store.print(base))
        found = self._entry(base, node.name)
        if base.kinds & ~(t.MAP | t.NONE) or (node.optional and base.kinds & t.NONE):
            found = t.join(found, t.NONE_TYPE)
        return found

    def _after_tests(self, node: ir.Field | ir.Index, found: Type) -> Type:
        """A test of an entry still holds, as long as nothing on the way to it changes."""
        self.never_none.discard(node)
        if node not in self._tested or not found.only(~t.UNKNOWN) or found.only(t.NONE):
            return found
        part: ir.Expr = node
        while isinstance(part, (ir.Field, ir.Index)):
            part = part.base
            if not self.store.never_changes(self.types[part]):
                return found
        if found.kinds & t.NONE:
            self.never_none.add(node)
        return found.without_none()

    def _entry(self, base: Type, key: str | None) -> Type:
        found = self.store.values(base, key)
        if self.store.with_escaped(base).kinds & t.SERVICE:
            found = t.join(found, Type(t.HOST_FUNCTION))
        return found if self.store.has_key(base, key) else t.join(found, t.NONE_TYPE)

    def _index(self, node: ir.Index) -> Type:
        base = self.evaluate(node.base)
        self.store.print(self.evaluate(node.index))
        found = self._entry(base, constant_key(node.index))
        others = frozenset(cell for cell in base.cells if cell.kind != "map")
        found = t.join(found, self.store.elements(base._replace(cells=others)))
        return t.join(found, t.NONE_TYPE) if node.optional else found

    def _slice(self, node: ir.Slice) -> Type:
        base = self.evaluate(node.base)
        self._all(tuple(end for end in (node.start, node.stop, node.step) if end))
        found = t.NOTHING
        if base.may(t.LIST | t.SET | t.MAP):
            found = self.store.container(node, "list", self.store.elements(base))
        if base.may(t.STR):
            found = t.join(found, t.STR_TYPE._replace(feeds=self.store.print(base)))
        return found

    def _method_call(self, node: ir.MethodCall) -> Type:
        receiver, args = self.evaluate(node.receiver), self._all(node.args)
        named = self._named(node.kwargs)
        return self.calls.stored_method(node, receiver, node.name, args, named)

    def _builtin_call(self, node: ir.BuiltinCall) -> Type:
        args, named = self._all(node.args), self._named(node.kwargs)
        call = builtin_rules.TypedCall(node, args, dict(named), self.store, self.calls)
        result = builtin_rules.result_of(call)
        if (growth := builtin_rules.replacement_growth(node)) is not None:
            same_size = t.STR_TYPE._replace(feeds=self.store.print(args[0]))
            result = self._concatenation(node, args[:1]) if growth > 1 else same_size
        if result.kinds and builtin_rules.joined_by_literal(node):
            feeds = self._concatenation(node, args).feeds
            again = t.BULK if feeds & t.JOINED else 0
            result = t.STR_TYPE._replace(feeds=feeds | t.JOINED | again)
        if node.method is not None:
            stored = self.calls.stored_method(
                node, args[0], node.method, args[1:], named
            )
            result = t.join(result, stored)
        return result

    def _service_call(self, node: ir.ServiceCall) -> Type:
        values = self._all(node.args) + [value for _, value in self._named(node.kwargs)]
        if node.service in self._declared.values:  # From a file that does not see it.
            self.store.escape(self._declared_value(node.service))
        return self.calls.service(node, values)

    def _declared_call(
        self, node: ir.Call | ir.ServiceCall, said: ir.Signature
    ) -> Type:
        """The runtime checks the answer, and gives the program a copy of its own."""
        if isinstance(node, ir.Call):
            self.evaluate(node.callee)
            self.calls.reach_host.add(node)
        values = self._all(node.args) + [value for _, value in self._named(node.kwargs)]
        self.calls.outside(node, values)
        return declared.of_shape(self.store, node, said.result)

    def _declared_value(self, name: str) -> Type:
        shape = self._declared.values[name].shape
        return declared.of_shape(self.store, ("global", name), shape)

    def _runtime_call(self, node: ir.RuntimeCall) -> Type:
        if isinstance(node.callee, ir.RuntimeAttribute):
            self.evaluate(node.callee)
        if node in self._tree.agent_calls:
            self._all(node.args), self._named(node.kwargs)
            answer = self.calls.run_agent(node, self._tree.agent_calls[node][0])
            return _RUNTIME_RESULTS.get(node.returns, answer)
        for value in self._all(node.args) + [v for _, v in self._named(node.kwargs)]:
            self.store.escape(value._replace(functions=frozenset()))
            for callee in value.functions:
                self.calls.give_to_runtime(node, callee)
        if isinstance(node.returns, ir.RecordShape):
            return declared.of_shape(self.store, node, node.returns)
        return _RUNTIME_RESULTS.get(node.returns, t.ANY)
