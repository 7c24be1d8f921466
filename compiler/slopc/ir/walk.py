"""Visiting and rewriting trees without naming every kind of node."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from slopc.ir.expressions import Function, Node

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
