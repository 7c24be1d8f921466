"""A host's store under a journal. Others may change it, so each use of it is recorded."""

import sys
import zlib
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any

from slop_runtime.core.run import Run
from slop_runtime.layers.journal.encoding import Record, decode, dumps, encode
from slop_runtime.values.kinds import UNSET
from slop_runtime.values.plain import to_plain

STORE_READING = "store_"
"""How the name of each of its readings begins."""


class RecordedStore(MutableMapping[str, Any]):
    """A resume recalls what the run read, and does not repeat what it wrote."""

    def __init__(
        self, run: Run, start: Record, hosts: MutableMapping[str, Any] | None
    ) -> None:
        self._run = run
        self._hosts = hosts
        self._start: dict[str, Any] = decode(start)
        self._seen = {key: encode(value) for key, value in self._start.items()}
        """What the run last read or wrote under each key, encoded."""
        self.is_past: Callable[[], bool] = lambda: False
        """Whether a use that the journal lacks took place before the resume."""

    @property
    def _live(self) -> MutableMapping[str, Any] | None:
        return None if self.is_past() else self._hosts

    def lacks_the_runs_writes(self) -> bool:
        """Whether the host's store is as it was at the start, though the run changed it."""
        seen = {key: decode(value) for key, value in self._seen.items()}
        return seen != self._start and self._hosts == self._start

    def __getitem__(self, key: str) -> Any:
        def read() -> Any:
            """True if nothing has changed, so that a large value is not written again."""
            if (store := self._live) is None:
                return True
            if (found := store.get(key, UNSET)) is UNSET:
                return []
            value = to_plain(found, sys.maxsize, self._run.stores_decimals)
            known = key in self._seen and dumps(encode(value)) == dumps(self._seen[key])
            return known or [value]

        news = self._run.observe(f"store_get:{key}", read)
        if not news:
            self._seen.pop(key, None)
        elif news is not True:
            self._seen[key] = encode(news[0])
        return decode(self._seen[key])

    def __setitem__(self, key: str, value: Any) -> None:
        def write() -> None:
            if (store := self._live) is not None:
                store[key] = value

        encoded = encode(value)
        # A program that was mended to write another value makes a new write.
        checksum = zlib.crc32(dumps(encoded).encode())
        self._run.observe(f"store_set:{key}:{checksum:08x}", write)
        self._seen[key] = encoded

    def __delitem__(self, key: str) -> None:
        def delete() -> None:
            if (store := self._live) is not None:
                store.pop(key, None)

        self._run.observe(f"store_delete:{key}", delete)
        self._seen.pop(key, None)

    def __iter__(self) -> Iterator[str]:
        def read() -> list[str]:
            store = self._live
            return list(map(str, self._seen if store is None else store))

        return iter(self._run.observe("store_keys", read))

    def __len__(self) -> int:
        return sum(1 for _ in self)
