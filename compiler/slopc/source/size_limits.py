"""How large a program may be. docs/limits.md states the same figures."""

MAX_FILE_CHARACTERS = 2_000_000
MAX_BRACKET_DEPTH = 50
MAX_BLOCK_DEPTH = 50
MAX_CHAIN_LENGTH = 2_000
"""Operators, pipe stages, calls and lookups in one chain, or branches of one `if`."""
MAX_IMPORT_DEPTH = 50
