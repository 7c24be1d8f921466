"""Where a global of the host's has the name of a builtin."""

import dis
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

from slop_runtime.spec.builtins import BUILTINS
from slop_runtime.values.functions import unwrapped


def warnings_for(main: Callable[..., Any], given: Mapping[str, Any]) -> Iterator[str]:
    """One for each such global, unless it is data that the module plainly only reads."""
    for name, value in given.items():
        row = BUILTINS.get(str(name))
        if row is None or (row.yields and callable(value)):
            continue
        if callable(value) or not _only_reads(main, name):
            yield (
                f"`{name}` is a builtin as well as a global: where the program"
                " calls it or passes it as a callback, it gets the builtin"
            )


def _only_reads(main: Callable[..., Any], name: str) -> bool:
    """Reads are `"name"` and `services.name`. Calls are `name` and `slop.name`, or unseen."""
    is_read = False
    for code in _codes_beside(main):
        is_read = is_read or name in code.co_consts
        if name in code.co_names:
            for before, step in pairwise(dis.get_instructions(code)):
                if step.argval != name:
                    continue
                if step.opname == "LOAD_GLOBAL" or before.argval in (
                    "slop",
                    "awaiting",
                ):
                    return False
                is_read = is_read or before.argval == "services"
    return is_read


def _codes_beside(main: Callable[..., Any]) -> Iterator[CodeType]:
    names = getattr(main, "__globals__", {})
    functions = (unwrapped(f) for f in list(names.values()) if type(f) is FunctionType)
    pending = [f.__code__ for f in functions if f.__globals__ is names]
    while pending:
        yield (code := pending.pop())
        pending += (part for part in code.co_consts if type(part) is CodeType)
