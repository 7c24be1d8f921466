"""The results that programs get from verbs. The compiler trusts these."""

from typing import Annotated, Any, Literal, TypedDict

from slop_runtime.schemas.constraint import Constraint

Share = Annotated[float, Constraint(min=0, max=1)]


class Verdict(TypedDict):
    passed: bool
    reason: str


class Critique(TypedDict):
    counter_argument: str
    weaknesses: list[str]
    strength: Share


class Classification(TypedDict):
    category: str
    confidence: Share
    reason: str


class Choice(TypedDict):
    choice: Any
    reason: str


class Found(TypedDict):
    indices: list[int]
    reason: str


class Evidence(TypedDict):
    content: str
    source: str
    direction: str
    strength: Share


class Completion(TypedDict):
    completed: bool
    output: str
    reason: Literal["completed", "failed", "limit_reached"]
    iterations: int
    history: list[dict[str, Any]]
    terminal_data: dict[str, Any] | None


def choice_among(options: list[Any]) -> dict[str, Any]:
    """JSON Schema, because the options may be lists and maps, which no enum holds."""
    fields = {"choice": {"enum": options}, "reason": {"type": "string"}}
    return {"type": "object", "properties": fields, "required": list(fields)}


def found_among(found: Found, count: int) -> Found:
    indices = sorted({index for index in found["indices"] if 0 <= index < count})
    return {"indices": indices, "reason": found["reason"]}
