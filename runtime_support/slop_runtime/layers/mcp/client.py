"""The servers of an MCP config, as services. Each starts when it is first called."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from slop_runtime.base.errors import ServiceError
from slop_runtime.base.extras import require
from slop_runtime.base.requests import CURRENT_REQUEST
from slop_runtime.core import lookup
from slop_runtime.layers.mcp.config import Config, ServerConfig, Unusable, read_config
from slop_runtime.layers.mcp.tools import (
    SessionLost,
    dropped_blocks,
    result_schema,
    result_value,
    tool_arguments,
)
from slop_runtime.spec.services import spelled_as
from slop_runtime.values.json_text import jsonable

if TYPE_CHECKING:
    from slop_runtime.core.run import Run
    from slop_runtime.layers.mcp.connection import Connection

Descriptions = dict[str, dict[str, Any]]


class McpServers:
    """With a `run`, the servers stop when it ends. Without, the owner calls `close`."""

    def __init__(self, config: Config, run: Run | None = None) -> None:
        self._configs = read_config(config)
        self.names = frozenset(self._configs)
        self._run = run
        self._current: dict[str, Connection] = {}
        self._opened: list[Connection] = []

    async def call(self, server: str, tool: str, /, *args: Any, **kwargs: Any) -> Any:
        """A service's method, whose warnings go to the run that made the request."""
        request = CURRENT_REQUEST.get()
        assert request is not None and request.run is not None
        run = request.run
        form = run.declared.form_of(request) if run.declared else None
        return await self.call_tool(server, tool, args, kwargs, run.warn, form)

    async def call_tool(
        self,
        server: str,
        tool: str,
        args: Any,
        kwargs: dict[str, Any],
        warn: Callable[[str], None],
        form: str | None = None,
    ) -> Any:
        for warning in self._config_of(server).warnings:
            warn(warning)
        args, kwargs = jsonable([args, kwargs], sys.maxsize)
        try:
            return await self._call_once(server, tool, args, kwargs, warn, form)
        except SessionLost:  # It was not performed, so it may be sent again.
            return await self._call_once(server, tool, args, kwargs, warn, form)

    async def _call_once(
        self,
        server: str,
        tool: str,
        args: Any,
        kwargs: dict[str, Any],
        warn: Callable[[str], None],
        form: str | None = None,
    ) -> Any:
        label = f"{server}.{tool}"
        connection = await self._connect(server)
        if spelled_as(tool, connection.tools) is None:
            await connection.refresh_tools(label)  # A server may add tools as it runs.
        name = spelled_as(tool, connection.tools)
        if name is None:
            raise lookup.unknown("tool", label, connection.tools)
        found = connection.tools[name]
        arguments = tool_arguments(label, found, args, kwargs)
        result = await connection.call(label, name, arguments)
        if dropped := ", ".join(dict.fromkeys(dropped_blocks(result))):
            warn(
                f"{label} also gave content that its structured result lacks, which was left out: {dropped}"
            )
        return result_value(label, found, result, form)

    async def describe(self, server: str) -> Descriptions:
        """Each tool's schemas. The output's is that of the value which a program gets."""
        connection = await self._connect(server)
        return {
            name: {
                "description": tool.description,
                "input_schema": tool.input_schema,
                "output_schema": result_schema(tool),
            }
            for name, tool in connection.tools.items()
        }

    async def close(self) -> None:
        import asyncio

        opened, self._opened, self._current = self._opened, [], {}
        await asyncio.gather(*(connection.close() for connection in opened))

    def _config_of(self, server: str) -> ServerConfig:
        config = self._configs.get(server)
        if config is None:
            raise lookup.unknown("MCP server", server, self.names)
        if isinstance(config, Unusable):
            raise ServiceError(config.why)
        return config

    async def _connect(self, server: str) -> Connection:
        """A server that has died is started again."""
        import asyncio

        config = self._config_of(server)
        if not self._opened:
            # It takes over a second, which the caller's event loop should not lose.
            await asyncio.to_thread(require, "mcp", ServiceError)
        connection = self._current.get(server)
        if connection is None or connection.is_gone():
            from slop_runtime.layers.mcp.connection import Connection

            if self._run is not None and not self._opened:
                self._run.host.on_close.append(self.close)
            connection = self._current[server] = Connection(config)
            self._opened = [*(c for c in self._opened if not c.is_closed), connection]
        await connection.ready()
        return connection


def servers_for(config: Config | McpServers, run: Run | None = None) -> McpServers:
    """What `mcp_config=` stands for: a connection is shared, and a config is not."""
    return config if isinstance(config, McpServers) else McpServers(config, run)


def describe_servers(
    config: Config | McpServers, names: Iterable[str]
) -> dict[str, Descriptions]:
    """Start those of the named servers that the config has, and describe their tools.

    It blocks, also inside an event loop. A failure is an InputError or a ServiceError.
    """
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    servers = servers_for(config)
    wanted = sorted(servers.names.intersection(names))

    async def describe_all() -> dict[str, Descriptions]:
        asking = [asyncio.create_task(servers.describe(name)) for name in wanted]
        try:
            return dict(zip(wanted, await asyncio.gather(*asking)))
        finally:
            for task in asking:
                task.cancel()
            await servers.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, describe_all()).result()
