"""Visiting and rewriting trees without naming every kind of node."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from slopc.ir.expressions import Expr, Function, Node
from slopc.ir.statements import Splice

N = TypeVar("N", bound=Node)


def children(parent: Node) -> list[Node]:
    """The nodes directly below `parent`, in the order of its fields."""
    found: list[Node] = []
    _collect(tuple(vars(parent).values()), found)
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
    changed = {
        name: new
        for name, old in vars(parent).items()
        if (new := _map_value(old, change)) is not old
    }
    return replace(parent, **changed) if changed else parent


def _map_value(value: Any, change: Callable[[Any], Node]) -> Any:
    if isinstance(value, Node):
        return change(value)
    if type(value) is tuple:
        items = tuple([_map_value(item, change) for item in value])
        return value if all(a is b for a, b in zip(items, value)) else items
    return value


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
