"""Variables that no run can change, and that every run gives the same value."""

from slopc import ir
from slopc.facts.inference.types import Cell
from slopc.facts.natives import Natives

_PARTS = (
    *(ir.Const, ir.ListLiteral, ir.SetLiteral, ir.MapLiteral),
    *(ir.Unary, ir.Binary, ir.Template),
)


def constants(natives: Natives) -> dict[ir.Var, ir.Assign]:
    """Each with its one assignment, which can be made once, at import, for all runs."""
    facts, found = natives.facts, dict[ir.Var, ir.Assign]()
    variables = facts.variables
    scripts = (each.function for each in facts.tree.module.entries if not each.flow)
    for node in (node for script in scripts for node in script.body):
        match node:
            case ir.Assign(targets=(ir.Name(var=var),), value=value) if (
                variables.assignments[var] == 1
                and not (var.invented or var in variables.introduced)
                and not variables.from_host(var)
                and all(
                    isinstance(part, _PARTS)
                    or (isinstance(part, ir.Name) and part.var in found)
                    for part in ir.walk(value)
                )
                and not natives.can_fail(value)
                and all(map(_stays_as_it_is, facts.with_types().type_of(value).cells))
            ):
                found[var] = node
    return found


def _stays_as_it_is(cell: Cell) -> bool:
    """What escapes may end up in the host's store, and be changed by a later run."""
    return not any(each.mutated or each.escaped for each in cell.with_inner())
