"""Prints the IR as a Python module, with libcst and black."""

from slopc.codegen.module import (
    write_module,
    write_module_and_lines,
    write_module_and_map,
)

__all__ = ["write_module", "write_module_and_lines", "write_module_and_map"]
