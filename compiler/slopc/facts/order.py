"""Which assignments reach each read, and which tests the value has passed on the way."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from slopc import ir
from slopc.facts.branching import Branching
from slopc.facts.entries import Tests, tested_entries
from slopc.facts.exits import Exits
from slopc.facts.tree import Tree
from slopc.facts.versions import Binding, Cursor, Meeting, Point, Tested, Version
from slopc.ir.control_flow import Loop, is_parallel
from slopc.passes.variables import assigned_by, introduced_by

MAX_REACHING = 32
"""Where more assignments than this meet, any of the variable's may reach."""
_BINDERS = (
    *(ir.Parameter, ir.For, ir.Clause, ir.CapturePattern, ir.Handler),
    *(ir.Assign, ir.Def, ir.Steps),
)


class Order:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.exits = Exits(tree)
        self.bindings: defaultdict[ir.Var, list[Binding]] = defaultdict(list)
        self.made_by: dict[ir.Node, dict[ir.Var, Binding]] = {}
        for site in tree.function_of:
            if isinstance(site, _BINDERS):
                made = self.made_by[site] = {}
                for var in (*introduced_by(site), *assigned_by(site)):
                    made[var] = Binding(var, site, _value(site, var))
                    self.bindings[var].append(made[var])
        self.shared = {
            loop: self._shared_by_rounds(loop)
            for loop in tree.nodes(ir.For)
            if is_parallel(loop)
        }
        """For each parallel loop, its assignments to variables that are not a round's."""
        self._out_of_order = {
            var
            for var, bindings in self.bindings.items()
            for binding in bindings
            if tree.function_of[binding.site] is not tree.variables.owner[var]
        }.union(each.var for shared in self.shared.values() for each in shared)
        self.seen_by: dict[ir.Name, Version] = {}
        self.derived: list[Meeting | Tested] = []
        """Each comes after the versions that it is made of, but for a loop's later rounds."""
        for function in tree.variables.functions:
            _Walk(self, function).through_function()

    def _shared_by_rounds(self, loop: ir.For) -> list[Binding]:
        inside, reads = {loop, *ir.walk(*loop.body)}, self.tree.variables.reads
        assigned = self.made_in(loop.body)
        shared = {
            var
            for var in {binding.var for binding in assigned}
            if var.fallback is not None
            or not inside.issuperset(reads[var])
            or not inside.issuperset(each.site for each in self.bindings[var])
        }
        return [binding for binding in assigned if binding.var in shared]

    def made_in(self, nodes: Iterable[ir.Node]) -> list[Binding]:
        """The bindings in these nodes, nested functions aside."""
        sites = ir.find(nodes, *_BINDERS, into_functions=False)
        return [binding for site in sites for binding in self.made_by[site].values()]

    def changes_in_order(self, var: ir.Var) -> bool:
        """Whether only its own function's statements change it, one at a time."""
        return var not in self._out_of_order

    def reaching(self, read: ir.Name) -> list[Binding]:
        """The bindings whose value a read may see."""
        found = self._reaching.get(self.seen_by.get(read, read.var))
        return self.bindings[read.var] if found is None else list(found)

    @cached_property
    def tested_entries(self) -> dict[ir.Expr, Tests]:
        """Reads such as `x.key`, each with the tests that have found it not to be none."""
        return tested_entries(self.tree, self.exits, self.changes_in_order)

    @cached_property
    def _reaching(self) -> dict[Version, dict[Binding, None] | None]:
        found: dict[Version, dict[Binding, None] | None] = {
            each: {each: None} for made in self.bindings.values() for each in made
        }
        found.update(dict.fromkeys(self.derived, {}))
        settled = False
        while not settled:  # One pass for each level of loops.
            settled = True
            for version in self.derived:
                old = found[version]
                parts = (
                    version.parts if isinstance(version, Meeting) else [version.before]
                )
                found[version] = new = _union([old, *map(found.get, parts)])
                settled = settled and new == old
        return found


def _union(parts: list[dict[Binding, None] | None]) -> dict[Binding, None] | None:
    union: dict[Binding, None] = {}
    for part in parts:
        if part is None:
            return None
        union |= part
    return union if len(union) <= MAX_REACHING else None


def _value(site: ir.Node, var: ir.Var) -> ir.Expr | None:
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


class _Walk(Branching[Point | None]):
    """One function. Its state is None in code that cannot run."""

    def __init__(self, order: Order, function: ir.Function) -> None:
        nothing = ir.Var("", function.span)
        start = Point(None, 0, nothing, None, nothing)
        super().__init__(start)
        self._order = order
        self._owner = order.tree.variables.owner
        self._function = function
        self._cursor = Cursor(start)
        self._first_rounds: dict[Loop, dict[ir.Var, Meeting]] = {}

    def through_function(self) -> None:
        for parameter in self._function.parameters:
            if parameter.default is not None:
                self.perhaps(parameter.default)
            self.bind(parameter)
        self.follow(self._function.body, self.state)

    def never_returns(self, value: ir.Expr) -> bool:
        return self._order.exits.never_returns(value)

    # Versions

    def _version(self, var: ir.Var) -> Version | None:
        """None if the variable has no value yet."""
        if self.state is None:
            return var
        self._cursor.move(self.state)
        return self._or_outer(var, self._cursor.versions.get(var))

    def _or_outer(self, var: ir.Var, version: Version | None) -> Version | None:
        own = self._owner[var] is self._function and self._order.changes_in_order(var)
        return version if version or own else var

    def _set(self, var: ir.Var, version: Version) -> None:
        if self.state is not None and self._order.changes_in_order(var):
            self._cursor.move(self.state)
            self.state = self._cursor.change(var, version)

    def _meeting(self, parts: Iterable[Version | None]) -> Meeting:
        meeting = Meeting([part for part in parts if part is not None])
        self._order.derived.append(meeting)
        return meeting

    def merged(self, states: list[Point | None]) -> Point | None:
        points = [point for point in states if point is not None]
        if len(points) < 2:
            return points[0] if points else None
        cursor, seen = self._cursor, defaultdict[ir.Var, list[Version | None]](list)
        cursor.move(points[0])
        for point in points[1:]:
            for var, earlier in cursor.move(point).items():
                seen[var] += [earlier, cursor.versions[var]]
        point = points[-1]
        for var, versions in seen.items():
            parts = _untested(self._or_outer(var, each) for each in versions)
            if parts:
                version = parts[0] if len(parts) == 1 else self._meeting(parts)
                point = cursor.change(var, version)
        return point

    def bind(self, node: ir.Node) -> None:
        for var, binding in self._order.made_by[node].items():
            self._set(var, binding)

    def begin_rounds(self, loop: Loop) -> None:
        changed = dict.fromkeys(each.var for each in self._order.made_in(loop.body))
        meetings = {var: self._meeting([self._version(var)]) for var in changed}
        self._first_rounds[loop] = meetings
        for var, meeting in meetings.items():
            self._set(var, meeting)

    def go_round(self, loop: Loop) -> None:
        for var, meeting in self._first_rounds.pop(loop).items():
            if self.state is not None and (version := self._version(var)):
                meeting.parts.append(version)

    def interrupted(self, body: ir.Block, start: Point | None) -> Point | None:
        made = defaultdict(list)
        for binding in self._order.made_in(body):
            made[binding.var].append(binding)
        self.state = start
        for var, bindings in made.items():
            self._set(var, self._meeting([self._version(var), *bindings]))
        return self.state

    # Expressions

    def evaluate(self, node: ir.Node) -> None:
        match node:
            case ir.Name():
                self._order.seen_by[node] = self._version(node.var) or node.var
            case ir.Const() | ir.Function():
                pass
            case ir.Def():
                self.bind(node)
            case ir.Assign():
                self.evaluate(node.value)
                for target in node.targets:
                    if isinstance(target, ir.Name):
                        self._set(target.var, self._order.made_by[node][target.var])
                    else:
                        self.evaluate(target)
            case ir.Steps():
                for var, step in node.steps:
                    self.evaluate(step)
                    self._set(var, self._order.made_by[node][var])
                self.evaluate(node.result)
            case ir.Logical() | ir.Conditional() | ir.Comprehension():
                self.perhaps(node)
            case _:
                for child in ir.children(node):
                    self.evaluate(child)

    # Tests

    def matched(
        self, subject: ir.Expr, pattern: ir.Pattern
    ) -> tuple[Point | None, Point | None]:
        self.state, missed = self.tested((subject,), pattern)
        for binding in self._order.made_in([pattern]):
            self._set(binding.var, binding)
        return self.state, missed

    def tested(
        self, subjects: tuple[ir.Expr, ...], test: ir.Expr | ir.Pattern
    ) -> tuple[Point | None, Point | None]:
        start, ends = self.state, []
        for held in (True, False):
            self.state = start
            for read in subjects:
                var = _variable_in(read)
                if var and (before := self._version(var)):
                    self._order.derived.append(
                        tested := Tested(before, read, test, held)
                    )
                    self._set(var, tested)
            ends.append(self.state)
        return ends[0], ends[1]


def _variable_in(subject: ir.Expr) -> ir.Var | None:
    """`x`, in `x` itself or in a question about it such as `is_list(x)`."""
    match subject:
        case ir.Name(var=var) | ir.BuiltinCall(args=(ir.Name(var=var),)):
            return var
    return None


def _untested(versions: Iterable[Version | None]) -> list[Version]:
    """Both outcomes of one test, together, are the version from before the test."""
    parts: dict[object, Version] = {}
    for version in dict.fromkeys(versions):
        while isinstance(version, Tested):
            if (
                parts.pop((version.before, version.test, not version.held), None)
                is None
            ):
                break
            version = version.before
        if isinstance(version, Tested):
            parts[version.before, version.test, version.held] = version
        elif version is not None:
            parts[version] = version
    return list(parts.values())
