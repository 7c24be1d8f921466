"""The run's store. Values are copied in and out, so nothing in it is shared."""

from typing import Any

from slop_runtime.base.context import active_run
from slop_runtime.builtins.checks import need_string
from slop_runtime.spec.builtins import Kept, builtin
from slop_runtime.values.kinds import UNSET
from slop_runtime.values.plain import export, to_plain


@builtin("Store", 'store_set("hits", 1)', impure=True, kept=Kept(1, writes=True))
def store_set(key: Any, value: Any) -> None:
    """Keep a copy of a value until the run ends, or in the store that the host passed."""
    run = active_run()
    run.store[need_string("store_set", key)] = export(value, run.max_size)


@builtin("Store", 'store_get("hits", 0)', impure=True, kept=Kept(1))
def store_get(key: Any, default: Any = None) -> Any:
    """A copy of the stored value, or the default."""
    run = active_run()
    found = run.store.get(need_string("store_get", key), UNSET)
    is_exact = run.stores_decimals or run.options.get("store") is None
    return default if found is UNSET else to_plain(found, run.max_size, is_exact)


@builtin("Store", 'store_exists("hits")', impure=True)
def store_exists(key: Any) -> bool:
    """Whether the store has the key."""
    return need_string("store_exists", key) in active_run().store


@builtin("Store", 'store_delete("hits")', impure=True)
def store_delete(key: Any) -> None:
    """Remove the key, if the store has it."""
    active_run().store.pop(need_string("store_delete", key), None)


@builtin("Store", 'store_keys("user:")', impure=True)
def store_keys(prefix: Any = "") -> list[str]:
    """The keys that start with the prefix, oldest first."""
    need_string("store_keys", prefix)
    return [key for key in map(str, active_run().store) if key.startswith(prefix)]


@builtin("Store", 'store("stage", 2)', impure=True)
def store(key: Any, value: Any) -> None:
    """The same as `store_set`."""
    store_set(need_string("store", key), value)


@builtin("Store", 'load("stage")', impure=True)
def load(key: Any, default: Any = None) -> Any:
    """The same as `store_get`."""
    return store_get(need_string("load", key), default)


@builtin("Store", 'checkpoint("fetched", {pages: 3})', impure=True)
def checkpoint(name: Any, value: Any = None) -> None:
    """Mark this point in the run's journal. With no journal it does nothing."""
    active_run().checkpoint(need_string("checkpoint", name), value)
