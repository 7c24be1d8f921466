"""Whether a type checker narrows a union as the facts do. If not, it is written `Any`."""

from collections.abc import Callable

from slopc import ir
from slopc.facts.analysis import Analysis
from slopc.facts.inference import types as t
from slopc.facts.versions import Binding, Meeting, Tested, Version

IsTyped = Callable[[ir.Expr], bool]


def takes_none(analysis: Analysis, value: ir.Expr) -> bool:
    """Python's own arithmetic is used on what may be none, since it fails alike."""
    natives = analysis.natives
    match analysis.facts.tree.parent[value]:
        case ir.Binary() as operation:
            return natives.operator(operation) is None
        case ir.Compare(links=links):
            return all(operator[0] not in "<>" for operator, _ in links)
    return True


def follows_reads(analysis: Analysis, var: ir.Var, is_typed: IsTyped) -> bool:
    facts = analysis.facts
    whole, shown = facts.type_of_var(var).kinds, set[Version]()
    for read in facts.variables.reads.get(var, ()):
        kinds = facts.type_of(read).kinds
        if not whole & t.NONE:
            follows = kinds in (whole, t.FLOAT)
        elif kinds & t.NONE or not kinds:
            follows = takes_none(analysis, read)
        else:
            in_round = not analysis.guards.concurrent.isdisjoint(
                facts.tree.ancestors(read)
            )
            follows = not (in_round and facts.variables.assignments[var] > 1)
            start = facts.order.seen_by[read]
            follows = follows and _shows_a_value(analysis, start, is_typed, shown)
        if not follows:
            return False
    return True


def is_only_passed_on(analysis: Analysis, var: ir.Var) -> bool:
    """Whether each read takes any of its values, and emits, prints or files it."""
    facts = analysis.facts
    return var not in facts.variables.introduced and all(
        isinstance(facts.tree.parent[read], (ir.Emit, ir.Template, ir.MapLiteral))
        and facts.type_of(read).kinds == facts.type_of_var(var).kinds
        for read in facts.variables.reads.get(var, ())
    )


def _shows_a_value(
    analysis: Analysis, start: Version, is_typed: IsTyped, shown: set[Version]
) -> bool:
    """Whether each path to here assigns a value, or tests for one as Python would."""
    pending = [start]
    while pending:
        if (version := pending.pop()) in shown:
            continue
        shown.add(version)
        match version:
            case Meeting():
                pending += version.parts
            case Tested():
                pending += [] if _rules_out_none(version) else [version.before]
            case Binding(site=ir.Assign(targets=(_,), value=value)):
                if analysis.facts.type_of(value).may(t.NONE) or not is_typed(value):
                    return False
            case _:
                return False
    return True


def _rules_out_none(tested: Tested) -> bool:
    if not isinstance(tested.read, ir.Name):
        return False
    match tested.test:
        case ir.Compare(links=((("==" | "!=") as operator, ir.Const(value=None)),)):
            return tested.held == (operator == "!=")
    return tested.held and tested.test is tested.read
