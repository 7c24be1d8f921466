"""Stops a program that computes on and on, however slow its rounds are.

The iteration limit counts rounds, and ten million slow ones can take hours. A signal is
the process's own, so only the command line does this; a host sets `Limits(seconds=...)`.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from slop_runtime.base.context import ACTIVE_RUN
from slop_runtime.base.errors import LimitExceeded
from slop_runtime.core.run import Run

BUSY_SECONDS = 8
TICK_SECONDS = 0.25


class _Watch:
    def __init__(self) -> None:
        self._run: Run | None = None
        self._calls = 0
        self._busy = 0.0

    def tick(self, _signal: int, frame: FrameType | None) -> None:
        active = ACTIVE_RUN.get(None)
        run = self._run = active or self._run
        if run is None or (active is None and _is_waiting_for_host(run)):
            return
        calls = run.result.usage.llm_calls + run.result.usage.service_calls
        self._busy = self._busy + TICK_SECONDS if calls == self._calls else 0
        self._calls = calls
        # Only the program itself is interrupted, never the runtime between its steps.
        if self._busy >= BUSY_SECONDS and run.source_map.of_caller(frame):
            raise LimitExceeded(
                f"the program computed for {BUSY_SECONDS} seconds without calling a model"
                " or a service, and may never end; to allow that, set a limit of your own"
                " with --max-seconds or --max-iterations",
                limit="seconds",
            )


def _is_waiting_for_host(run: Run) -> bool:
    requests = (branch.request for branch in run.scheduler.waiting.values())
    return any(request and request.kind != "sleep" for request in requests)


@contextmanager
def watchdog() -> Iterator[None]:
    if (
        not hasattr(signal, "SIGPROF")
        or threading.current_thread() is not threading.main_thread()
    ):
        yield
        return
    previous = signal.signal(signal.SIGPROF, _Watch().tick)
    signal.siginterrupt(signal.SIGPROF, False)
    signal.setitimer(signal.ITIMER_PROF, TICK_SECONDS, TICK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
