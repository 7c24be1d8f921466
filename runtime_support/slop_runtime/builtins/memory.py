"""Memory banks: values that are kept on disk from one run to the next."""

import re
import time
from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.base.errors import ScriptError
from slop_runtime.builtins.checks import need_string
from slop_runtime.spec.builtins import Kept, builtin
from slop_runtime.values.json_text import jsonable
from slop_runtime.values.plain import export
from slop_runtime.values.printing import shown

Rows = list[dict[str, Any]]

_SAVE = """
INSERT INTO entries VALUES (:bank, :key, :value, :sets, :description, :schema, :now, :now)
ON CONFLICT (bank, key) DO UPDATE SET
    value = :value, sets = :sets, updated_at = :now,
    description = coalesce(:description, description), schema = coalesce(:schema, schema)
"""
_ONE_ENTRY = "FROM entries WHERE bank = :bank AND key = :key"
_SUMMARY = (
    "key, coalesce(description, '') AS description, length(CAST(value AS BLOB)) AS size"
)


def _query(function: str, statement: str, **parameters: Any) -> Rows:
    """Every use of the file passes here, so that a replay does not touch it."""

    def read() -> Rows:
        from slop_runtime.builtins.memory_file import execute

        return execute(statement, parameters, create=statement is _SAVE)

    return active_run().observe(function, read)


def _bank(function: str, bank: Any) -> str:
    if not re.fullmatch("[a-z][a-z0-9_-]{0,63}", need_string(function, bank)):
        raise ScriptError(
            f"{shown(bank)} cannot name a memory bank: use up to 64 lower-case letters,"
            " digits, `-` and `_`, starting with a letter"
        )
    return str(bank)


def _entry(function: str, bank: Any, key: Any) -> dict[str, str]:
    return {"bank": _bank(function, bank), "key": need_string(function, key)}


def _decoded(value: str, sets: str = "[]") -> Any:
    from slop_runtime.builtins.memory_file import decode

    return export(decode(value, sets), active_run().max_size)


@builtin(
    "Memory",
    'mem_save("notes", "theme", "dark", description: "UI")',
    impure=True,
    kept=Kept(2, writes=True),
)
def mem_save(
    bank: Any, key: Any, value: Any, description: Any = None, schema: Any = None
) -> None:
    """Keep a value on disk. A description or schema stays until another is given."""
    from slop_runtime.builtins.memory_file import encode, to_json

    _query(
        "mem_save",
        _SAVE,
        **_entry("mem_save", bank, key),
        **encode(export(value, active_run().max_size)),
        description=(
            None if description is None else need_string("mem_save", description)
        ),
        schema=None if schema is None else to_json(jsonable(schema)),
        now=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    )


@builtin("Memory", 'mem_load("notes", "theme", "light")', impure=True, kept=Kept(2))
def mem_load(bank: Any, key: Any, default: Any = None) -> Any:
    """The saved value, or the default."""
    entry = _entry("mem_load", bank, key)
    rows = _query("mem_load", f"SELECT value, sets {_ONE_ENTRY}", **entry)
    return _decoded(**rows[0]) if rows else default


@builtin("Memory", 'mem_delete("notes", "theme")', impure=True)
def mem_delete(bank: Any, key: Any) -> None:
    """Forget an entry, if the bank has it."""
    _query("mem_delete", f"DELETE {_ONE_ENTRY}", **_entry("mem_delete", bank, key))


@builtin("Memory", 'mem_keys("notes")', impure=True)
def mem_keys(bank: Any) -> list[str]:
    """The keys of a bank, sorted."""
    statement = "SELECT key FROM entries WHERE bank = :bank ORDER BY key"
    rows = _query("mem_keys", statement, bank=_bank("mem_keys", bank))
    return [row["key"] for row in rows]


@builtin("Memory", "mem_banks()", impure=True)
def mem_banks() -> list[str]:
    """The names of the banks that hold anything, sorted."""
    rows = _query("mem_banks", "SELECT DISTINCT bank FROM entries ORDER BY bank")
    return [row["bank"] for row in rows]


@builtin("Memory", 'mem_info("notes", "theme")', impure=True)
def mem_info(bank: Any, key: Any) -> Any:
    """`{key, description, size, created_at, updated_at}` and any `schema`, or none."""
    statement = f"SELECT {_SUMMARY}, created_at, updated_at, schema {_ONE_ENTRY}"
    rows = _query("mem_info", statement, **_entry("mem_info", bank, key))
    if not rows:
        return None
    info = dict(rows[0])
    if (schema := info.pop("schema")) is not None:
        info["schema"] = _decoded(schema)
    return info


@builtin("Memory", 'mem_list("notes", pattern: "th*")', impure=True)
def mem_list(bank: Any, pattern: Any = "*") -> list[dict[str, Any]]:
    """`{key, description, size, updated_at}` for each key that fits a glob, sorted."""
    return _query(
        "mem_list",
        f"SELECT {_SUMMARY}, updated_at FROM entries"
        " WHERE bank = :bank AND key GLOB :pattern ORDER BY key",
        bank=_bank("mem_list", bank),
        pattern=need_string("mem_list", pattern) or "*",
    )


@builtin("Memory", 'mem_search("theme")', impure=True)
def mem_search(
    query: Any, bank: Any = None, include_values: Any = False
) -> list[dict[str, Any]]:
    """`{bank, key, description, size}` for each entry whose key or description holds
    the query, in any case. `include_values` searches the values too, and gives them."""
    rows = _query(
        "mem_search",
        f"SELECT bank, {_SUMMARY}{', value, sets' if include_values else ''}"
        " FROM entries WHERE (:bank IS NULL OR bank = :bank) AND (holds(key, :query)"
        " OR holds(description, :query) OR :values AND holds(value, :query))"
        " ORDER BY bank, key",
        query=need_string("mem_search", query),
        bank=_bank("mem_search", bank) if bank else None,
        values=bool(include_values),
    )
    found = [dict(row) for row in rows]
    for entry in found if include_values else ():
        entry["value"] = _decoded(entry["value"], entry.pop("sets"))
    return found
