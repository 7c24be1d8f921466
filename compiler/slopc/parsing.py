"""LALR parsers for the grammars, with their tables cached in the user's cache folder.

The cache holds the whole parser as a pickle, which loads several times faster than
lark's own format.
"""

import io
import os
import pickle
import re
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import lark
import platformdirs
from lark import Lark
from lark.parsers.lalr_analysis import Reduce, Shift

_LIVE_OPTIONS = ("transformer", "postlex", "lexer_callbacks")
"""Options that hold objects. They do not shape the tables and are never saved."""

_parsers: dict[tuple[str, str], Lark] = {}


def load_parser(name: str, **lark_options: Any) -> Lark:
    """The parser for the grammar `NAME.lark`. Equal arguments give the same parser."""
    options = {"parser": "lalr", **lark_options}
    key = (name, repr(sorted(options.items())))
    if key not in _parsers:
        _parsers[key] = _cached_or_built(name, options)
    return _parsers[key]


def _cached_or_built(name: str, options: dict[str, Any]) -> Lark:
    grammar = _grammar_path(name).read_text(encoding="utf-8")
    live = {key: options[key] for key in _LIVE_OPTIONS if options.get(key)}
    fixed = sorted(item for item in options.items() if item[0] not in live)
    versions = (lark.__version__, sys.version_info[:2])
    inputs = repr((grammar, fixed, sorted(live), versions)).encode()
    folder = platformdirs.user_cache_dir("slopc", appauthor=False)
    path = Path(folder, f"{name}-{_checksum(inputs).hex()}.pickle")
    unsaved = {"re": re, "shift": Shift, "reduce": Reduce, **live}

    # Whatever is wrong with the cache, building the tables again puts it right.
    with suppress(Exception):
        saved = path.read_bytes()
        if saved[:4] == _checksum(inputs + saved[4:]):
            return _unpickled(saved[4:], unsaved)

    parser = Lark(grammar, **options)
    with suppress(Exception):
        saved = _pickled(parser, unsaved)
        _write_whole(path, _checksum(inputs + saved) + saved)
    return parser


def _pickled(parser: Lark, unsaved: dict[str, object]) -> bytes:
    """The objects in `unsaved` must keep their identity, so only their names are kept."""
    names = {id(value): name for name, value in unsaved.items()}
    del parser.grammar  # large, and of no use once the tables are built

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            return names.get(id(value))

    stream = io.BytesIO()
    Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(parser)
    return stream.getvalue()


def _unpickled(saved: bytes, unsaved: dict[str, object]) -> Lark:
    class Unpickler(pickle.Unpickler):
        persistent_load = unsaved.__getitem__

    parser: Lark = Unpickler(io.BytesIO(saved)).load()
    return parser


def _grammar_path(name: str) -> Path:
    package = Path(__file__).resolve().parent
    installed = package / "grammars" / f"{name}.lark"
    if installed.exists():
        return installed
    return package.parents[1] / "grammars" / installed.name


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
