"""One connection to one MCP server. Importing this loads the SDK, which is slow."""

from __future__ import annotations

import asyncio
import logging
import os
import tempfile
from collections.abc import Awaitable
from contextlib import AsyncExitStack, nullcontext
from typing import IO, Any, TypeVar

import anyio
import httpx2
from anyio.streams.memory import MemoryObjectReceiveStream
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types import CallToolResult, Tool

from slop_runtime.base.errors import ServiceError
from slop_runtime.layers.mcp.config import ServerConfig
from slop_runtime.layers.mcp.tools import SessionLost

T = TypeVar("T")

MAX_PAGES = 1000
LAST_WORDS = 600
"""How much of a failed server's standard error goes into the message, in bytes."""

# With no handler at all, the SDK's warnings would print with Python tracebacks.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Connection:
    """A task of its own holds the server open, as the SDK's contexts must end in the
    task that began them, and calls come from many."""

    def __init__(self, config: ServerConfig) -> None:
        self.config = config
        self.tools: dict[str, Tool] = {}
        self._broken = False
        self._incoming: Any = None
        self._client: Client | None = None
        self._failure: Exception | None = None
        self._stderr: IO[bytes] | None = None
        self._last_words = ""
        self._from_file: dict[str, str] = {}
        self._http_status: int | None = None
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._holder = asyncio.create_task(self._hold())

    @property
    def is_closed(self) -> bool:
        return self._holder.done()

    def is_gone(self) -> bool:
        """Also true of a server that ended between two calls, so that neither fails."""
        if self._incoming and not self._incoming.statistics().open_send_streams:
            self._broken = True
            self._scope.cancel()
        return self._broken or self.is_closed

    async def ready(self) -> None:
        """Wait until the server has started and listed its tools."""
        seconds = self.config.startup_timeout
        try:
            await asyncio.wait_for(self._settled.wait(), seconds)
        except TimeoutError as cause:
            raise self._lost(f"did not start within {seconds:g} seconds") from cause
        if self._client is None:
            verb = "start" if self.config.transport == "stdio" else "be reached"
            reason = self._explain(self._failure) if self._failure else "it was closed"
            raise self._lost(f"could not {verb}: {reason}") from self._failure

    async def call(self, label: str, tool: str, arguments: Any) -> CallToolResult:
        assert self._client is not None
        return await self._ask(label, self._client.call_tool(tool, arguments))

    async def refresh_tools(self, label: str) -> None:
        assert self._client is not None
        self.tools = await self._ask(label, _list_tools(self._client))

    async def close(self) -> None:
        # Not the task's own cancel, which would cut short the SDK's wait for the child.
        self._scope.cancel()
        await asyncio.shield(self._holder)

    async def _ask(self, label: str, question: Awaitable[T]) -> T:
        seconds = self.config.timeout
        try:
            with anyio.fail_after(seconds):
                return await question
        except TimeoutError as cause:
            raise ServiceError(
                f"{label} timed out after {seconds:g} seconds; to wait longer, set"
                f' "timeout" for `{self.config.name}` in the MCP config'
            ) from cause
        except Exception as cause:
            if isinstance(cause, SessionNotFoundError):
                lost = self._lost(f"no longer knew this session during {label}")
                raise SessionLost(lost.message) from cause
            if isinstance(cause, ConnectionClosedError) or self.is_closed:
                raise self._lost(f"closed the connection during {label}") from cause
            raise ServiceError(f"{label} failed: {self._explain(cause)}") from cause

    async def _hold(self) -> None:
        try:
            with self._scope:
                async with AsyncExitStack() as stack:
                    transport = await self._transport(stack)
                    streams = await stack.enter_async_context(transport)
                    client = Client(
                        nullcontext(streams),
                        cache=None,
                        validate_tool_results=False,
                    )
                    await stack.enter_async_context(client)
                    self.tools = await _list_tools(client)
                    self._client = client
                    if isinstance(streams[0], MemoryObjectReceiveStream):
                        self._incoming = streams[0]
                    self._settled.set()
                    await anyio.sleep_forever()
        except Exception as failure:
            while isinstance(failure, ExceptionGroup):
                failure = failure.exceptions[0]
            self._failure = failure
        finally:
            self._settled.set()

    async def _transport(self, stack: AsyncExitStack) -> Any:
        config, expand = self.config, self.config.expand
        target = expand(config.target)
        if config.transport == "stdio":
            self._from_file = config.file_variables()
            errors: Any = stack.enter_context(
                tempfile.TemporaryFile("a+b", buffering=0)
            )
            self._stderr = errors
            stack.callback(self._read_last_words)
            parameters = StdioServerParameters(
                command=os.path.expanduser(target),
                args=[expand(arg) for arg in config.args],
                env=config.environment(self._from_file),
                cwd=config.cwd and os.path.expanduser(expand(config.cwd)),
            )
            return stdio_client(parameters, errors)
        headers = {name: expand(value) for name, value in config.headers.items()}
        if config.transport == "sse":
            return sse_client(target, headers)
        http = await asyncio.to_thread(  # It reads the certificate store.
            httpx2.AsyncClient,
            headers=headers,
            timeout=None,
            event_hooks={"response": [self._note_status]},
        )
        await stack.enter_async_context(http)
        return streamable_http_client(
            target,
            http_client=http,
            max_sse_event_size=None,
            keep_open_on_network_error=True,
        )

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._http_status = response.status_code if response.is_error else None

    def _explain(self, failure: BaseException) -> str:
        if isinstance(failure, OSError) and failure.filename:
            words = f"{failure.strerror}: {failure.filename}"
        elif isinstance(failure, ConnectionClosedError):
            words = str(failure.__cause__ or "") or "it closed the connection"
        else:
            words = str(failure) or "it gave no reason"
        status = f" (HTTP {self._http_status})" if self._http_status else ""
        return self.config.redact(words + status, self._from_file)

    def _read_last_words(self) -> None:
        if self._stderr is not None and not self._stderr.closed:
            self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - LAST_WORDS))
            self._last_words = self._stderr.read().decode(errors="replace").strip()

    def _lost(self, what: str) -> ServiceError:
        self._broken = True
        self._scope.cancel()
        self._read_last_words()
        message = f"the MCP server `{self.config.name}` {what}"
        if self._last_words:
            last_lines = " | ".join(self._last_words.splitlines()[-3:])
            message += "; it last wrote: " + self.config.redact(
                last_lines, self._from_file
            )
        return ServiceError(message)


async def _list_tools(client: Client) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    cursor: str | None = None
    seen = set()
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools.update((tool.name, tool) for tool in page.tools)
        cursor = page.next_cursor
        if not cursor or cursor in seen:
            return tools
        seen.add(cursor)
    raise ServiceError(f"its list of tools did not end after {MAX_PAGES} pages")
