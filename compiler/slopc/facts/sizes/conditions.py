"""The comparisons that a value is known to have passed where it is read."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.inference.narrowing import MIRRORED, OPPOSITE
from slopc.ir.control_flow import is_parallel
from slopc.passes.purity import row_of

if TYPE_CHECKING:
    from slopc.facts.sizes.bounds import Sizes

Place = tuple[Hashable, ...]
"""A variable or a global, then the fields that lead from it to a value."""
LENGTH = len
"""The last step of the place that `len(x)` reads."""
_ASSERTIONS = {"assert": True, "assert_true": True, "assert_false": False}


class Comparison(NamedTuple):
    subject: ir.Expr
    operator: str
    other: ir.Expr
    written: bool
    """If not, its opposite failed, as any comparison with NaN does."""


class Passed(NamedTuple):
    """A comparison, and the positions in its function between which it holds."""

    comparison: Comparison
    first: int
    last: int
    repair: ir.Assign | None = None
    """What the subject was given where it failed, as in `if n > 9: n = 9`."""


def place_of(node: ir.Node) -> Place | None:
    match node:
        case ir.Name(var=var, maybe_unset=False):
            return (var,)
        case ir.HostName(name=name):
            return (name,)
        case ir.Field(base=base, name=step) | ir.Index(
            base=base, index=ir.Const(value=str(step))
        ):
            pass
        case ir.BuiltinCall(args=(base,)) if row_of(node).gives == "size":
            return (place := place_of(base)) and (*place, LENGTH)
        case _:
            return None
    return (place := place_of(base)) and (*place, step)


def asserted(statement: ir.Node) -> tuple[ir.Expr, bool] | None:
    """The test of an assertion, and the outcome with which the run goes on."""
    if isinstance(statement, (ir.Evaluate, ir.Assign)):
        match statement.value:
            case ir.BuiltinCall(name=name, args=(test, *_), method=None):
                return (test, _ASSERTIONS[name]) if name in _ASSERTIONS else None
    return None


def parts_of(test: ir.Expr, held: bool) -> Iterator[tuple[ir.Expr, bool]]:
    """The simple tests whose outcomes follow from that of the whole."""
    match test:
        case ir.Unary(operator="not"):
            yield from parts_of(test.operand, not held)
        case ir.Truthy():
            yield from parts_of(test.value, held)
        case ir.Logical():
            for operand in test.operands if held == (test.operator == "and") else ():
                yield from parts_of(operand, held)
        case _:
            yield test, held


def comparisons(test: ir.Expr, held: bool) -> Iterator[Comparison]:
    """All that follow from an outcome, each once for either side."""
    for part, outcome in parts_of(test, held):
        if isinstance(part, ir.Compare) and (outcome or len(part.links) == 1):
            left = part.first
            for written, right in part.links:
                if written in OPPOSITE:
                    operator = written if outcome else OPPOSITE[written]
                    yield Comparison(left, operator, right, outcome)
                    yield Comparison(right, MIRRORED[operator], left, outcome)
                left = right


class Conditions:
    def __init__(self, sizes: "Sizes") -> None:
        self._sizes = sizes
        self._facts = sizes.facts
        self._tree = sizes.facts.tree

    def on(self, read: ir.Expr, length: bool = False) -> list[Passed]:
        """Those of a value or of its length. A collection may have grown since."""
        place = place_of(read)
        passed = (
            self._by_place.get((*place, LENGTH) if length else place) if place else ()
        )
        here = self._tree.position[read] if passed else 0
        return [
            each
            for each in passed or ()
            if each.first < here <= each.last and self._is_same(read, each)
        ]

    @cached_property
    def _by_place(self) -> dict[Place, list[Passed]]:
        found: defaultdict[Place, list[Passed]] = defaultdict(list)
        for node in self._tree.function_of:
            for test, held, after, through, repair in self._outcomes(node):
                for each in comparisons(test, held):
                    span = self._tree.end(after), self._tree.end(through)
                    for subject in self._readings(each.subject):
                        if place := place_of(subject):
                            passed = each._replace(subject=subject)
                            found[place].append(Passed(passed, *span, repair))
        return found

    def _readings(self, subject: ir.Expr) -> list[ir.Expr]:
        """After `n = len(xs)`, a test of `n` is one of `xs` too."""
        if isinstance(subject, ir.Name):
            match self._facts.choices(subject):
                case [ir.BuiltinCall() as only]:
                    statement = self._tree.parent[only]
                    if self._tree.always_follows(statement, subject):
                        return [subject, only]
        if subject in self._facts.dynamic_methods:
            return []
        return [subject]

    def _outcomes(
        self, node: ir.Node
    ) -> Iterator[tuple[ir.Expr, bool, ir.Node, ir.Node, ir.Assign | None]]:
        """A test and its outcome, which holds after one node and through another."""
        match node:
            case ir.While() | ir.Branch():
                yield node.test, True, node.test, node, None
            case ir.Conditional():
                yield node.test, True, node.test, node.then, None
                yield node.test, False, node.then, node, None
            case ir.Logical():
                for operand in node.operands[:-1]:
                    yield operand, node.operator == "and", operand, node, None
            case ir.Clause():
                for test in node.conditions:
                    yield test, True, test, self._tree.parent[node], None
            case ir.If():
                for branch in node.branches:
                    yield branch.test, False, branch, node, None
                for test, held, repair in self._after(node):
                    yield test, held, node, self._tree.last_beside(node), repair
            case _ if outcome := asserted(node):
                yield *outcome, node, self._tree.last_beside(node), None

    def _after(self, node: ir.If) -> Iterator[tuple[ir.Expr, bool, ir.Assign | None]]:
        if not any(
            any(comparisons(b.test, h)) for b in node.branches for h in (True, False)
        ):
            return
        for branch in node.branches:
            if not self._goes_on(branch.body):
                yield branch.test, False, None
                continue
            if branch is node.branches[-1] and not self._goes_on(node.otherwise):
                yield branch.test, True, None
            elif branch is node.branches[-1]:
                statements = [s for s in branch.body if isinstance(s, ir.Assign)]
                if statements and len(statements[-1].targets) == 1:
                    yield branch.test, False, statements[-1]
            return

    def _goes_on(self, body: ir.Block) -> bool:
        return "next" in self._facts.exits.ways_out(body)

    # Whether the value is still the one that was tested

    def _is_same(self, read: ir.Expr, passed: Passed) -> bool:
        since, repair = passed.comparison.subject, passed.repair
        if repair and (
            place_of(repair.targets[0]) != place_of(read)
            or not isinstance(read, ir.Name)
        ):
            return False
        while isinstance(read, (ir.Field, ir.Index)):
            key = str((place_of(read) or ())[-1])
            sites = self._sizes.growth.sites(self._facts.type_of(read.base), key)
            if not self.none_between(sites, since, read):
                return False
            read = read.base
        if not isinstance(read, ir.Name):
            return isinstance(read, ir.HostName)
        order, (first, last) = self._facts.order, self._window(since, read)
        return order.changes_in_order(read.var) and not any(
            first < self._moment(binding.site) <= last
            for binding in order.bindings[read.var]
            if binding.site is not repair
        )

    def _moment(self, binder: ir.Node) -> int:
        is_assignment = isinstance(binder, ir.Assign)
        return self._tree.end(binder) if is_assignment else self._tree.position[binder]

    def none_between(
        self, sites: Iterable[ir.Node] | None, since: ir.Node, read: ir.Node
    ) -> bool:
        """Whether none of these changes can come between a test and a read."""
        if sites is None or not (sites := list(sites)):
            return sites is not None
        tree, function = self._tree, self._tree.function_of[read]
        first, last = self._window(since, read)
        for above in tree.ancestors(read):
            if is_parallel(above) and read not in ir.children(above):
                first = min(first, tree.position[above])
                last = max(last, tree.end(above))
            elif isinstance(above, ir.Expr) and above is not function:
                last = max(last, tree.end(above))
        return function in tree.entries and all(
            tree.function_of[site] is function and not first < tree.end(site) <= last
            for site in sites
        )

    def _window(self, since: ir.Node, read: ir.Node) -> tuple[int, int]:
        """The positions of all that can run between the two."""
        tree, below = self._tree, read
        first, last = tree.position[since], tree.position[read]
        for above in tree.ancestors(read):
            if isinstance(above, ir.Function) or tree.position[above] < first:
                break
            if isinstance(above, (ir.While, ir.Comprehension)) or (
                isinstance(above, ir.For) and isinstance(below, ir.Stmt)
            ):
                last = tree.end(above)
            below = above
        return first, last


def may_be_nan(known: t.Type, node: ir.Expr) -> bool:
    return known.may(t.FLOAT) and not isinstance(node, ir.Const)
