"""The results that `Verbs` gives to Python: the maps of `shapes`, with attributes."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str


@dataclass(frozen=True)
class Critique:
    counter_argument: str
    weaknesses: list[str]
    strength: float


@dataclass(frozen=True)
class Classification:
    category: str
    confidence: float
    reason: str


@dataclass(frozen=True)
class Choice(Generic[T]):
    choice: T
    reason: str


@dataclass(frozen=True)
class Found:
    indices: list[int]
    reason: str


@dataclass(frozen=True)
class Evidence:
    content: str
    source: str
    direction: str
    strength: float


@dataclass(frozen=True)
class Completion:
    completed: bool
    output: str
    reason: Literal["completed", "failed", "limit_reached"]
    iterations: int
    history: list[dict[str, Any]]
    terminal_data: dict[str, Any] | None
