"""The one object that answers questions about a program's values, order and exits."""

from collections.abc import Hashable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Self

from slopc import ir
from slopc.facts.exits import Exits
from slopc.facts.inference import types as t
from slopc.facts.inference.statements import StatementTypes
from slopc.facts.inference.types import Type
from slopc.facts.order import Order
from slopc.facts.tree import Tree
from slopc.facts.versions import Binding
from slopc.passes.purity import constant_key

MAX_ORIGINS = 64


@dataclass(eq=False)
class Targets:
    """Sites that may call the same functions share one, so each is looked into once."""

    functions: list[ir.Function]
    builtins: list[str]

    def __bool__(self) -> bool:
        return bool(self.functions or self.builtins)


class Facts:
    """`promised` gives what the host says that calls answer.

    Nothing enforces that, so facts that rest on it serve the checker only.
    """

    def __init__(
        self,
        order: Order,
        promised: Mapping[ir.Expr, ir.Shape] | None = None,
    ) -> None:
        self.tree: Tree = order.tree
        self.variables = self.tree.variables
        self.exits: Exits = order.exits
        self.order = order
        self.typed = True
        """If off, every type is unknown, and only the call graph remains."""
        expressions = StatementTypes(self.tree, order, promised).solve()
        self.store = expressions.store
        self._types = expressions.types
        self._called = expressions.calls.targets
        self._targets: dict[Hashable, Targets] = {}
        self.reach_host = expressions.calls.reach_host
        """Calls that may go to a function or service that the host passed as a value."""
        self.dynamic_methods = expressions.calls.dynamic_methods
        """`x.name(...)` that may be a function in a map, or a method of a service."""
        self.self_feeding = expressions.self_feeding
        """Concatenations whose result may come back as one of their parts."""
        self.doubling = expressions.doubling
        """Concatenations of several parts that may each be very large."""
        self.never_none = expressions.never_none
        """Reads of an optional entry that a test has shown to be there."""
        self._values: dict[ir.Var, list[ir.Expr] | None] = {}

    def with_types(self, typed: bool = True) -> Self:
        facts = copy(self)
        facts.typed = typed
        return facts

    def trusting(self, promised: Mapping[ir.Expr, ir.Shape]) -> "Facts":
        """The checker's facts. Where it has nothing to take on trust, they are these."""
        if promised or self.store.has_decimals or self.store.unknown_is_mutated:
            return Facts(self.order, promised)
        return self.with_types()

    # Types

    def type_of(self, node: ir.Expr) -> Type:
        """`NOTHING` for an expression that can never give a value."""
        return self._types.get(node, t.ANY) if self.typed else t.ANY

    def type_of_var(self, var: ir.Var) -> Type:
        """All that the variable is ever given, which its one annotation must cover."""
        return self.store.variable(var).type if self.typed else t.ANY

    def result_of(self, function: ir.Function) -> Type:
        return self.store.callee(function).result.type if self.typed else t.ANY

    def every_type(self) -> Iterator[Type]:
        """Of each expression, variable and result, and of each container's content."""
        if self.typed:
            yield from self._types.values()
            yield from (slot.type for slot in self.store.slots())

    def elements(self, node: ir.Expr) -> Type:
        return self.store.elements(self.type_of(node))

    def targets(self, site: ir.Node) -> Targets:
        """What a site may call or call back."""
        groups = tuple(self._called.get(site, ())) if isinstance(site, ir.Expr) else ()
        if groups not in self._targets:
            called = dict.fromkeys(each.function for group in groups for each in group)
            self._targets[groups] = Targets(
                [each for each in called if isinstance(each, ir.Function)],
                [each for each in called if isinstance(each, str)],
            )
        return self._targets[groups]

    def may_be_printed(self, function: ir.Function) -> bool:
        return self.store.callee(function) in self.store.printed

    # Where values come from

    def values_of(self, var: ir.Var) -> list[ir.Expr] | None:
        """All that is ever put in a variable, or None if some of it has no expression."""
        if var not in self._values:
            given = self.given_by(self.order.bindings[var])
            self._values[var] = None if self.variables.from_host(var) else given
        return self._values[var]

    def given_by(self, bindings: list[Binding]) -> list[ir.Expr] | None:
        values: list[ir.Expr] = []
        for binding in bindings:
            function = self.tree.function_of[binding.site]
            calls = self.tree.calls_of(function)
            if isinstance(binding.site, ir.Parameter) and calls:
                values += (self.tree.arguments(call)[binding.var] for call in calls)
            elif binding.value is None:
                return None
            else:
                values.append(binding.value)
        return values

    def choices(self, node: ir.Expr) -> list[ir.Expr] | None:
        """The expressions, one step back, one of whose values this one passes on."""
        match node:
            case ir.Name(var=var, maybe_unset=False):
                reaching = self.order.reaching(node)
                if len(reaching) == len(self.order.bindings[var]):
                    return self.values_of(var)
                return self.given_by(reaching)
            case ir.Conditional():
                return [node.then, node.otherwise]
            case ir.Logical():
                return list(node.operands)
            case ir.Steps():
                return [node.result]
            case ir.Call() if node in self.tree.direct:
                return self.tree.results[self.tree.direct[node]]
        return None

    def origins(self, node: ir.Expr) -> list[ir.Expr]:
        """The expressions that make the value. A function that returns nothing is left out.

        Where they are too many to list, one that passes them on stands for them.
        """
        found, seen, pending = [], {node}, [node]
        while pending:
            current = pending.pop()
            earlier = self.choices(current)
            if earlier is None or len(seen) + len(earlier) > MAX_ORIGINS:
                found.append(current)
            else:
                pending += [each for each in earlier if each not in seen]
                seen.update(earlier)
        return found

    def written_texts(self, node: ir.Expr, depth: int = 2) -> list[ir.Const]:
        """String literals that a value may be, also by way of a literal map or list."""
        found = []
        for origin in self.origins(node):
            if isinstance(origin, ir.Const) and isinstance(origin.value, str):
                found.append(origin)
            for part in (self.picked_from(origin) or [])[: MAX_ORIGINS if depth else 0]:
                found += self.written_texts(part, depth - 1)
        return found[:MAX_ORIGINS]

    def picked_from(self, value: ir.Expr, depth: int = 0) -> list[ir.Expr] | None:
        """What a field, an element or a loop's variable may be, of literals that stay so."""
        key: str | None = None
        match value:
            case ir.Field(base=base, name=key) | ir.Index(
                base=base, index=ir.Const(value=str(key))
            ):
                pass
            case ir.Index(base=base):
                pass
            case ir.Name(var=var) if not self.variables.assignments[var]:
                loop = self.variables.introduced.get(var)
                if not isinstance(loop, (ir.For, ir.Clause)) or len(loop.targets) > 1:
                    return None
                if not self.type_of(base := loop.source).only(t.LIST):
                    return None
            case _:
                return None
        found, wholes = list[ir.Expr](), self.origins(base)
        for whole in wholes:  # It grows as they are followed.
            if any(cell.mutated for cell in self.type_of(whole).cells):
                return None
            if isinstance(whole, ir.ListLiteral):
                found += whole.items
            elif isinstance(whole, ir.MapLiteral):
                entries = {constant_key(name): v for name, v in whole.entries}
                if not entries or None in entries:
                    return None
                found += (v for name, v in entries.items() if key in (name, None))
            elif depth < 3 and (parts := self.picked_from(whole, depth + 1)):
                wholes += (o for p in parts for o in self.origins(p) if o not in wholes)
            else:
                return None
        return found

    def texts(self, node: ir.Expr) -> list[str] | None:
        """The strings that a value is among, or None if it may be any."""
        texts: set[str] = set()
        for origin in self.origins(node):
            known = self.type_of(origin)
            if isinstance(origin, ir.Const) and isinstance(origin.value, str):
                texts.add(origin.value)
            elif known.words and not known.may(0):
                texts |= known.words
            else:
                return None
        return sorted(texts)
