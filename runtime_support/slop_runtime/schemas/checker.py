"""Checks values against one schema, and gives their numbers the declared type."""

import json
from functools import cached_property, lru_cache
from typing import Any

from slop_runtime.base.errors import LimitExceeded, ScriptError
from slop_runtime.schemas.translate import FLOAT_MARK, Node, map_nodes, translate
from slop_runtime.values.sets import in_order
from slop_runtime.values.sizes import measure

MAX_SIZE = 1 << 20

_CLASSES = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
    "array": (list,),
    "object": (dict,),
}
_SETTLED_BY_COERCION = frozenset(
    "type properties required items enum anyOf description title default".split()
) | {FLOAT_MARK}


class Checker:
    def __init__(self, node: Node) -> None:
        self._node = node

    @cached_property
    def _public(self) -> str:
        def unmarked(node: Node) -> Node:
            return {key: part for key, part in node.items() if key != FLOAT_MARK}

        return json.dumps(map_nodes(self._node, unmarked))

    @cached_property
    def _validator(self) -> Any:
        from slop_runtime.schemas.validation import validator_for

        return validator_for(self._node)

    def json_schema(self) -> Node:
        """A fresh copy, which the receiver may change."""
        schema: Node = json.loads(self._public)
        return schema

    def fits_for_sure(self, value: Any) -> bool:
        """Whether `conform` can accept the value without the validator."""
        coercion = _Coercion()
        coercion.of(value, self._node)
        return coercion.is_sure

    def conform(self, value: Any) -> Any:
        coercion = _Coercion()
        value = coercion.of(value, self._node)
        if not coercion.is_sure:
            from slop_runtime.schemas.validation import problem_with

            if problem := problem_with(value, self._validator):
                raise ScriptError(problem)
        return value


class _Coercion:
    """One walk over a value. It has to look at each type anyway, so it notes misfits.

    That spares most replies the validator, which is slow to import and to run.
    """

    misfits = 0
    unread_keywords = False

    @property
    def is_sure(self) -> bool:
        return not (self.misfits or self.unread_keywords)

    def of(self, value: Any, node: Any) -> Any:
        if type(node) is not dict:
            self.unread_keywords = True
            return value
        if not _SETTLED_BY_COERCION.issuperset(node):
            self.unread_keywords = True
        if "anyOf" in node:
            value = self._of_union(value, node["anyOf"])
        kind, wanted = type(value), node.get("type")
        if kind is set and wanted == "array":
            kind, value = list, in_order(value)
        if kind is dict:
            value = self._of_map(value, node)
        elif kind is list and "items" in node:
            value = [self.of(item, node["items"]) for item in value]
        elif kind is float and wanted == "integer" and value.is_integer():
            value = int(value)
        elif kind is int and FLOAT_MARK in node:
            value = _as_float(value)
        if type(wanted) is list:
            self.unread_keywords = True
        elif wanted and type(value) not in _CLASSES[wanted]:
            self.misfits += 1
        if "enum" in node:
            value = self._member(value, node["enum"])
        return value

    def _of_map(self, value: dict[str, Any], node: Node) -> dict[str, Any]:
        fields, required = node.get("properties", {}), node.get("required", ())
        others = node.get("additionalProperties")
        result = {}
        for name, item in value.items():
            field = fields.get(name, others)
            if field is None:
                result[name] = item
                continue
            may_be_absent = name in fields and name not in required
            # A strict provider writes null for a field that it would leave out.
            if item is not None or not may_be_absent or _takes_null(field):
                result[name] = self.of(item, field)
        for name in required:
            self.misfits += name not in value
        return result

    def _of_union(self, value: Any, options: list[Any]) -> Any:
        for option in options:
            trial = _Coercion()
            result = trial.of(value, option)
            if not trial.misfits:
                self.unread_keywords |= trial.unread_keywords
                return result
        self.misfits += 1
        return value

    def _member(self, value: Any, members: list[Any]) -> Any:
        if type(value) in (list, dict):
            self.unread_keywords = True
            return value
        for member in members:
            if member == value and (type(member) is bool) == (type(value) is bool):
                return member
        self.misfits += 1
        return value


def _takes_null(node: Any) -> bool:
    trial = _Coercion()
    trial.of(None, node)
    return not trial.misfits


def _as_float(whole: int) -> float:
    try:
        return float(whole)
    except OverflowError:
        raise ScriptError("a number is too large for a float") from None


@lru_cache(maxsize=512)
def _of_class(schema: type) -> Checker:
    return Checker(translate(schema))


@lru_cache(maxsize=512)
def _of_text(text: str) -> Checker:
    return Checker(json.loads(text))


def json_checker(node: Node) -> Checker:
    """The checker for what is JSON Schema already."""
    return _of_text(json.dumps(node))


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
    return json_checker(translate(schema))
