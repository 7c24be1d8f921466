"""Which backend and model id a name stands for, by the host's `models=` table."""

import os
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from slop_runtime.base.errors import InputError, ModelError
from slop_runtime.llm.backends import NAMES, Backend, resolve
from slop_runtime.llm.shapes import ModelHandle
from slop_runtime.schemas import conform
from slop_runtime.spec.backends import DEFAULT_PROVIDER, PROVIDERS
from slop_runtime.spec.model_calls import ALIASES, THINKING_LEVELS, THINKING_VALUES
from slop_runtime.spec.options import RunOptions

_ENTRY_TYPES: dict[str, type | tuple[type, ...]] = {
    "llm": object,
    "model": str,
    "description": str,
    "context": int,
    "thinking": (bool, str),
    "cache": bool,
    "temperature": (int, float),
    "max_tokens": int,
}
_DEFAULT_KEY = PROVIDERS[DEFAULT_PROVIDER].key_variable
_NO_BACKEND = (
    f"no model backend is set: choose {', '.join(PROVIDERS)} or echo (offline)"
    f" with --llm or llm=, pass a function as llm=, or set {_DEFAULT_KEY}"
)


class Route(NamedTuple):
    backend: Backend
    name: str | None
    """As the program or the host wrote it."""
    model: str | None
    temperature: float | None = None
    max_tokens: int | None = None
    thinking: bool | str | None = None
    cache: bool | None = None


def table_entry(options: RunOptions, name: str | None) -> dict[str, Any]:
    """The long form of the table's entry: empty if there is none."""
    given = (options.get("models") or {}).get(name or "")
    if given is None:
        return {}
    if isinstance(given, str) and given not in NAMES:
        return {"model": given}
    if not isinstance(given, Mapping):
        return {"llm": given}
    for key, value in given.items():
        if key not in _ENTRY_TYPES:
            known = ", ".join(_ENTRY_TYPES)
            raise InputError(
                f"model `{name}` has no setting `{key}` (settings: {known})"
            )
        if value is not None and not isinstance(value, _ENTRY_TYPES[key]):
            raise InputError(f"the `{key}` of model `{name}` is of the wrong type")
    if type(level := given.get("thinking")) is str and level not in THINKING_LEVELS:
        raise InputError(f"the `thinking` of model `{name}` must be {THINKING_VALUES}")
    return dict(given)


def plain_handle(name: str) -> ModelHandle:
    return {
        "name": name,
        "model_id": ALIASES.get(name, name),
        "description": None,
        "context": None,
        "thinking": None,
        "temperature": None,
        "max_tokens": None,
    }


def catalog(options: RunOptions) -> dict[str, Any]:
    """What a program may know of the host's models, as plain data."""
    handles = {}
    for name in options.get("models") or {}:
        entry = table_entry(options, name)
        backend = entry.pop("llm", None)
        entry.pop("cache", None)
        model = entry.pop("model", None) or _own_model(backend) or name
        handle = {**plain_handle(model), "name": name, **entry}
        handles[name] = conform(handle, ModelHandle)
    default = options.get("model") or _own_model(options.get("llm"))
    return {"handles": handles, "has_default": default is not None}


def _own_model(backend: Any) -> str | None:
    return backend.model if isinstance(backend, Backend) else None


_named_backend = cache(resolve)
"""Runs share it, so that what one has learnt from a refusal spares the next."""


def _backend_for(given: Any) -> Backend:
    return _named_backend(given) if isinstance(given, str) else resolve(given)


class Router:
    def __init__(self, options: RunOptions) -> None:
        self._options = options
        self._default: Backend | None = None
        self._routes: dict[str | None, Route] = {}

    def route(self, name: str | None) -> Route:
        # A backend's default model is a name like any other, so the table applies.
        name = name or self._options.get("model")
        if name is None:
            backend = self._default_backend()
            name = backend.model or backend.fallback_model
        if name not in self._routes:
            self._routes[name] = self._find(name)
        return self._routes[name]

    def _find(self, name: str | None) -> Route:
        entry = table_entry(self._options, name)
        model = entry.get("model")
        if entry.get("llm") is None:
            backend = self._default_backend()
        else:
            backend = _backend_for(entry["llm"])
            model = model or backend.model
        backend.prepare()
        return Route(
            backend,
            name,
            backend.model_id(model or name),
            entry.get("temperature"),
            entry.get("max_tokens"),
            entry.get("thinking"),
            entry.get("cache"),
        )

    def _default_backend(self) -> Backend:
        if self._default is None:
            given = self._options.get("llm")
            if given is None and not os.environ.get(_DEFAULT_KEY):
                raise ModelError(_NO_BACKEND)
            self._default = _backend_for(DEFAULT_PROVIDER if given is None else given)
        return self._default
