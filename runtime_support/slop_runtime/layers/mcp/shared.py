"""MCP servers that stay up for many runs, on whichever threads and loops those are."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, Self, TypeVar

from slop_runtime.base.errors import ServiceError
from slop_runtime.layers.mcp.client import Descriptions, McpServers
from slop_runtime.layers.mcp.config import Config

T = TypeVar("T")


def connect_mcp(config: Config) -> McpConnection:
    """For `with` or `async with`. Pass the result to any number of runs as `mcp_config=`.

    Each server starts at its first call, and stops when the block ends.
    """
    return McpConnection(config)


class McpConnection(McpServers):
    """The servers live on an event loop of their own, in a thread."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread = threading.Thread()
        self._calls: set[Future[Any]] = set()

    def __enter__(self) -> Self:
        with self._lock:
            if self._thread.is_alive():
                raise RuntimeError("this MCP connection is open already")
            made: Future[asyncio.AbstractEventLoop] = Future()
            self._thread = threading.Thread(
                target=self._serve, args=[made], name="slopc-mcp", daemon=True
            )
            self._thread.start()
            self._loop = made.result()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            loop, self._loop = self._loop, None
        if loop is not None and self._thread.is_alive():
            loop.call_soon_threadsafe(loop.stop)
            self._thread.join()

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        await asyncio.shield(asyncio.to_thread(self.__exit__))

    async def call_tool(self, *call: Any) -> Any:
        return await self._await(super().call_tool, *call)

    async def describe(self, server: str) -> Descriptions:
        return await self._await(super().describe, server)

    async def close(self) -> None:
        """A run or a worker that ends leaves the servers to the others."""

    def _serve(self, made: Future[asyncio.AbstractEventLoop]) -> None:
        async def wind_down() -> None:
            for call in list(self._calls):
                call.cancel()
            await McpServers.close(self)

        with asyncio.Runner() as runner:
            try:
                made.set_result(runner.get_loop())
            except Exception as failure:
                return made.set_exception(failure)
            runner.get_loop().run_forever()
            runner.run(wind_down())

    async def _await(self, method: Callable[..., Awaitable[T]], *args: Any) -> T:
        async def call() -> T:
            return await method(*args)

        with self._lock:
            # A forked process has the loop, but not the thread that runs it.
            if self._loop is None or not self._thread.is_alive():
                raise ServiceError(
                    "the MCP connection is not open: make runs inside"
                    " `with connect_mcp(...)`, in the process that entered it"
                )
            job = asyncio.run_coroutine_threadsafe(call(), self._loop)
            self._calls.add(job)
        outcome = asyncio.wrap_future(job)
        try:
            await asyncio.wait([outcome])
        finally:
            outcome.cancel()
            self._calls.discard(job)
        if outcome.cancelled():
            raise ServiceError("the MCP connection was closed during the call")
        return outcome.result()
