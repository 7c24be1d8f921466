"""Builds the object that a type hint names, such as a dataclass, from a plain value."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas import shapes
from slop_runtime.schemas.fitting import Misfit, fitter
from slop_runtime.schemas.hints import has_no_default, shape_of_hint
from slop_runtime.schemas.shapes import ANY, Shape
from slop_runtime.values.json_text import dumps

_REFUSALS = (ValueError, TypeError, AssertionError)


def instantiate(value: Any, hint: Any) -> Any:
    """The class's own checks may still refuse the value: that is a ScriptError too."""
    try:
        return _built(value, shape_of_hint(hint))
    except _REFUSALS as failure:
        raise ScriptError(_reason(failure)) from failure


def _reason(failure: Exception) -> str:
    if not hasattr(failure, "errors"):
        return str(failure)
    return "; ".join(
        f"`{'.'.join(map(str, error['loc'])) or 'the value'}`: {error['msg']}"
        for error in failure.errors()
    )


def _built(value: Any, shape: Shape) -> Any:
    if shape == ANY and shape.python_type is not None:  # It may have lain too deep.
        shape = shape_of_hint(shape.python_type)
    wanted = shape.python_type
    if value is None or shape == ANY:
        return value
    if hasattr(wanted, "model_validate_json"):
        # As JSON, so that a strict model takes strings for its dates and enums.
        return wanted.model_validate_json(dumps(value))
    match shape:
        case shapes.OptionalShape(inner):
            return _built(value, inner)
        case shapes.UnionShape():
            return _of_union(value, shape.options)
        case shapes.RecordShape():
            return _of_record(value, shape)
        case shapes.MapShape():
            return {name: _built(item, shape.value) for name, item in value.items()}
        case shapes.ListShape():
            items = list(map(_built, value, shape.places or [shape.item] * len(value)))
            return items if wanted in (None, Sequence) else wanted(items)
    return value if wanted is None else getattr(wanted, "fromisoformat", wanted)(value)


def _of_record(value: dict[str, Any], shape: shapes.RecordShape) -> Any:
    fields, record = dict(shape.fields), shape.python_type
    built = {name: _built(item, fields.get(name, ANY)) for name, item in value.items()}
    if not (isinstance(record, type) and dataclasses.is_dataclass(record)):
        return built
    given = {
        part.name: built.get(part.name)
        for part in dataclasses.fields(record)
        if part.init and (part.name in built or has_no_default(part))
    }
    return record(**given)


def _of_union(value: Any, options: tuple[Shape, ...]) -> Any:
    refusals = []
    for option in options:
        try:
            return _built(fitter(option)(value), option)
        except Misfit:
            continue
        except _REFUSALS as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]
    return value
