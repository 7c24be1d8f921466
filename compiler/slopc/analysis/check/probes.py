"""Asks the runtime itself whether an operation works on any values of some kinds.

So the checker cannot come to disagree with it, and says the same words.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any

from slop_runtime.base.errors import ScriptError
from slopc.facts.inference import types as t

MAX_COMBINATIONS = 100


@lru_cache(maxsize=4096)
def refusal(
    function: Callable[..., Any], kinds: tuple[int, ...], names: tuple[str, ...] = ()
) -> str | None:
    """Why the call fails whatever its values. The last arguments have the `names`."""
    choices = [
        [make for kind, make in t.SAMPLES.items() if each & kind] for each in kinds
    ]
    if prod(map(len, choices)) > MAX_COMBINATIONS:
        return None
    reasons = []
    for makers in product(*choices):
        values = [make() for make in makers]
        split = len(values) - len(names)
        try:
            function(*values[:split], **dict(zip(names, values[split:])))
        except ScriptError as failure:
            if failure.about_kinds:
                reasons.append(failure.message)
                continue
        except Exception:  # It got as far as needing a run, so it took the values.
            pass
        return None
    # With a value of unknown kind, the reason that comes most often is not about that one.
    return max(reasons, key=reasons.count, default=None)


def rejection(function: Callable[..., Any], values: Sequence[Any]) -> str | None:
    """Why the call fails on these very values."""
    try:
        function(*values)
    except ScriptError as failure:
        return failure.message
    except Exception:  # As above.
        pass
    return None
