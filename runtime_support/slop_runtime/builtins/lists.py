"""Builtins that read and change lists. Some take a map, a set or a string too."""

from itertools import chain
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.checks import (
    elements,
    need_int,
    need_list,
    need_position,
    need_string,
    refuse,
)
from slop_runtime.builtins.draining import forget, take_first, take_out
from slop_runtime.spec.builtins import Native, builtin
from slop_runtime.values.comparison import positions
from slop_runtime.values.faults import out_of_range
from slop_runtime.values.kinds import UNSET
from slop_runtime.values.printing import key, shown
from slop_runtime.values.sets import has_member, stored_form
from slop_runtime.values.sizes import (
    MAX_NESTING,
    NO_RUN,
    check_size,
    nested_too_deeply,
    run_or,
    too_large,
)

_CHANGEABLE = (list, dict, set)


@builtin(
    "Lists",
    "append([1, 2], 3)",
    changes="adds_one",
    gives="target",
    native=[Native("statement", "list any, list_entry any")],
)
def append(items: Any, item: Any) -> list[Any]:
    """Adds an element at the end, and gives the list."""
    if type(items) is not list:
        raise refuse("append", "a list", items)
    if len(items) >= run_or(NO_RUN).max_size:
        raise too_large()
    items.append(item)
    return items


@builtin(
    "Lists",
    "extend([1], [2, 3])",
    changes="adds_all",
    gives="target",
    native=[Native("statement", "list new_list")],
)
def extend(items: Any, more: Any) -> list[Any]:
    """Adds the elements of `more` at the end, and gives the list."""
    target, more = need_list("extend", items), elements("extend", more)
    check_size(len(target) + len(more))
    target.extend(more)
    return target


@builtin("Lists", "insert([1, 3], 1, 2)", changes="adds_one", gives="target")
def insert(items: Any, index: Any, item: Any) -> list[Any]:
    """Puts an element before `index`, or at the nearer end, and gives the list."""
    target = need_list("insert", items)
    check_size(len(target) + 1)
    target.insert(need_position("insert", index), item)
    return target


def _position(name: str, items: list[Any], item: Any) -> int:
    found = next(positions(item, items), None)
    if found is None:
        raise ScriptError(f"`{name}` did not find {shown(item)} in the list")
    return found


@builtin("Lists", "remove([1, 2, 1], 1)", changes="removes", gives="target")
def remove(items: Any, item: Any) -> Any:
    """Takes the first such element out of a list or set, and gives the list or set."""
    if type(items) is list:
        del items[_position("remove", items, item)]
    elif type(items) is not set:
        raise refuse("remove", "a list or a set", items)
    elif has_member(items, item):
        take_out(items, stored_form(items, item))
    else:
        raise ScriptError(f"`remove` did not find {shown(item)} in the set")
    return items


@builtin(
    "Lists",
    "pop([1, 2, 3])",
    method_of="map",
    changes="removes",
    gives="taken",
    native=[Native("method", "list")],
)
def pop(items: Any, at: Any = UNSET, default: Any = UNSET) -> Any:
    """Takes out and gives a list's element (the last), a map's entry or a set's first.

    Draining a set is quick, but the `pop` after an `add` reads all its members.
    """
    if type(items) is dict:
        if at is UNSET:
            raise ScriptError("`pop` needs a key to take from a map")
        value = items.pop(key(at), default)
        if value is UNSET:
            raise ScriptError(f"`pop` did not find the key {shown(key(at))} in the map")
        return value
    if type(items) not in _CHANGEABLE:
        raise refuse("pop", "a list, map or set", items)
    if default is not UNSET:
        raise ScriptError("`pop` takes a default only for a map")
    if not items:
        raise ScriptError(f"cannot pop from an empty {type(items).__name__}")
    if type(items) is set:
        if at is not UNSET:
            raise ScriptError("`pop` takes no position for a set")
        return take_first(items)
    if at is UNSET:
        return items.pop()
    if not -len(items) <= need_int("pop", at) < len(items):
        raise out_of_range("list")
    return items.pop(at)


@builtin("Lists", "clear([1, 2])", method_of="map", changes="removes", gives="target")
def clear(items: Any) -> Any:
    """Empties a list, map or set, and gives it."""
    if type(items) not in _CHANGEABLE:
        raise refuse("clear", "a list, map or set", items)
    if type(items) is set:
        forget(items)
    items.clear()
    return items


@builtin("Lists", "copy([1, 2])", method_of="map", gives="elements")
def copy(items: Any) -> Any:
    """A new list, map or set with the same elements, which are not copied."""
    if type(items) not in _CHANGEABLE:
        raise refuse("copy", "a list, map or set", items)
    return items.copy()


@builtin("Lists", 'index(["a", "b"], "b")')
def index(items: Any, item: Any) -> int:
    """The position of the first such element, or of a substring. It must be there."""
    if type(items) is not str:
        return _position("index", elements("index", items), item)
    found = items.find(need_string("index", item))
    if found < 0:
        raise ScriptError(f"`index` did not find {shown(item)} in the string")
    return found


def _indexable(name: str, items: Any) -> Any:
    return items if type(items) is str else elements(name, items)


@builtin("Lists", "first([1, 2, 3])", gives="element")
def first(items: Any) -> Any:
    """The first element, or none."""
    items = _indexable("first", items)
    return items[0] if items else None


@builtin("Lists", "last([1, 2, 3])", gives="element")
def last(items: Any) -> Any:
    """The last element, or none."""
    items = _indexable("last", items)
    return items[-1] if items else None


@builtin("Pipelines", "nth([10, 20, 30], -1)", gives="element")
def nth(items: Any, index: Any) -> Any:
    """The element at `index`, or none. A negative index counts from the end."""
    items = _indexable("nth", items)
    return items[index] if -len(items) <= need_int("nth", index) < len(items) else None


@builtin(
    "Lists",
    "slice([1, 2, 3, 4], 1, 3)",
    gives="part",
    length="slice",
    native=[Native("slice", "sequence int, sequence int int")],
)
def slice_(items: Any, start: Any, end: Any = None) -> Any:
    """The part of a list or string from `start` up to but not including `end`."""
    stop = None if end is None else need_int("slice", end)
    return _indexable("slice", items)[need_int("slice", start) : stop]


@builtin("Lists", 'reverse("abc")', gives="part", length="first")
def reverse(items: Any) -> Any:
    """A string backwards, or a new list in the opposite order."""
    return _indexable("reverse", items)[::-1]


@builtin(
    "Lists",
    "[1, 2, 3].reverse()",
    method="reverse",
    changes="reorders",
    gives="elements",
)
def reverse_in_place(items: Any) -> Any:
    """Reverses a list itself, and gives it. Anything else gives a reversed copy."""
    if type(items) is not list:
        return reverse(items)
    items.reverse()
    return items


@builtin("Lists", "reversed([1, 2, 3])", gives="elements")
def reversed_(items: Any) -> list[Any]:
    """A new list in the opposite order."""
    return elements("reversed", items)[::-1]


@builtin("Lists", "flatten([[1, 2], [3, [4]]])", gives="flattened")
def flatten(items: Any, depth: Any = 1) -> list[Any]:
    """Replaces inner lists with their elements, `depth` levels down; -1 means all."""
    flat: list[Any] = []
    # A shared list is flattened once, then copied from where it landed.
    landed: dict[tuple[int, int], slice] = {}

    def spread(inner: list[Any], levels: int, nesting: int) -> None:
        if nesting > MAX_NESTING:
            raise nested_too_deeply()
        if not levels:
            check_size(len(flat) + len(inner))
            flat.extend(inner)
        elif earlier := landed.get((id(inner), levels)):
            check_size(len(flat) + earlier.stop - earlier.start)
            flat.extend(flat[earlier])
        elif levels == nesting == 1 and set(map(type, inner)) == {list}:
            check_size(sum(map(len, inner)))
            flat.extend(chain.from_iterable(inner))
        else:
            start = len(flat)
            for item in inner:
                if type(item) is list:
                    spread(item, max(levels - 1, -1), nesting + 1)
                else:
                    flat.append(item)
            check_size(len(flat))
            landed[id(inner), levels] = slice(start, len(flat))

    levels = need_int("flatten", depth)
    spread(elements("flatten", items), levels if 0 <= levels <= MAX_NESTING else -1, 1)
    return flat
