"""Random values. Each run has its own generator, and a journal records its seed."""

import os
from math import isfinite
from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.checks import elements, need_float, need_int, need_map
from slop_runtime.builtins.counts import need_count
from slop_runtime.spec.builtins import builtin
from slop_runtime.values.printing import shown, text
from slop_runtime.values.sizes import check_size


def _in_order(function: str, low: float, high: float) -> None:
    if not low <= high:
        raise ScriptError(
            f"`{function}` needs its minimum first, but {shown(low)} is above"
            f" {shown(high)}"
        )


def _candidates(function: str, items: Any) -> Any:
    if candidates := elements(function, items):
        return candidates
    raise ScriptError(f"`{function}` has nothing to choose from")


def _version_4(data: bytes) -> str:
    from uuid import UUID

    return str(UUID(bytes=data, version=4))


@builtin("Random", "random_seed(42)", impure=True)
def random_seed(seed: Any) -> None:
    """Make the `random_` and `gen_` values that follow repeatable."""
    active_run().random.seed(text(seed))


@builtin("Random", "random_int(1, 6)", impure=True, gives="between")
def random_int(min: Any, max: Any) -> int:
    """An int from `min` to `max`, both included."""
    _in_order("random_int", need_int("random_int", min), need_int("random_int", max))
    return active_run().random.randint(min, max)


@builtin("Random", "random_float(0, 1)", impure=True)
def random_float(min: Any = 0, max: Any = 1) -> float:
    """A float from `min` up to `max`."""
    low, high = need_float("random_float", min), need_float("random_float", max)
    _in_order("random_float", low, high)
    return active_run().random.uniform(low, high)


@builtin("Random", 'random_choice(["heads", "tails"])', impure=True, gives="element")
def random_choice(items: Any) -> Any:
    """One of the items."""
    return active_run().random.choice(_candidates("random_choice", items))


@builtin("Random", 'random_choices(["heads", "tails"], 3)', impure=True, length="count")
def random_choices(items: Any, count: Any) -> list[Any]:
    """A list of `count` items, in which one may come up more than once."""
    check_size(need_count("random_choices", count))
    return active_run().random.choices(_candidates("random_choices", items), k=count)


def _shuffled(function: str, items: Any) -> list[Any]:
    copy = list(elements(function, items))
    active_run().random.shuffle(copy)
    return copy


@builtin("Random", "random_shuffle([1, 2, 3])", impure=True, gives="elements")
def random_shuffle(items: Any) -> list[Any]:
    """A new list of the items, in random order."""
    return _shuffled("random_shuffle", items)


@builtin("Random", "[1, 2, 3] | shuffle()", impure=True, gives="elements")
def shuffle(items: Any) -> list[Any]:
    """The same as `random_shuffle`."""
    return _shuffled("shuffle", items)


@builtin("Random", "random_chance(0.25)", impure=True)
def random_chance(probability: Any) -> bool:
    """True with this probability, from 0 to 1."""
    likelihood = need_float("random_chance", probability)
    if not 0 <= likelihood <= 1:
        raise ScriptError(f"`random_chance` needs 0 to 1, not {shown(probability)}")
    return active_run().random.random() < likelihood


@builtin("Random", "random_weighted({common: 9, rare: 1})", impure=True)
def random_weighted(weights: Any) -> str:
    """One key of a map, with a likelihood in proportion to its value."""
    names = list(need_map("random_weighted", weights))
    shares = [need_float("random_weighted", weights[name]) for name in names]
    if not (sum(shares) > 0 and isfinite(sum(shares)) and min(shares) >= 0):
        raise ScriptError(
            "`random_weighted` needs weights of 0 or more, and one above 0"
        )
    return active_run().random.choices(names, shares)[0]


@builtin("Random", "random_uuid()", impure=True)
def random_uuid() -> str:
    """A version 4 UUID that follows `random_seed`."""
    return _version_4(active_run().random.randbytes(16))


@builtin("Random", "uuid()", impure=True)
def uuid() -> str:
    """A fresh version 4 UUID, whatever the seed."""
    return active_run().observe("entropy", lambda: _version_4(os.urandom(16)))


@builtin("Random", "random_hex(8)", impure=True)
def random_hex(length: Any) -> str:
    """A string of this many hex digits."""
    check_size(need_count("random_hex", length))
    return active_run().random.randbytes((length + 1) // 2).hex()[:length]
