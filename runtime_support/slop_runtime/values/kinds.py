"""The few values that are not plain data."""

from typing import Any

from slop_runtime.errors import RunError

UNSET: Any = object()
"""Marks a variable or an argument that has been given no value."""


class Service:
    """A host service that the program holds as a value. `service[name]` is a method."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getitem__(self, method: str) -> Any:
        raise NotImplementedError


class ErrorValue:
    """What `catch error:` binds."""

    def __init__(self, error: RunError) -> None:
        self.error = error

    def __bool__(self) -> bool:
        return False
