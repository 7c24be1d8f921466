"""Says why a value does not fit, in words for a script's author and for a model."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jsonschema import ValidationError

MAX_SHOWN = 120

_TYPES = {
    "string": "a string",
    "integer": "an int",
    "number": "a number",
    "boolean": "a bool",
    "array": "a list",
    "object": "a map",
    "null": "none",
}
_DEMANDS = {
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be above {}",
    "exclusiveMaximum": "be below {}",
    "minLength": "have at least {} characters",
    "maxLength": "have at most {} characters",
    "minItems": "have at least {} items",
    "maxItems": "have at most {} items",
    "pattern": "match the pattern {}",
    "format": "be a valid {}",
    "const": "be {}",
}


def show(value: Any) -> str:
    """A short form of any value, with strings quoted."""
    if value is None:
        return "none"
    if callable(value):
        return "a function"
    pieces = json.JSONEncoder(ensure_ascii=False, default=_stand_in).iterencode(value)
    shown = ""
    try:
        for piece in pieces:
            shown += piece[: MAX_SHOWN + 1]
            if len(shown) > MAX_SHOWN:
                return shown[:MAX_SHOWN] + "..."
    except ValueError:
        return shown + "..."
    return shown


def _stand_in(value: Any) -> Any:
    return sorted(value, key=str) if isinstance(value, set) else "..."


def explain(error: ValidationError) -> str:
    path = list(error.absolute_path)
    rule: Any = error.validator_value
    value: Any = error.instance
    keyword = str(error.validator)
    if keyword == "required":
        missing = [_place([*path, name]) for name in rule if name not in value]
        return f"{', '.join(missing)} {'is' if len(missing) == 1 else 'are'} missing"
    if keyword in ("anyOf", "oneOf"):
        # The option of the right type has the reason that helps.
        for inner in error.context or ():
            if inner.validator != "type" or inner.relative_path:
                return explain(inner)
        kinds = [_kinds(inner.validator_value) for inner in error.context or ()]
        demand = "be " + (" or ".join(kinds) or "exactly one of its alternatives")
    elif keyword == "type":
        demand = f"be {_kinds(rule)}"
    elif keyword == "enum":
        demand = "be one of " + ", ".join(map(show, rule))
    elif keyword in _DEMANDS:
        demand = _DEMANDS[keyword].format(rule)
    else:
        demand = f"meet `{keyword}: {show(rule)}`"
    return f"{_place(path)} must {demand}, got {show(value)}"


def _kinds(rule: Any) -> str:
    return " or ".join(_TYPES[kind] for kind in ([rule] if type(rule) is str else rule))


def _place(path: list[str | int]) -> str:
    steps = "".join(f"[{step}]" if type(step) is int else f".{step}" for step in path)
    return f"`{steps.removeprefix('.')}`" if steps else "the value"
