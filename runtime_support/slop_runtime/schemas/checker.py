"""A schema made ready for use: its JSON Schema, and the check of a value against it."""

from __future__ import annotations

import json
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from slop_runtime.base.errors import LimitExceeded, ScriptError
from slop_runtime.schemas.constraint import DECIMAL_PATTERN
from slop_runtime.values.sizes import measure

# Every model call imports this, so the rest loads only for a call that has a schema.
if TYPE_CHECKING:
    from slop_runtime.schemas.fitting import Fit
    from slop_runtime.schemas.intake import Intake
    from slop_runtime.schemas.shapes import Shape

MAX_SIZE = 1 << 20


class Checker:
    def __init__(self, shape: Shape) -> None:
        from slop_runtime.schemas.translate import node_of

        self.shape = shape
        self._document = json.dumps(node_of(shape))

    @cached_property
    def _fit(self) -> Fit:
        from slop_runtime.schemas.fitting import conformer

        return conformer(self.shape)

    @cached_property
    def intake(self) -> Intake:
        """For a value of the host's, which is not plain yet."""
        from slop_runtime.schemas.intake import Intake

        return Intake(self.shape)

    @cached_property
    def holds_decimals(self) -> bool:
        return json.dumps(DECIMAL_PATTERN) in self._document

    @property
    def needs_library(self) -> bool:
        """Whether `conform` imports `other_keywords`, which takes a while."""
        from slop_runtime.schemas.fitting import json_fitter

        return json_fitter(self._document)[1]

    def json_schema(self) -> dict[str, Any]:
        """A fresh copy, which the receiver may change."""
        schema: dict[str, Any] = json.loads(self._document)
        return schema

    def conform(self, value: Any) -> Any:
        return self._fit(value)


def _read(schema: Any) -> Checker:
    from slop_runtime.schemas.reading import shape_of

    return Checker(shape_of(schema))


_of_class = lru_cache(maxsize=512)(_read)


@lru_cache(maxsize=512)
def _of_document(document: str) -> Checker:
    from slop_runtime.schemas.shapes import JsonShape

    return Checker(JsonShape(document=document))


def json_checker(node: dict[str, Any]) -> Checker:
    """The checker for what is JSON Schema already."""
    return _of_document(json.dumps(node))


def checker_for(schema: Any) -> Checker:
    if isinstance(schema, type):
        return _of_class(schema)
    if isinstance(schema, Checker):
        return schema
    if type(schema) in (dict, list):
        try:
            measure(schema, MAX_SIZE)
        except (LimitExceeded, ScriptError):
            raise ScriptError(
                "bad schema: it contains itself or is too large"
            ) from None
    return _read(schema)
