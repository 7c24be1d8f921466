"""The `output: {...}` of a stake."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, get_type_hints

from slop_runtime.flow.payloads import fields_of

_CHECKED = {"string": (str,), "number": (int, float), "boolean": (bool,)}
_WORDS: dict[Any, str] = {str: "string", int | float: "number", bool: "boolean"}


class Contract:
    """`record` is a TypedDict. `unchecked` has the author's words for its `Any` fields."""

    def __init__(self, record: Any, unchecked: Mapping[str, str]) -> None:
        self._types = {
            name: _WORDS.get(hint) or unchecked.get(name, "any")
            for name, hint in get_type_hints(record).items()
        }

    def breach(self, reply: str) -> str | None:
        """How a reply breaks the contract, if it does."""
        fields = fields_of(reply)
        problems = []
        for name, word in self._types.items():
            if name not in fields:
                problems.append(f"`{name}` is missing")
            elif word in _CHECKED and type(fields[name]) not in _CHECKED[word]:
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
