"""Runs over two Temporal workers, one of which is killed midway. Needs `temporal`."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

from slop_runtime import current_request

SOURCE = """
ticket = uuid()
total = input.n
for step in range(2):
    total = work.step(total)
for item in range(3) with parallel(3):
    emit(work.step(total + item))
emit(work.echo(ticket) == ticket)
"""
CALLS = 6


def expected(n):
    return [(4 * n + item) * 2 for item in range(3)] + [True]


@contextmanager
def child(*command):
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def dev_server():
    """A Temporal server on loopback, with its data in memory. Gives its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"127.0.0.1:{port}"
    flags = ["--ip", "127.0.0.1", "--port", str(port), "--headless"]
    health = ["temporal", "operator", "cluster", "health", "--address", address]
    with child("temporal", "server", "start-dev", *flags) as server:
        give_up = time.monotonic() + 60
        while subprocess.run(health, capture_output=True).returncode:
            assert server.poll() is None and time.monotonic() < give_up, "no server"
            time.sleep(0.2)
        yield address


def work(folder, address, lost_after):
    from slop_runtime.temporal.worker import serve

    sys.path.insert(0, folder)
    ledger = os.open(Path(folder, "ledger"), os.O_WRONLY | os.O_APPEND)

    async def echo(value):
        os.write(
            ledger, f"{os.getpid()} {current_request().idempotency_key}\n".encode()
        )
        await asyncio.sleep(0.1)
        return value

    programs = {"relay": import_module("relay").program}
    services = {"work": {"step": lambda n: echo(n * 2), "echo": echo}}
    asyncio.run(serve(programs, address, services=services, lost_after=lost_after))


async def finish_despite_kill(address, runs, victim, calls_made, task_seconds):
    from slop_runtime.temporal.client import start
    from slop_runtime.temporal.protocol import connected

    client = await connected(address)
    started = [
        await start(client, "relay", {"n": n}, task_seconds=task_seconds)
        for n in range(runs)
    ]
    # Midway, and just after the victim has begun a call, unless few calls are left.
    while len(calls := calls_made()) < runs * CALLS * 0.75:
        if len(calls) >= runs * CALLS / 3 and calls[-1][0] == str(victim.pid):
            break
        await asyncio.sleep(0.02)
    victim.kill()
    return [await remote.wait() for remote in started]


def measure(address, runs, lost_after=10):
    import slopc

    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        Path(scratch, "relay.py").write_text(slopc.compile_source(SOURCE, "relay.slop"))
        ledger = Path(scratch, "ledger")
        ledger.touch()

        def calls_made():
            return [line.split() for line in ledger.read_text().splitlines()]

        command = [sys.executable, __file__, scratch, address, str(lost_after)]
        victim, _ = (stack.enter_context(child(*command)) for _ in range(2))
        finishing = finish_despite_kill(address, runs, victim, calls_made, lost_after)
        results = asyncio.run(asyncio.wait_for(finishing, 60 + 3 * runs))
        attempts = Counter(key for _, key in calls_made())
    right = sum(result.outputs == expected(n) for n, result in enumerate(results))
    yield f"right results of {runs} runs on two workers, one killed", right, ">=", runs
    yield "most times that one call was made", max(attempts.values()), "<=", 2


def rows(runs=200):
    if shutil.which("temporal") is None:
        print("skipped: `temporal` is not on PATH", file=sys.stderr)
        return
    with dev_server() as address:
        yield from measure(address, runs)


if __name__ == "__main__":
    if sys.argv[1:]:
        work(sys.argv[1], sys.argv[2], float(sys.argv[3]))
    else:
        for name, value, sign, goal in rows():
            print(f"{name}: {value} (goal {sign} {goal})")
