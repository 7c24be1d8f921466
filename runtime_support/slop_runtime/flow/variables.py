"""An agent's variables, as its prompts and escalations carry them."""

import keyword
from collections.abc import Mapping
from types import FrameType
from typing import Any, NamedTuple

from slop_runtime.values.kinds import UNSET

Values = Mapping[str, Any] | None
_HIDDEN = "_received_"
_SHIELD = "_0"
_RESERVED = ("rt", "slop", "ops", "builtins", "Any", "Run", "me")
_PLAIN = (str, int, float, bool, list, dict, type(None))


class Scope(NamedTuple):
    variables: dict[str, Any]
    hidden: dict[str, Any]
    """The bindings for which a variable of the same name exists, assigned or not."""

    def visible(self) -> dict[str, Any]:
        return self.hidden | self.variables


def given_scope(variables: Values, hidden: Values) -> Scope:
    """In the order of `read_scope`, so that a journal resumes under either contract."""
    return Scope(_assigned(variables or {}, False), _assigned(hidden or {}, True))


def _assigned(values: Mapping[str, Any], hidden: bool) -> dict[str, Any]:
    names = list(values)
    if len(names) > 1:
        names.sort(key=lambda name: _local_name(name, hidden))
    return {name: values[name] for name in names if values[name] is not UNSET}


def _local_name(name: str, hidden: bool) -> str:
    """How a module of contract 1 spells a variable. `read_scope` undoes it."""
    if name == "_" or name.startswith(("__", _SHIELD)):
        name = _SHIELD + name
    if hidden:
        return name + _HIDDEN
    clashes = name in _RESERVED or keyword.iskeyword(name)
    return name + "_" if clashes or "_" in (name[0], name[-1]) else name


def read_scope(frame: FrameType) -> Scope:
    """For contract 1: what the agent whose function runs in `frame` has assigned."""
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
