"""What a journal keeps of a host's options, and the options that it gives back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NoReturn

from slop_runtime.base.errors import JournalError
from slop_runtime.base.limits import Limits
from slop_runtime.core.run import Run
from slop_runtime.layers.journal.encoding import Record, decode, encode
from slop_runtime.spec.options import RunOptions


def setup_of(run: Run) -> Record:
    """Values and names only: no object of the host's, and so no key."""
    options, llm = run.options, run.options.get("llm")
    values = {name: value for name, value in run.globals.items() if not callable(value)}
    return {
        "flow": options.get("flow"),
        "limits": encode(asdict(run.limits)),
        "concurrency": options.get("concurrency"),
        "llm": llm if isinstance(llm, str) else llm is not None,
        "model": options.get("model"),
        "globals": encode(values),
        "functions": sorted(run.globals.keys() - values.keys()),
        "services": sorted(run.host.service_names),
        "tools": sorted(options.get("tools") or ()),
        "deliverers": sorted(options.get("deliverers") or ()),
        "undo": sorted(options.get("undo") or ()),
    }


def limits_of(setup: Record) -> Limits:
    return Limits(**decode(setup["limits"]))


def restored(setup: Record, given: RunOptions) -> RunOptions:
    """`given`, completed from the record. What the host left out fails only if called."""

    def completed(option: Any, names: list[str], what: str) -> dict[str, Any]:
        absent = {name: _absent(f"the {what} `{name}`") for name in names}
        return {**absent, **(option or {})}

    functions = completed(given.get("globals"), setup["functions"], "function")
    servers = _server_names(given)
    services = {n: _AbsentService(n) for n in setup["services"] if n not in servers}
    llm = _absent("a model of its host's") if setup["llm"] is True else setup["llm"]
    return {
        **given,
        "flow": setup["flow"],
        "limits": given.get("limits") or limits_of(setup),
        "concurrency": given.get("concurrency") or setup["concurrency"],
        "llm": (llm or None) if given.get("llm") is None else given["llm"],
        "model": given.get("model") or setup["model"],
        "globals": {**functions, **decode(setup["globals"])},
        "services": {**services, **(given.get("services") or {})},
        "tools": completed(given.get("tools"), setup["tools"], "tool"),
        "deliverers": completed(
            given.get("deliverers"), setup["deliverers"], "deliverer"
        ),
        "undo": completed(given.get("undo"), setup["undo"], "undo handler for"),
        "store": None,
        "journal": None,
    }


def _server_names(given: RunOptions) -> frozenset[str]:
    if not (config := given.get("mcp_config")):
        return frozenset()
    from slop_runtime.layers.mcp.client import McpServers

    return McpServers(config).names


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

    def __getattr__(self, method: str) -> Callable[..., NoReturn]:
        return _absent(f"the service `{self._name}`")
