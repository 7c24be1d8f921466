"""Visiting and rewriting trees without naming every kind of node."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, reduce
from operator import or_
from typing import Any, TypeVar

from slopc.ir.expressions import Expr, Function
from slopc.ir.statements import Node, Splice

N = TypeVar("N", bound=Node)


def children(parent: Node) -> list[Node]:
    """The nodes directly below `parent`, in the order of its fields. Do not change it."""
    return parent.known_children


def walk(*roots: Node, into_functions: bool = True) -> Iterator[Node]:
    """Every node at or below the roots, parents first."""
    stack = list(reversed(roots))
    while stack:
        current = stack.pop()
        yield current
        below = current.known_children
        if below and (into_functions or type(current) is not Function):
            stack += below[::-1]


@cache
def _bits(kinds: tuple[Any, ...]) -> int:
    bits: int = reduce(or_, (kind.kind_bit for kind in kinds), 0)
    return bits


def holds(root: Node, *kinds: type[Node]) -> bool:
    """Whether the node, or any below it, is of one of these kinds. It takes no walk."""
    return bool(root.kinds_within & _bits(kinds))  # type: ignore[arg-type]


def find(
    roots: Iterable[Node], *kinds: type[N], into_functions: bool = True
) -> list[N]:
    """The nodes of these kinds that `walk` gives. It enters only what holds some."""
    bits = _bits(kinds)  # type: ignore[arg-type]
    found: list[Any] = []
    stack = list(roots)[::-1]
    while stack:
        current = stack.pop()
        if current.kinds_within & bits:
            if isinstance(current, kinds):
                found.append(current)
            if into_functions or type(current) is not Function:
                stack += current.known_children[::-1]
    return found


def map_children(parent: N, change: Callable[[Any], Node]) -> N:
    """`parent` with `change` applied to each child; the same object if none changed."""
    old = parent.known_children
    if not old:
        return parent
    new = [change(child) for child in old]
    if new == old:
        return parent
    return type(parent)(*_refill(vars(parent).values(), iter(new)))


def _refill(values: Iterable[Any], fresh: Iterator[Node]) -> list[Any]:
    filled: list[Any] = []
    for value in values:
        if type(value) is tuple:
            filled.append(tuple(_refill(value, fresh)))
        else:
            filled.append(next(fresh) if isinstance(value, Node) else value)
    return filled


def clone(original: N) -> N:
    """A copy that shares variables with the original, but no nodes."""
    copied: N = map_children(original, clone)
    return replace(original) if copied is original else copied


def flatten_splices(parent: N) -> N:
    if not holds(parent, Splice):
        return parent
    if isinstance(parent, Expr) and not isinstance(parent, Function):
        return parent
    parent = map_children(parent, flatten_splices)
    blocks = {
        name: tuple(
            statement
            for item in block
            for statement in (item.body if isinstance(item, Splice) else (item,))
        )
        for name, block in vars(parent).items()
        if type(block) is tuple and any(isinstance(item, Splice) for item in block)
    }
    return replace(parent, **blocks) if blocks else parent
