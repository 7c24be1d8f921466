"""Comments that silence a finding on their line: `slopc: ignore[K301, K302]`."""

import re
from collections.abc import Iterable

from slopc import ir
from slopc.facts.tree import Tree
from slopc.passes.variables import roots
from slopc.source.diagnostics import Diagnostic

_IGNORE = re.compile(r"\bslopc:\s*ignore\s*\[([\w\s,]*)\]")


def without_ignored(found: Iterable[Diagnostic], tree: Tree) -> list[Diagnostic]:
    """An error always stays. A comment after a string holds for all of its lines."""
    texts = (*tree.nodes(ir.Const), *tree.nodes(ir.Template))
    spans = (each.span for each in texts if each.span.line < each.span.end_line)
    starts = {(span.file, span.end_line): span.line for span in spans}
    module = tree.module
    ignored = {
        (node.span.file, line, code.strip().upper())
        for node in ir.find([*module.header, *roots(module)], ir.Comment)
        for codes in _IGNORE.findall(node.text)
        for code in codes.split(",")
        for last in [node.span.line]
        for line in range(starts.get((node.span.file, last), last), last + 1)
    }
    return [
        each
        for each in found
        if each.severity == "error"
        or (each.span.file, each.line, each.code) not in ignored
    ]
