"""Follows calls: arguments flow into parameters, and results flow back."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from slop_runtime.base.result import AgentRun
from slop_runtime.spec.builtins import BUILTINS, method_row
from slopc import ir
from slopc.facts.inference import declared
from slopc.facts.inference import types as t
from slopc.facts.inference.arithmetic import with_long_integers
from slopc.facts.inference.store import Store
from slopc.facts.inference.types import Type
from slopc.passes import signatures

Functions = frozenset[t.Callee]
Named = Sequence[tuple[str, Type]]
MANY_FUNCTIONS = 16
"""Calls of more functions than this, as through a table, share the work of passing values."""


class Calls:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.targets: defaultdict[ir.Expr, dict[Functions, None]] = defaultdict(dict)
        self._tables: dict[Hashable, tuple[list[t.Slot], t.Slot, list[str]]] = {}
        self.reach_host: set[ir.Expr] = set()
        self.dynamic_methods: set[ir.Expr] = set()

    def call(
        self, site: ir.Expr, callee: Type, args: Sequence[Type], named: Named = ()
    ) -> Type:
        store = self._store
        callee = store.with_escaped(callee)
        self.targets[site][callee.functions] = None
        result = t.NOTHING
        values = [*args, *(value for _, value in named)]
        if callee.kinds & t.HOST_FUNCTION:
            self.reach_host.add(site)
            result = self.outside(site, values)
        names = tuple(name for name, _ in named)
        if len(callee.functions) > MANY_FUNCTIONS:
            inputs, output, builtins = self._table(callee.functions, len(args), names)
            for slot, value in zip(inputs, values):
                store.write(slot, value)
            answers = [self._builtin_value(site, name, values) for name in builtins]
            return t.join_all([result, store.read(output), *answers])
        for each in callee.functions:
            if isinstance(each.function, str):
                result = t.join(
                    result, self._builtin_value(site, each.function, values)
                )
            elif (parameters := self._parameters(each, len(args), names)) is not None:
                for slot, value in zip(parameters, values):
                    store.write(slot, value)
                result = t.join(result, store.read(each.result))
        return result

    def _parameters(
        self, callee: t.Callee, positional: int, names: tuple[str, ...]
    ) -> list[t.Slot] | None:
        """Where the arguments of a call go, or None if they do not fit."""
        assert isinstance(callee.function, ir.Function)
        bound = signatures.bind(callee.function, positional, names)
        if bound is None:
            return None
        callee.called = True
        return [self._store.variable(parameter.var) for parameter in bound]

    def _table(
        self, functions: Functions, positional: int, names: tuple[str, ...]
    ) -> tuple[list[t.Slot], t.Slot, list[str]]:
        """Slots that feed all the functions, one that they all feed, and the builtins."""
        key = functions, positional, names
        if key not in self._tables:
            inputs, output = [
                t.Slot() for _ in range(positional + len(names))
            ], t.Slot()
            builtins = []
            for each in functions:
                if isinstance(each.function, str):
                    builtins.append(each.function)
                elif (
                    parameters := self._parameters(each, positional, names)
                ) is not None:
                    self._store.connect(each.result, output)
                    for slot, parameter in zip(inputs, parameters):
                        self._store.connect(slot, parameter)
            self._tables[key] = inputs, output, builtins
        return self._tables[key]

    def _builtin_value(self, site: ir.Expr, name: str, values: list[Type]) -> Type:
        store, row = self._store, BUILTINS[name]
        everything = t.join_all(values)
        feeds = store.print(everything)
        hint = declared.result_hint(row.function)
        if row.mutates or row.calls_back or not declared.is_concrete(hint):
            store.escape(everything)
        if row.mutates:
            store.put(t.ANY, t.NOTHING)
        if row.calls_back:
            self.may_call_any(site, t.ANY)
        if row.mutates or row.yields or not declared.is_concrete(hint):
            return t.ANY
        result = declared.of_hint(store, (site, name), hint, feeds)
        return with_long_integers(row, everything, result)

    def may_call_any(self, site: ir.Expr, among: Type) -> None:
        """Note that the site may call these functions, which have escaped."""
        among = self._store.with_escaped(among)
        self.targets[site][among.functions] = None
        if among.kinds & t.HOST_FUNCTION:
            self.reach_host.add(site)

    def give_to_runtime(self, site: ir.RuntimeCall, callee: t.Callee) -> None:
        function = callee.function
        self.targets[site][callee.type.functions] = None
        callee.called = True
        self._store.escape(self._store.read(callee.result))
        for parameter in (
            function.parameters if isinstance(function, ir.Function) else ()
        ):
            self._store.write(self._store.variable(parameter.var), t.ANY)

    def run_agent(self, site: ir.RuntimeCall, agent: ir.Function) -> Type:
        """Its input and its answer are copies, so nothing of either side escapes."""
        store, callee = self._store, self._store.callee(agent)
        self.targets[site][callee.type.functions] = None
        callee.called = True
        store.print(store.read(callee.result))
        shape = agent.agent and agent.agent.input_shape
        given = declared.of_shape(store, agent, shape) if shape else t.ANY
        store.write(store.variable(agent.parameters[0].var), given)
        return declared.of_hint(store, site, AgentRun)

    def outside(
        self, site: ir.Expr, values: Sequence[Type], shares: bool = False
    ) -> Type:
        """A call that leaves the program. It gets copies of data, unless it `shares`."""
        store, given = self._store, t.join_all(values)
        inside = store.contents(given)
        if shares or inside.functions:
            store.escape(given)
            self.may_call_any(site, t.Type(t.FUNCTION, functions=inside.functions))
        return t.ANY

    def stored_method(
        self,
        site: ir.Expr,
        receiver: Type,
        name: str,
        args: Sequence[Type],
        named: Named,
    ) -> Type:
        """`receiver.name(...)` where that is a function in a map, or a service's method."""
        store, result = self._store, t.NOTHING
        row = method_row(name)
        method_of = row.method_of if row else None
        if method_of != "map":
            stored = store.with_escaped(store.values(receiver, name))
            if stored.kinds & (t.FUNCTION | t.HOST_FUNCTION):
                self.dynamic_methods.add(site)
                result = self.call(site, stored, args, named)
        # A text method on a value from the host is the builtin, and so needs no `await`.
        if store.with_escaped(receiver).kinds & t.SERVICE and method_of != "string":
            self.dynamic_methods.add(site)
            self.reach_host.add(site)
            result = t.join(result, self.outside(site, [*args, *(v for _, v in named)]))
        return result

    def service(self, node: ir.ServiceCall, values: Sequence[Type]) -> Type:
        store = self._store
        method = signatures.own_method(node)
        if method is None:
            # The name may be a global of the host's, whose builtin methods do not copy.
            row = method_row(node.method) or BUILTINS.get(
                f"{node.service}_{node.method}"
            )
            if row and row.mutates:
                store.put(t.ANY, t.NOTHING)
            shares = row is not None and (
                row.mutates
                or not declared.is_concrete(declared.result_hint(row.function))
            )
            return self.outside(node, values, shares)
        self.outside(node, values)
        schema = signatures.schema_of(node)
        if isinstance(schema, ir.SchemaRef):
            return declared.of_shape(store, node, schema.shape)
        if schema is None and (node.service, node.method) == ("llm", "call"):
            return t.STR_TYPE
        if node.service != "llm":  # The host may put a service of its own in its place.
            return t.ANY
        return declared.of_hint(store, node, declared.result_hint(method))
