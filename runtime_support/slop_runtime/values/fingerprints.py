"""Hashable stand-ins for values, equal exactly when the values are."""

from decimal import Decimal
from typing import Any

from slop_runtime.values.decimals import as_float_if_equal
from slop_runtime.values.kinds import NATIVELY_EQUAL, Service
from slop_runtime.values.sizes import MAX_NESTING, nested_too_deeply


class Fingerprints:
    """Equal containers get one token, so hashing never goes deeper than one level."""

    def __init__(self) -> None:
        self._by_identity: dict[int, object] = {}
        self._by_content: dict[Any, object] = {}

    def of(self, value: Any, depth: int = 1) -> Any:
        """The value must stay alive and unchanged for as long as this object is used."""
        kind = type(value)
        if kind in NATIVELY_EQUAL:
            return value
        if kind is float:
            return value if value == value else object()
        if kind is Decimal:
            return as_float_if_equal(value)
        if kind is bool:
            return (bool, value)
        if kind is not list and kind is not dict and kind is not set:
            return (Service, value._name) if isinstance(value, Service) else value
        if token := self._by_identity.get(id(value)):
            return token
        if depth > MAX_NESTING:
            raise nested_too_deeply()
        parts = []
        for item in value.values() if kind is dict else value:
            parts.append(item if type(item) is str else self.of(item, depth + 1))
        content: Any
        if kind is list:
            content = tuple(parts)
        else:
            content = frozenset(zip(value, parts) if kind is dict else parts)
        token = self._by_content.setdefault((kind, content), object())
        self._by_identity[id(value)] = token
        return token
