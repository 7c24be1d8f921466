"""The 14 verbs. `Verbs` offers them to Python; programs reach them as `llm.verify`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from slop_runtime.verbs.python import Verbs

__all__ = ["Verbs"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # On use, so that the compiler can read the table without loading the rest.
        if name != "Verbs":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from slop_runtime.verbs.python import Verbs

        return Verbs
