"""Remembers what each source compiled to, with the files that went into it.

It holds what the compiler would give, never a verdict: the files on disk are compared
each time. An entry is a checksum, a line end, and a `Built` as JSON.
"""

import hashlib
import json
import os
import sys
import time
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

import platformdirs

from slop_runtime.base import parts
from slop_runtime.cli.command import CommandError
from slopc.cli import generated_files
from slopc.cli.building.orders import Built, Order, digest
from slopc.source.diagnostics import CompileError
from slopc.source.files import file_loader, grammar_folder

MOST_BYTES = 100 << 20
MOST_ENTRIES = 10_000
MOST_IDLE_SECONDS = 30 * 24 * 3600
_LIBRARIES = ("lark", "libcst", "black", "google-re2")


@cache
def toolchain() -> str:
    """Changes with Python, with the libraries, and with any edit of slopc's own code."""
    found = hashlib.sha256(sys.version.encode())
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found.update(f"{library} {metadata.version(library)}\n".encode())
    compiler, runtime = Path(__file__).parents[2], Path(parts.__file__).parents[1]
    files = [*compiler.rglob("*.py"), *runtime.rglob("*.py")]
    for file in sorted(map(str, [*files, *grammar_folder().glob("*.lark")])):
        with suppress(OSError), open(file, "rb") as code:  # An editor's lock file, say.
            found.update(hashlib.sha256(code.read()).digest())
    return found.hexdigest()


def cache_folder() -> Path | None:
    """Never in a Git working tree, where a pull request could bring entries of its own."""
    choices = [platformdirs.user_cache_path("slopc", appauthor=False) / "builds"]
    if home := os.environ.get("SLOPC_HOME"):
        choices.insert(0, Path(os.path.expanduser(home), "build-cache"))
    for folder in choices:
        spellings = Path(os.path.abspath(folder)), Path(os.path.realpath(folder))
        around = (parent for each in spellings for parent in each.parents)
        if not any(os.path.lexists(parent / ".git") for parent in around):
            return spellings[1]
    return None


class Cache:
    """With no folder, it keeps nothing. `settings` is the project's table."""

    def __init__(self, folder: Path | None, settings: object = None) -> None:
        self._folder = folder
        # Before anything is compiled, so that an edit meanwhile is not taken as seen.
        self._common = folder and (toolchain(), os.getcwd(), repr(settings))

    def _file(self, order: Order) -> str | None:
        key = digest(json.dumps([self._common, order]))
        return str(self._folder / f"{key}.build") if self._folder else None

    def get(self, order: Order) -> Built | None:
        file = self._file(order)
        if file is None or not os.path.isfile(file):
            return None
        try:
            checksum, _, entry = Path(file).read_text("ascii").partition("\n")
            if checksum != _checksum(file, entry):
                return None
            built = Built.decode(entry.encode())
            if any(digest(file_loader(path)) != d for path, d in built.read.items()):
                return None
        except (OSError, ValueError, CompileError):
            return None
        with suppress(OSError):
            os.utime(file)
        return built

    def put(self, order: Order, built: Built) -> None:
        """A failure is not kept: it may come from the machine, and is soon mended."""
        if self._folder and built.texts and (file := self._file(order)):
            entry = built.encode().decode()
            with suppress(OSError, CommandError):
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                generated_files.write(file, f"{_checksum(file, entry)}\n{entry}")

    def prune(self) -> None:
        """Keeps what was used last. A draft that a killed build left goes in its turn."""
        if self._folder is None:
            return
        entries = []
        for pattern in ("*.build", ".slopc-*.tmp"):
            with suppress(OSError):
                for file in self._folder.glob(pattern):
                    entries.append((file.lstat(), file))
        entries.sort(key=lambda entry: -entry[0].st_mtime)
        size, oldest = 0, time.time() - MOST_IDLE_SECONDS
        for number, (status, file) in enumerate(entries):
            size += status.st_size
            if size > MOST_BYTES or number >= MOST_ENTRIES or status.st_mtime < oldest:
                with suppress(OSError):
                    file.unlink()


def _checksum(file: str, entry: str) -> str | None:
    return digest(os.path.basename(file) + entry)
