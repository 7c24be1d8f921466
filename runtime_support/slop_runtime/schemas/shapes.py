"""The one model of a schema, for the compiler and the runtime.

Every way of writing a schema is read into these shapes. What the schema language cannot
say is an `any` that knows more (`UnionShape`, `JsonShape`), so a reader may ignore it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Bounds = tuple[tuple[str, str | int | float], ...]
"""Pairs such as ("min", 1) and ("format", "email")."""


@dataclass(frozen=True)
class _Shape:
    python_type: Any = field(default=None, kw_only=True, compare=False, repr=False)
    """What a type hint named, where plain values are not that already."""


@dataclass(frozen=True)
class ScalarShape(_Shape):
    kind: Literal[
        "string", "int", "float", "number", "decimal", "bool", "none", "any"
    ] = "any"
    constraints: Bounds = ()


ANY = ScalarShape("any")
NONE = ScalarShape("none")
DECIMAL = ScalarShape("decimal")


@dataclass(frozen=True, kw_only=True)
class UnionShape(ScalarShape):
    options: tuple[Shape, ...]


@dataclass(frozen=True, kw_only=True)
class JsonShape(ScalarShape):
    """A JSON Schema that a host or a Pydantic model wrote, as text."""

    document: str


@dataclass(frozen=True)
class EnumShape(_Shape):
    members: tuple[Any, ...]
    constraints: Bounds = ()


@dataclass(frozen=True)
class ListShape(_Shape):
    """`places` has the shape at each place of a Python tuple."""

    item: Shape
    constraints: Bounds = ()
    places: tuple[Shape, ...] = ()


@dataclass(frozen=True)
class MapShape(_Shape):
    """A map with any keys."""

    value: Shape = ANY
    constraints: Bounds = ()


@dataclass(frozen=True)
class OptionalShape(_Shape):
    """The inner shape or none. `none_at` keeps the order of a hint such as `None | str`."""

    inner: Shape
    none_at: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class RecordShape(_Shape):
    """`name` is a word of the author's, from which the class gets its name.

    Fields that are not listed are kept; `others` is their shape, if one was stated.
    """

    name: str
    fields: tuple[tuple[str, Shape], ...]
    constraints: Bounds = ()
    stated_required: tuple[str, ...] | None = None
    others: Shape | None = None

    @property
    def required(self) -> tuple[str, ...]:
        """Unless it was stated otherwise, a field that may be none may be left out."""
        if self.stated_required is not None:
            return self.stated_required
        return tuple(name for name, shape in self.fields if not is_optional(shape))


Shape = ScalarShape | EnumShape | ListShape | MapShape | OptionalShape | RecordShape

WORD_SHAPES: dict[str, Shape] = {
    "string": ScalarShape("string"),
    "int": ScalarShape("int"),
    "float": ScalarShape("float"),
    "number": ScalarShape("number"),
    "decimal": DECIMAL,
    "bool": ScalarShape("bool"),
    "any": ANY,
    "object": MapShape(),
    "list": ListShape(ANY),
}
TYPE_WORDS = {word: word for word in WORD_SHAPES} | {
    "str": "string",
    "integer": "int",
    "boolean": "bool",
    "map": "object",
    "dict": "object",
    "array": "list",
}
"""Each word of the schema language, and its usual spelling."""


def is_optional(shape: Shape) -> bool:
    return isinstance(shape, OptionalShape) or shape == NONE


def options_of(shape: Shape) -> list[Shape]:
    """The alternatives of a union or an optional, in order. Any other shape is its own."""
    if isinstance(shape, OptionalShape):
        options = options_of(shape.inner)
        options.insert(len(options) if shape.none_at is None else shape.none_at, NONE)
        return options
    return list(shape.options) if isinstance(shape, UnionShape) else [shape]


def parts_of(shape: Shape) -> Iterator[Shape]:
    """The shape, and each shape in it."""
    yield shape
    inner: Iterable[Shape] = ()
    match shape:
        case OptionalShape() | UnionShape():
            inner = options_of(shape)
        case ListShape():
            inner = (shape.item, *shape.places)
        case MapShape():
            inner = (shape.value,)
        case RecordShape():
            inner = [field for _, field in shape.fields]
    for each in inner:
        yield from parts_of(each)


def holds_decimals(shape: Shape) -> bool:
    return any(getattr(part, "kind", None) == "decimal" for part in parts_of(shape))


def union_of(shapes: Iterable[Shape]) -> Shape:
    options = [option for shape in shapes for option in options_of(shape)]
    given = tuple(option for option in options if option != NONE)
    if not given:
        return NONE
    union = given[0] if len(given) == 1 else UnionShape(options=given)
    return OptionalShape(union, options.index(NONE)) if NONE in options else union


def optional(shape: Shape) -> Shape:
    return union_of([shape, NONE])


def bounded(shape: Shape, bounds: Bounds) -> Shape:
    """The bounds of a union or an optional go to each alternative but none."""
    if isinstance(shape, (OptionalShape, UnionShape)):
        options = options_of(shape)
        return union_of(o if o == NONE else bounded(o, bounds) for o in options)
    return replace(shape, constraints=shape.constraints + bounds)
