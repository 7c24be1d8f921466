"""Prints the IR as a Python module, with libcst and black."""

from slopc.codegen.module import (
    compile_module,
    write_module,
    write_module_and_lines,
    write_module_and_map,
)

__all__ = [
    "compile_module",
    "write_module",
    "write_module_and_lines",
    "write_module_and_map",
]
