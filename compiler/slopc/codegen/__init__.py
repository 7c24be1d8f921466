"""Prints the IR as a Python module, with libcst and black."""

from slopc.codegen.module import write_module

__all__ = ["write_module"]
