"""Room to recurse: a chain of 2,000 operators is a tree 2,000 deep."""

import gc
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
STACK_BYTES = 256 << 20
FRAMES = 60_000

_one_at_a_time = threading.Lock()
"""These settings are the whole process's."""
_inside = threading.local()


def on_deep_stack(work: Callable[[], T]) -> T:
    if getattr(_inside, "deep", False):
        return work()
    results: list[T] = []
    failures: list[BaseException] = []

    def attempt() -> None:
        _inside.deep = True
        try:
            results.append(work())
        except BaseException as failure:
            failures.append(failure)

    with _one_at_a_time:
        frames, collecting = sys.getrecursionlimit(), gc.isenabled()
        gc.disable()  # A compile frees little, and each full collection walks its trees.
        sys.setrecursionlimit(max(frames, FRAMES))
        try:
            usual_stack = threading.stack_size(STACK_BYTES)
            try:
                thread = threading.Thread(target=attempt, daemon=True)
                thread.start()
            finally:
                threading.stack_size(usual_stack)
            thread.join()
        finally:
            if collecting:
                gc.enable()
            if results or failures:  # Ctrl-C can leave the thread deep in its work.
                sys.setrecursionlimit(frames)
    if failures:
        raise failures.pop()
    return results[0]
