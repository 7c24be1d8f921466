"""The SQLite file of a journal: a list of events that only ever grows."""

from __future__ import annotations

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from slop_runtime.base.errors import JournalError, JournalInUse
from slop_runtime.layers.journal.encoding import Record, dumps
from slop_runtime.spec.options import FilePath

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"slop")
OWNER_ONLY = 0o600
LOCK_WAIT_SECONDS = 0.2
_LOOKS = 20
_TABLE = """CREATE TABLE events (
    number INTEGER PRIMARY KEY, kind TEXT NOT NULL, body TEXT NOT NULL, checksum INTEGER NOT NULL
)"""


class Entry(NamedTuple):
    number: int
    kind: str
    body: Record


class JournalFile:
    """Whoever opens it to write holds it alone until `close`, or until they die."""

    def __init__(self, path: FilePath, patience: float = LOCK_WAIT_SECONDS) -> None:
        """`patience` is how many seconds to wait for whoever holds it."""
        self.path = Path(path)
        self._patience = patience
        self._connection: sqlite3.Connection | None = None
        self._count = 0
        self._checksum = 0

    def create(self, start: Record) -> None:
        """Begin a journal. An empty file may be taken over; nothing else is touched."""
        with self._closing_on_failure(), self._explained("create"):
            with suppress(FileExistsError):
                flags = os.O_CREAT | os.O_EXCL | os.O_WRONLY
                os.close(os.open(self.path, flags, OWNER_ONLY))
            # With SQLite's own side file there, what looks like content may be undone.
            in_doubt = Path(f"{self.path}-journal").exists()
            if not self.path.is_file() or (self.path.stat().st_size and not in_doubt):
                raise self._exists()
            database = self._connect(alone=True)
            if database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise self._exists()
            os.chmod(self.path, OWNER_ONLY)
            database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            database.execute(_TABLE)
            self.append([("start", start)])

    def open(self, *, alone: bool, mode: str = "") -> list[Entry]:
        """Read every event. With `alone` the file stays open, for `append`."""
        if not self.path.is_file():
            raise JournalError(f"there is no journal at {self.path}")
        with self._closing_on_failure(), self._explained("read"):
            self._count = self._checksum = 0
            database = self._connect(alone, mode)
            self._check_format(database)
            entries = list(self._read(database))
            if not entries:
                raise self._damaged("it holds no events")
            database.commit()
        if not alone:
            self.close()
        return entries

    def peek(self) -> tuple[list[Entry], bool]:
        """Every event so far, and whether a run holds the file. It disturbs no run."""
        try:
            return self.open(alone=False, mode="mode=ro"), False
        except JournalError as refusal:
            code = getattr(refusal.__cause__, "sqlite_errorname", "")
            if not code.startswith(("SQLITE_BUSY", "SQLITE_READONLY")):
                raise
        # With no lock, a write that is under way looks like damage for a moment.
        for _ in range(_LOOKS):
            with suppress(JournalError):
                return self.open(alone=False, mode="immutable=1"), "BUSY" in code
            time.sleep(0.01)
        return self.open(alone=False), False  # SQLite undoes what a crash half wrote.

    def append(self, events: Sequence[tuple[str, Record]]) -> None:
        """Returns once all of them are on the disk. A failure adds none."""
        database, count, checksum = self._connection, self._count, self._checksum
        assert database is not None
        with self._explained("write"), database:
            for kind, body in events:
                text = dumps(body)
                count, checksum = count + 1, _checksum(kind, text, checksum)
                row = (count, kind, text, checksum)
                database.execute("INSERT INTO events VALUES (?, ?, ?, ?)", row)
        self._count, self._checksum = count, checksum

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _connect(self, alone: bool, mode: str = "") -> sqlite3.Connection:
        # Not `as_uri`, which makes a server's name the host: SQLite refuses that.
        path = quote(os.fsencode(self.path.absolute().as_posix()), "/:")
        self._connection = database = sqlite3.connect(
            f"file://{'' if path.startswith('/') else '/'}{path}?{mode}",
            uri=True,
            timeout=self._patience,
            check_same_thread=False,
        )
        database.execute("PRAGMA synchronous = FULL")
        database.execute("BEGIN EXCLUSIVE" if alone else "BEGIN")
        if alone:  # Set once the lock is won, so that a loser holds on to nothing.
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
        return database

    def _check_format(self, database: sqlite3.Connection) -> None:
        def pragma(name: str) -> object:
            return database.execute(f"PRAGMA {name}").fetchone()[0]

        if pragma("application_id") != APPLICATION_ID:
            if self.path.stat().st_size:
                raise JournalError(f"{self.path} is not a slopc journal")
            raise JournalError(
                f"the journal {self.path} is empty: its run never began, so start it again"
            )
        if (version := pragma("user_version")) != FORMAT_VERSION:
            raise JournalError(
                f"the journal {self.path} has format version {version}, and this slopc"
                f" reads version {FORMAT_VERSION}: upgrade slopc"
            )
        if pragma("quick_check(1)") != "ok":
            raise self._damaged("its pages do not add up")

    def _read(self, database: sqlite3.Connection) -> Iterator[Entry]:
        rows = "SELECT number, kind, body, checksum FROM events ORDER BY number"
        for number, kind, text, checksum in database.execute(rows):
            self._count += 1
            self._checksum = _checksum(kind, text, self._checksum)
            if (number, checksum) != (self._count, self._checksum):
                raise self._damaged(f"event {self._count} is not as it was written")
            yield Entry(number, kind, json.loads(text))

    def _exists(self) -> JournalError:
        return JournalInUse(
            f"{self.path} already exists, and a new run never overwrites a journal:"
            f" go on with `slopc resume {self.path}`, or name another file"
        )

    def _damaged(self, how: str) -> JournalError:
        return JournalError(
            f"the journal {self.path} is damaged ({how}); it has been left as it is"
        )

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _explained(self, doing: str) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, UnicodeDecodeError) as problem:
            raise self._explain(problem, doing) from problem

    def _explain(self, problem: Exception, doing: str) -> JournalError:
        code = getattr(problem, "sqlite_errorname", "")
        reason = getattr(problem, "strerror", None) or str(problem)
        if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return JournalInUse(
                f"the journal {self.path} is in use by another process or run:"
                " wait for that to end"
            )
        if code == "SQLITE_NOTADB":
            return JournalError(f"{self.path} is not a slopc journal, or is damaged")
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")) and doing != "read":
            return JournalError(
                f"could not {doing} the journal {self.path}: the disk is full or failing"
                f" ({reason}). What was recorded is safe: make room, then"
                f" {'resume' if self._count else 'start again'}"
            )
        unreachable = ("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_IOERR")
        if doing == "read" and not code.startswith(unreachable):
            return self._damaged("SQLite cannot read it")
        return JournalError(f"could not {doing} the journal {self.path}: {reason}")


def is_journal(path: Path) -> bool:
    """By its header. Never call it where a run is open: closing a file drops its locks."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(72)[68:] == APPLICATION_ID.to_bytes(4)
    return False


def _checksum(kind: str, text: str, previous: int) -> int:
    """Chained, so that a lost or moved event shows as well as a changed one."""
    return zlib.crc32(f"{kind}:{text}".encode(), previous)
