"""Names an optional entry where it is tested: `if owner := ticket.get("owner")`."""

from slopc import ir
from slopc.codegen.names import Names, python_name
from slopc.codegen.scopes import Scope
from slopc.facts.analysis import Analysis
from slopc.facts.entries import Place, place_of


def entry_names(analysis: Analysis, names: Names) -> dict[ir.Expr, str]:
    """The name for each such test, and for each read that rests on one."""
    facts = analysis.facts
    chosen: dict[tuple[Place, Scope], str] = {}
    found: dict[ir.Expr, str] = {}
    for read, tests in facts.order.tested_entries.items():
        place, scope = place_of(read), _scope(analysis, read)
        if place and read in facts.never_none:
            if all(_can_bind(analysis, test, scope) for test in tests):
                if (place, scope) not in chosen:
                    chosen[place, scope] = _name(place, names)
                found |= dict.fromkeys([read, *tests], chosen[place, scope])
    return found


def _name(place: Place, names: Names) -> str:
    var, keys = place
    is_free = keys[-1] not in names.taken
    name = names.shared(python_name(keys[-1] if is_free else f"{var.name}_{keys[-1]}"))
    names.taken.add(name)
    return name


def _scope(analysis: Analysis, node: ir.Node) -> Scope:
    tree = analysis.facts.tree
    for above in tree.ancestors(node):
        if isinstance(above, ir.For) and above in analysis.guards.concurrent:
            if isinstance(node, ir.Stmt):
                return above
        node = above
    assert isinstance(node, ir.Function)
    return node


def _can_bind(analysis: Analysis, test: ir.Node, scope: Scope) -> bool:
    """Python allows no `:=` anywhere in what a comprehension runs over."""
    if _scope(analysis, test) is not scope:
        return False
    parent, node = analysis.facts.tree.parent, test
    while not isinstance(node, ir.Def) and node in parent:
        above = parent[node]
        is_source = isinstance(above, (ir.Clause, ir.For)) and node is above.source
        if is_source or isinstance(above, ir.Steps) or above in analysis.guards.keyed:
            return False
        node = above
    return True
