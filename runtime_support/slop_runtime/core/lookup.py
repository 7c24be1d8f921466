"""Finds the host's function for a request."""

from collections.abc import Iterable, Mapping
from typing import Any

from slop_runtime.base.errors import ServiceError
from slop_runtime.base.requests import Request
from slop_runtime.spec.options import RunOptions
from slop_runtime.spec.services import Handler, public_method, public_methods

UNDO_PREFIX = "undo:"
_OPTION_FOR_KIND = {"function": "globals", "tool": "tools", "deliver": "deliverers"}
_HOW_TO_SUPPLY = {"service": "; supply it with --services, --mcp-config or services="}


def unknown(what: str, name: str, known: Iterable[str]) -> ServiceError:
    names = ", ".join(sorted(known))
    hint = "" if names else _HOW_TO_SUPPLY.get(what, "")
    return ServiceError(
        f"there is no {what} `{name}` (available: {names or 'none'}){hint}"
    )


def service_method(services: Mapping[str, Any], name: str) -> Handler:
    service, _, method = name.partition(".")
    if service not in services:
        raise unknown("service", service, services)
    found = public_method(services[service], method)
    if found is None:
        raise unknown("method", name, public_methods(services[service]))
    return found


def find_undo(options: RunOptions, name: str) -> Handler | None:
    """What undoes `web.book`: that entry of `undo`, or else the method `web.undo_book`."""
    if registered := (options.get("undo") or {}).get(name):
        return registered
    service, _, method = name.partition(".")
    owner = (options.get("services") or {}).get(service)
    return public_method(owner, f"undo_{method}") if method else None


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
