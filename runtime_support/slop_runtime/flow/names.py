"""The special addresses, and how an agent's variables are spelled in Python.

Every prompt carries the agent's variables. They are plain locals of its function, read
from its frame, so that the generated code need not list them at each stake. The compiler
spells them with `local_name` and `read_scope` undoes that.
"""

from types import FrameType
from typing import Any, NamedTuple

OUT = "out"
ALL = "all"
ANY = "any"
HUMAN = "Human"

_HIDDEN = "_received_"
_SHIELD = "_0"
"""Goes before a name that would start with `__`, which Python treats specially."""
_PLAIN = (str, int, float, bool, list, dict, type(None))


def local_name(name: str, *, hidden: bool = False) -> str:
    """`hidden` marks an `await` binding that shares its name with a variable.

    One `_` is added to settle a clash, as with a keyword, so a name that ends in one
    gets a second. A leading `_` alone marks a local of the compiler's.
    """
    if name == "_" or name.startswith(("__", _SHIELD)):
        name = _SHIELD + name
    if hidden:
        return name + _HIDDEN
    return name + "_" if name == "me" or "_" in (name[0], name[-1]) else name


class Scope(NamedTuple):
    variables: dict[str, Any]
    hidden: dict[str, Any]
    """The bindings for which a variable of the same name exists, assigned or not."""

    def visible(self) -> dict[str, Any]:
        return self.hidden | self.variables


def read_scope(frame: FrameType) -> Scope:
    """What the agent whose function runs in `frame` has assigned so far."""
    scope = Scope({}, {})
    # Sorted, as the order of a frame's locals differs between versions of Python.
    for local, value in sorted(frame.f_locals.items()):
        if type(value) not in _PLAIN:
            continue
        name = local.removeprefix(_SHIELD)
        if local.endswith(_HIDDEN):
            scope.hidden[name.removesuffix(_HIDDEN)] = value
        elif local.endswith("_") and local != "_":
            scope.variables[name[:-1]] = value
        elif not local.startswith("_"):
            scope.variables[local] = value
    return scope
