"""Builds the Python object for a value that fits a dataclass, Pydantic model or the like."""

import dataclasses
import enum
from collections.abc import Mapping, Sequence
from datetime import date
from types import UnionType
from typing import Annotated, Any, NotRequired, Required, Union, get_args, get_origin
from uuid import UUID

from slop_runtime.base.errors import ScriptError
from slop_runtime.schemas import conform
from slop_runtime.schemas.translate import field_types


def instantiate(value: Any, schema: Any) -> Any:
    """The class's own checks may still refuse the value: that is a ScriptError too."""
    try:
        return _built(value, schema)
    except (ValueError, TypeError, AssertionError) as failure:
        raise ScriptError(_reason(failure)) from failure


def _reason(failure: Exception) -> str:
    if not hasattr(failure, "errors"):
        return str(failure)
    return "; ".join(
        f"`{'.'.join(map(str, error['loc'])) or 'the value'}`: {error['msg']}"
        for error in failure.errors()
    )


def _built(value: Any, schema: Any) -> Any:
    if value is None:
        return None
    if get_origin(schema) is not None:
        return _of_generic(value, get_origin(schema), get_args(schema))
    if not isinstance(schema, type):
        return value
    if hasattr(schema, "model_validate_json"):
        from slop_runtime.values.json_text import dumps

        # As JSON, so that a strict model takes strings for its dates and enums.
        return schema.model_validate_json(dumps(value))
    if dataclasses.is_dataclass(schema):
        return _of_dataclass(value, schema)
    if hasattr(schema, "__required_keys__"):
        types = field_types(schema)
        return {name: _built(item, types.get(name)) for name, item in value.items()}
    if issubclass(schema, (enum.Enum, UUID)):
        return schema(value)
    return schema.fromisoformat(value) if issubclass(schema, date) else value


def _of_dataclass(value: dict[str, Any], schema: Any) -> Any:
    types = field_types(schema)
    given = {
        field.name: _built(value.get(field.name), types[field.name])
        for field in dataclasses.fields(schema)
        if field.init
        and (
            field.name in value
            or field.default is field.default_factory is dataclasses.MISSING
        )
    }
    return schema(**given)


def _of_generic(value: Any, origin: Any, arguments: tuple[Any, ...]) -> Any:
    if not arguments:
        return value
    if origin in (Annotated, Required, NotRequired):
        return _built(value, arguments[0])
    if origin in (Union, UnionType):
        return next((_built(value, o) for o in arguments if _fits(value, o)), value)
    if origin in (dict, Mapping):
        return {name: _built(item, arguments[1]) for name, item in value.items()}
    if origin is tuple and arguments[1:] != (...,):
        return tuple(map(_built, value, arguments))
    if origin in (list, Sequence, set, frozenset, tuple):
        items = [_built(item, arguments[0]) for item in value]
        return items if origin is Sequence else origin(items)
    return value


def _fits(value: Any, schema: Any) -> bool:
    try:
        conform(value, schema)
    except ScriptError:
        return False
    return True
