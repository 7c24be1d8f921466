"""What the facts add to the syntax about where control goes."""

from slopc import ir
from slopc.facts.entries import place_of
from slopc.facts.inference import types as t
from slopc.facts.program import Facts
from slopc.ir.control_flow import matches_everything
from slopc.passes.assignment import Certainty
from slopc.passes.purity import is_plain


def certainties(facts: Facts) -> frozenset[Certainty]:
    """By their places in the source, so that names can be resolved again with them."""
    verdicts: dict[Certainty, bool] = {}

    def note(certainty: Certainty, holds: bool) -> None:
        verdicts[certainty] = holds and verdicts.get(certainty, True)

    for node in facts.tree.function_of:
        match node:
            case ir.Evaluate() | ir.Assign() | ir.Return() if value := node.value:
                note(("stops", value.span), facts.exits.never_returns(value))
            case ir.If():
                note(("chooses", node.span), _tests_every_member(facts, node))
            case ir.Match():
                note(("chooses", node.span), _matches_every_member(facts, node))
            case ir.For():
                note(("runs", node.span), _has_first_round(facts, node))
    return frozenset(each for each, holds in verdicts.items() if holds)


def _covers(facts: Facts, subject: ir.Expr, values: set[ir.Scalar]) -> bool:
    known = facts.type_of(subject)
    return bool(known.only(t.STR) and known.words and known.words <= values)


def _matches_every_member(facts: Facts, match: ir.Match) -> bool:
    if any(matches_everything(arm) and not arm.implicit for arm in match.arms):
        return False  # The syntax shows it.
    patterns = (arm.pattern for arm in match.arms if not arm.guard)
    values = {v for p in patterns if isinstance(p, ir.LiteralPattern) for v in p.values}
    return _covers(facts, match.subject, values)


def _tests_every_member(facts: Facts, choice: ir.If) -> bool:
    """Whether the branches between them take each member of one enum value."""
    tested: dict[object, set[ir.Scalar]] = {}
    for branch in choice.branches:
        match branch.test:
            case test if not is_plain(test):
                tested.clear()
                continue
            case ir.Compare(first=ir.Const() as one, links=(("==", subject),)):
                given: tuple[ir.Expr, ...] = (one,)
            case ir.Compare(first=subject, links=(("==", other),)):
                given = (other,)
            case ir.Compare(
                first=subject,
                links=(("in", (ir.ListLiteral() | ir.SetLiteral()) as among),),
            ):
                given = among.items
            case _:
                continue
        values = tested.setdefault(place_of(subject) or subject, set())
        values.update(each.value for each in given if isinstance(each, ir.Const))
        if _covers(facts, subject, values):
            return True
    return False


def _has_first_round(facts: Facts, loop: ir.For) -> bool:
    def least(node: ir.Expr) -> float:
        known = facts.type_of(node)
        return known.low if known.only(t.INT) else 0

    def is_filled(source: ir.Expr) -> bool:
        match source:
            case ir.ListLiteral(items=items):
                return bool(items)
            case ir.BuiltinCall(name="range", args=(stop,), kwargs=()):
                return least(stop) > 0
            case ir.BuiltinCall(
                name="range", args=(ir.Const(value=int(start)), stop), kwargs=()
            ):
                return least(stop) > start >= 0
        return False

    limit = loop.modifiers.limit if loop.modifiers else None
    return (
        (limit is None or least(limit) > 0)
        and not any(cell.shrinks for cell in facts.type_of(loop.source).cells)
        and all(map(is_filled, facts.origins(loop.source) or [loop.source]))
    )
