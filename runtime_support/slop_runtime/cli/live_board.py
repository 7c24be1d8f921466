"""A row for each agent, redrawn in place on a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from slop_runtime.cli.progress import Progress, one_line, round_of

_BUSY = ("running", "tool", "retrying")
_STYLES = {
    "running": "cyan",
    "committed": "green",
    "escalated": "yellow",
    "failed": "red",
}


class _Row(NamedTuple):
    state: str
    detail: str
    round: int
    since: float


class LiveBoard(Progress):
    def __init__(self) -> None:
        self._rows: dict[str, _Row] = {}
        self._terminal = sys.stdout if sys.stdout.isatty() else None
        self._console = Console(
            file=sys.stderr, markup=False, emoji=False, highlight=False
        )
        self._spinner = Spinner("line", style="cyan")
        self._live: Live | None = None

    def agent(self, change: dict[str, Any]) -> None:
        detail = one_line(change.get("detail") or "")
        row = _Row(change["state"], detail, round_of(change), time.monotonic())
        self._rows[change["agent"]] = row
        self._show()

    def line(self, text: str) -> None:
        self._console.out(text)

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        if self._terminal is None or self._live is None:
            yield
            return
        self.close()
        yield
        self._show()

    def close(self) -> None:
        if self._live is not None:
            self._live.stop()
            self._live = None

    def _show(self) -> None:
        if self._live is None:
            self._live = Live(
                console=self._console,
                get_renderable=self._table,
                transient=True,
                refresh_per_second=8,
                redirect_stdout=self._terminal is not None,
            )
            self._live.start(refresh=True)

    def _table(self) -> Table:
        rows = list(self._rows.items())
        room = max(1, self._console.height - 3)
        if len(rows) > room:
            rows.sort(key=lambda named: named[1].state not in _BUSY)
        table = Table.grid(padding=(0, 2), expand=True)
        # The ^C that the terminal echoes must not wrap, or a row is left behind.
        table.width = max(1, self._console.width - 3)
        for _ in range(4):
            table.add_column(no_wrap=True)
        table.add_column(no_wrap=True, ratio=1, style="dim")
        for name, row in rows[:room]:
            busy = row.state in _BUSY
            waited = f" {time.monotonic() - row.since:.0f}s" if busy else ""
            table.add_row(
                self._spinner if busy else " ",
                Text(one_line(name), "bold"),
                Text(f"round {row.round}"),
                Text(row.state + waited, _STYLES.get(row.state, "")),
                Text(row.detail),
            )
        if len(rows) > room:
            table.add_row(" ", f"and {len(rows) - room} more")
        return table
