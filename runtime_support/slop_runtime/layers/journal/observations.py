"""What a run read from the clock, entropy and memory: noted once, then recalled."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.core.run import Run
from slop_runtime.layers.journal.encoding import Record, decode_outcome, encode_outcome


def has_effects(name: str) -> bool:
    """Memory is written as well as read, so using it must never happen twice."""
    return name.startswith("mem")


def _reader_of(run: Run, name: str) -> str:
    """The branch that is reading. The one seed of a run belongs to no branch."""
    return "" if name == "seed" else run.scheduler.current.path


def take_reading(run: Run, name: str, read: Callable[[], Any]) -> Record:
    try:
        outcome = encode_outcome(read())
    except ScriptError as error:
        outcome = encode_outcome(None, error)
    return {"branch": _reader_of(run, name), "name": name, **outcome, "times": 1}


def merge(earlier: Record, reading: Record) -> bool:
    """Count a yes or no as a repeat of the one before: a loop asks every round."""
    repeats = (
        type(reading.get("value")) is bool
        and earlier.get("value") is reading["value"]
        and (earlier["branch"], earlier["name"]) == (reading["branch"], reading["name"])
    )
    earlier["times"] += repeats
    return repeats


def value_of(reading: Record) -> Any:
    value, error = decode_outcome(reading)
    if error is not None:
        raise error
    return value


class Readings:
    """Kept by branch and name, so that one added or retried step shifts no others."""

    def __init__(self, readings: Iterable[Record] = ()) -> None:
        self._queues: dict[tuple[str, str], deque[Record]] = defaultdict(deque)
        for reading in readings:
            self._queues[reading["branch"], reading["name"]].append(dict(reading))

    def recall(self, run: Run, name: str) -> Record | None:
        queue = self._queues.get((_reader_of(run, name), name))
        if not queue:
            return None
        queue[0]["times"] -= 1
        return queue[0] if queue[0]["times"] else queue.popleft()
