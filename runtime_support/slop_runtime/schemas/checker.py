"""Checks values against one schema, and gives their numbers the declared type."""

import json
from functools import cached_property, lru_cache
from typing import Any

from slop_runtime.errors import ScriptError
from slop_runtime.schemas.translate import FLOAT_MARK, Node, map_nodes, translate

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

    def conform(self, value: Any) -> Any:
        coercion = _Coercion()
        value = coercion.of(value, self._node)
        if coercion.doubts:
            from slop_runtime.schemas.validation import problem_with

            if problem := problem_with(value, self._validator):
                raise ScriptError(problem)
        return value


class _Coercion:
    """One walk over a value. Where it meets nothing doubtful, the value fits.

    That spares most replies the validator, which is slow to import and to run.
    """

    doubts = 0

    def of(self, value: Any, node: Any) -> Any:
        if type(node) is not dict:
            self.doubts += 1
            return value
        if not _SETTLED_BY_COERCION.issuperset(node):
            self.doubts += 1
        if "anyOf" in node:
            value = self._of_union(value, node["anyOf"])
        kind, wanted = type(value), node.get("type")
        if kind is dict:
            value = self._of_map(value, node)
        elif kind is list and "items" in node:
            value = [self.of(item, node["items"]) for item in value]
        elif kind is float and wanted == "integer" and value.is_integer():
            value = int(value)
        elif kind is int and FLOAT_MARK in node:
            value = _as_float(value)
        if wanted and type(value) not in _CLASSES.get(str(wanted), ()):
            self.doubts += 1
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
            elif item is None and name in fields and name not in required:
                if _fits_for_sure(None, field):
                    result[name] = None
            else:
                result[name] = self.of(item, field)
        for name in required:
            self.doubts += name not in value
        return result

    def _of_union(self, value: Any, options: list[Any]) -> Any:
        attempts = []
        for option in options:
            trial = _Coercion()
            result = trial.of(value, option)
            if not trial.doubts:
                return result
            attempts.append((trial.doubts, result))
        self.doubts += 1
        return min(attempts, key=lambda attempt: attempt[0])[1]

    def _member(self, value: Any, members: list[Any]) -> Any:
        if type(value) not in (list, dict):
            for member in members:
                if member == value and (type(member) is bool) == (type(value) is bool):
                    return member
        self.doubts += 1
        return value


def _fits_for_sure(value: Any, node: Any) -> bool:
    trial = _Coercion()
    trial.of(value, node)
    return not trial.doubts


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
    return json_checker(translate(schema))
