"""What is asked for one file, and what comes of it. Both can travel as JSON."""

import hashlib
import json
from typing import Any, NamedTuple

from slopc.cli.projects import Role
from slopc.source.diagnostics import Diagnostic
from slopc.source.ranges import Span


class Order(NamedTuple):
    """With the files that are read and the tools, this decides the result."""

    source: str
    map_file: bool
    include_dirs: tuple[str, ...]
    infer: bool
    checks: bool
    strict: bool
    globals: tuple[str, ...]


class Built(NamedTuple):
    findings: list[Diagnostic]
    """An error among them has stopped the build."""
    refusals: list[Diagnostic]
    """Why a program that passed its checks has no module."""
    texts: list[str]
    """The module, then its map file if it has one."""
    role: Role | None
    read: dict[str, str | None]
    """The digest of each file that was sought, or None where there was none."""

    def encode(self) -> bytes:
        findings, refusals = (list(map(vars, each)) for each in self[:2])
        return json.dumps([findings, refusals, *self[2:]]).encode()

    @classmethod
    def decode(cls, data: bytes) -> "Built":
        findings, refusals, texts, role, read = json.loads(data)
        findings, refusals = list(map(_found, findings)), list(map(_found, refusals))
        return cls(findings, refusals, texts, role and Role(*role), read)


def digest(text: str | None) -> str | None:
    return None if text is None else hashlib.sha256(text.encode()).hexdigest()


def _found(fields: dict[str, Any]) -> Diagnostic:
    return Diagnostic(**{**fields, "span": Span(*fields["span"])})
