"""The 14 verbs. `Verbs` offers them to Python; programs reach them as `llm.verify`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from slop_runtime.llm.guards import (
        Guard,
        ascii_only,
        english_only,
        max_length,
        no_emoji,
        no_markdown,
        no_preamble,
    )
    from slop_runtime.llm.verbs.python import Verbs

__all__ = [
    "Guard",
    "Verbs",
    "ascii_only",
    "english_only",
    "max_length",
    "no_emoji",
    "no_markdown",
    "no_preamble",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # On use, so that the compiler can read the table without loading the rest.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "llm.verbs.python" if name == "Verbs" else "llm.guards"
        return getattr(import_module(f"slop_runtime.{home}"), name)
