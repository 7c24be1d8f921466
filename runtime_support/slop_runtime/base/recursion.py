"""Python's recursion limit, which every thread shares. Only this module changes it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_loans = 0
_lasting = 0
"""While frames are on loan, the limit to go back to."""


def keep_frames(frames: int) -> None:
    """Raise the limit for good: a run may be that deep whenever another thread looks."""
    global _lasting
    with _lock:
        _lasting = max(_lasting, frames)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), frames))


@contextmanager
def borrowed_frames(frames: int) -> Iterator[None]:
    """Raise the limit for a while. What anyone else asks for meanwhile stays."""
    global _loans, _lasting
    with _lock:
        before = sys.getrecursionlimit()
        if not _loans:
            _lasting = before
        _loans += 1
        sys.setrecursionlimit(max(before, frames))
    try:
        yield
    finally:
        with _lock:
            _loans -= 1
            if not _loans and sys.getrecursionlimit() == frames:
                sys.setrecursionlimit(_lasting)
