"""The SQLite file that holds the memory banks. Several processes may use it at once."""

import os
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.values import json_text
from slop_runtime.values.sets import in_order

FILE_NAME = "memory.sqlite3"
FORMAT = 1
APPLICATION_ID = int.from_bytes(b"SLPM")
PATIENCE = 30.0
"""Seconds to wait for another process to finish its write."""
ONE_WAIT = 0.25
"""Seconds of that between two looks at whether the run was stopped."""

_TABLE = """
CREATE TABLE entries (
    bank TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,  -- JSON
    sets TEXT NOT NULL,  -- JSON: the path to each set (a list) and decimal (a string)
    description TEXT,
    schema TEXT,  -- JSON
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    PRIMARY KEY (bank, key)
)
"""


def location() -> Path:
    if home := os.environ.get("SLOPC_HOME"):
        return Path(home).expanduser() / FILE_NAME
    import platformdirs

    return platformdirs.user_data_path("slopc") / FILE_NAME


def execute(
    statement: str, parameters: Mapping[str, Any], *, create: bool = False
) -> list[dict[str, Any]]:
    """Run one statement as one transaction. Only `create` makes a missing file."""
    path = location()
    try:
        if create:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
        elif not path.exists():
            return []
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return _attempt(path, statement, parameters)
            except sqlite3.OperationalError as problem:
                is_busy = getattr(problem, "sqlite_errorname", "").startswith(
                    "SQLITE_BUSY"
                )
                if not is_busy or time.monotonic() >= deadline:
                    raise
            active_run().meter.check()
    except OSError as problem:
        reason = problem.strerror
    except sqlite3.OperationalError as problem:
        reason = str(problem)
    except sqlite3.DatabaseError:
        raise damaged() from None
    raise ScriptError(
        f"cannot use the memory file {path}: {reason}; SLOPC_HOME sets its folder"
    )


def _attempt(
    path: Path, statement: str, parameters: Mapping[str, Any]
) -> list[dict[str, Any]]:
    connection = sqlite3.connect(path, timeout=ONE_WAIT, isolation_level=None)
    with closing(connection) as database:
        database.row_factory = sqlite3.Row
        database.create_function("holds", 2, _holds)
        _prepare(database, path)
        return [dict(row) for row in database.execute(statement, parameters)]


def damaged() -> ScriptError:
    return ScriptError(
        f"the memory file {location()} is damaged, or is not a memory file;"
        " it was left as it is: restore it, or move it away to start afresh"
    )


def _holds(text: Any, part: Any) -> bool:
    """SQLite's own LIKE ignores case only in ASCII."""
    return str(part).casefold() in str(text or "").casefold()


def _identity(database: sqlite3.Connection) -> tuple[int, ...]:
    query = (
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    )
    return tuple(database.execute(query).fetchone())


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    if not any(identity := _identity(database)):
        database.execute("BEGIN IMMEDIATE")
        if not any(_identity(database)):  # Another process may have come first.
            database.execute(_TABLE)
            database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {FORMAT}")
        database.execute("COMMIT")
        identity = _identity(database)
    application, version, _ = identity
    if application != APPLICATION_ID:
        raise damaged()
    if version > FORMAT:
        raise ScriptError(
            f"the memory file {path} has format {version}, and this slopc reads up to"
            f" {FORMAT}: upgrade slopc"
        )


def encode(value: Any) -> dict[str, str]:
    """The `value` and `sets` columns for a value that has been exported."""
    return {"value": to_json(value), "sets": to_json(list(_retyped_paths([value], [])))}


def to_json(value: Any) -> str:
    return json_text.dumps(value, allow_nan=True, separators=(",", ":"))


def _retyped_paths(container: Any, path: list[Any]) -> Iterator[list[Any]]:
    places = container.items() if type(container) is dict else enumerate(container)
    for place, item in places:
        if type(item) is set:
            yield from _retyped_paths(in_order(item), [*path, place])
        if type(item) in (set, Decimal):
            yield [*path, place]
        elif type(item) in (dict, list):
            yield from _retyped_paths(item, [*path, place])


def decode(value: str, sets: str = "[]") -> Any:
    try:
        holder = [json_text.loads(value)]
        for *route, place in json_text.loads(sets):
            container: Any = holder
            for step in route:
                container = container[step]
            written = container[place]
            container[place] = (Decimal if type(written) is str else set)(written)
    except (ValueError, LookupError, TypeError, ArithmeticError):
        raise damaged() from None
    return holder[0]
