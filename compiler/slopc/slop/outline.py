"""The syntax tree as plain data, for `slopc parse`."""

from slopc.slop.parser import parse_file
from slopc.slop.syntax import Source, Syntax, Token
from slopc.source.ranges import Comment


def parse_tree(text: str, filename: str) -> dict[str, object]:
    tree = parse_file(Source(filename, text, frozenset()))
    return {"type": "program", "children": _children(tree)}


def _children(node: Syntax) -> list[dict[str, object]]:
    described = map(_describe, node.children[node.kind == "string" :])
    return [child for child in described if child]


def _describe(child: Syntax | Token | Comment | str | None) -> dict[str, object] | None:
    if isinstance(child, str):
        return {"type": "text", "text": child}
    if isinstance(child, Syntax) and child.kind not in ("name", "constant"):
        return {"type": child.kind, "children": _children(child)}
    kind = "comment" if isinstance(child, Comment) else "token"
    if isinstance(child, Syntax):
        kind, child = child.kind, child.token
    if child is None or not child.text:
        return None
    line, column = child.span.line, child.span.column
    return {"type": kind, "text": child.text, "line": line, "column": column}
