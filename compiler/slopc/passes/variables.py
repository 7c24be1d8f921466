"""Which variables a node binds, and how each variable is used."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from slopc import ir


def assigned_by(node: ir.Node) -> list[ir.Var]:
    """The existing variables that this node itself gives a value."""
    if isinstance(node, ir.Assign):
        return [target.var for target in node.targets if isinstance(target, ir.Name)]
    if isinstance(node, ir.Def):
        return [node.var]
    if isinstance(node, ir.Steps):
        return [var for var, _ in node.steps]
    return []


def introduced_by(node: ir.Node) -> tuple[ir.Var, ...]:
    """The variables that exist only inside this node's construct."""
    if isinstance(node, (ir.For, ir.Clause)):
        return node.targets
    if isinstance(node, (ir.Parameter, ir.CapturePattern, ir.Handler)) and node.var:
        return (node.var,)
    return ()


def assigned_in(nodes: Iterable[ir.Node]) -> list[ir.Var]:
    """The variables bound by assignments in these nodes, nested functions aside."""
    found = (
        var
        for node in ir.find(nodes, ir.Assign, ir.Def, ir.Steps, into_functions=False)
        if not (isinstance(node, ir.Assign) and node.updates)
        for var in assigned_by(node)
    )
    return list(dict.fromkeys(found))


def mentioned_in(nodes: Iterable[ir.Node]) -> list[ir.Var]:
    found = (n.var for n in ir.walk(*nodes) if isinstance(n, (ir.Name, ir.IsUnset)))
    return list(dict.fromkeys(found))


def roots(module: ir.Module) -> list[ir.Function]:
    return [entry.function for entry in module.entries]


class Variables:
    """An index of a module's variables."""

    def __init__(self, module: ir.Module) -> None:
        self.owner: dict[ir.Var, ir.Function] = {}
        self.functions: list[ir.Function] = []
        """Outer ones first."""
        self.own_nodes: dict[ir.Function, list[ir.Node]] = {}
        """What each function holds, down to but not inside its nested functions."""
        self.assignments: Counter[ir.Var] = Counter()
        self.reads: defaultdict[ir.Var, list[ir.Name]] = defaultdict(list)
        self.introduced: dict[ir.Var, ir.Node] = {}
        self.updated_elsewhere: set[ir.Var] = set()
        """Variables that a nested function changes."""
        self._definitions: dict[ir.Var, ir.Function] = {}
        self._free: dict[ir.Function, list[ir.Var]] = {}
        for root in roots(module):
            self._index(root, root)

    def _index(self, function: ir.Function, root: ir.Function) -> None:
        self.functions.append(function)
        nodes = list(ir.walk(*ir.children(function), into_functions=False))
        self.own_nodes[function] = nodes
        self.owner.update(dict.fromkeys(function.keeps, function))
        targets: set[ir.Node] = set()
        for node in nodes:
            for var in introduced_by(node):
                self.owner[var] = function
                self.introduced[var] = node
            for var in assigned_by(node):
                self.assignments[var] += 1
                if not (isinstance(node, ir.Assign) and node.updates):
                    self.owner.setdefault(var, function)
            if isinstance(node, ir.Assign):
                targets.update(node.targets)
            elif isinstance(node, ir.Def):
                self._definitions[node.var] = node.function
            elif isinstance(node, ir.Name) and node not in targets:
                self.reads[node.var].append(node)
        for node in nodes:
            if isinstance(node, ir.Function):
                self._index(node, node if node.agent else root)
            elif isinstance(node, ir.Name):
                owner = self.owner.setdefault(node.var, root)
                if node in targets and owner is not function:
                    self.updated_elsewhere.add(node.var)

    def definition(self, var: ir.Var) -> ir.Function | None:
        """The function, if one `Def` is all that ever gives the variable a value."""
        if self.assignments[var] != 1 or var in self.introduced or self.from_host(var):
            return None
        return self._definitions.get(var)

    def from_host(self, var: ir.Var) -> bool:
        """Whether a read may come before any assignment, and so see the host's value."""
        return any(read.maybe_unset for read in self.reads.get(var, ()))

    def is_caught(self, node: ir.Expr) -> bool:
        """Whether it is the error that a `catch` has bound."""
        return (
            isinstance(node, ir.Name)
            and isinstance(self.introduced.get(node.var), ir.Handler)
            and not self.assignments[node.var]
        )

    def reads_error_text(self) -> bool:
        """Whether the program looks at more of a caught error than its line."""
        lines = {
            node.base
            for nodes in self.own_nodes.values()
            for node in nodes
            if isinstance(node, ir.Field) and node.name == "line"
        }
        errors = (
            v for v, source in self.introduced.items() if isinstance(source, ir.Handler)
        )
        return any(not lines.issuperset(self.reads.get(var, ())) for var in errors)

    def free(self, function: ir.Function) -> list[ir.Var]:
        """The outer variables that a function, or one nested in it, mentions."""
        if function not in self._free:
            found: dict[ir.Var, None] = {}
            for node in self.own_nodes[function]:
                if isinstance(node, (ir.Name, ir.IsUnset)):
                    found[node.var] = None
                elif isinstance(node, ir.Function):
                    found.update(dict.fromkeys(self.free(node)))
            self._free[function] = [v for v in found if self.owner[v] is not function]
        return self._free[function]
