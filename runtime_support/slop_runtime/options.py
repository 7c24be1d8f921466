"""What a host can pass to `run` and its siblings. docs/hosting.md explains each."""

from __future__ import annotations

from collections.abc import Callable, Mapping, MutableMapping, Sequence
from os import PathLike
from typing import Any, TypedDict

from slop_runtime.limits import Limits
from slop_runtime.meter import CancelFlag
from slop_runtime.requests import Middleware
from slop_runtime.result import Event

FilePath = str | PathLike[str]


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


OPTION_NAMES = frozenset(RunOptions.__annotations__)
