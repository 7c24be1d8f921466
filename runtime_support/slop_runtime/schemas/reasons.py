"""Says why a value does not fit, in words for a script's author and for a model."""

import json
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

MAX_SHOWN = 120
MAX_REASONS = 5

_TYPES = {
    "string": "a string",
    "integer": "an int",
    "number": "a number",
    "decimal": "a decimal",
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
    if type(value) is Decimal:
        return str(value)[:MAX_SHOWN]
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
    if type(value) is Decimal:
        return str(value)
    return sorted(value, key=str) if isinstance(value, set) else "..."


class Problem(NamedTuple):
    """A value, somewhere in a larger one, breaks the rule of a JSON Schema keyword."""

    keyword: str
    rule: Any
    value: Any
    path: tuple[str | int, ...] = ()


def among_options(problems: Sequence[Problem], value: Any) -> Problem:
    """Why a value fits no option of a union. One of the right type has the best reason."""
    for problem in problems:
        if problem.keyword != "type" or problem.path or not problem.rule:
            return problem
    return Problem("type", [kind for each in problems for kind in _listed(each)], value)


def explain(problems: Sequence[Problem]) -> str:
    return "; ".join(dict.fromkeys(map(_reason, problems[:MAX_REASONS])))


def _reason(problem: Problem) -> str:
    keyword, rule, value, path = problem
    if keyword == "required":
        missing = [_place((*path, name)) for name in rule if name not in value]
        return f"{', '.join(missing)} {'is' if len(missing) == 1 else 'are'} missing"
    if keyword == "type":
        kinds = " or ".join(dict.fromkeys(_TYPES[kind] for kind in _listed(problem)))
        demand = f"be {kinds or 'exactly one of its alternatives'}"
    elif keyword == "enum":
        demand = "be one of " + ", ".join(map(show, rule))
    elif keyword in _DEMANDS:
        demand = _DEMANDS[keyword].format(rule)
    else:
        demand = f"meet `{keyword}: {show(rule)}`"
    return f"{_place(path)} must {demand}, got {show(value)}"


def _listed(wrong_type: Problem) -> list[str]:
    return [wrong_type.rule] if type(wrong_type.rule) is str else list(wrong_type.rule)


def _place(path: tuple[str | int, ...]) -> str:
    steps = "".join(f"[{step}]" if type(step) is int else f".{step}" for step in path)
    return f"`{steps.removeprefix('.')}`" if steps else "the value"
