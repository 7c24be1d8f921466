"""The parts of a schema that is built while the program runs, as plain data."""

from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.checks import elements, refuse
from slop_runtime.spec.builtins import builtin
from slop_runtime.values.kinds import SCALARS


@builtin("Schemas", 'enum("low", "high")')
def enum(*members: Any) -> dict[str, Any]:
    """The type whose values are these members, or the elements of one list."""
    listed = list(members)
    if len(members) == 1 and type(members[0]) in (list, set):
        listed = list(elements("enum", members[0]))
    if not listed:
        raise ScriptError("`enum` needs at least one member")
    for member in listed:
        if type(member) not in SCALARS:
            raise refuse("enum", "strings, numbers or bools", member)
    return {"$enum": listed}


@builtin("Schemas", "optional(string)")
def optional(schema: Any) -> dict[str, Any]:
    """The type of a field that may be missing or none, as `T?` writes it."""
    return {"$optional": schema}


@builtin("Schemas", "constrained(integer, min: 1, max: 5)")
def constrained(schema: Any, /, **bounds: Any) -> dict[str, Any]:
    """A type with bounds, as `int(min: 1)` writes it."""
    return {"$type": schema, **bounds}
