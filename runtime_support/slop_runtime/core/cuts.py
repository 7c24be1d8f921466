"""Tells the host when a loop's `limit` has left items out."""

import sys
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from slop_runtime.core.run import Run


def first_of(run: "Run", items: Sequence[Any], limit: int) -> Iterator[Any]:
    """Of more than `limit` items. A loop that is left before its limit lost nothing."""
    loop = sys._getframe()
    while loop.f_back and loop.f_globals.get("__package__") == __package__:
        loop = loop.f_back
    place = loop.f_code, loop.f_lasti
    if place in run.cut_loops:
        return islice(items, limit)

    def warn() -> Iterator[Any]:
        if place not in run.cut_loops:
            run.cut_loops.add(place)
            position = run.source_map.of_instruction(*place)
            where = f" on line {position.line}" if position else ""
            total = "its" if isinstance(items, range) else f"{len(items):,}"
            message = (
                f"`limit({limit})` cut the loop{where} short: it took {limit:,} of"
                f" {total} items, and dropped the rest"
            )
            # Not `warn`: a journal counts the program's log lines, and older ones lack this.
            run.result.warnings.append(message)
            run.tell("warning", message)
        yield from ()

    return chain(islice(items, limit), warn())
