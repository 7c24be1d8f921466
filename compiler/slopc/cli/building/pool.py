"""Shares orders out among new Python processes.

`multiprocessing` would fork, or else import the caller's main script a second time.
"""

import json
import sys
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from subprocess import DEVNULL, PIPE, Popen
from threading import Thread

from slopc.cli.building.cache import toolchain
from slopc.cli.building.orders import Built, Order

# With -P, no file of the current folder can stand in for a module.
_COMMAND = (sys.executable, "-P", "-m", "slopc.cli.building.builder")


def share_out(
    orders: list[Order], processes: int, keep: Callable[[Order, Built], object]
) -> None:
    """An order on which a process fails is not kept. The caller then meets the cause."""
    waiting, tools = deque(orders), toolchain()

    def feed(process: Popen[bytes]) -> None:
        assert process.stdin is not None and process.stdout is not None
        with suppress(OSError, ValueError, IndexError), process:
            if process.stdout.readline().decode().strip() != tools:
                return
            while True:
                order = waiting.popleft()
                process.stdin.write(json.dumps(order).encode() + b"\n")
                process.stdin.flush()
                keep(order, Built.decode(process.stdout.readline()))

    with ExitStack() as ending:
        feeders = []
        with suppress(OSError):  # The system may allow no more.
            for _ in range(processes):
                process = Popen(_COMMAND, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
                feeders.append(Thread(target=feed, args=(process,), daemon=True))
                feeders[-1].start()
                ending.callback(feeders[-1].join)
                ending.callback(process.wait)
                ending.callback(process.kill)
        for feeder in feeders:
            while feeder.is_alive():
                feeder.join(0.2)  # On Windows, Ctrl-C ends only a wait with a timeout.
