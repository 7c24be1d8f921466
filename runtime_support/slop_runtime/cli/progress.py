"""Shows on standard error what a flow's agents are doing."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from slop_runtime.base.extras import how_to_install
from slop_runtime.cli import streams

_MAX_DETAIL = 100


def one_line(value: Any, width: int = _MAX_DETAIL) -> str:
    """A model wrote some of this, so it must not be able to steer the terminal."""
    whole = str(value).strip()
    shown = "".join(c if c.isprintable() else " " for c in whole[:width])
    return " ".join(shown.split()) + ("..." if len(whole) > width else "")


def round_of(change: dict[str, Any]) -> int:
    """As a flow counts it: `round` reads 1 before the first stake."""
    return max(int(change["round"]), 1)


class Progress:
    """A plain line for each change."""

    def agent(self, change: dict[str, Any]) -> None:
        detail = f": {one_line(change['detail'])}" if change.get("detail") else ""
        name, state = one_line(change["agent"]), change["state"]
        self.line(f"[round {round_of(change)}] {name} {state}{detail}")

    def line(self, text: str) -> None:
        streams.tell(text)

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """For writing to standard output, which may be the same terminal."""
        yield

    def close(self) -> None:
        """Leave the terminal as it was."""


def open_progress(lines_only: bool) -> Progress:
    if lines_only or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        return Progress()
    if find_spec("rich") is None:
        streams.tell(f"note: the live display needs {how_to_install('rich')}")
        return Progress()
    from slop_runtime.cli.live_board import LiveBoard

    return LiveBoard()
