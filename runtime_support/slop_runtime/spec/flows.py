"""What the compiler and a running flow agree on: addresses, defaults, numbers and names.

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
DEFAULT_ROUNDS = 10
MAX_TOOL_CALLS = 10
"""In one attempt at a stake."""

_HIDDEN = "_received_"
_SHIELD = "_0"
"""Goes before a name that would start with `__`, which Python treats specially."""
_PLAIN = (str, int, float, bool, list, dict, type(None))
_EXACT_UP_TO = 2**53


def number(numeral: str) -> int | float:
    """SLANG has one type of number. A whole one is held as an int."""
    value = float(numeral)
    if abs(value) < _EXACT_UP_TO:
        return int(value) if value.is_integer() else value
    # Long identifiers keep their digits.
    return int(numeral) if len(numeral) < 100 and numeral.isdigit() else value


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
