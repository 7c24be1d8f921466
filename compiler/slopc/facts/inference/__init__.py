"""Whole-program inference of types, integer ranges and function values."""

from slopc.facts.inference.facts import Facts, infer_types

__all__ = ["Facts", "infer_types"]
