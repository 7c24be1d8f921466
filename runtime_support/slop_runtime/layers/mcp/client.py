"""The servers of an MCP config, as services. Each starts when it is first called."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from slop_runtime.base.errors import ServiceError
from slop_runtime.base.extras import require
from slop_runtime.core import lookup
from slop_runtime.layers.mcp.config import Config, read_config
from slop_runtime.layers.mcp.tools import (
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
        label = f"{server}.{tool}"
        args, kwargs = jsonable([args, kwargs], sys.maxsize)
        connection = await self._connect(server)
        if spelled_as(tool, connection.tools) is None:
            await connection.refresh_tools(label)  # A server may add tools as it runs.
        name = spelled_as(tool, connection.tools)
        if name is None:
            raise lookup.unknown("tool", label, connection.tools)
        found = connection.tools[name]
        arguments = tool_arguments(label, found, args, kwargs)
        return result_value(label, found, await connection.call(label, name, arguments))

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

    async def _connect(self, server: str) -> Connection:
        """A server that died is started again by the call after the one that failed."""
        import asyncio

        if server not in self._configs:
            raise lookup.unknown("MCP server", server, self.names)
        if not self._opened:
            # It takes over a second, which the caller's event loop should not lose.
            await asyncio.to_thread(require, "mcp", ServiceError)
        connection = self._current.get(server)
        if connection is None or connection.broken:
            from slop_runtime.layers.mcp.connection import Connection

            if self._run is not None and not self._opened:
                self._run.host.on_close.append(self.close)
            connection = self._current[server] = Connection(self._configs[server])
            self._opened.append(connection)
        await connection.ready()
        return connection


def describe_servers(config: Config, names: Iterable[str]) -> dict[str, Descriptions]:
    """Start those of the named servers that the config has, and describe their tools.

    It blocks, also inside an event loop. A failure is an InputError or a ServiceError.
    """
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    servers = McpServers(config)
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
