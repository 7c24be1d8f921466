"""Reads the MCP config files of Claude, VS Code and Cursor."""

import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from slop_runtime.base.durations import parse_duration
from slop_runtime.base.errors import InputError, ScriptError
from slop_runtime.base.extras import require
from slop_runtime.base.text_files import decode_text
from slop_runtime.layers.mcp import variables

Config = str | os.PathLike[str] | Mapping[str, Any]

CALL_SECONDS = 120.0
START_SECONDS = 60.0
_TRANSPORTS = {"stdio": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse"}


@dataclass(frozen=True, repr=False)
class ServerConfig:
    """Its texts are as written. `${VAR}` is filled in only if the server is used."""

    name: str
    transport: str
    target: str
    """The command or the URL."""
    args: list[str]
    env: dict[str, str | None]
    env_file: str | None
    headers: dict[str, str]
    cwd: str | None
    timeout: float
    startup_timeout: float
    workspace: Path
    warnings: list[str] = field(default_factory=list)

    def expand(self, text: str) -> str:
        return variables.expand(text, self.workspace)

    def file_variables(self) -> dict[str, str]:
        if self.env_file is None:
            return {}
        from dotenv import dotenv_values

        path = self.workspace / os.path.expanduser(self.expand(self.env_file))
        try:
            stream = io.StringIO(_read(path), newline=None)
        except ValueError as problem:
            raise InputError(f'its "envFile" {path}: {problem}') from None
        found = dotenv_values(stream=stream, interpolate=False)
        return {name: value for name, value in found.items() if value is not None}

    def environment(self, from_file: dict[str, str]) -> dict[str, str]:
        """`env` wins over the file, and its nulls take variables out."""
        own = {name: text and self.expand(text) for name, text in self.env.items()}
        merged = {**from_file, **own}
        return {name: value for name, value in merged.items() if value is not None}

    def redact(self, message: str, from_file: dict[str, str]) -> str:
        texts = (self.target, *self.args, *self.env.values(), *self.headers.values())
        return variables.redact(message, filter(None, texts), from_file)


@dataclass(frozen=True)
class Unusable:
    """An entry that may be meant for another client, so only a call to it fails."""

    why: str


def read_config(config: Config) -> dict[str, ServerConfig | Unusable]:
    """The enabled servers of a file, or of a mapping with the same content."""
    given = isinstance(config, Mapping)
    where = "the MCP config" if given else f"the MCP config {config}"
    try:
        if isinstance(config, Mapping):
            entries, workspace = _entries(config), Path.cwd()
        else:
            path = Path(os.path.expanduser(config))
            entries = _entries(_parse(_read(path)))
            workspace = variables.workspace_of(path)
    except ValueError as problem:
        raise InputError(f"{where}: {problem}") from None
    servers: dict[str, ServerConfig | Unusable] = {}
    for name, entry in entries.items():
        try:
            if not (isinstance(entry, Mapping) and entry.get("disabled") is True):
                servers[name] = _server(name, entry, workspace)
        except ValueError as problem:
            servers[name] = Unusable(f"{where}: server `{name}`: {problem}")
    return servers


def _read(path: Path) -> str:
    try:
        return decode_text(path.read_bytes())
    except OSError as problem:
        raise ValueError(f"cannot read it ({problem.strerror})") from None


def _parse(text: str) -> Any:
    try:
        try:
            return json.loads(text)  # Far faster, and Claude's own file can be large.
        except ValueError:
            return require("json5").loads(text)
    except ValueError as problem:
        place = str(problem).replace("<string>:", "line ").replace(" Unex", ": unex")
        raise ValueError(f"it is not valid JSON ({place})") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _entries(document: Any) -> Mapping[str, Any]:
    match document:
        case (
            {"mcpServers": entries}
            | {"servers": entries}
            | {"mcp": {"servers": entries}}
        ):
            if isinstance(entries, Mapping):
                return entries
        case Mapping() if all(isinstance(each, Mapping) for each in document.values()):
            return document
    raise ValueError('expected {"mcpServers": {"name": {"command": ...}}}')


def _server(name: str, entry: Any, workspace: Path) -> ServerConfig:
    if not isinstance(entry, Mapping):
        raise ValueError('expected an object with a "command" or a "url"')
    transport = _transport(entry)
    key = "command" if transport == "stdio" else "url"
    if not entry.get(key):
        wanted = f'a "{key}"' if "type" in entry else 'a "command" or a "url"'
        raise ValueError(f"it needs {wanted}")
    args = entry.get("args") or []
    if not isinstance(args, (list, tuple)):
        raise ValueError('"args" must be a list')
    headers = _texts(entry, "headers").items()
    return ServerConfig(
        name,
        transport,
        target=_text(entry[key], key),
        args=[_text(arg, "args") for arg in args],
        env=_texts(entry, "env"),
        env_file=_text(entry["envFile"], "envFile") if entry.get("envFile") else None,
        headers={header: text for header, text in headers if text is not None},
        cwd=_text(entry["cwd"], "cwd") if entry.get("cwd") else None,
        timeout=_seconds(entry, "timeout", CALL_SECONDS),
        startup_timeout=_seconds(entry, "startupTimeout", START_SECONDS),
        workspace=workspace,
        warnings=[f"the MCP server `{name}`: {doubt}" for doubt in _doubts(entry)],
    )


def _doubts(entry: Mapping[str, Any]) -> Iterator[str]:
    for key in ("timeout", "startupTimeout"):
        given: Any = entry.get(key)
        if type(given) in (int, float) and given >= 1000:
            yield (
                f'"{key}": {given} looks like milliseconds, but is read as seconds;'
                f' write "{given / 1000:g}s" or "{given}s" to say which'
            )
    if entry.get("sandboxEnabled"):
        yield '"sandboxEnabled" works only in VS Code, so it runs with no sandbox'


def _transport(entry: Mapping[str, Any]) -> str:
    given = entry.get("type") or entry.get("transport")
    if given is None:
        return "http" if "url" in entry and "command" not in entry else "stdio"
    transport = _TRANSPORTS.get(re.sub("[-_]", "", str(given).lower()))
    if transport is None:
        raise ValueError(f'"type" must be "stdio", "http" or "sse", not "{given}"')
    return transport


def _text(value: Any, key: str) -> str:
    if isinstance(value, (str, os.PathLike)):
        return str(value)
    if isinstance(value, (int, float)):
        return json.dumps(value)
    raise ValueError(f'"{key}" must hold text')


def _texts(entry: Mapping[str, Any], key: str) -> dict[str, str | None]:
    given = entry.get(key) or {}
    if not isinstance(given, Mapping):
        raise ValueError(f'"{key}" must be an object')
    return {name: None if v is None else _text(v, key) for name, v in given.items()}


def _seconds(entry: Mapping[str, Any], key: str, default: float) -> float:
    given = default if entry.get(key) is None else entry[key]
    try:
        seconds = parse_duration(given) if isinstance(given, str) else given
    except ScriptError:
        seconds = 0
    if type(seconds) not in (int, float) or not 0 < seconds < 1e9:
        raise ValueError(f'"{key}" must be seconds above 0, or a duration such as "5m"')
    return float(seconds)
