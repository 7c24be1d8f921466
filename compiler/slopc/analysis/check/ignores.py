"""Comments that silence a finding on their line: `slopc: ignore[K301, K302]`."""

import re
from collections.abc import Iterable

from slopc import ir
from slopc.passes.variables import roots
from slopc.source.diagnostics import Diagnostic

_IGNORE = re.compile(r"\bslopc:\s*ignore\s*\[([\w\s,]*)\]")


def without_ignored(found: Iterable[Diagnostic], module: ir.Module) -> list[Diagnostic]:
    """An error always stays."""
    ignored = {
        (node.span.file, node.span.line, code.strip().upper())
        for node in ir.find([*module.header, *roots(module)], ir.Comment)
        for codes in _IGNORE.findall(node.text)
        for code in codes.split(",")
    }
    return [
        each
        for each in found
        if each.severity == "error"
        or (each.span.file, each.line, each.code) not in ignored
    ]
