"""Which methods of a host's service a program can reach, for a run and the checker."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from types import ModuleType
from typing import Any, TypeVar

Handler = Callable[..., Any]
F = TypeVar("F", bound=Handler)


def host_name(method: str | None = None, /, **arguments: str) -> Callable[[F], F]:
    """For a method of a declared service, the names that Python cannot spell.

    As in `@host_name("list-all", from_="from")`.
    """

    def mark(function: F) -> F:
        vars(function)["host_names"] = (method or function.__name__, arguments)
        return function

    return mark


def host_names(function: Handler) -> tuple[str, dict[str, str]]:
    return getattr(function, "host_names", (function.__name__, {}))


def public_method(service: Any, name: str) -> Handler | None:
    if name.startswith("_"):
        return None
    if type(service) is dict or isinstance(service, Mapping):
        entry = service.get(name)
        return entry if callable(entry) else None
    if isinstance(getattr(type(service), name, None), (property, cached_property)):
        return None  # Reading one would run it.
    found = getattr(service, name, None)
    if isinstance(service, ModuleType) and not _is_exported(service, name, found):
        return None
    return found if callable(found) and not isinstance(found, type) else None


def _is_exported(module: ModuleType, name: str, value: Any) -> bool:
    """A module offers its own functions, not those that it imported."""
    if hasattr(module, "__all__"):
        return name in module.__all__
    return getattr(value, "__module__", None) == module.__name__


def public_methods(service: Any) -> dict[str, Handler]:
    names = service if isinstance(service, Mapping) else dir(service)
    return {name: found for name in names if (found := public_method(service, name))}


def spelled_as(name: str, known: Collection[str]) -> str | None:
    """The known name that `name` means: itself, else one with `-` or `.` for its `_`."""
    if name in known:
        return name
    plain = str.maketrans("-.", "__")
    alike = [
        other for other in known if other.translate(plain) == name.translate(plain)
    ]
    return alike[0] if len(alike) == 1 else None
