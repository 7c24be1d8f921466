"""The one place where a run touches Python's garbage collector."""

import gc
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def while_paused(copy: Callable[..., T], *args: Any) -> T:
    """For one long copy, which makes no garbage: looking for some takes a third of its time."""
    if not gc.isenabled():
        return copy(*args)
    gc.disable()
    try:
        return copy(*args)
    finally:
        gc.enable()
