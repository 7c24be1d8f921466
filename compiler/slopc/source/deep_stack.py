"""Room to recurse: a chain of 2,000 operators is a tree 2,000 deep."""

import threading
from collections.abc import Callable
from typing import TypeVar

from slop_runtime.base.recursion import borrowed_frames

T = TypeVar("T")
STACK_BYTES = 128 << 20
"""Windows refuses 256 MiB or more."""
FRAMES = 60_000

_one_at_a_time = threading.Lock()
"""The size of new threads' stacks is a setting of the whole process."""
_inside = threading.local()


def on_deep_stack(work: Callable[[], T]) -> T:
    """Do the work with a large stack, and the frames to use it."""

    def with_frames() -> T:
        with borrowed_frames(FRAMES):
            return work()

    return on_large_stack(with_frames)


def on_large_stack(work: Callable[[], T]) -> T:
    """Do the work in a thread with a large stack: this one, if it already has one."""
    if getattr(_inside, "large", False):
        return work()
    results: list[T] = []
    failures: list[BaseException] = []

    def attempt() -> None:
        _inside.large = True
        try:
            results.append(work())
        except BaseException as failure:
            failures.append(failure)

    with _one_at_a_time:
        usual_stack = threading.stack_size(STACK_BYTES)
        try:
            thread = threading.Thread(target=attempt, daemon=True)
            thread.start()
        finally:
            threading.stack_size(usual_stack)
        while thread.is_alive():
            thread.join(
                0.2
            )  # On Windows, Ctrl-C cannot end a wait that has no timeout.
    if failures:
        raise failures.pop()
    return results[0]
