"""Serves programs on Temporal: each run is a workflow, and each call an activity."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from threading import Event
from typing import Any, Unpack

from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from slop_runtime.base.errors import InputError
from slop_runtime.drivers.tasks import in_thread, outlast_cancel
from slop_runtime.layers.mcp.client import servers_for
from slop_runtime.program import Program
from slop_runtime.spec.options import RunOptions, Trait, check_options, chosen
from slop_runtime.temporal import protocol
from slop_runtime.temporal.activities import Served
from slop_runtime.temporal.workflow import workflow_for

LOST_AFTER_SECONDS = 10.0
GRACE = timedelta(seconds=10)
"""How long calls in flight get to finish when a worker is told to stop."""
_POLL_SECONDS = 0.1


async def serve(
    programs: Mapping[str, Program[Any]],
    server: Client | str,
    *,
    lost_after: float = LOST_AFTER_SECONDS,
    reworded: bool = False,
    on_ready: Callable[[], object] | None = None,
    **options: Unpack[RunOptions],
) -> None:
    """Serve until cancelled. A call moves elsewhere after `lost_after` silent seconds."""
    check_options(options)
    for name, value in chosen(options, Trait.ONE_RUN).items():
        if value not in (None, False):
            raise InputError(f"a worker serves many runs, so it takes no `{name}`")
    client = await protocol.connected(server)
    await protocol.check_namespace(client)
    config = options.get("mcp_config")
    mcp = servers_for(config) if config else None
    served = {
        name: Served(program, options, mcp, lost_after, reworded)
        for name, program in programs.items()
    }
    stopping = Event()

    async def run_workflows() -> None:
        workers = [_workflow_worker(client, *entry) for entry in served.items()]
        await _work(workers, stopping)

    try:
        callers = [_activity_worker(client, *entry) for entry in served.items()]
        # Replaying a long loop blocks the workflows' event loop, and calls must go on
        # sending heartbeats meanwhile.
        halves = [
            in_thread(lambda: asyncio.run(run_workflows())),
            asyncio.ensure_future(_work(callers, stopping)),
        ]
        if on_ready is not None:
            on_ready()
        await outlast_cancel(asyncio.ensure_future(_all(halves)), stopping.set)
    finally:
        stopping.set()
        if mcp is not None:
            await mcp.close()


async def _all(jobs: list[asyncio.Future[Any]]) -> None:
    await asyncio.wait(jobs)
    for job in jobs:
        job.result()


async def _work(workers: list[Worker], stopping: Event) -> None:
    """Run the workers until `stopping` is set, which the failure of one also does."""
    running = [asyncio.ensure_future(worker.run()) for worker in workers]
    while not stopping.is_set():
        ended, _ = await asyncio.wait(running, timeout=_POLL_SECONDS)
        if ended:
            stopping.set()
    with suppress(Exception):
        live = (worker for worker, task in zip(workers, running) if not task.done())
        await asyncio.gather(*(worker.shutdown() for worker in live))
    await asyncio.gather(*running)


def _workflow_worker(client: Client, name: str, served: Served) -> Worker:
    return Worker(
        client,
        task_queue=protocol.task_queue(name),
        workflows=[workflow_for(name, served)],
        activities=[served.compute, served.note],
        no_remote_activities=True,
        workflow_runner=UnsandboxedWorkflowRunner(),
        debug_mode=True,  # It turns off the detector that takes a long loop for a hang.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=served.lost_after / 2),
    )


def _activity_worker(client: Client, name: str, served: Served) -> Worker:
    return Worker(
        client,
        task_queue=protocol.task_queue(name),
        activities=[served.perform],
        # A cancel reaches a call with the reply to a heartbeat.
        max_heartbeat_throttle_interval=timedelta(
            seconds=min(served.lost_after / 4, 2)
        ),
        graceful_shutdown_timeout=GRACE,
    )
