"""The operators of SLANG, where they differ from Python's."""

import json
import operator
import re
from typing import Any, Literal

from slop_runtime.base.context import active_run
from slop_runtime.flow.payloads import field_of
from slop_runtime.spec.flows import number
from slop_runtime.values.plain import export

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMERAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)")


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and value == value


def truthy(value: Any) -> bool:
    """As in Python, except that an empty list or map is true."""
    return isinstance(value, (list, dict)) or bool(value)


class Repeat:
    """The passes of a `repeat until`. Each is charged to the run's iteration limit."""

    def __init__(self, *, at_most: int) -> None:
        self._left = at_most

    def until(self, condition: Any) -> bool:
        """Whether to make another pass."""
        if not self._left:
            return False
        self._left -= 1
        next(active_run().fuel)
        return not truthy(condition)


def both(*operands: Any) -> Any:
    """`a && b`: the first falsy operand, else the last."""
    return next((each for each in operands if not truthy(each)), operands[-1])


def either(*operands: Any) -> Any:
    """`a || b`: the first truthy operand, else the last."""
    return next(filter(truthy, operands), operands[-1])


def dot(value: Any, *names: str) -> Any:
    """`value.a.b`. The fields of a text are those of the JSON in it."""
    for name in names:
        if isinstance(value, dict):
            value = value.get(name)
        elif isinstance(value, str):
            value = field_of(value, name)
        elif isinstance(value, list) and name == "length":
            value = len(value)
        else:
            return None
    return value


def compare(left: Any, ordering: Literal["<", "<=", ">", ">="], right: Any) -> bool:
    """Orders two texts, or numbers and numerals. Anything else gives false."""
    if not (isinstance(left, str) and isinstance(right, str)):
        left, right = _as_number(left), _as_number(right)
        if left is None or right is None:
            return False
    return bool(_ORDERINGS[ordering](left, right))


def _as_number(value: Any) -> Any:
    if isinstance(value, str) and _NUMERAL.fullmatch(value.strip()):
        return number(value.strip())
    return value if is_number(value) else None


def contains(whole: Any, part: Any) -> bool:
    """A substring test, which looks inside lists and maps."""
    if part is None:
        return False
    needle = text_of(part)
    unseen, seen = [whole], set()
    while unseen:
        value = unseen.pop()
        if not isinstance(value, (list, dict)):
            if value is not None and needle in text_of(value):
                return True
        elif id(value) not in seen:
            seen.add(id(value))
            unseen.extend(value.values() if isinstance(value, dict) else value)
    return False


def text_of(value: Any) -> str:
    """A text as it is, and anything else as JSON with no `.0`."""
    if isinstance(value, str):
        return value
    measured = export(value, active_run().max_size)
    return json.dumps(
        _tidied(measured), ensure_ascii=False, separators=(",", ":"), default=str
    )


def _tidied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tidied(item) for key, item in value.items()}
    if isinstance(value, (list, set)):
        items = [_tidied(item) for item in value]
        return sorted(items, key=repr) if isinstance(value, set) else items
    return int(value) if isinstance(value, float) and value.is_integer() else value
