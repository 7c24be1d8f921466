"""Whole-program inference of types, integer ranges and function values."""
