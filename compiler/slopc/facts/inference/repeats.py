"""Where one text can get into a list many times, so that a `join` of it needs a guard."""

from slopc import ir
from slopc.facts.order import Order
from slopc.passes.purity import constant_key

SHORT_LITERAL = 100
"""Under the default limit on rounds, all the copies of such a text still fit in memory."""


def is_read_again(read: ir.Name, order: Order) -> bool:
    """Whether the value is older than the round or the call that reads it."""
    tree = order.tree
    match tree.parent[read]:
        case ir.Binary(operator="+") as total if total.left is read:
            match tree.parent[total]:
                case ir.Assign(targets=(ir.Name(var=var),)) if var is read.var:
                    return False  # The sum takes its place.
        case ir.Call() as call if tree.direct.get(call) is tree.function_of[read]:
            if isinstance(tree.variables.introduced.get(read.var), ir.Parameter):
                return True  # Each level of the recursion gets it.
    scope = _repeating(read, order)
    if scope is None:
        return False
    if isinstance(scope, ir.Clause):
        return read.var not in scope.targets
    return not all(
        each.site is scope or scope in tree.ancestors(each.site)
        for each in order.reaching(read)
    )


def _repeating(node: ir.Node, order: Order) -> ir.Node | None:
    """The innermost loop, clause or function that evaluates the node more than once."""
    in_source = False
    for above in order.tree.ancestors(node):
        match above:
            case ir.Clause() if node is not above.source:
                return above
            case ir.Clause():
                in_source = True
            case ir.Comprehension(clauses=clauses):
                earlier = clauses[: clauses.index(node)] if in_source else clauses
                if earlier:
                    return earlier[-1]
                in_source = False
            case ir.For() if node is above.source:
                pass
            case ir.For() | ir.While() | ir.Function():
                return None if above in order.tree.entries else above
        node = above
    return None


def is_new_text(node: ir.Expr) -> bool:
    """Whether it is sure to be a copy: Python gives `a + ""` as `a` itself."""
    match node:
        case ir.Template(parts=parts):
            return any(map(constant_key, parts))
        case ir.Binary(operator="+", left=left, right=right):
            return any(constant_key(p) or is_new_text(p) for p in (right, left))
    return False
