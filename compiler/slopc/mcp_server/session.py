"""What lasts as long as the connection, and answers the questions of its workers."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from slop_runtime.base.errors import LimitExceeded
from slop_runtime.layers.mcp.client import McpServers
from slopc.mcp_server.sampling import Sampler
from slopc.mcp_server.settings import FLOW_SECONDS, SCRIPT_SECONDS, Settings
from slopc.mcp_server.wire import Message
from slopc.mcp_server.workers import Workers

_ENTRY_OVERHEAD = 100


class Session:
    def __init__(self, settings: Settings, servers: McpServers) -> None:
        self.settings = settings
        self.servers = servers
        self.workers = Workers(settings.caps.workers)
        self._store: dict[str, dict[str, str]] = {}
        self._stored_characters = 0

    async def perform(
        self, task: str, source: str, sampler: Sampler | None = None, **details: Any
    ) -> Message:
        """`task` names a function of `worker.tasks`."""
        caps = self.settings.caps
        usual = FLOW_SECONDS if task == "run_flow" else SCRIPT_SECONDS
        seconds = usual if caps.limits.seconds is None else caps.limits.seconds
        job = {
            "task": task,
            "source": source,
            "import_dir": self.settings.import_dir,
            "servers": sorted(self.servers.names),
            "operator_model": asdict(self.settings.model),
            "can_sample": sampler is not None and sampler.is_offered,
            "limits": asdict(replace(caps.limits, seconds=seconds)),
            "memory_mb": caps.memory_mb,
            "output_characters": caps.output_characters,
            **details,
        }

        async def answer(question: Message) -> Any:
            kind, arguments = question["ask"], question["with"]
            if kind == "sample" and sampler is not None:
                return await sampler.sample(*arguments)
            if kind == "call":
                server, tool, args, kwargs, form = arguments
                warnings: list[str] = []
                call = self.servers.call_tool(
                    server, tool, args, kwargs, warnings.append, form
                )
                return [await call, warnings]
            if kind == "describe":
                return await self.servers.describe(*arguments)
            return self._use_store(kind, *arguments)

        return await self.workers.run(job, answer)

    def _use_store(self, action: str, key: str = "", entry: Any = None) -> Any:
        """Entries stay as the worker encoded them. Storing None removes one."""
        if action == "keys":
            return list(self._store)
        if action == "get":
            return self._store.get(key)
        growth = _size(key, entry) - _size(key, self._store.get(key))
        ceiling = self.settings.caps.store_characters
        if self._stored_characters + growth > ceiling:
            raise LimitExceeded(
                f"the store is full: it holds {ceiling:,} characters in all;"
                " `store_delete` makes room"
            )
        self._stored_characters += growth
        if entry is None:
            self._store.pop(key, None)
        else:
            self._store[key] = entry
        return None

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        """Leaves no process behind, even when an impatient client sends a signal."""

        def close_and_exit() -> None:
            self._closing.add_done_callback(lambda _: os._exit(0))

        for stop in (signal.SIGTERM, signal.SIGINT):
            with suppress(NotImplementedError, RuntimeError):  # Windows, or a thread.
                asyncio.get_running_loop().add_signal_handler(stop, close_and_exit)
        await self.workers.warm_up()
        try:
            yield
        finally:
            await asyncio.shield(self._closing)

    @cached_property
    def _closing(self) -> asyncio.Future[Any]:
        return asyncio.gather(self.workers.close(), self.servers.close())


def _size(key: str, entry: dict[str, str] | None) -> int:
    if entry is None:
        return 0
    return _ENTRY_OVERHEAD + len(key) + sum(map(len, entry.values()))
