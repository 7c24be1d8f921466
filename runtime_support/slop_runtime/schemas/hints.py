"""The one reader of Python type hints."""

import dataclasses
import enum
import sys
import typing
from collections import abc
from decimal import Decimal
from functools import lru_cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from slop_runtime.schemas.constraint import Constraint
from slop_runtime.schemas.shapes import (
    ANY,
    NONE,
    TYPE_WORDS,
    WORD_SHAPES,
    EnumShape,
    ListShape,
    MapShape,
    RecordShape,
    ScalarShape,
    Shape,
    bounded,
    is_optional,
    union_of,
)

_FORMATS = {
    "datetime.datetime": "date-time",
    "datetime.date": "date",
    "uuid.UUID": "uuid",
}


def shape_of_hint(hint: Any) -> Shape:
    """It never fails: what has no shape, or lies too deep, is `any` with a `python_type`."""
    return _shape_of_class(hint) if isinstance(hint, type) else HintReader().shape(hint)


@lru_cache(maxsize=512)
def _shape_of_class(hint: type) -> Shape:
    return HintReader().shape(hint)


def is_typed_dict(hint: Any) -> bool:
    return hasattr(hint, "__required_keys__")  # Also one of typing_extensions.


def evaluated_hints(subject: Any) -> dict[str, Any]:
    """The annotations of a function or a class, whose module need not be imported."""
    homeless = isinstance(subject, type) and subject.__module__ not in sys.modules
    return typing.get_type_hints(subject, {} if homeless else None, include_extras=True)


class HintReader:
    max_depth = 5
    """Classes may hold each other, so that their shapes would never end."""

    def shape(self, hint: Any, depth: int = 0) -> Shape:
        if depth > self.max_depth:
            return self.too_deep(hint)
        if get_origin(hint) is not None:
            return self._generic(hint, depth)
        if hint is Any or hint is object or hint is ...:
            return ANY
        if isinstance(hint, type):
            return self._class(hint, depth)
        return self.unknown(hint, depth)

    def too_deep(self, hint: Any) -> Shape:
        return ScalarShape(python_type=hint)

    def unknown(self, hint: Any, depth: int) -> Shape:
        origin, parts = get_origin(hint), get_args(hint)
        if hint is None or hint is typing.NoReturn:
            return NONE
        if origin in (abc.Awaitable, abc.Coroutine) and parts:
            return self.shape(parts[-1], depth)
        if dataclasses.is_dataclass(origin) or is_typed_dict(origin):
            return self.shape(origin, depth)
        return MapShape() if hint is abc.Mapping else ScalarShape(python_type=hint)

    def hints_of(self, subject: Any) -> dict[str, Any]:
        try:
            return evaluated_hints(subject)
        except Exception:  # The host's hints may name what is not imported.
            written = getattr(subject, "__annotations__", {})
            return dict(written) if isinstance(written, dict) else {}

    def dataclass_fields(self, record: Any) -> list[dataclasses.Field[Any]]:
        return list(dataclasses.fields(record))

    def pydantic_model(self, model: Any, depth: int) -> Shape:
        """The fields as a dump names them. What it needs is for the model to say."""
        hints = {name: each.annotation for name, each in model.model_fields.items()}
        hints |= dict.fromkeys(model.model_computed_fields, Any)
        return RecordShape(
            model.__name__,
            self._fields(hints, depth),
            stated_required=(),
            others=ANY if model.model_config.get("extra") == "allow" else None,
            python_type=model,
        )

    def _generic(self, hint: Any, depth: int) -> Shape:
        origin, parts = get_origin(hint), get_args(hint)
        if origin in (typing.Annotated, typing.Required, typing.NotRequired):
            shape = self.shape(parts[0], depth)
            for note in parts[1:]:
                if isinstance(note, Constraint):
                    shape = bounded(shape, tuple(note.bounds.items()))
            return shape
        if origin in (typing.Union, UnionType):
            return self._union(parts, depth)
        if origin is typing.Literal:
            return EnumShape(parts)
        if origin in (dict, abc.Mapping):
            return MapShape(self.shape(parts[-1] if parts else Any, depth + 1))
        if origin is tuple and parts[1:] != (...,):
            places = tuple(self.shape(part, depth + 1) for part in parts)
            size = (("min", len(parts)), ("max", len(parts)))
            return ListShape(ANY, size, places, python_type=tuple)
        if origin in (list, set, frozenset, tuple, abc.Sequence):
            item = self.shape(parts[0] if parts else Any, depth + 1)
            return ListShape(item, python_type=None if origin is list else origin)
        return self.unknown(hint, depth)

    def _union(self, parts: tuple[Any, ...], depth: int) -> Shape:
        is_number = int in parts and float in parts
        return union_of(
            ScalarShape("number") if is_number and p is float else self.shape(p, depth)
            for p in parts
            if not (is_number and p is int)
        )

    def _class(self, hint: Any, depth: int) -> Shape:
        if hint in (str, int, float, bool, list, dict):
            return WORD_SHAPES[TYPE_WORDS[hint.__name__]]
        if hint is Decimal:
            return WORD_SHAPES["decimal"]
        if hint is NoneType:
            return NONE
        if is_typed_dict(hint):
            return self._typed_dict(hint, depth)
        if hasattr(hint, "model_json_schema"):
            return self.pydantic_model(hint, depth)
        if dataclasses.is_dataclass(hint):
            return self._dataclass(hint, depth)
        if issubclass(hint, enum.Enum):
            return EnumShape(tuple(member.value for member in hint), python_type=hint)
        if form := _FORMATS.get(f"{hint.__module__}.{hint.__name__}"):
            return ScalarShape("string", (("format", form),), python_type=hint)
        return self.unknown(hint, depth)

    def _typed_dict(self, record: Any, depth: int) -> Shape:
        hints = self.hints_of(record)
        required = tuple(
            name
            for name, hint in hints.items()
            if name in record.__required_keys__
            and get_origin(hint) is not typing.NotRequired
        )
        fields = self._fields(hints, depth)
        return RecordShape(record.__name__, fields, (), required, python_type=record)

    def _dataclass(self, record: Any, depth: int) -> Shape:
        hints, parts = self.hints_of(record), self.dataclass_fields(record)
        fields = self._fields({p.name: hints.get(p.name, Any) for p in parts}, depth)
        required = tuple(
            part.name
            for part, (_, shape) in zip(parts, fields)
            if part.init and has_no_default(part) and not is_optional(shape)
        )
        return RecordShape(record.__name__, fields, (), required, python_type=record)

    def _fields(
        self, hints: dict[str, Any], depth: int
    ) -> tuple[tuple[str, Shape], ...]:
        return tuple((name, self.shape(hints[name], depth + 1)) for name in hints)


def has_no_default(part: dataclasses.Field[Any]) -> bool:
    return part.default is part.default_factory is dataclasses.MISSING
