"""The check on an argument that says how many of something to make."""

from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.checks import need_int
from slop_runtime.values.printing import shown


def need_count(name: str, value: Any, least: int = 0, most: int | None = None) -> int:
    count = need_int(name, value)
    if count < least or (most is not None and count > most):
        span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise ScriptError(f"`{name}` needs an int {span}, not {shown(value)}")
    return count
