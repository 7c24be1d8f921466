"""Builtins that name, test and convert types."""

import re
from decimal import Decimal
from math import isfinite, isinf
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.checks import elements, need_float, own_elements, refuse
from slop_runtime.spec.builtins import Native, builtin
from slop_runtime.values.digits import parse_int
from slop_runtime.values.faults import float_overflow, not_finite
from slop_runtime.values.kinds import ALL_NUMBERS, UNSET, type_name
from slop_runtime.values.printing import key, shown, text
from slop_runtime.values.sets import set_of

_WHOLE = r"[-+]?[0-9]+"
_DECIMAL = r"(?ai)[-+]?(?:(?:\d++\.?\d*+|\.\d+)(?:e[-+]?\d+)?|(inf|infinity|nan))"


@builtin(
    "Types",
    'int("42")',
    gives="whole",
    native=[Native("function", "number")],
    parses=True,
)
def int_(value: Any) -> int:
    """An int from a bool, a string of digits, or a float or decimal cut toward zero."""
    kind = type(value)
    if kind in (int, bool, Decimal) or kind is float and isfinite(value):
        return int(value)
    if kind is float:
        raise not_finite()
    if kind is str and re.fullmatch(_WHOLE, digits := value.strip()):
        return parse_int(digits)
    raise ScriptError(f"cannot convert {shown(value)} to an int")


@builtin("Types", 'float("2.5")', native=[Native("function", "number")], parses=True)
def float_(value: Any) -> float:
    """A float from a number, a bool or a string."""
    if type(value) in ALL_NUMBERS:
        return need_float("float", value)
    if type(value) is bool:
        return float(value)
    if type(value) is str and (written := re.fullmatch(_DECIMAL, value.strip())):
        number = float(written[0])
        if isinf(number) and not written[1]:
            raise float_overflow()
        return number
    raise ScriptError(f"cannot convert {shown(value)} to a float")


@builtin("Types", "str([1, 2.0, none])", native=[Native("text", "any")])
def str_(value: Any) -> str:
    """The printed form of a value. Strings inside it are not quoted."""
    return text(value)


@builtin("Types", "bool([])", native=[Native("function", "any")], tests_truth=True)
def bool_(value: Any) -> bool:
    """False for none, false, zero, an empty string or collection, and a caught error."""
    return bool(value)


@builtin("Types", 'list("abc")', gives="listed")
def list_(items: Any = UNSET) -> list[Any]:
    """A new list of the elements, characters, sorted members or keys of a collection."""
    return [] if items is UNSET else own_elements("list", items)


@builtin(
    "Types", "set([1, 2, 1])", gives="members", native=[Native("function", ", texts")]
)
def set_(items: Any = UNSET) -> set[Any]:
    """A new set of the elements, which must be strings, numbers, bools or none."""
    if type(items) is set:
        return items.copy()
    return set() if items is UNSET else set_of(elements("set", items))


@builtin("Types", 'dict([["a", 1], ["b", 2]])', gives="paired", length="first")
def dict_(pairs: Any = UNSET) -> dict[str, Any]:
    """A new map from a list of [key, value] pairs, or a copy of a map."""
    return {} if pairs is UNSET else map_of_pairs("dict", pairs)


def map_of_pairs(name: str, pairs: Any) -> dict[str, Any]:
    if type(pairs) is dict:
        return pairs.copy()
    if type(pairs) is not list:
        raise refuse(name, "a map or a list of pairs", pairs)
    if any(type(pair) is not list or len(pair) != 2 for pair in pairs):
        raise ScriptError(f"`{name}` with one argument needs [key, value] pairs")
    return {key(label): value for label, value in pairs}


@builtin("Types", "type(1.5)", tests_type=True)
def type_(value: Any) -> str:
    """The name of a value's type, such as "int", "string", "map" or "lambda"."""
    return type_name(value)


@builtin("Types", "is_none(none)", native=[Native("is_none", "place")], tests_type=True)
def is_none(value: Any) -> bool:
    """Whether the value is none."""
    return value is None


@builtin("Types", "is_bool(false)", tests_type=True)
def is_bool(value: Any) -> bool:
    """Whether the value is true or false."""
    return type(value) is bool


@builtin("Types", "is_int(3)", tests_type=True)
def is_int(value: Any) -> bool:
    """Whether the value is an int. A bool is not."""
    return type(value) is int


@builtin("Types", "is_float(3.0)", tests_type=True)
def is_float(value: Any) -> bool:
    """Whether the value is a float."""
    return type(value) is float


@builtin("Types", "is_number(2.5)", tests_type=True)
def is_number(value: Any) -> bool:
    """Whether the value is an int, a float or a decimal."""
    return type(value) in ALL_NUMBERS


@builtin("Types", 'is_string("a")', tests_type=True)
def is_string(value: Any) -> bool:
    """Whether the value is a string."""
    return type(value) is str


@builtin("Types", "is_list([1])", tests_type=True)
def is_list(value: Any) -> bool:
    """Whether the value is a list."""
    return type(value) is list


@builtin("Types", "is_map({a: 1})", tests_type=True)
def is_map(value: Any) -> bool:
    """Whether the value is a map."""
    return type(value) is dict


@builtin("Types", "is_set({1, 2})", tests_type=True)
def is_set(value: Any) -> bool:
    """Whether the value is a set."""
    return type(value) is set


@builtin("Types", "is_callable(len)", tests_type=True)
def is_callable(value: Any) -> bool:
    """Whether the value is a function, a lambda or a builtin."""
    return callable(value)
