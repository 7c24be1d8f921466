"""Places in source files."""

from typing import NamedTuple


class Span(NamedTuple):
    """Where something starts. Lines and columns count characters, from 1."""

    file: str
    line: int
    column: int
