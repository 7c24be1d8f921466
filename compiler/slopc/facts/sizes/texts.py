"""How many bytes a value, or a part of one, can take when it is printed."""

from collections.abc import Callable, Hashable, Iterable
from math import inf
from typing import TYPE_CHECKING

from slop_runtime.schemas.shapes import ANY
from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.sizes import lengths, text_builtins, text_flows, text_sources
from slopc.facts.sizes.growth import Site
from slopc.facts.sizes.lengths import multiplied
from slopc.facts.sizes.text_units import (
    FLOAT,
    INDEX,
    NONE,
    REPRINTED,
    Form,
    Hole,
    HoleKind,
    Path,
    inner,
    of_characters,
    of_constant,
    of_part_of_text,
)
from slopc.facts.versions import Binding
from slopc.passes.purity import key_of, row_of

if TYPE_CHECKING:
    from slopc.facts.sizes.bounds import Sizes

MAX_PATH = 6
"""A longer path is cut, which is safe: no part is larger than what holds it."""


class Texts:
    """`input_bytes` is a size that the whole input, as JSON, is taken not to pass."""

    def __init__(self, sizes: "Sizes", input_bytes: float = inf) -> None:
        self.sizes = sizes
        self.facts = sizes.facts
        self.input_bytes = input_bytes
        self._known: dict[Hashable, tuple[float, set[Hole]]] = {}
        self._holes: set[Hole] = set()

    def explained(self, work: Callable[[], float]) -> tuple[float, set[Hole]]:
        """A size that is put together from others, and what leaves it open."""
        outer, self._holes = self._holes, set()
        size, holes = work(), self._holes
        self._holes = outer
        return size, holes if size == inf else set()

    def hole(self, node: ir.Node, kind: HoleKind, path: Path = ()) -> float:
        self._holes.add(Hole(node, kind, path))
        return inf

    def times(self, count: float, each: float, site: ir.Node) -> float:
        return (
            self.hole(site, "count")
            if count == inf and each
            else multiplied(count, each)
        )

    def _remembered(
        self, key: Hashable, at: ir.Node, work: Callable[[], float]
    ) -> float:
        if key not in self._known:
            self._known[key] = inf, {Hole(at, "itself")}
            size, holes = self.explained(work)
            self._known[key] = size, holes or {Hole(at, "other")}
        size, holes = self._known[key]
        if size == inf:
            self._holes |= holes
        return size

    def size(self, node: ir.Expr, form: Form = "printed", path: Path = ()) -> float:
        """Of the value or of what `path` leads to, at any time. 0 if there is no such part."""
        known, path = self.facts.type_of(node), path[:MAX_PATH]
        if known.only(t.SCALAR):
            if path:
                return of_part_of_text(path) if known.kinds & t.STR else 0
            form = "printed" if form == "sent" else form
        key = node, form, path
        return self._remembered(key, node, lambda: self._size(node, known, form, path))

    def largest(self, nodes: Iterable[ir.Expr], form: Form, path: Path = ()) -> float:
        return max((self.size(node, form, path) for node in nodes), default=0)

    def together(self, nodes: Iterable[ir.Expr], form: Form, path: Path = ()) -> float:
        """Of the values joined into one."""
        if path:
            return max(self.largest(nodes, form, path), of_part_of_text(path))
        return sum(self.size(node, inner(form)) for node in nodes)

    def _size(self, node: ir.Expr, known: t.Type, form: Form, path: Path) -> float:
        if not path and (small := self._by_type(node, known, form)) < inf:
            return small
        size = self._made(node, form, path)
        is_sequence = isinstance(node, ir.Slice) or known.only(
            t.SCALAR | t.LIST | t.SET
        )
        if path or not is_sequence or known.kinds & (t.NUMBER | t.BOOL):
            return size
        if (length := self.sizes.initial(node) + self.sizes.growth.of(known)) == inf:
            return size
        if known.only(t.SCALAR):
            return min(size, max(of_characters(length, form), NONE))
        each = self.size(node, inner(form), (None,)) + len(", ")
        return min(size, max(multiplied(length, each) + len("[]"), NONE))

    def _by_type(self, node: ir.Expr, known: t.Type, form: Form) -> float:
        if not known.only(t.SCALAR) or (known.kinds & t.STR and not known.words):
            return inf
        sizes = [of_constant(word, form) for word in known.words or ()]
        if known.kinds & t.INT:
            low = max(known.low, self.sizes.least(node))
            high = min(known.high, self.sizes.most(node))
            sizes += (len(str(end)) if abs(end) < inf else inf for end in (low, high))
        if known.kinds & t.FLOAT:
            sizes.append(FLOAT)
        return max(sizes + [len("false")] * bool(known.kinds & (t.NONE | t.BOOL)))

    def _made(self, node: ir.Expr, form: Form, path: Path) -> float:
        facts = self.facts
        match node:
            case ir.Const():
                return of_constant(node.value, form)
            case ir.Name():
                return self._of_read(node, form, path)
            case ir.Field() | ir.Index():
                part = self.size(node.base, form, (key_of(node), *path))
                return part if path else max(part, NONE)
            case ir.Template():
                return self.together(node.parts, form) + len('""') * (form == "json")
            case ir.Unary():
                return self.size(node.operand, form) + len("-")
            case ir.Truthy():
                return len("false")
            case ir.Function() | ir.BuiltinRef():
                return 0 if path else len(f'"<function {node.name or "lambda"}>"')
            case ir.RuntimeCall() | ir.RuntimeAttribute() | ir.RuntimeValue():
                return text_flows.size(self, node, form, path)
            case ir.BuiltinCall() if self.sizes.is_builtin(node):
                given = lengths.positional(node)
                made = text_builtins.size(self, node, row_of(node), given, form, path)
            case (
                ir.ListLiteral()
                | ir.SetLiteral()
                | ir.MapLiteral()
                | ir.Comprehension()
            ):
                return self._changed(
                    node, self._of_container(node, form, path), form, path
                )
            case ir.Slice():
                return self._changed(node, self.size(node.base, form, path), form, path)
            case ir.Binary():
                return self._changed(
                    node, self._of_operation(node, form, path), form, path
                )
            case _ if (choices := facts.choices(node)) is not None:
                return max(self.largest(choices, form, path), 0 if path else NONE)
            case _:
                made = text_sources.size(self, node, form, path)
        if (
            isinstance(node, ir.BuiltinCall)
            and row_of(node).gives in text_builtins.PASSING
        ):
            return made
        return made + self.changes_within(facts.type_of(node), node, form)

    def inputs_of(self, agent: ir.Function) -> list[ir.Expr]:
        calls = self.facts.tree.agent_calls.values()
        return [given for function, given in calls if function is agent]

    def answers(self, site: ir.Expr, form: Form, path: Path = ()) -> float:
        """Of what the functions that a site calls give back."""
        targets, results = self.facts.targets(site), self.facts.tree.results
        if targets.builtins or site in self.facts.reach_host:
            return self.hole(site, "service", path)
        values = (
            value for function in targets.functions for value in results[function]
        )
        return max(self.largest(values, form, path), 0 if path else NONE)

    def _of_operation(self, node: ir.Binary, form: Form, path: Path) -> float:
        sides, known = (node.left, node.right), self.facts.type_of(node)
        if node.operator == "+":
            return self.together(
                sides, "printed" if known.only(t.STR) and form == "sent" else form, path
            )
        if path:
            return self.together(sides, form, path)
        if node.operator == "**":
            return self.hole(node, "other")
        size = self.together(sides, form)
        # A quotient of decimals can have four digits for each of the divisor's.
        most = FLOAT + (size if known.only(t.NUMBER) else 5 * size + FLOAT)
        for items, count in (sides, sides[::-1]) if node.operator == "*" else ():
            if self.facts.type_of(items).may(t.STR | t.LIST):
                each = self.size(items, inner(form))
                most = max(most, self.times(max(self.sizes.most(count), 1), each, node))
        return most

    def _of_container(
        self,
        node: ir.ListLiteral | ir.SetLiteral | ir.MapLiteral | ir.Comprehension,
        form: Form,
        path: Path,
    ) -> float:
        entries: Iterable[tuple[ir.Expr | None, ir.Expr]]
        if isinstance(node, ir.Comprehension):
            entries = [(node.key, node.element)]
        elif isinstance(node, ir.MapLiteral):
            entries = node.entries
        else:
            entries = [(None, item) for item in node.items]
        sizes = [self._of_entry(key, value, form, path) for key, value in entries]
        if path:
            return max(sizes, default=0)
        count = self.sizes.initial(node) if isinstance(node, ir.Comprehension) else 1
        return self.times(count, sum(sizes), node) + len("[]")

    def _of_entry(
        self, key: ir.Expr | str | None, value: ir.Expr, form: Form, path: Path
    ) -> float:
        """What one element or entry adds to a container, or to the part at `path`."""
        if isinstance(key, ir.Const):
            key = key.value if isinstance(key.value, str) else key
        if path and path[0] is not None:
            fits = key is not None and (not isinstance(key, str) or key == path[0])
            return self.size(value, form, path[1:]) if fits else 0
        form = form if path else inner(form)
        name: float = 0
        if key is not None and len(path) < 2:
            name = (
                of_constant(key, form)
                if isinstance(key, str)
                else self.size(key, form) + 2
            )
        if path:
            return max(self.size(value, form, path[1:]), name)
        return name + self.size(value, form) + len(", " if key is None else ": , ")

    # Changes in place

    def _changed(self, maker: ir.Expr, size: float, form: Form, path: Path) -> float:
        changes = self._changes(self.facts.type_of(maker), maker, form, path)
        return max([size, *changes]) if path else size + sum(changes)

    def changes_within(self, value: t.Type, at: ir.Node, form: Form) -> float:
        """All that may be put into a value, at any depth."""
        cells, pending = set(value.cells), list(value.cells)
        while pending:
            found = {c for slot in pending.pop().slots() for c in slot.type.cells}
            pending += found - cells
            cells |= found
        return sum(self._changes(value._replace(cells=frozenset(cells)), at, form, ()))

    def _changes(
        self, value: t.Type, at: ir.Node, form: Form, path: Path
    ) -> list[float]:
        sites = self.sizes.growth.sites(value)
        if sites is None:
            return [self.hole(at, "other")]
        return [self._change(site, form, path) for site in sites]

    def _change(self, site: Site, form: Form, path: Path) -> float:
        if isinstance(site, ir.BuiltinCall):
            added = lengths.all_arguments(site)[1:]
            if row_of(site).changes == "adds_all":
                each = self.together(added, form, path)
                may_split = any(self.facts.type_of(a).may(t.STR) for a in added)
                each *= text_builtins.LISTED_TEXT if may_split and not path else 1
            else:
                added = added if site.kwargs else added[-1:]
                each = sum(self._of_entry(None, value, form, path) for value in added)
        else:
            statement = self.facts.tree.parent[site]
            assert isinstance(statement, ir.Assign)
            key = site.name if isinstance(site, ir.Field) else site.index
            each = self._of_entry(
                key, statement.value, form, path if len(statement.targets) == 1 else ()
            )
            if key_of(site) is not None:
                return each
        return (
            each
            if path
            else self.times(self.sizes.growth.runs_on_one(site), each, site)
        )

    # Variables

    def _of_read(self, read: ir.Name, form: Form, path: Path) -> float:
        if read.maybe_unset:
            return self.hole(read, "global", path)
        reaching = self.facts.order.reaching(read)
        if any(self._added(each) is not None for each in reaching):
            key = read.var, form, path
            return self._remembered(key, read, lambda: self._grown(read, form, path))
        return max(
            (self._bound(each, read, form, path) for each in reaching), default=0
        )

    def _added(self, binding: Binding) -> list[ir.Expr] | None:
        """The other parts, in `x = x + a` or `x = "{a}{x}"`."""
        if not isinstance(binding.value, (ir.Binary, ir.Template)):
            return None
        parts = _joined(binding.value)
        others = [
            p for p in parts if not (isinstance(p, ir.Name) and p.var is binding.var)
        ]
        return others if len(others) == len(parts) - 1 and others else None

    def _grown(self, read: ir.Name, form: Form, path: Path) -> float:
        var, growth = read.var, self.sizes.growth
        whole = self.facts.type_of_var(var)
        form = form if path else inner(form)
        added = {each: self._added(each) for each in self.facts.order.bindings[var]}
        starts = [each for each, parts in added.items() if parts is None]
        sizes = [max((self._bound(b, read, form, path) for b in starts), default=0)]
        values = (
            [each.value for each in starts if each.value] if len(starts) == 1 else []
        )
        for binding, parts in added.items():
            if parts and binding.value:
                each = self.together(parts, form, path)
                runs = 1 if path else growth.joins(var, values, binding.value)
                sizes.append(self.times(runs, each, binding.site))
        sizes += self._changes(
            whole._replace(kinds=whole.kinds & ~t.UNKNOWN), read, form, path
        )
        return max(sizes) if path else sum(sizes) + len('""')

    def _bound(self, binding: Binding, read: ir.Name, form: Form, path: Path) -> float:
        site, tree = binding.site, self.facts.tree
        if binding.value is not None:
            return self.size(binding.value, form, path)
        match site:
            case ir.For() | ir.Clause():
                if site.indexed and binding.var is site.targets[0]:
                    return 0 if path else INDEX
                depth = 1 if site.indexed or len(site.targets) == 1 else 2
                return self.size(site.source, form, (None,) * depth + path)
            case ir.Assign():
                return self.size(site.value, form, (None, *path))
            case ir.CapturePattern():
                match = next(n for n in tree.ancestors(site) if isinstance(n, ir.Match))
                return self.size(match.subject, inner(form))
            case ir.Parameter():
                return self._of_parameter(binding, read, form, path)
        return self.hole(read, "other")

    def _of_parameter(
        self, binding: Binding, read: ir.Name, form: Form, path: Path
    ) -> float:
        tree = self.facts.tree
        function = tree.function_of[binding.site]
        if function in tree.entries:
            size = text_sources.of_input(self, read, form, path)
            return size + self.changes_within(self.facts.type_of(read), read, form)
        if function.agent:
            shape = function.agent.input_shape or ANY
            stated = text_sources.stated(self, read, "input", shape, form, path)
            if stated == inf:  # A conversion, as from 1 to 1.0, may lengthen it.
                stated = self.largest(self.inputs_of(function), form, path) * REPRINTED
            return stated + self.changes_within(self.facts.type_of(read), read, form)
        if (given := self.facts.given_by([binding])) is not None:
            return self.largest(given, form, path)
        match tree.parent[function]:
            case ir.BuiltinCall(args=(items, *_)) as call if self.sizes.is_builtin(
                call
            ):
                if (
                    row_of(call).calls in text_builtins.WITH_EACH
                    and len(function.parameters) == 1
                ):
                    return self.size(items, form, (None, *path))
        return self.hole(read, "other")


def _joined(value: ir.Expr) -> list[ir.Expr]:
    match value:
        case ir.Binary(operator="+" | "-"):
            return _joined(value.left) + _joined(value.right)
        case ir.Template():
            return list(value.parts)
    return [value]
