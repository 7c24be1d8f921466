"""Tells whether a program is still the one that asked a question."""

import zlib
from functools import lru_cache

from slop_runtime.base.positions import SourceMap

Fingerprint = dict[str, int]

PROGRAM_CHANGED = (
    "the program has changed since it asked, so what follows the answer may not be"
    " what was approved"
)


@lru_cache(maxsize=64)
def fingerprint_of(source_map: SourceMap) -> Fingerprint:
    """Of the source and of the module, as far as the deployment has each."""
    module = b"\n".join(source_map.code.splitlines())
    known = {"source": source_map.digest, "module": module and zlib.crc32(module)}
    return {part: number for part, number in known.items() if type(number) is int}


def has_changed(before: Fingerprint, now: Fingerprint) -> bool:
    return any(before[part] != now[part] for part in before.keys() & now.keys())
