"""Pipeline stages that put elements into groups."""

from collections import defaultdict
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.callbacks import answers
from slop_runtime.builtins.checks import own_elements
from slop_runtime.builtins.pipelines import list_and_count
from slop_runtime.spec.builtins import Callback, builtin
from slop_runtime.values.printing import shown, text
from slop_runtime.values.sizes import check_pieces, check_size


def _grouped(name: str, items: Any, key: Any) -> dict[str, list[Any]]:
    items = own_elements(name, items)
    groups: dict[str, list[Any]] = defaultdict(list)
    for item, label in zip(items, answers(name, key, items)):
        groups[label if type(label) is str else text(label)].append(item)
    return dict(groups)


@builtin(
    "Pipelines",
    'group_by(["ant", "bee", "asp"], first)',
    calls="each",
    gives="keyed_groups",
)
def group_by(items: Any, key: Callback) -> dict[str, list[Any]]:
    """A map from the printed form of each key to the elements that have it."""
    return _grouped("group_by", items, key)


@builtin(
    "Pipelines", "group([1, 2, 3], x -> x % 2)", calls="each", gives="keyed_groups"
)
def group(items: Any, key: Callback) -> dict[str, list[Any]]:
    """Another name for `group_by`."""
    return _grouped("group", items, key)


@builtin(
    "Pipelines",
    "partition([1, 2, 3], x -> x > 1)",
    calls="each",
    gives="groups",
    length="two",
    tests_each=True,
)
def partition(items: Any, predicate: Callback) -> list[list[Any]]:
    """Two lists: the elements for which the predicate holds, and the others."""
    items = own_elements("partition", items)
    sides: list[list[Any]] = [[], []]
    for item, holds in zip(items, answers("partition", predicate, items)):
        sides[not holds].append(item)
    return sides


def _list_and_size(name: str, items: Any, size: Any) -> tuple[list[Any], int]:
    items, size = list_and_count(name, items, size)
    if size < 1:
        raise ScriptError(f"`{name}` needs a size of at least 1, not {shown(size)}")
    return items, size


@builtin(
    "Pipelines",
    "chunk([1, 2, 3, 4, 5], 2)",
    gives="groups",
    length="chunks",
    either_order=True,
)
def chunk(items: Any, size: Any) -> list[list[Any]]:
    """Consecutive lists of `size` elements; the last may be shorter."""
    source, size = _list_and_size("chunk", items, size)
    check_pieces(len(source) // size)
    return [source[start : start + size] for start in range(0, len(source), size)]


@builtin(
    "Pipelines",
    "window([1, 2, 3], 2)",
    gives="groups",
    length="windows",
    either_order=True,
)
def window(items: Any, size: Any) -> list[list[Any]]:
    """Every run of `size` neighbouring elements."""
    source, size = _list_and_size("window", items, size)
    runs = max(len(source) - size + 1, 0)
    check_size(runs * size)
    check_pieces(runs)
    return [source[start : start + size] for start in range(runs)]
