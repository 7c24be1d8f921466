"""Two ways to get a new worker process: start Python, or fork one that is warm."""

import asyncio
import os
import select
import signal
import socket
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from slopc.mcp_server import wire

CAN_FORK = hasattr(os, "fork") and sys.platform != "darwin"
"""On macOS, the system's own libraries may crash in a fork."""
# With -P, no file of the current folder can stand in for a module.
_COMMAND = (sys.executable, "-P", "-m", "slopc.mcp_server.worker")


class Worker(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    is_alive: Callable[[], bool]
    kill: Callable[[], Awaitable[object]]
    """Ends the process, waits until it has gone, and closes the streams."""


class Starter:
    async def launch(self) -> Worker:
        process = await asyncio.create_subprocess_exec(
            *_COMMAND, stdin=PIPE, stdout=PIPE, limit=wire.LONGEST_LINE
        )
        assert process.stdin is not None and process.stdout is not None

        async def kill() -> None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()  # Reading to the end is what closes the pipes.

        return Worker(
            process.stdout, process.stdin, lambda: process.returncode is None, kill
        )

    async def close(self) -> None:
        pass


class Forker:
    """The server's end of `worker.forking`."""

    def __init__(self) -> None:
        self._one_at_a_time = asyncio.Lock()
        self._template: tuple[Process, socket.socket] | None = None

    async def launch(self) -> Worker:
        channel, its_channel = socket.socketpair()
        lifeline, its_lifeline = socket.socketpair()
        try:
            with its_channel, its_lifeline:
                template = await self._order([its_channel, its_lifeline])
            reader, writer = await asyncio.open_connection(
                sock=channel, limit=wire.LONGEST_LINE
            )
        except BaseException:
            channel.close()
            lifeline.close()
            raise

        async def kill() -> None:
            with lifeline, suppress(OSError):
                lifeline.setblocking(False)
                lifeline.shutdown(socket.SHUT_WR)
                if not await asyncio.get_running_loop().sock_recv(lifeline, 1):
                    # The template has died, and cannot kill what it forked.
                    os.killpg(template.pid, signal.SIGKILL)
            writer.transport.abort()

        def is_alive() -> bool:
            if writer.is_closing():
                return False
            hang_ups = select.poll()
            hang_ups.register(channel, select.POLLHUP)
            return template.returncode is None and not hang_ups.poll(0)

        return Worker(reader, writer, is_alive, kill)

    async def _order(self, ends: list[socket.socket]) -> Process:
        """Hand the sockets to the template, or to a new one if it has died."""
        order = [b"f"], [end.fileno() for end in ends]
        async with self._one_at_a_time:
            if self._template is not None:
                with suppress(ConnectionError):
                    socket.send_fds(self._template[1], *order)
                    return self._template[0]
            await self.close()
            orders, its_orders = socket.socketpair()
            with its_orders:
                process = await asyncio.create_subprocess_exec(
                    *(*_COMMAND, wire.FORKING),
                    stdin=its_orders.fileno(),
                    stdout=2,  # Standard output is the client's.
                    start_new_session=True,
                )
            self._template = process, orders
            socket.send_fds(orders, *order)
            return process

    async def close(self) -> None:
        if self._template is not None:
            (process, orders), self._template = self._template, None
            orders.close()
            await process.wait()
