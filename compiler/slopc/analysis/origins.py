"""Where a value comes from: the expressions that a variable or a call may stand for."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from functools import cached_property

from slopc import ir
from slopc.facts.analysis import Analysis
from slopc.ir.control_flow import is_parallel
from slopc.passes import signatures
from slopc.passes.variables import assigned_by

MAX_ORIGINS = 64


class Origins:
    """An index of a program. Its `facts` have types even if codegen's do not."""

    def __init__(self, analysis: Analysis) -> None:
        self.variables = analysis.variables
        self.effects = analysis.effects
        self.entries = [entry.function for entry in analysis.module.entries]
        self.facts = copy(analysis.facts)
        self.facts.typed = True
        self.function_of: dict[ir.Node, ir.Function] = {}
        self.assignments: defaultdict[ir.Var, list[ir.Node]] = defaultdict(list)
        """In the order of the source, within one function."""
        self._names: dict[ir.Function, ir.Var] = {}
        for function, nodes in self.variables.own_nodes.items():
            self.function_of.update(dict.fromkeys(nodes, function))
            for node in nodes:
                if isinstance(node, ir.Def):
                    self._names[node.function] = node.var
                if isinstance(node, (ir.Assign, ir.Def, ir.Steps)):
                    for var in assigned_by(node):
                        self.assignments[var].append(node)
        self._calls: dict[ir.Function, list[ir.Call] | None] = {}
        self._returned: dict[ir.Function, list[ir.Expr]] = {}
        self._values: dict[ir.Var, list[ir.Expr] | None] = {}
        self._in_order: dict[ir.Var, bool] = {}

    # The tree, read upwards

    @cached_property
    def parent(self) -> dict[ir.Node, ir.Node]:
        parents = [*self.entries, *self.function_of]
        return {child: node for node in parents for child in ir.children(node)}

    @cached_property
    def position(self) -> dict[ir.Node, int]:
        """Orders the nodes of one function as the source does."""
        return {node: number for number, node in enumerate(self.function_of)}

    def ancestors(self, node: ir.Node) -> Iterator[ir.Node]:
        """The nodes around this one, up to and including its function."""
        while node in self.parent:
            node = self.parent[node]
            yield node
            if isinstance(node, ir.Function):
                return

    def always_follows(self, first: ir.Node, then: ir.Node) -> bool:
        """Whether `then` stands after the statement `first`, in its block or deeper."""
        block, below = self.parent[first], then
        for above in self.ancestors(then):
            if above is block:
                later = self.position[below] > self.position[first]
                return later and not isinstance(below, ir.Handler)
            below = above
        return False

    # Functions

    @cached_property
    def _direct_calls(self) -> defaultdict[ir.Function, list[ir.Call]]:
        calls = defaultdict(list)
        for call, function in self.effects.direct.items():
            calls[function].append(call)
        return calls

    def calls_of(self, function: ir.Function) -> list[ir.Call] | None:
        """Every call of a function, or None if it is also used as a value."""
        if function not in self._calls:
            name = self._names.get(function)
            known = name is not None and self.effects.only_called(name)
            self._calls[function] = self._direct_calls[function] if known else None
        return self._calls[function]

    def arguments(self, call: ir.Call) -> dict[ir.Var, ir.Expr]:
        """What each parameter gets in a direct call."""
        function = self.effects.direct[call]
        named = [name for name, _ in call.kwargs]
        reached = signatures.bind(function, len(call.args), named) or []
        values = [*call.args, *(value for _, value in call.kwargs)]
        defaults = {p.var: p.default for p in function.parameters if p.default}
        return defaults | {p.var: value for p, value in zip(reached, values)}

    def returned_by(self, function: ir.Function) -> list[ir.Expr]:
        if function not in self._returned:
            nodes = self.variables.own_nodes[function]
            values = (n.value for n in nodes if isinstance(n, ir.Return))
            self._returned[function] = [value for value in values if value]
        return self._returned[function]

    # Variables

    def values_of(self, var: ir.Var) -> list[ir.Expr] | None:
        """All that is ever put in a variable, or None if some of it has no expression."""
        if var not in self._values:
            self._values[var] = self._find_values(var)
        return self._values[var]

    def _find_values(self, var: ir.Var) -> list[ir.Expr] | None:
        values = [assigned_value(node, var) for node in self.assignments.get(var, ())]
        if var in self.variables.introduced:
            if not isinstance(self.variables.introduced[var], ir.Parameter):
                return None
            calls = self.calls_of(self.variables.owner[var])
            if not calls:
                return None
            values += [self.arguments(call)[var] for call in calls]
        if None in values or self.variables.from_host(var):
            return None
        return [value for value in values if value]

    def latest_value(self, read: ir.Name) -> ir.Expr | None:
        """The one assigned value that this read is sure to see, if there is such a one."""
        var = read.var
        sites = self.assignments.get(var, [])
        if len(sites) + (var in self.variables.introduced) < 2:
            return None
        if self.function_of[read] is not self.variables.owner[var]:
            return None
        if not self.changes_in_order(var):
            return None
        position = self.position
        around = list(self.ancestors(read))
        statement = next((n for n in around if isinstance(n, ir.Stmt)), read)
        here = statement if isinstance(statement, ir.Assign) else read
        after = bisect_left(sites, position[here], key=position.__getitem__)
        if not after or not self.always_follows(sites[after - 1], read):
            return None
        if after < len(sites):
            # A later assignment comes first if a loop holds both it and the read.
            inner = around[: around.index(self.parent[sites[after - 1]])]
            loops = {node for node in inner if isinstance(node, (ir.For, ir.While))}
            if not loops.isdisjoint(self.ancestors(sites[after])):
                return None
        return assigned_value(sites[after - 1], var)

    def changes_in_order(self, var: ir.Var) -> bool:
        """Whether only its own function's statements change it, one at a time."""
        if var not in self._in_order:
            around = (n for site in self.assignments[var] for n in self.ancestors(site))
            elsewhere = var in self.variables.updated_elsewhere
            self._in_order[var] = not elsewhere and not any(map(is_parallel, around))
        return self._in_order[var]

    # Expressions

    def choices(self, node: ir.Expr) -> list[ir.Expr] | None:
        """The expressions, one step back, one of whose values this one passes on."""
        match node:
            case ir.Name():
                latest = self.latest_value(node)
                return [latest] if latest else self.values_of(node.var)
            case ir.Conditional():
                return [node.then, node.otherwise]
            case ir.Logical():
                return list(node.operands)
            case ir.Steps():
                return [node.result]
            case ir.Call() if node in self.effects.direct:
                return self.returned_by(self.effects.direct[node])
        return None

    def of(self, node: ir.Expr) -> list[ir.Expr]:
        """The expressions that make the value, followed as far back as is cheap.

        A function that returns nothing is left out.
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

    def texts(self, node: ir.Expr) -> list[str] | None:
        """The strings that a value is among, or None if it may be any."""
        texts: set[str] = set()
        for origin in self.of(node):
            known = self.facts.type_of(origin)
            if isinstance(origin, ir.Const) and isinstance(origin.value, str):
                texts.add(origin.value)
            elif known.words and not known.may(0):
                texts |= known.words
            else:
                return None
        return sorted(texts)


def assigned_value(site: ir.Node, var: ir.Var) -> ir.Expr | None:
    match site:
        case ir.Def():
            return site.function
        case ir.Steps():
            return dict(site.steps)[var]
        case ir.Assign(targets=(_,)):
            return site.value
        case ir.Assign(value=ir.ListLiteral(items=items)):
            pairs = reversed(list(zip(site.targets, items)))
            named = (v for t, v in pairs if isinstance(t, ir.Name) and t.var is var)
            return next(named, None)
    return None
