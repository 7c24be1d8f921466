"""What one test shows: a comparison, a pause, or a call of a function that makes one."""

from collections.abc import Callable, Iterable

from slopc import ir
from slopc.facts.inference import types as t
from slopc.facts.program import Facts
from slopc.facts.sources.known import (
    APPROVED,
    WHOLE,
    YES,
    Known,
    Proof,
    Summary,
    When,
    both,
    checked,
    proof_of,
)
from slopc.facts.sources.places import Places
from slopc.facts.sources.values import (
    ABOVE,
    BELOW,
    NUMBER,
)

_SIDES = {"<": BELOW, "<=": BELOW, ">": ABOVE, ">=": ABOVE}
_PRINTERS = ("str", "json_stringify", "join")


class Evidence:
    def __init__(
        self,
        facts: Facts,
        places: Places,
        implied: Callable[[When], Known],
        summary: Callable[[ir.Function], Summary],
    ) -> None:
        """`implied` gives what follows, at the present point, from a variable's value."""
        self._facts, self._places = facts, places
        self._implied, self._summary = implied, summary

    def learnt(self, node: ir.Expr) -> tuple[Known | None, Known | None]:
        """If it is true, and if it is false."""
        match node:
            case ir.Pause(schema=ir.SchemaRef(shape=ir.ScalarShape(kind="bool"))):
                shown = self.shown(node.reason, APPROVED) if node.reason else {}
                return {**shown, YES: APPROVED}, {}
            case ir.Compare(links=((operator, right),)):
                return self._compared(node.first, operator, right)
            case ir.Compare():
                held: Known | None = {}
                operands = [node.first, *(operand for _, operand in node.links)]
                for left, (operator, right) in zip(operands, node.links):
                    held = both(held, self._compared(left, operator, right)[0])
                return held, {}
            case ir.BuiltinCall(name="contains" | "has_key", args=(among, item)) if (
                node not in self._facts.dynamic_methods
            ):
                if node.name == "has_key":  # It takes only a map.
                    return checked(self._places.of(item), proof_of(WHOLE, among)), {}
                return self._compared(item, "in", among)
            case ir.BuiltinCall(name="assert_eq", args=(left, right, *_), method=None):
                equal = self._compared(left, "==", right)[0]
                return equal, equal
            case ir.Call() if node in self._facts.tree.direct:
                if_true, if_false = self._summary(self._facts.tree.direct[node])
                return self._for_caller(node, if_true), self._for_caller(node, if_false)
        return {}, {}

    def _compared(
        self, left: ir.Expr, operator: str, right: ir.Expr
    ) -> tuple[Known, Known]:
        type_of = self._facts.type_of

        def check(subject: ir.Expr, gives: int, other: ir.Expr) -> Known:
            match subject:
                case ir.BuiltinCall(name="abs", args=(inner,), method=None):
                    if gives & BELOW:
                        subject, gives = inner, gives & NUMBER | ABOVE | BELOW
            if type_of(subject).only(t.INT):
                gives |= NUMBER
            return checked(self._places.of(subject), proof_of(gives, other))

        if side := _SIDES.get(operator):
            across = side ^ ABOVE ^ BELOW
            # NaN fails every comparison, so only one that holds shows a number.
            shown = NUMBER * any(type_of(each).only(t.NUMBER) for each in (left, right))
            held = check(left, side | shown, right) | check(right, across | shown, left)
            return held, check(left, across, right) | check(right, side, left)
        held, failed = {}, Known()
        if operator in ("==", "!="):
            held = check(left, WHOLE, right) | check(right, WHOLE, left)
            if isinstance(right, ir.Const) and isinstance(right.value, bool):
                held |= self.truth_of(left, right.value)
                if type_of(left).only(t.BOOL):
                    failed = self.truth_of(left, not right.value)
        elif type_of(right).only(t.LIST | t.SET | t.MAP | t.NONE):
            held = check(left, WHOLE, right)
        return (failed, held) if operator in ("!=", "not in") else (held, failed)

    def truth_of(self, node: ir.Expr, truth: bool) -> Known:
        if place := self._places.of(node):
            return self._implied((place, "true" if truth else "false"))
        return self.learnt(node)[not truth] or {}

    def shown(self, node: ir.Expr, proof: Proof) -> Known:
        """The places whose whole value can be read in this one."""
        if place := self._places.of(node):
            inner = dict.fromkeys(self._implied((place, "shown")), proof)
            return inner | checked(place, proof)
        parts: Iterable[ir.Node] = ()
        match node:
            case ir.Template() | ir.ListLiteral() | ir.SetLiteral():
                parts = ir.children(node)
            case ir.MapLiteral():
                keys = [getattr(key, "value", None) for key, _ in node.entries]
                fixed = all(isinstance(key, ir.Const) for key, _ in node.entries)
                if fixed and len(set(map(str, keys))) == len(keys):
                    parts = ir.children(node)
            case ir.Binary(operator="+") if self._facts.type_of(node.left).only(t.STR):
                parts = node.left, node.right
            case ir.BuiltinCall(args=(whole, *_)) if node.name in _PRINTERS:
                is_list = self._facts.type_of(whole).only(t.LIST)
                parts = (
                    [whole]
                    if is_list or not (node.method or node.name == "join")
                    else ()
                )
            case ir.ServiceCall(service="json", method="stringify"):
                parts = node.args[:1]
        shown = (self.shown(each, proof) for each in parts if isinstance(each, ir.Expr))
        return {subject: proof for each in shown for subject in each}

    def _for_caller(self, call: ir.Call, known: Known | None) -> Known | None:
        """What a function found of its parameters holds for the arguments."""
        if known is None:
            return None
        tree, found = self._facts.tree, Known()
        arguments, callee = tree.arguments(call), tree.direct[call]
        written = set(ir.children(call))
        changes = self._places.changes_at(call)
        for subject, proof in known.items():
            place = subject.place
            if subject.when or (subject.fresh and changes):
                continue
            if place is None or tree.variables.owner[place.var] is not callee:
                found[subject] = proof
                continue
            given = arguments.get(place.var)
            if given not in written or len(self._facts.order.bindings[place.var]) > 1:
                continue
            assert given is not None
            if proof == APPROVED and not place.keys:
                shown = self.shown(given, proof)
                found |= {s: proof for s in shown if s.fresh == subject.fresh}
            elif outer := self._places.of(given):
                found[subject._replace(place=outer.inside(place.keys))] = proof
        replace = self._places.may_replace
        return {
            subject: proof
            for subject, proof in found.items()
            if not (subject.place and any(replace(c, subject.place) for c in changes))
        }
