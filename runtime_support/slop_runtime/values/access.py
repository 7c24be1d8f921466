"""Reading and writing the parts of a value: fields, indices and slices."""

from math import isfinite
from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.values import faults
from slop_runtime.values.kinds import ErrorValue, Service, described, type_name
from slop_runtime.values.printing import key


def field(value: Any, name: Any) -> Any:
    if type(value) is dict:
        return value.get(name)
    if value is None:
        raise ScriptError(f"cannot read `{name}` of none; `?.` gives none instead")
    if type(value) is ErrorValue:
        if name == "line":  # It depends on the source map, which a resume may lack.
            return active_run().observe("line", lambda: value.line)
        error = value.error
        details = error.data if type(error.data) is dict else {}
        return {
            **details,
            "message": value.message,
            "type": value.type,
            "code": error.code,
            "data": error.data,
        }.get(name)
    return value[name] if isinstance(value, Service) else None


def optional_field(value: Any, name: Any) -> Any:
    if type(value) is dict:
        return value.get(name)
    return None if value is None else field(value, name)


def _position(at: Any) -> Any:
    """A float that stands for a position is cut toward zero."""
    return int(at) if type(at) is float and isfinite(at) else at


def index(value: Any, at: Any) -> Any:
    kind = type(value)
    if kind is dict:
        return value.get(at if type(at) is str else key(at))
    if kind is list or kind is str:
        if type(at) is not int and type(at := _position(at)) is not int:
            raise faults.bad_index(type_name(value), described(at))
        try:
            return value[at]
        except IndexError:
            raise faults.out_of_range(type_name(value)) from None
    if kind is ErrorValue or isinstance(value, Service):
        return field(value, key(at))
    raise faults.not_indexable(described(value))


def optional_index(value: Any, at: Any) -> Any:
    if type(value) in (list, str) and type(at := _position(at)) is int:
        return value[at] if -len(value) <= at < len(value) else None
    return None if value is None else index(value, at)


def sliced(value: Any, start: Any, stop: Any, step: Any = None) -> Any:
    if type(value) is not list and type(value) is not str:
        raise faults.wrong_kind(f"cannot slice {described(value)}")
    for bound in (start, stop, step):
        if bound is not None and type(bound) is not int:
            if type(_position(bound)) is not int:
                raise faults.wrong_kind(f"a slice needs ints, not {described(bound)}")
            return sliced(value, *map(_position, (start, stop, step)))
    if step == 0:
        raise faults.zero_step("slice")
    return value[start:stop:step]


def set_field(value: Any, name: Any, new: Any) -> None:
    if type(value) is not dict:
        raise faults.wrong_kind(f"cannot set `{name}` on {described(value)}")
    value[name] = new


def set_index(value: Any, at: Any, new: Any) -> None:
    if type(value) is dict:
        value[at if type(at) is str else key(at)] = new
    elif type(value) is not list:
        raise faults.not_assignable(described(value))
    elif type(at) is not int and type(at := _position(at)) is not int:
        raise faults.bad_index("list", described(at))
    elif -len(value) <= at < len(value):
        value[at] = new
    else:
        raise faults.out_of_range("list")


def unpack(value: Any, count: Any) -> list[Any]:
    if type(value) is not list:
        if type(value) is not tuple:
            raise faults.not_unpackable(described(value))
        value = list(value)
    if len(value) != count:
        raise faults.wrong_count("few" if len(value) < count else "many", count)
    return value  # type: ignore[no-any-return]
