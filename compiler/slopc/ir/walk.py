"""Visiting and rewriting trees without naming every kind of node."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from slopc.ir.expressions import Expr, Function
from slopc.ir.statements import Node, Splice

N = TypeVar("N", bound=Node)


def children(parent: Node) -> list[Node]:
    """The nodes directly below `parent`, in the order of its fields. Do not change it."""
    found: list[Node] | None = getattr(parent, "known_children", None)
    if found is None:
        found = []
        _collect(tuple(vars(parent).values()), found)
        object.__setattr__(parent, "known_children", found)
    return found


def _collect(values: tuple[Any, ...], found: list[Node]) -> None:
    for value in values:
        if isinstance(value, Node):
            found.append(value)
        elif type(value) is tuple:
            _collect(value, found)


def walk(*roots: Node, into_functions: bool = True) -> Iterator[Node]:
    """Every node at or below the roots, parents first."""
    stack = list(reversed(roots))
    while stack:
        current = stack.pop()
        yield current
        if into_functions or not isinstance(current, Function):
            stack.extend(reversed(children(current)))


def map_children(parent: N, change: Callable[[Any], Node]) -> N:
    """`parent` with `change` applied to each child; the same object if none changed."""
    old = children(parent)
    new = [change(child) for child in old]
    if new == old:
        return parent
    fresh = iter(new)
    changes: Any = {name: _refill(value, fresh) for name, value in vars(parent).items()}
    return type(parent)(**changes)


def _refill(value: Any, fresh: Iterator[Node]) -> Any:
    if isinstance(value, Node):
        return next(fresh)
    return (
        tuple([_refill(item, fresh) for item in value])
        if type(value) is tuple
        else value
    )


def clone(original: N) -> N:
    """A copy that shares variables with the original, but no nodes."""
    copied: N = map_children(original, clone)
    return replace(original) if copied is original else copied


def flatten_splices(parent: N) -> N:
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
