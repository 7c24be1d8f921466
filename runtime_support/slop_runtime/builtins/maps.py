"""Builtins on maps. A key that is not a string stands for its printed form."""

from typing import Any

from slop_runtime.builtins.checks import need_map, refuse
from slop_runtime.spec.builtins import Native, builtin
from slop_runtime.values import printing
from slop_runtime.values.sizes import check_size, sized


@builtin(
    "Maps",
    "keys({a: 1, b: 2})",
    method_of="map",
    gives="keys",
    native=[Native("view", "closed_map")],
)
def keys(mapping: Any) -> list[str]:
    """The keys, in the order in which they were added."""
    return list(need_map("keys", mapping))


@builtin(
    "Maps",
    "values({a: 1, b: 2})",
    method_of="map",
    gives="values",
    native=[Native("view", "closed_map")],
)
def values(mapping: Any) -> list[Any]:
    """The values, in the order of their keys."""
    return list(need_map("values", mapping).values())


@builtin("Maps", "items({a: 1, b: 2})", method_of="map", gives="entries")
def items(mapping: Any) -> list[list[Any]]:
    """A [key, value] pair for each entry."""
    return [[key, value] for key, value in need_map("items", mapping).items()]


@builtin(
    "Maps",
    'get({a: 1}, "b", 0)',
    method_of="map",
    gives="entry",
    native=[Native("entry", "map any, map any any")],
)
def get(mapping: Any, key: Any, default: Any = None) -> Any:
    """The value under `key`, or `default` when there is no such key."""
    if type(mapping) is not dict:
        raise refuse("get", "a map", mapping)
    return mapping.get(key if type(key) is str else printing.key(key), default)


@builtin("Maps", 'has_key({a: 1}, "a")', native=[Native("contains", "map any")])
def has_key(mapping: Any, key: Any) -> bool:
    """Whether the map has this key."""
    return printing.key(key) in need_map("has_key", mapping)


@builtin("Maps", "merge({a: 1}, {a: 2, b: 3})", method_of="map", length="all")
def merge(mapping: Any, other: Any, *more: Any) -> dict[str, Any]:
    """A new map with the entries of all. For a repeated key, the later value wins."""
    merged = need_map("merge", mapping).copy()
    for later in (other, *more):
        merged.update(need_map("merge", later))
    return sized(merged)


@builtin(
    "Maps",
    "{a: 1}.update({b: 2})",
    method="update",
    method_of="map",
    changes="adds_all",
)
def update(mapping: Any, other: Any) -> dict[str, Any]:
    """Sets the entries of `other` in the map itself, and gives the map."""
    target = need_map("update", mapping)
    check_size(
        len(target) + sum(key not in target for key in need_map("update", other))
    )
    target.update(other)
    return target
