"""A program as one worker serves it, and the activities that act for its runs."""

from __future__ import annotations

import asyncio
from typing import Any

from temporalio import activity
from temporalio.common import RawValue

from slop_runtime.base.errors import LimitExceeded, RunError, ServiceError
from slop_runtime.base.positions import Position
from slop_runtime.core.run import Run
from slop_runtime.drivers.flight import Completion
from slop_runtime.drivers.tasks import Tasks, in_thread
from slop_runtime.layers.install import install_layers
from slop_runtime.layers.journal.encoding import (
    Record,
    decode_limits,
    decode_request,
    encode_answer,
    encode_outcome,
)
from slop_runtime.layers.mcp.client import McpServers
from slop_runtime.program import Program
from slop_runtime.spec.options import RunOptions
from slop_runtime.temporal import protocol
from slop_runtime.temporal.stretch import Stretch

HEARTBEAT_SECONDS = 0.5


class Served:
    def __init__(
        self,
        program: Program[Any],
        options: RunOptions,
        mcp: McpServers | None,
        lost_after: float,
        reworded: bool = False,
    ) -> None:
        self.program = program
        self.options = options
        self.lost_after = lost_after
        self.reworded = reworded
        self.stretches: dict[str, Stretch] = {}
        """Those that have halted, for `compute` to release."""
        self._mcp = mcp

    @activity.defn(name=protocol.COMPUTE_ACTIVITY)
    async def compute(self, key: str) -> RawValue:
        stretch = self.stretches[key]
        stretch.go_live()
        await asyncio.wrap_future(stretch.finished)
        what = "what the program read from the clock and memory between two calls"
        try:
            return protocol.packed(stretch.report, what)
        except LimitExceeded as error:
            return protocol.packed(encode_outcome(None, error), what)

    @activity.defn(name=protocol.NOTE_ACTIVITY)
    async def note(self, facts: dict[str, Any]) -> dict[str, Any]:
        """The history keeps the result, so a later worker is given the first one's."""
        return facts

    @activity.defn(name=protocol.REQUEST_ACTIVITY)
    async def perform(self, order: dict[str, Any]) -> RawValue:
        """A failed call is an answer too, so Temporal retries only for a lost worker."""
        run = self._run_for(order)
        request = decode_request(order["request"])
        request.run, request.by_model = run, order.get("by_model", False)
        request.details["resent"] = activity.info().attempt > 1
        request.position = order["position"] and Position(*order["position"])
        answered: asyncio.Queue[Completion] = asyncio.Queue()
        tasks = Tasks(run, answered.put_nowait)
        beating = asyncio.create_task(_beat())
        try:
            tasks.start(request)
            _, value, failure = await answered.get()
        finally:
            beating.cancel()
            await tasks.close()
        if failure is not None and not isinstance(failure, RunError):
            failure = ServiceError(f"{request.name} gave no answer")
        what = f"the answer to {request.name}"
        about = {"wording": order.get("wording")}
        try:
            return protocol.packed(about | encode_answer(request, value, failure), what)
        except LimitExceeded as error:
            return protocol.packed(about | encode_answer(request, None, error), what)

    def _run_for(self, order: Record) -> Run:
        """Just enough of a run to take one request through the layers to its handler."""
        limits = decode_limits(order["limits"])
        options: RunOptions = {**self.options, "limits": limits}
        run = self.program.new_run(options)
        run.result.run_id = order["run"]
        run.result.usage.add(order["usage"])
        run.meter.set_clock(order["clock"])
        run.host.call_blocking = in_thread
        if self._mcp is not None:
            run.host.use_mcp(self._mcp)
        install_layers(run, whole=False)
        return run


async def _beat() -> None:
    while True:
        activity.heartbeat()
        await asyncio.sleep(HEARTBEAT_SECONDS)
