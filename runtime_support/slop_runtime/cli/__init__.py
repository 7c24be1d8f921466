"""The command line of a compiled module. `slopc run` is built from the same parts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from slop_runtime.program import Program


def run_as_script(program: Program[Any], argv: Sequence[str] | None = None) -> int:
    """What `python agent.py` does. Gives the exit code."""
    from slop_runtime.cli.command import FlagParser, execute
    from slop_runtime.cli.flags import add_run_flags
    from slop_runtime.cli.running import run_program

    parser = FlagParser(description=f"Run the program from {program.source_map.file}.")
    add_run_flags(parser)
    path = program.namespace.get("__file__", "")
    return execute(parser, lambda args: run_program(program, path, args), argv)
