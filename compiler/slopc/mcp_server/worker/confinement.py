"""What a submitted program may take from the machine: memory, processor time and files."""

import os
import sys
from contextlib import suppress

from slop_runtime.builtins import memory_file
from slopc.source.deep_stack import STACK_BYTES
from slopc.source.files import file_loader

SPARE_PROCESSOR_SECONDS = 30
DISK_BYTES = 64 << 20


def _set_limit(name: str, value: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    limit = getattr(resource, name)
    with suppress(
        ValueError, OverflowError
    ):  # The system's own limit is already lower.
        resource.setrlimit(limit, (value, resource.getrlimit(limit)[1]))


def cap_memory(megabytes: int) -> None:
    """The job's large stack counts as memory, though little of it is ever touched."""
    _set_limit("RLIMIT_DATA", (megabytes << 20) + STACK_BYTES)


def cap_processor_time(seconds: float) -> None:
    """The server kills a worker in time. This holds if the server itself was killed."""
    _set_limit("RLIMIT_CORE", 0)
    _set_limit("RLIMIT_CPU", int(seconds) + SPARE_PROCESSOR_SECONDS)


def cap_disk() -> None:
    """The memory file is the only one that a program can write."""
    size = 0
    with suppress(OSError):
        size = memory_file.location().stat().st_size
    _set_limit("RLIMIT_FSIZE", size + DISK_BYTES)


class Imports:
    """A loader that reads only source files, and only inside the operator's folder."""

    def __init__(self, folder: str | None) -> None:
        self._folder = folder
        self.refusal: str | None = None

    def __call__(self, path: str) -> str | None:
        if self._folder is None:
            self.refusal = (
                "imports are off unless `slopc mcp` is started with --import-dir"
            )
            return None
        real = os.path.realpath(os.path.join(self._folder, path))
        if not real.startswith(os.path.join(self._folder, "")):
            self.refusal = "imports come only from the folder given as --import-dir"
            return None
        return file_loader(real) if real.endswith((".slop", ".slang")) else None
