"""Finds the pauses whose answer is only ever tested for truth.

The answer is followed forwards, through variables, functions and the lists and maps that
hold it. A holder's aliases are not followed: that can only make a run ask again.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from slop_runtime.schemas.shapes import options_of
from slop_runtime.spec.builtins import BUILTINS
from slopc import ir
from slopc.facts.program import Facts
from slopc.facts.versions import Binding
from slopc.passes import signatures
from slopc.passes.purity import constant_key, key_of, row_of

MAX_NESTING = 3
_UNTIL = ("until_true", "until_false")

Keys = tuple[str | None, ...]
"""The way into lists and maps, outermost first. None stands for any element."""


class Holder(NamedTuple):
    """An expression whose value may be the answer, or may hold it under `keys`."""

    node: ir.Node
    keys: Keys = ()


Outcome = Holder | Literal["tested", "used"]


def yes_or_no_pauses(facts: Facts) -> set[ir.Pause]:
    pauses = [pause for pause in facts.tree.nodes(ir.Pause) if not _is_typed(pause)]
    if not pauses:
        return set()
    uses = _AnswerUses(facts)
    return {pause for pause in pauses if uses.only_tests(pause)}


def _is_typed(pause: ir.Pause) -> bool:
    """Whether its schema already keeps out an answer that could be misread."""
    if not isinstance(pause.schema, ir.SchemaRef):
        return False
    kinds = (getattr(each, "kind", None) for each in options_of(pause.schema.shape))
    return all(kind in ("bool", "none", "int", "float", "number") for kind in kinds)


class _AnswerUses:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._tree = facts.tree
        self._bound: defaultdict[ir.Node, list[Binding]] = defaultdict(list)
        for bindings in facts.order.bindings.values():
            for binding in bindings:
                if binding.value is not None:
                    self._bound[binding.value].append(binding)
        self._callers: defaultdict[ir.Function | str, list[ir.Node]] = defaultdict(list)
        for site in self._tree.function_of:
            targets = facts.targets(site)
            for target in targets.functions + targets.builtins:
                self._callers[target].append(site)

    def only_tests(self, pause: ir.Pause) -> bool:
        pending = [Holder(pause)]
        seen: set[Outcome] = set(pending)
        while pending and "used" not in seen:
            for outcome in self._outcomes(*pending.pop()):
                if outcome not in seen and isinstance(outcome, Holder):
                    if len(outcome.keys) > MAX_NESTING:
                        return False
                    pending.append(outcome)
                seen.add(outcome)
        return "tested" in seen and "used" not in seen

    def _outcomes(self, node: ir.Node, keys: Keys) -> Iterator[Outcome]:
        """What the program does next with this value."""
        if node in self._bound:
            for binding in self._bound[node]:
                yield from self._reads(binding.site, binding.var, keys)
            return
        tested: list[Outcome] = [] if keys else ["tested"]
        match parent := self._tree.parent[node]:
            case ir.Evaluate():
                pass
            case ir.Assign() if node is not parent.value:
                pass
            case ir.Branch() | ir.While() | ir.Arm() | ir.Unary(operator="not"):
                yield from tested
            case ir.Truthy():
                yield from tested
            case ir.RuntimeCall() if keys and parent.cost.llm_calls:
                pass  # A stake lists all variables, which says nothing of this one.
            case ir.Conditional() if node is parent.test:
                yield from tested
            case ir.Conditional() | ir.Steps():
                yield Holder(parent, keys)
            case ir.Logical():
                is_last = node is parent.operands[-1]
                yield from () if is_last else tested
                if is_last or parent.operator == "or":  # `and` passes on only a no.
                    yield Holder(parent, keys)
            case ir.Compare(links=(("==" | "!=", other),)):
                yield from _compared(other if node is parent.first else parent.first)
            case ir.Match():
                for arm in parent.arms:
                    yield from self._matched(arm.pattern, keys)
            case ir.Clause() | ir.For():
                if node is not parent.source:
                    yield from tested
                elif keys and len(parent.targets) == 1 + parent.indexed:
                    yield from self._reads(parent, parent.targets[-1], keys[1:])
                else:
                    yield "used"
            case ir.Comprehension(kind="any" | "all"):
                yield from tested
            case ir.Comprehension(kind="list") | ir.ListLiteral():
                yield Holder(parent, (None, *keys))
            case ir.MapLiteral():
                for key, value in parent.entries:
                    if node is key or node is value:
                        held = Holder(parent, (constant_key(key), *keys))
                        yield held if node is value else "used"
            case ir.Field() | ir.Index() if keys and node is parent.base:
                if None in (keys[0], key_of(parent)) or keys[0] == key_of(parent):
                    yield Holder(parent, keys[1:])
            case ir.Assign(targets=(ir.Field() | ir.Index() as place,)):
                yield from self._stored(place.base, (key_of(place), *keys))
            case ir.Parameter():
                yield from self._reads(parent, parent.var, keys)
            case ir.Return():
                yield from self._returned(self._tree.function_of[parent], keys)
            case ir.Call() | ir.MethodCall():
                yield from self._passed(node, parent, keys)
            case ir.BuiltinCall():
                yield from self._given_to_builtin(node, parent, keys)
            case _:
                yield "used"

    def _reads(self, site: ir.Node, var: ir.Var, keys: Keys) -> Iterator[Outcome]:
        order = self._facts.order
        for read in self._tree.variables.reads.get(var, ()):
            if order.made_by[site][var] in order.reaching(read):
                yield Holder(read, keys)

    def _stored(self, base: ir.Expr, keys: Keys) -> Iterator[Outcome]:
        if isinstance(base, ir.Field | ir.Index):
            yield from self._stored(base.base, (key_of(base), *keys))
        elif isinstance(base, ir.Name):
            reads = self._tree.variables.reads[base.var]
            yield from (Holder(read, keys) for read in reads)
        else:
            yield "used"

    def _matched(self, pattern: ir.Pattern, keys: Keys) -> Iterator[Outcome]:
        if isinstance(pattern, ir.LiteralPattern):
            for value in pattern.values:
                yield from _compared(ir.Const(pattern.span, value))
        elif not isinstance(pattern, ir.CapturePattern):
            yield "used"
        elif pattern.var is not None:
            yield from self._reads(pattern, pattern.var, keys)

    def _returned(self, function: ir.Function, keys: Keys) -> Iterator[Outcome]:
        if function in self._tree.entries:
            yield "used"
        for site in self._callers[function]:
            if not isinstance(site, ir.BuiltinCall):
                yield Holder(site, keys)
                continue
            row = row_of(site)
            if row.gives == "answers":
                yield Holder(site, (None, *keys))
            else:
                filters = row.calls == "each" and row.gives in ("elements", "groups")
                yield "tested" if filters or row.calls in _UNTIL else "used"

    def _passed(
        self, node: ir.Node, call: ir.Call | ir.MethodCall, keys: Keys
    ) -> Iterator[Outcome]:
        values = [*call.args, *(value for _, value in call.kwargs)]
        targets = self._facts.targets(call)
        if node not in values or not targets or call in self._facts.reach_host:
            yield "used"
        for name in targets.builtins:
            yield "tested" if BUILTINS[name].tests_truth else "used"
        for target in targets.functions:
            reached = signatures.bind(target, len(call.args), list(dict(call.kwargs)))
            for parameter, value in zip(reached or (), values):
                if value is node:
                    yield from self._reads(parameter, parameter.var, keys)

    def _given_to_builtin(
        self, node: ir.Node, call: ir.BuiltinCall, keys: Keys
    ) -> Iterator[Outcome]:
        row, is_first = row_of(call), node in call.args[:1]
        tests_each = len(call.args) == 1 and row.calls in _UNTIL
        if is_first and (row.tests_truth or tests_each and keys):
            if len(keys) == tests_each:
                yield "tested"
        elif row.changes == "adds_one" and not is_first:
            yield from self._stored(call.args[0], (None, *keys))
        elif is_first and keys and row.gives == "target":
            yield Holder(call, keys)
        elif not (row.tests_type or keys and row.gives == "size"):
            yield "used"


def _compared(other: ir.Expr) -> Iterator[Outcome]:
    """`answer != false` takes "no" for a yes too. Neither true nor none can equal it."""
    if not isinstance(other, ir.Const) or type(other.value) not in (bool, type(None)):
        yield "used"
    elif other.value is False:
        yield "tested"
