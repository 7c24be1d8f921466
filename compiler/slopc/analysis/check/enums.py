"""Comparisons and arms that no value can match, and members that no arm takes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from slopc import ir
from slopc.analysis.check.kinds import in_words, is_known
from slopc.analysis.check.program import Program, listing
from slopc.facts.inference import types as t
from slopc.ir.control_flow import matches_everything
from slopc.passes.purity import key_of
from slopc.source.diagnostics import Diagnostic, warning

Members = frozenset[str]


def members_of(program: Program, node: ir.Expr) -> Members:
    """Empty unless the value is of an enum of words."""
    known = program.type_of(node)
    return known.words if known.words and known.only(t.STR | t.NONE) else Members()


def _comparisons(node: ir.Compare) -> Iterator[tuple[ir.Expr, ir.Const]]:
    """Each value that is tested for being equal to a constant, with that constant."""
    left = node.first
    for operator, right in node.links:
        pairs: list[tuple[ir.Expr, ir.Expr]] = []
        if operator in ("==", "!="):
            pairs = [(left, right), (right, left)]
        elif operator.endswith("in") and isinstance(
            right, (ir.ListLiteral, ir.SetLiteral)
        ):
            pairs = [(left, item) for item in right.items]
        yield from ((value, c) for value, c in pairs if isinstance(c, ir.Const))
        left = right


def _stray(
    program: Program, value: ir.Scalar, members: Members, span: ir.Span
) -> Diagnostic:
    word = str(value).lower() if isinstance(value, bool) else str(value)
    hint = program.one_of(word, members, "its members")
    shown = f'"{word}"' if isinstance(value, str) else word
    return warning("K302", f"{shown} is not a member of the enum", span, hint)


def findings(program: Program) -> Iterator[Diagnostic]:
    diverted: defaultdict[tuple[Members, ir.Scalar], set[ir.Node]] = defaultdict(set)
    for compare in program.nodes(ir.Compare):
        for value, constant in _comparisons(compare):
            if constant.value is None:
                continue
            if members := members_of(program, value):
                diverted[members, constant.value].update(_diverts_in(program, compare))
                if constant.value not in members:
                    yield _stray(program, constant.value, members, constant.span)
            else:
                yield from _never_equal(program, value, constant)
    for match in program.nodes(ir.Match):
        if members := members_of(program, match.subject):
            yield from _stray_arms(program, match, members)
            around = {*program.tree.ancestors(match), *program.tree.entries}
            missing = [
                word
                for word in _unmatched(match, members)
                if diverted[members, word].isdisjoint(around)
            ]
            if missing:
                message = f"this `match` has no arm for {listing(missing)}"
                hint = "add the arm, or `_ -> ...` for everything else"
                yield warning("K303", message, match.span, hint)
        for arm in match.arms:
            yield from _stray_fields(
                program, arm.pattern, program.type_of(match.subject)
            )


def _never_equal(
    program: Program, value: ir.Expr, constant: ir.Const
) -> Iterator[Diagnostic]:
    if not isinstance(value, (ir.Field, ir.Index)):
        return
    key, known = key_of(value), program.type_of(value)
    records = program.type_of(value.base).cells
    if (
        not is_known(known)
        or not records
        or not all(key in c.declared for c in records)
    ):
        return
    given = t.of_constant(constant.value).kinds
    if not known.kinds & (t.NUMBER if given & t.NUMBER else given):
        message = (
            f"`{key}` is {in_words(known.kinds)}, so it never equals {in_words(given)}"
        )
        yield warning("K304", message, constant.span)


def _stray_arms(
    program: Program, match: ir.Match, members: Members
) -> Iterator[Diagnostic]:
    may_be_none = program.type_of(match.subject).may(t.NONE)
    for arm in match.arms:
        values = (
            arm.pattern.values if isinstance(arm.pattern, ir.LiteralPattern) else ()
        )
        # The word `none` stands for both the value and the text.
        allowed = {None, "none"} if may_be_none and None in values else {None}
        for value in values:
            if value not in members and value not in allowed:
                yield _stray(program, value, members, arm.pattern.span)


def _stray_fields(
    program: Program, pattern: ir.Pattern, subject: t.Type
) -> Iterator[Diagnostic]:
    if not isinstance(pattern, ir.MapPattern) or not subject.only(t.MAP | t.NONE):
        return
    for key, inner in pattern.entries:
        if key in program.assigned_keys or not isinstance(inner, ir.LiteralPattern):
            continue
        if all(key in cell.declared for cell in subject.cells):
            field = t.join_all(cell.fields[key].type for cell in subject.cells)
            if field.words and field.only(t.STR | t.NONE) and None not in inner.values:
                strays = (value for value in inner.values if value not in field.words)
                yield from (_stray(program, v, field.words, inner.span) for v in strays)


def _unmatched(match: ir.Match, members: Members) -> set[str]:
    left = set(members)
    for arm in match.arms:
        if matches_everything(arm) and not arm.implicit:
            return set()
        if isinstance(arm.pattern, ir.LiteralPattern):
            left.difference_update(arm.pattern.values)
    return left


def _diverts_in(program: Program, test: ir.Compare) -> Sequence[ir.Node]:
    """The constructs in which this test of a member may keep it away from a `match`."""
    everywhere = program.tree.entries
    for node in program.tree.ancestors(test):
        if isinstance(node, ir.If):
            ways = (program.facts.exits.ways_out(each.body) for each in node.branches)
            leaves = any("next" not in each for each in ways)
            return everywhere if leaves else [node]
        if isinstance(node, (ir.Clause, ir.While)):
            return everywhere
        if isinstance(node, ir.Stmt):
            break
    return []
