"""The `output: {...}` of a stake."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, TypeVar, cast

from slop_runtime.flow.payloads import fields_of
from slop_runtime.llm.replies.pieces import TwoReadings
from slop_runtime.schemas.checker import checker_for
from slop_runtime.schemas.fitting import is_of_type

_CHECKED = ("string", "number", "boolean")
Record = TypeVar("Record")


def fields(reply: str, contract: type[Record]) -> Record:
    """The JSON in a reply that has met this contract."""
    return cast(Record, fields_of(reply, contract.__annotations__))


class Contract:
    """`record` is a TypedDict. `unchecked` has the author's words for its `Any` fields."""

    def __init__(self, record: Any, unchecked: Mapping[str, str]) -> None:
        self._types = {
            name: field.get("type") or unchecked.get(name, "any")
            for name, field in checker_for(record)
            .json_schema()
            .get("properties", {})
            .items()
        }

    def breach(self, reply: str) -> str | None:
        """How a reply breaks the contract, if it does."""
        try:
            fields = fields_of(reply, self._types)
        except TwoReadings as doubt:
            return doubt.message
        problems = []
        for name, word in self._types.items():
            if name not in fields:
                problems.append(f"`{name}` is missing")
            elif word in _CHECKED and not is_of_type(fields[name], word):
                problems.append(f"`{name}` is not a {word}")
        return ", ".join(problems) or None

    def json_schema(self) -> dict[str, Any]:
        properties = {
            name: {"type" if word in _CHECKED else "description": word}
            for name, word in self._types.items()
        }
        return {"type": "object", "properties": properties, "required": [*properties]}

    def __str__(self) -> str:
        fields = (f"{json.dumps(name)}: <{word}>" for name, word in self._types.items())
        return "{" + ", ".join(fields) + "}"
