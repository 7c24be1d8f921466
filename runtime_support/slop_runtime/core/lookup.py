"""Finds the host's function for a request. Only public methods are reachable."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import ModuleType
from typing import Any

from slop_runtime.base.errors import ServiceError
from slop_runtime.base.requests import Request
from slop_runtime.spec.options import RunOptions

Handler = Callable[..., Any]
UNDO_PREFIX = "undo:"
_OPTION_FOR_KIND = {"function": "globals", "tool": "tools", "deliver": "deliverers"}
_HOW_TO_SUPPLY = {"service": "; supply it with --services, --mcp-config or services="}


def unknown(what: str, name: str, known: Iterable[str]) -> ServiceError:
    names = ", ".join(sorted(known))
    hint = "" if names else _HOW_TO_SUPPLY.get(what, "")
    return ServiceError(
        f"there is no {what} `{name}` (available: {names or 'none'}){hint}"
    )


def _method(service: Any, name: str) -> Handler | None:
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
    return {name: found for name in names if (found := _method(service, name))}


def service_method(services: Mapping[str, Any], name: str) -> Handler:
    service, _, method = name.partition(".")
    if service not in services:
        raise unknown("service", service, services)
    found = _method(services[service], method)
    if found is None:
        raise unknown("method", name, public_methods(services[service]))
    return found


def find_undo(options: RunOptions, name: str) -> Handler | None:
    """What undoes `web.book`: that entry of `undo`, or else the method `web.undo_book`."""
    if registered := (options.get("undo") or {}).get(name):
        return registered
    service, _, method = name.partition(".")
    owner = (options.get("services") or {}).get(service)
    return _method(owner, f"undo_{method}") if method else None


def handler(options: RunOptions, request: Request) -> Handler:
    """The function among the options that answers a request."""
    kind, name = request.kind, request.name
    if kind == "service":
        return service_method(options.get("services") or {}, name)
    if kind != "undo":
        functions: Any = options.get(_OPTION_FOR_KIND[kind])
        return named_function(functions, kind, name)
    name = name.removeprefix(UNDO_PREFIX)
    if found := find_undo(options, name):
        return found
    raise unknown("undo handler for", name, options.get("undo") or ())


def named_function(
    functions: Mapping[str, Any] | None, what: str, name: str
) -> Handler:
    known = {key: value for key, value in (functions or {}).items() if callable(value)}
    if name not in known:
        raise unknown(what, name, known)
    handler: Handler = known[name]
    return handler
