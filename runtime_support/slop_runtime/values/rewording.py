"""Puts the failure of a native operation in SLOP's words."""

import re
from collections.abc import Callable

from slop_runtime.base.errors import ScriptError
from slop_runtime.values import faults
from slop_runtime.values.failures import Catchable
from slop_runtime.values.kinds import TYPE_NAMES, with_article
from slop_runtime.values.printing import shown

_SLOP_TYPES = {kind.__name__: name for kind, name in TYPE_NAMES.items()} | {
    "string": "string",
    "Service": "service",
    "function": "function",
    "method": "function",
    "functools.partial": "function",
}


def _type(python_name: str) -> str:
    return with_article(_SLOP_TYPES.get(python_name, "value"))


def _operands(operator: str, *types: str) -> ScriptError:
    return faults.bad_operands(operator, *map(_type, types))


def _missing(function: str, names: str) -> ScriptError:
    wanted = [f"`{faults.source_name(name)}`" for name in re.findall(r"'(\w+)'", names)]
    return ScriptError(
        f"{faults.function_label(function)} needs a value for {' and '.join(wanted)}"
    )


def _surplus(function: str, least: str | None, most: str, given: str) -> ScriptError:
    plural = "" if most == "1" else "s"
    return ScriptError(
        f"{faults.function_label(function)} takes {'at most ' if least else ''}"
        f"{most} argument{plural}, but got {given}"
    )


def _twice(function: str, name: str) -> ScriptError:
    label, name = faults.function_label(function), faults.source_name(name)
    return ScriptError(f"{label} got two values for `{name}`")


def _unassigned(name: str) -> ScriptError:
    return ScriptError(f"`{faults.source_name(name)}` has no value yet")


_WORDINGS: dict[str, Callable[..., ScriptError]] = {
    r"unsupported operand type\(s\) for (\S+?)=?(?: or pow\(\))?: '(.+)' and '(.+)'": (
        lambda operator, *types: _operands(operator.replace("//", "/"), *types)
    ),
    r"'(\S+)' not supported between instances of '(.+)' and '(.+)'": _operands,
    r"bad operand type for unary (.): '(.+)'": _operands,
    r'can only concatenate (\w+) \(not "(.+)"\)': lambda a, b: _operands("+", a, b),
    r"can't multiply sequence by non-int of type '(.+)'": lambda kind: ScriptError(
        f"`*` repeats by an int, not by {_type(kind)}"
    ),
    r"(\S+)\(\) missing \d+ required [\w-]+ arguments?: (.+)": _missing,
    r"(\S+)\(\) takes (from \d+ to )?(\d+) positional arguments? but (\d+)": _surplus,
    r"(\S+)\(\) got multiple values for (?:keyword )?argument '(.+)'": _twice,
    r"(\S+)\(\) got (?:an unexpected|some positional-only).*? '(.+?)'": (
        lambda function, name: faults.unknown_argument(
            faults.function_label(function), faults.source_name(name)
        )
    ),
    r"'(.+)' object is not callable": lambda kind: faults.not_callable(_type(kind)),
    r"'(.+)' object is not iterable": lambda kind: faults.not_iterable(_type(kind)),
    r"'(.+)' object is not subscriptable": lambda k: faults.not_indexable(_type(k)),
    r"'(.+)' object does not support item assignment": (
        lambda kind: faults.not_assignable(_type(kind))
    ),
    r"'(.+)' object has no attribute '(.+)'": lambda kind, name: ScriptError(
        f"{_type(kind)} has no method `{name}`"
    ),
    r"object of type '(.+)' has no len": lambda kind: ScriptError(
        f"`len` needs a string, list, map or set, not {_type(kind)}"
    ),
    r"(list|string) indices must be integers.*, not '?([\w.]+)": (
        lambda kind, given: faults.bad_index(kind, _type(given))
    ),
    r"cannot unpack non-iterable (.+) object": lambda k: faults.not_unpackable(
        _type(k)
    ),
    r"(not enough|too many) values to unpack \(expected (\d+)": lambda how, names: (
        faults.wrong_count("many" if how == "too many" else "few", int(names))
    ),
    r"(slice|range)(?: step cannot|\(\) arg 3 must not) be zero": faults.zero_step,
    r"(?:cannot access \w+ variable|name) '(\w+)'": _unassigned,
    r"cannot convert float (?:NaN|infinity)": faults.not_finite,
    r"math domain error|expected a nonnegative input": faults.negative_root,
    r"(min|max)\(\) (?:arg is an empty|iterable argument is empty)": lambda name: ScriptError(
        f"`{name}` has no values to choose from"
    ),
    r"empty separator": lambda: ScriptError("the separator cannot be empty"),
    r"pop from empty list": lambda: ScriptError("cannot pop from an empty list"),
    r"'utf-8' codec can't encode": lambda: ScriptError(
        "this string holds a lone surrogate, which is not valid text"
    ),
}


def reworded(failure: BaseException) -> ScriptError:
    if isinstance(failure, ZeroDivisionError):
        return faults.division_by_zero()
    if isinstance(failure, KeyError):
        name = shown(failure.args[0]) if failure.args else "of that name"
        return ScriptError(f"the map has no entry {name}, and none cannot be used here")
    message = str(failure)
    if isinstance(failure, Catchable):
        for pattern, reword in _WORDINGS.items():
            if found := re.match(pattern, message):
                return reword(*found.groups())
    if isinstance(failure, IndexError):
        return faults.out_of_range("string" if message.startswith("string") else "list")
    if isinstance(failure, OverflowError):
        if "index-sized" in message or " C " in message:
            return ScriptError("this number is too large to be a size or a position")
        return faults.float_overflow()
    if isinstance(failure, (TypeError, ValueError, AttributeError)):
        return ScriptError("this operation cannot be used on these values")
    return ScriptError(f"the run failed unexpectedly: {message or 'no reason given'}")
