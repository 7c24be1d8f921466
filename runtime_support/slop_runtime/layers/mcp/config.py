"""Reads the usual `mcpServers` file."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from slop_runtime.base.durations import parse_duration
from slop_runtime.base.errors import InputError, ScriptError
from slop_runtime.base.text_files import WrongEncoding, decode_text

Config = str | os.PathLike[str] | Mapping[str, Any]

CALL_SECONDS = 120.0
START_SECONDS = 60.0
_TRANSPORTS = {"stdio": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse"}
_VARIABLE = re.compile(r"\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}")
_SHORTEST_SECRET = 6


@dataclass(frozen=True, repr=False)
class ServerConfig:
    """Its texts are as written. `${VAR}` is filled in only if the server is used."""

    name: str
    transport: str
    target: str
    """The command or the URL."""
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    cwd: str | None = None
    timeout: float = CALL_SECONDS
    startup_timeout: float = START_SECONDS

    def expand(self, text: str) -> str:
        def value(found: re.Match[str]) -> str:
            name, default = found.groups()
            if default is not None:
                return os.environ.get(name) or default
            if name not in os.environ:
                raise InputError(f"the environment variable {name} is not set")
            return os.environ[name]

        return _VARIABLE.sub(value, text)

    def redact(self, message: str) -> str:
        """Put `${VAR}` back wherever a message repeats its value, which may be a key."""
        texts = (self.target, *self.args, *self.env.values(), *self.headers.values())
        for name, _ in _VARIABLE.findall("\n".join(texts)):
            if len(value := os.environ.get(name, "")) >= _SHORTEST_SECRET:
                message = message.replace(value, f"${{{name}}}")
        return message


def read_config(config: Config) -> dict[str, ServerConfig]:
    """The enabled servers of a file, or of a mapping with the same content."""
    given = isinstance(config, Mapping)
    where = "the MCP config" if given else f"the MCP config {config}"
    try:
        document = config if isinstance(config, Mapping) else _load(config)
        return {
            name: _server(name, entry)
            for name, entry in _entries(document).items()
            if not (isinstance(entry, Mapping) and entry.get("disabled") is True)
        }
    except ValueError as problem:
        raise InputError(f"{where}: {problem}") from None


def _load(path: str | os.PathLike[str]) -> Any:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return json.loads(decode_text(file.read()))
    except OSError as problem:
        raise ValueError(f"cannot read it ({problem.strerror})") from None
    except json.JSONDecodeError as problem:
        place = f"line {problem.lineno}, column {problem.colno}"
        raise ValueError(f"it is not valid JSON ({problem.msg}: {place})") from None
    except (WrongEncoding, RecursionError):
        raise ValueError("it is not JSON text") from None


def _entries(document: Any) -> Mapping[str, Any]:
    if isinstance(document, Mapping):
        if "mcpServers" in document or "servers" in document:
            entries = document.get("mcpServers", document.get("servers"))
            if isinstance(entries, Mapping):
                return entries
        elif all(isinstance(entry, Mapping) for entry in document.values()):
            return document
    raise ValueError('expected {"mcpServers": {"name": {"command": ...}}}')


def _server(name: str, entry: Any) -> ServerConfig:
    try:
        if not isinstance(entry, Mapping):
            raise ValueError('expected an object with a "command" or a "url"')
        transport = _transport(entry)
        key = "command" if transport == "stdio" else "url"
        if not entry.get(key):
            raise ValueError(
                'it needs a "command" or a "url"'
                if "type" not in entry
                else f'it needs a "{key}"'
            )
        args = entry.get("args") or []
        if not isinstance(args, (list, tuple)):
            raise ValueError('"args" must be a list')
        return ServerConfig(
            name,
            transport,
            _text(entry[key], key),
            [_text(arg, "args") for arg in args],
            _texts(entry, "env"),
            _texts(entry, "headers"),
            _text(entry["cwd"], "cwd") if entry.get("cwd") else None,
            _seconds(entry, "timeout", CALL_SECONDS),
            _seconds(entry, "startupTimeout", START_SECONDS),
        )
    except ValueError as problem:
        raise ValueError(f"server `{name}`: {problem}") from None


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


def _texts(entry: Mapping[str, Any], key: str) -> dict[str, str]:
    given = entry.get(key) or {}
    if not isinstance(given, Mapping):
        raise ValueError(f'"{key}" must be an object')
    return {name: _text(value, key) for name, value in given.items()}


def _seconds(entry: Mapping[str, Any], key: str, default: float) -> float:
    given = entry.get(key, default)
    try:
        seconds = parse_duration(given) if isinstance(given, str) else given
    except ScriptError:
        seconds = 0
    if type(seconds) not in (int, float) or not 0 < seconds < 1e9:
        raise ValueError(f'"{key}" must be seconds above 0, or a duration such as "5m"')
    return float(seconds)
