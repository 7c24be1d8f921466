"""A source map as a table of places, and that table as a module's `_SOURCE_MAP`."""

import base64
import json
import zlib
from collections.abc import Mapping
from typing import Any

from slop_runtime.base.excerpts import clip

_BASE_85 = "b85 "
Range = tuple[int, int, int, int]
"""Line, column, end line and end column in the module, as `ast` counts."""
Site = tuple[str, int, int]
"""File, line and column in the source."""
Table = dict[str, Any]
"""`files` has names, and `lines` has `[file index, line number, clipped text]`. Each of
`spans` is a `Range`, the index of its line, its column, and that column in the text.
`unmatched` has the module's lines that a map file does not account for, and `digest`
is a checksum of the sources."""


def table_of(places: Mapping[Range, Site], texts: Mapping[str, list[str]]) -> Table:
    """`texts` has the lines of each source file, the main one first."""
    files = list(texts)
    lines: dict[tuple[int, int, str], int] = {}
    spans = []
    for place, (file, line, column) in sorted(places.items()):
        excerpt, caret = clip("".join(texts[file][line - 1 : line]).rstrip(), column)
        key = (files.index(file), line, excerpt)
        spans.append([*place, lines.setdefault(key, len(lines)), column, caret])
    whole = "\n".join(filter(None, (s.rstrip() for t in texts.values() for s in t)))
    digest = zlib.crc32(whole.encode(errors="replace"))
    return {"files": files, "lines": list(lines), "spans": spans, "digest": digest}


def encode(table: Table) -> str:
    """Not in base 64, since secret scanners take a long string of that for a key."""
    packed = zlib.compress(json.dumps(table, separators=(",", ":")).encode(), 9)
    return _BASE_85 + base64.b85encode(packed).decode()


def decode(encoded: str) -> Table:
    if encoded.startswith(_BASE_85):
        packed = base64.b85decode(encoded.removeprefix(_BASE_85).rstrip())
    else:
        packed = base64.b64decode(encoded)  # Contract 1.
    decoded: Table = json.loads(zlib.decompress(packed))
    return decoded
