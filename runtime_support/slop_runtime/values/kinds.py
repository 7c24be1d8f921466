"""The types of SLOP's values, and the few values that are not plain data."""

from decimal import Decimal
from types import NoneType
from typing import Any

from slop_runtime.base.errors import RunError


class _Unset:
    def __repr__(self) -> str:
        return "..."


UNSET: Any = _Unset()
"""Marks a variable or an argument that has been given no value."""

NUMBERS = frozenset({int, float})
ALL_NUMBERS = NUMBERS | {Decimal}
JSON_SCALARS = frozenset({NoneType, bool, int, float, str})
SCALARS = JSON_SCALARS | {Decimal}
NATIVELY_EQUAL = SCALARS - {bool, float, Decimal}
"""Among values of these types, Python's own equality and sets are right."""
CONTAINERS = frozenset({list, dict, set, tuple})


class Service:
    """A host service that the program holds as a value. `service[name]` is a method."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getitem__(self, method: str) -> Any:
        raise NotImplementedError


class ErrorValue:
    """What `catch error:` binds."""

    def __init__(self, error: RunError, line: int | None = None) -> None:
        self.error = error
        self.line = error.line or line
        self.message = error.message
        self.type = type(error).__name__

    def __str__(self) -> str:
        return f"Error: {self.message}"

    def __bool__(self) -> bool:
        return False


TYPE_NAMES: dict[type, str] = {
    NoneType: "none",
    bool: "bool",
    int: "int",
    float: "float",
    Decimal: "decimal",
    str: "string",
    list: "list",
    tuple: "list",
    range: "list",
    dict: "map",
    set: "set",
    ErrorValue: "error",
}


def builtin_row(function: Any) -> Any:
    """The row of the builtin table that a function belongs to, or None."""
    return getattr(function, "builtin_row", None)


def type_name(value: Any) -> str:
    """What `type(value)` gives."""
    if name := TYPE_NAMES.get(type(value)):
        return name
    if isinstance(value, Service):
        return "service"
    if not callable(value):
        return "value"
    if builtin_row(value):
        return "builtin"
    return "lambda" if getattr(value, "__name__", "") == "<lambda>" else "function"


def with_article(name: str) -> str:
    if name == "none":
        return name
    return f"an {name}" if name[0] in "aeiou" else f"a {name}"


def described(value: Any) -> str:
    """A value's type as a message words it: "an int", "a map", "none"."""
    return "a function" if callable(value) else with_article(type_name(value))
