"""Bounds on a type, as in `int(min: 1)`, and their JSON Schema keywords."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from slop_runtime.base.errors import ScriptError

_NUMBER = {"min": "minimum", "max": "maximum"}
_KEYWORDS = {
    "integer": _NUMBER,
    "number": _NUMBER,
    "decimal": _NUMBER,
    "string": {
        "min": "minLength",
        "max": "maxLength",
        "min_length": "minLength",
        "max_length": "maxLength",
        "format": "format",
        "pattern": "pattern",
    },
    "array": {
        "min": "minItems",
        "max": "maxItems",
        "min_length": "minItems",
        "max_length": "maxItems",
        "min_items": "minItems",
        "max_items": "maxItems",
    },
}
DECIMAL_PATTERN = r"^-?[0-9]+(\.[0-9]+)?$"
"""In JSON a decimal is text with this pattern, since a number there would be rounded."""
_FORMAT_NAMES = {"url": "uri", "datetime": "date-time", "date_time": "date-time"}


class Constraint:
    """For `Annotated[int, Constraint(min=1)]`. On a string or list, bounds are lengths."""

    def __init__(self, **bounds: str | float) -> None:
        self.bounds = bounds

    def __repr__(self) -> str:
        bounds = ", ".join(f"{name}={bound!r}" for name, bound in self.bounds.items())
        return f"Constraint({bounds})"

    # Pydantic calls these, so FastAPI refuses what a run would, and publishes the bounds.

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        from slop_runtime.schemas import conform

        hint = Annotated[source, self]

        def within_bounds(value: Any) -> Any:
            try:
                conform(value, hint)
            except ScriptError as misfit:
                raise ValueError(misfit.message) from None
            return value

        return core_schema.no_info_after_validator_function(
            within_bounds, handler(source)
        )

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        node = handler(schema)
        return node | keywords_of(node.get("type", ""), self.bounds.items())


def is_decimal(node: dict[str, Any]) -> bool:
    return (node.get("format"), node.get("pattern")) == ("decimal", DECIMAL_PATTERN)


def constrain(node: dict[str, Any], bounds: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON Schema with the bounds added."""
    kind = "decimal" if is_decimal(node) else node.get("type", "")
    keywords = {**_KEYWORDS.get(kind, {}), "description": "description"}
    bounded = dict(node)
    for name, bound in bounds.items():
        if name not in keywords:
            raise ScriptError(
                f"bad schema: this type takes no `{name}` (it takes {', '.join(keywords)})"
            )
        bounded[keywords[name]] = _checked(name, keywords[name], bound)
    return bounded


def keywords_of(kind: str, bounds: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """The JSON Schema keywords of those bounds that limit a value of this type."""
    words = _KEYWORDS.get(kind, {})
    return {
        words[name]: _FORMAT_NAMES.get(bound, bound) if name == "format" else bound
        for name, bound in bounds
        if name in words
    }


def bounds_in(node: dict[str, Any], kind: str) -> tuple[tuple[str, Any], ...]:
    """Takes the bounds out of a JSON Schema of this type."""
    names = {word: name for name, word in reversed(_KEYWORDS.get(kind, {}).items())}
    if node.get("format") in tuple(
        _FORMAT_NAMES
    ):  # Only our own language spells it so.
        names.pop("format", None)
    return tuple((names[word], node.pop(word)) for word in list(node) if word in names)


def _checked(name: str, keyword: str, bound: Any) -> Any:
    if keyword in _NUMBER.values():
        if type(bound) not in (int, float) or bound != bound:
            raise ScriptError(f"bad schema: `{name}` must be a number")
    elif keyword.startswith(("min", "max")):
        if type(bound) is not int or bound < 0:
            raise ScriptError(f"bad schema: `{name}` must be a whole number, 0 or more")
    elif type(bound) is not str:
        raise ScriptError(f"bad schema: `{name}` must be a string")
    elif keyword == "format":
        return _FORMAT_NAMES.get(bound, bound)
    elif keyword == "pattern":
        from slop_runtime.schemas.keywords import compile_pattern

        compile_pattern(bound)
    return bound
