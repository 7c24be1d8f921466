"""Each job has a process of its own, whether that is forked or started."""

import asyncio
import os
import signal
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from slop_runtime import Limits
from slopc.mcp_server import launchers
from slopc.mcp_server.workers import Workers
from tests.mcp_protocol.helpers import is_running
from tests.support import wait_until

pytest.importorskip("mcp")


def job(source):
    return {
        "task": "run_slop",
        "source": source,
        "input": {},
        "import_dir": None,
        "servers": [],
        "operator_model": {},
        "can_sample": False,
        "limits": asdict(Limits(seconds=60)),
        "memory_mb": 512,
        "output_characters": 10_000,
    }


@pytest.mark.parametrize("forks", {False, launchers.CAN_FORK})
def test_calls_share_no_randomness(forks, monkeypatch):
    monkeypatch.setattr(launchers, "CAN_FORK", forks)
    source = "emit(random_int(0, 10 ** 15))\nemit(random_uuid())"

    async def twice():
        workers = Workers(2)
        try:
            return [(await workers.run(job(source), None))["outputs"] for _ in "ab"]
        finally:
            await workers.close()

    first, second = asyncio.run(twice())
    assert len({*first, *second}) == 4


def children(pid):
    listings = Path(f"/proc/{pid}/task").glob("*/children")
    return {int(word) for each in listings for word in each.read_text().split()}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_fork_holds_nothing_of_another_and_a_dead_template_is_replaced():
    before, seen = children(os.getpid()), set()

    def sockets(pid):
        links = map(os.readlink, Path(f"/proc/{pid}/fd").iterdir())
        return {link for link in links if link.startswith("socket:")}

    async def use():
        workers = Workers(2)
        asked = asyncio.Event()

        async def never(question):
            asked.set()
            await asyncio.Future()

        waiting = asyncio.create_task(workers.run(job('store_get("k")'), never))
        await asked.wait()
        assert (await workers.run(job("emit(1)"), None))["outputs"] == [1]
        (template,) = children(os.getpid()) - before
        wait_until(lambda: len(children(template)) == 2)
        busy, spare = children(template)
        wait_until(lambda: sockets(template).isdisjoint(sockets(busy) | sockets(spare)))
        assert sockets(busy).isdisjoint(sockets(spare))

        waiting.cancel()
        await asyncio.wait([waiting])
        assert len(children(template)) == 1

        os.kill(template, signal.SIGKILL)
        while is_running(template):
            await asyncio.sleep(0.01)
        for _ in "ab":
            assert (await workers.run(job("emit(2)"), None))["outputs"] == [2]
        (template,) = children(os.getpid()) - before
        seen.update({template}, children(template))
        await workers.close()

    asyncio.run(use())
    assert not any(map(is_running, seen))
