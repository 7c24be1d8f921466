"""Values that fit a JSON Schema, for runs that ask no model."""

import math
from typing import Any

from slop_runtime.schemas.constraint import is_decimal

_FORMATS = {
    "email": "echo@example.com",
    "uri": "https://example.com/echo",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "date": "2000-01-01",
    "date-time": "2000-01-01T00:00:00Z",
    "time": "00:00:00Z",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
}
MAX_LENGTH = 10_000


def placeholder(node: Any, word: str = "echo") -> Any:
    """True, 1, `word`, an enum's first member, a list of one: as near as bounds allow."""
    if not isinstance(node, dict):
        return word
    if "const" in node:
        return node["const"]
    if "enum" in node:
        return node["enum"][0]
    for keyword in ("anyOf", "oneOf", "allOf"):
        if keyword in node:
            return placeholder(node[keyword][0], word)
    kind = node.get("type")
    match kind[0] if isinstance(kind, list) else kind:
        case "object":
            fields = node.get("properties", {})
            if not fields and type(node.get("additionalProperties")) is dict:
                fields = {word: node["additionalProperties"]}
            return {name: placeholder(field, word) for name, field in fields.items()}
        case "array":
            if "prefixItems" in node:
                return [placeholder(place, word) for place in node["prefixItems"]]
            size = _length(1, node.get("minItems"), node.get("maxItems"))
            return [placeholder(node.get("items"), word) for _ in range(size)]
        case "integer":
            return _whole_number(node)
        case "number":
            return _number(node)
        case "boolean":
            return True
        case "null":
            return None
    return _string(node, word)


def _length(liked: int, least: int | None, most: int | None) -> int:
    return min(max(liked, least or 0), MAX_LENGTH if most is None else most, MAX_LENGTH)


def _whole_number(node: dict[str, Any]) -> int:
    low = max(
        math.ceil(node.get("minimum", 1)),
        math.floor(node.get("exclusiveMinimum", 0)) + 1,
        1,
    )
    high = min(
        math.floor(node.get("maximum", low)),
        math.ceil(node.get("exclusiveMaximum", low + 1)) - 1,
    )
    return int(min(low, high))


def _number(node: dict[str, Any]) -> Any:
    number = min(max(1, node.get("minimum", 1)), node.get("maximum", math.inf))
    above, below = node.get("exclusiveMinimum"), node.get("exclusiveMaximum")
    if above is not None and number <= above:
        return (above + node.get("maximum", above + 2 if below is None else below)) / 2
    if below is not None and number >= below:
        return (below + node.get("minimum", below - 2 if above is None else above)) / 2
    return number


def _string(node: dict[str, Any], word: str) -> str:
    if is_decimal(node):
        return str(_number(node))
    if node.get("format") in _FORMATS:
        return _FORMATS[node["format"]]
    if "pattern" in node:
        from slop_runtime.schemas.samples import text_matching

        return text_matching(node["pattern"], node.get("minLength", 0))
    size = _length(len(word), node.get("minLength"), node.get("maxLength"))
    return word[:size].ljust(size, ".")
