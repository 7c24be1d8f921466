"""Schemas that are known at compile time. They print as types."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ScalarShape:
    """`constraints` holds pairs such as ("min", 1) and ("format", "email")."""

    kind: Literal["string", "int", "float", "number", "bool", "any"]
    constraints: tuple[tuple[str, str | int | float], ...] = ()


@dataclass(frozen=True)
class EnumShape:
    members: tuple[str | int | bool, ...]


@dataclass(frozen=True)
class ListShape:
    item: Shape
    constraints: tuple[tuple[str, str | int | float], ...] = ()


@dataclass(frozen=True)
class MapShape:
    """A map with any keys and values."""


@dataclass(frozen=True)
class OptionalShape:
    """The inner shape or none; as a field, it may also be left out."""

    inner: Shape


@dataclass(frozen=True)
class RecordShape:
    """`name` is a word of the author's, from which the class gets its name."""

    name: str
    fields: tuple[tuple[str, Shape], ...]


Shape = ScalarShape | EnumShape | ListShape | MapShape | OptionalShape | RecordShape
