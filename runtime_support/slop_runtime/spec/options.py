"""What a host can pass to `run` and its siblings. docs/hosting.md explains each."""

from __future__ import annotations

from collections.abc import Callable, Mapping, MutableMapping, Sequence
from os import PathLike
from typing import Any, Protocol, TypedDict

from slop_runtime.base.limits import Limits
from slop_runtime.base.requests import Middleware
from slop_runtime.base.result import Event

FilePath = str | PathLike[str]


class CancelFlag(Protocol):
    """What the run needs of a `threading.Event`."""

    def is_set(self) -> bool: ...


class RunOptions(TypedDict, total=False):
    llm: Any
    model: str | None
    models: Mapping[str, Any] | None
    prices: Mapping[str, tuple[float, float]] | None
    repairs: int | None
    guards: Mapping[str, Any] | None
    services: Mapping[str, Any] | None
    globals: Mapping[str, Any] | None
    tools: Mapping[str, Callable[..., Any]] | None
    deliverers: Mapping[str, Callable[..., Any]] | None
    undo: Mapping[str, Callable[..., Any]] | None
    mcp_config: FilePath | Mapping[str, Any] | None
    middleware: Sequence[Middleware] | None
    limits: Limits | None
    concurrency: int | None
    cancel: CancelFlag | None
    store: MutableMapping[str, Any] | None
    flow: str | None
    on_event: Callable[[Event], object] | None
    keep_outputs: bool | None
    trace: FilePath | None
    otel: Any
    dry: bool
    journal: FilePath | None
    launch: Mapping[str, Any] | None


OPTION_NAMES = frozenset(RunOptions.__annotations__)
_MAPPINGS = frozenset({"services", "globals", "tools", "deliverers", "undo", "store"})


def check_options(options: RunOptions) -> None:
    """Refuse a mistake of the host's before the program starts."""
    for name, value in options.items():
        if name not in OPTION_NAMES:
            known = ", ".join(sorted(OPTION_NAMES))
            raise TypeError(f"unknown option {name} (options: {known})")
        if value is not None and (wanted := _unmet_need(name, value)):
            raise TypeError(f"{name} must be {wanted}; got {type(value).__name__}")
    cap = options.get("concurrency")
    if cap is not None and (type(cap) is not int or cap < 1):
        raise ValueError(f"concurrency must be a whole number above 0; got {cap!r}")


def _unmet_need(name: str, value: object) -> str | None:
    if name in _MAPPINGS:
        fits = type(value) is dict or isinstance(value, Mapping)
        return None if fits else "a mapping by name"
    if name == "limits" and not isinstance(value, Limits):
        return "a Limits"
    if name == "cancel" and not hasattr(value, "is_set"):
        return "a threading.Event"
    if name == "middleware":
        fits = isinstance(value, Sequence) and all(map(callable, value))
        return None if fits else "a list of functions"
    return None
