"""What a journal keeps of a host's options, and the options that it gives back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn, cast

from slop_runtime.base import parts
from slop_runtime.base.errors import JournalError
from slop_runtime.core.run import Run
from slop_runtime.layers.journal.encoding import (
    Record,
    decode,
    decode_limits,
    encode,
    encode_limits,
)
from slop_runtime.layers.journal.fingerprint import fingerprint_of
from slop_runtime.spec.options import RunOptions, Trait, chosen

_CALLED = {"tools": "tool", "deliverers": "deliverer", "undo": "undo handler for"}


def setup_of(run: Run) -> Record:
    """Values and names only: no object of the host's, and so no key."""
    options, llm = run.options, run.options.get("llm")
    values = {name: value for name, value in run.globals.items() if not callable(value)}
    tables = chosen(options, Trait.NAMES_RECORDED)
    return {
        **chosen(options, Trait.RECORDED),
        **{option: sorted(table or ()) for option, table in tables.items()},
        "fingerprint": fingerprint_of(run.source_map),
        "limits": encode_limits(run.limits),
        "llm": llm if isinstance(llm, str) else llm is not None,
        "globals": encode(values),
        "functions": sorted(run.globals.keys() - values.keys()),
        "services": sorted(run.host.service_names),
    }


def restored(setup: Record, given: RunOptions) -> RunOptions:
    """`given`, completed from the record. What the host left out fails only if called."""

    def completed(table: Any, names: list[str], what: str) -> dict[str, Any]:
        absent = {name: _absent(f"the {what} `{name}`") for name in names}
        return {**absent, **(table or {})}

    options: Any = dict(given)
    for option, value in chosen(given, Trait.RECORDED).items():
        options[option] = value or setup.get(option)
    for option, table in chosen(given, Trait.NAMES_RECORDED).items():
        options[option] = completed(table, setup[option], _CALLED.get(option, option))
    functions = completed(given.get("globals"), setup["functions"], "function")
    servers = _server_names(given)
    services = {n: _AbsentService(n) for n in setup["services"] if n not in servers}
    llm = _absent("a model of its host's") if setup["llm"] is True else setup["llm"]
    return {
        **cast(RunOptions, options),
        "flow": setup["flow"],
        "limits": given.get("limits") or decode_limits(setup["limits"]),
        "llm": (llm or None) if given.get("llm") is None else given["llm"],
        "globals": {**functions, **decode(setup["globals"])},
        "services": {**services, **(given.get("services") or {})},
        "store": None,
    }


def _server_names(given: RunOptions) -> frozenset[str]:
    if not (config := given.get("mcp_config")):
        return frozenset()
    return parts.servers_for(config).names


def _absent(what: str) -> Callable[..., NoReturn]:
    # No `catch` takes a JournalError, so a forgotten option never becomes history.
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise JournalError(
            f"the run was started with {what}: supply that again, and resume"
        )

    return refuse


class _AbsentService:
    def __init__(self, name: str) -> None:
        self._name = name

    def _describe_tools(self) -> NoReturn:
        self.any_method()

    def __getattr__(self, method: str) -> Callable[..., NoReturn]:
        return _absent(f"the service `{self._name}`")
