"""Lists, texts and maps that the rounds of a `parallel` loop fill in the order they finish."""

from collections.abc import Iterator

from slopc import ir
from slopc.analysis.check.kinds import name_of, whole_span
from slopc.analysis.check.program import Program
from slopc.facts.inference import types as t
from slopc.facts.rounds import Place, Rounds
from slopc.passes.purity import row_of
from slopc.source.diagnostics import Diagnostic, note

MAX_STEPS = 4
_BLIND_TO_ORDER = {
    *"all any avg bool contains count get has_key len max min none set".split(),
    *"sort sorted sum".split(),
}
_LISTS_A_MAP = ("keys", "values", "entries", "listed")
_HINT = (
    "keep each round's number with its result and sort afterwards, or `emit` it:"
    " emits come in the order of the rounds"
)


def findings(program: Program) -> Iterator[Diagnostic]:
    for rounds in program.analysis.rounds:
        modifiers = rounds.loop.modifiers
        if (
            modifiers
            and modifiers.parallel
            and program.type_of(modifiers.parallel).high == 1
        ):
            continue
        shows: dict[Place | None, bool] = {}
        for site in rounds.after_a_wait():
            holder = _filled_by(program, rounds, site)
            if holder and (place := rounds.holder(holder)) not in shows:
                shows[place] = _order_shows(program, rounds, holder)
            if holder and shows[rounds.holder(holder)]:
                message = (
                    f"`{name_of(holder) or 'this'}` is filled in the order in which the"
                    " rounds finish, which differs from run to run"
                )
                span = whole_span(site) if isinstance(site, ir.Expr) else None
                span = span or min(holder.span, whole_span(holder)).through(site.span)
                yield note("K503", message, span, _HINT)


def _filled_by(program: Program, rounds: Rounds, site: ir.Node) -> ir.Expr | None:
    """The shared value at whose end this puts something."""
    match site:
        case ir.BuiltinCall(args=(holder, *added)) if row_of(site).adds:
            same_each_time = all(isinstance(each, ir.Const) for each in added)
            is_list = program.type_of(holder).may(t.LIST) and site.name != "add"
            if is_list and not same_each_time and rounds.holder(holder):
                return holder
        case ir.Assign(targets=(target,), value=value) if place := rounds.place(target):
            is_join = isinstance(value, ir.Binary) and value.operator == "+"
            if is_join or isinstance(value, ir.Template):
                grows = program.type_of(value).may(t.STR | t.LIST)
                grows = grows and not program.type_of(value).may(t.NUMBER)
                if grows and place in map(rounds.place, ir.walk(value)):
                    return target
    match site:
        case ir.Assign(targets=(ir.Index(base=holder, index=key),), value=value):
            is_tally = program.type_of(value).only(t.NUMBER) and isinstance(
                value, ir.Binary
            )
            is_new = not (is_tally or isinstance(key, ir.Const)) and rounds.holder(
                holder
            )
            return holder if is_new and program.type_of(holder).only(t.MAP) else None
    return None


def _order_shows(program: Program, rounds: Rounds, holder: ir.Expr) -> bool:
    place = rounds.holder(holder)
    if place is None or not isinstance(place.root, ir.Var):
        return False
    inside, parent = set(rounds.nodes), program.tree.parent
    function_of = program.tree.function_of
    is_map = program.type_of(holder).only(t.MAP)
    shows = False
    for read in program.variables.reads.get(place.root, ()):
        value: ir.Node = read
        for key in place.keys:
            match parent[value]:
                case ir.Field(name=name) if key not in (None, name):
                    break
                case ir.Field() | ir.Index():
                    value = parent[value]
        else:
            in_same_function = function_of[read] is function_of[rounds.loop]
            if read in inside or (in_same_function and read.span < rounds.loop.span):
                continue
            if _sorts_it(program, value):
                return shows
            shows = shows or _sees_order(program, value, is_map, MAX_STEPS)
    return shows


def _sorts_it(program: Program, value: ir.Node) -> bool:
    """`out.sort()`, or `out = sorted(out)`."""
    call = program.tree.parent[value]
    if not isinstance(call, ir.BuiltinCall) or row_of(call).calls != "order":
        return False
    match program.tree.parent[call]:
        case ir.Assign(targets=(target,)) if name_of(target) == name_of(call.args[0]):
            return True
    return row_of(call).mutates


def _sees_order(program: Program, value: ir.Node, is_map: bool, steps: int) -> bool:
    """A map is taken to be looked into, unless its keys or values are listed."""
    use = program.tree.parent[value]
    match use:
        case ir.BuiltinCall() if use.name in _BLIND_TO_ORDER:
            return False
        case ir.BuiltinCall() if is_map and row_of(use).gives not in _LISTS_A_MAP:
            return False
        case ir.BuiltinCall() if is_map or row_of(use).gives in (
            "elements",
            "answers",
            "flattened",
        ):
            return not steps or _sees_order(program, use, False, steps - 1)
        case ir.Clause():
            made = program.tree.parent[use]
            if isinstance(made, ir.Comprehension) and made.kind == "list":
                return not steps or _sees_order(program, made, False, steps - 1)
            return False
        case ir.For():
            return not all(map(_only_counts, ir.walk(*use.body)))
        case ir.Branch() | ir.While() | ir.Unary() | ir.Evaluate():
            return False
        case ir.Compare(links=[("in" | "not in", _)]):
            return False
    return not is_map


def _only_counts(node: ir.Node) -> bool:
    if isinstance(node, ir.BuiltinCall):
        return not row_of(node).adds
    return not isinstance(
        node, (ir.Emit, ir.ServiceCall, ir.Call, ir.Template, ir.Break)
    )
