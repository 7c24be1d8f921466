"""Decides which Python scope each function and variable goes in."""

from collections.abc import Iterator

from slopc import ir
from slopc.facts.analysis import Analysis
from slopc.passes.variables import assigned_by, introduced_by, roots

Scope = ir.Function | ir.For
"""The body of a loop whose rounds overlap is a function too."""

_USES_RUN = (
    ir.For,
    ir.Comprehension,
    ir.Emit,
    ir.Stop,
    ir.Pause,
    ir.HostName,
    ir.ServiceCall,
    ir.RunRef,
)


def _set_apart(analysis: Analysis) -> dict[ir.Var, ir.Assign]:
    """The constants, but for a plain variable amid the script that only the script reads.

    That stays where the author put it, and so two such new lines merge.
    """
    constants, tree = analysis.constants, analysis.facts.tree
    assignments, opening = set(constants.values()), set[ir.Stmt]()
    for root in roots(analysis.module):
        begun: set[str] = set()
        for node in root.body:
            match node:
                case (
                    ir.Comment()
                    | ir.Blank()
                    | ir.Def()
                    | ir.Assign(value=ir.HostName())
                ):
                    pass
                case _ if node not in assignments:
                    begun.add(node.span.file)
                case _ if node.span.file not in begun:
                    opening.add(node)
    moved: set[ir.Node] = set()
    for var, node in reversed(constants.items()):
        if (
            node in opening
            or var.name.isupper()
            or any(
                tree.function_of[read] is not tree.function_of[node]
                or not moved.isdisjoint(tree.ancestors(read))
                for read in analysis.variables.reads.get(var, ())
            )
        ):
            moved.add(node)
    return {var: node for var, node in constants.items() if node in moved}


class Scopes:
    def __init__(self, analysis: Analysis) -> None:
        module = analysis.module
        self._variables = variables = analysis.variables
        self._effects = analysis.effects
        self._guards = guards = analysis.guards
        self.home: dict[ir.Var, Scope] = dict(variables.owner)
        self._placed: set[ir.Var] = set()
        if guards.concurrent:
            for root in roots(module):
                self._place(root, None)
        self.constants = _set_apart(analysis)
        """These stand at module level, so a function that reads them can too."""
        self.hoisted: dict[ir.Var, ir.Function] = {}
        """Functions that need nothing of `main`'s, and so stand at module level."""
        self.takes_run: set[ir.Function] = set()
        self._hoist(module)

    def _place(self, node: ir.Node, loop: ir.For | None) -> None:
        if isinstance(node, ir.Function):
            loop = None
        elif isinstance(node, ir.For) and node in self._guards.concurrent:
            loop = node
        for var in (*introduced_by(node), *assigned_by(node)):
            if var not in self._placed and var.fallback is None and loop is not None:
                self.home[var] = loop
            self._placed.add(var)
        for child in ir.children(node):
            self._place(child, loop)

    def nodes_in(self, scope: Scope) -> Iterator[ir.Node]:
        """The nodes whose code stands directly in the scope."""
        stack: list[ir.Node] = list(reversed(scope.body))
        while stack:
            node = stack.pop()
            yield node
            if (
                not isinstance(node, ir.Function)
                and node not in self._guards.concurrent
            ):
                stack.extend(reversed(ir.children(node)))

    def _hoist(self, module: ir.Module) -> None:
        variables = self._variables
        hoisted = self.hoisted
        for root in roots(module):
            for statement in root.body:
                if isinstance(statement, ir.Def) and variables.definition(
                    statement.var
                ):
                    hoisted[statement.var] = statement.function
        users: dict[ir.Var, list[ir.Var]] = {}
        for var, function in hoisted.items():
            for used in variables.free(function):
                users.setdefault(used, []).append(var)

        def with_users(start: list[ir.Var]) -> set[ir.Var]:
            found = set(start)
            while start:
                new = [user for user in users.get(start.pop(), ()) if user not in found]
                found.update(new)
                start += new
            return found

        need_run = with_users([v for v, f in hoisted.items() if self._uses_run(f)])
        handed_over = {
            argument
            for nodes in variables.own_nodes.values()
            for node in nodes
            if isinstance(node, ir.RuntimeCall)
            for argument in ir.children(node)
        }
        # `rt` cannot be added to the arguments of a function that is also a value,
        # except that the runtime passes it to those that it is handed.
        values = [
            var
            for var in need_run
            if not self._effects.only_called(var)
            and not handed_over.issuperset(variables.reads[var])
        ]
        of_main = [v for v in users if v not in hoisted and v not in self.constants]
        for var in with_users(of_main + values):
            hoisted.pop(var, None)
        self.takes_run = {f for var, f in hoisted.items() if var in need_run}

    def _uses_run(self, function: ir.Function) -> bool:
        guards = self._guards
        return function.agent is not None or any(
            isinstance(node, _USES_RUN)
            or (isinstance(node, ir.BuiltinRef) and node.unless_global)
            or (isinstance(node, ir.While) and node.until is None)
            or node in guards.sized
            or node in guards.keyed
            or node in guards.enters_recursion
            or (isinstance(node, ir.Name) and node.maybe_unset)
            or (self._is_dynamic_call(node) and self._effects.awaits(node))
            for node in ir.walk(function)
        )

    def _is_dynamic_call(self, node: ir.Node) -> bool:
        if isinstance(node, ir.BuiltinCall):
            return node.method is not None
        calls = isinstance(node, (ir.Call, ir.MethodCall))
        return calls and node not in self._effects.direct
