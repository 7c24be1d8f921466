"""LALR parsers for the grammars. Lark keeps their tables in the user's cache folder."""

import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from lark import Lark

from slopc.source.files import grammar_folder


@cache
def load_parser(name: str, *starts: str, **options: Any) -> Lark:
    """The parser for the grammar `NAME.lark`, which can start at each of these rules."""
    grammar = _grammar_path(name).read_text(encoding="utf-8")
    folder = platformdirs.user_cache_path("slopc", appauthor=False)
    with suppress(OSError):  # Lark does without a cache that it cannot write.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Lark replaces tables that are not its own, so each install gets its own file.
    install = zlib.crc32(ascii((grammar, sys.prefix)).encode())
    tables = str(folder / f"{name}-{install:08x}.cache")
    return Lark(
        grammar, parser="lalr", lexer="basic", start=[*starts], cache=tables, **options
    )


def _grammar_path(name: str) -> Path:
    return grammar_folder() / f"{name}.lark"
