"""The 14 verbs. `Verbs` offers them to Python; programs reach them as `llm.verify`."""

from slop_runtime.llm.guards import (
    Guard,
    ascii_only,
    english_only,
    max_length,
    no_emoji,
    no_markdown,
    no_preamble,
)
from slop_runtime.verbs.python import Verbs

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
