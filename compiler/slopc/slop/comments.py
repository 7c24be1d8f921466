"""Puts comments and empty lines among the statements of the blocks they belong to."""

from slopc.slop.syntax import HOLDS_STATEMENTS, Syntax, Token
from slopc.source.ranges import Comment

_COMPOUND = frozenset("if for while def try match".split())


def place_comments(tree: Syntax, comments: list[Comment]) -> None:
    """Afterwards the children of a `body` or `block` are its statements and comments."""
    pending = comments[::-1]
    bodies = tree.parts
    for body in bodies:
        *statements, end = body.children
        body.children = _interleaved(statements, None, pending)
        # What stands above a section marker is about the section below it.
        if body is bodies[-1] or not statements and body is bodies[0]:
            body.children += _take(pending, end.offset + 1, body.children)
        elif pending and pending[-1].trailing and pending[-1].anchor < end.offset:
            body.children += _take(pending, pending[-1].anchor + 1, body.children)


def _interleaved(
    statements: list[Syntax], opener: Token | None, pending: list[Comment]
) -> list[Syntax | Comment]:
    items: list[Syntax | Comment] = []
    for statement in statements:
        items += _take(pending, statement.token.offset + 1, items, opener)
        items.append(statement)
        _place_within(statement, pending)
    return items


def _place_within(node: Syntax, pending: list[Comment]) -> None:
    if node.kind == "block":
        opener, *statements, closer = node.children
        node.children = _interleaved(statements, opener, pending)
        end = closer.offset
        if closer.type == "DEDENT":
            end = _end_of_indented(opener, statements[0], end, pending)
        node.children += _take(pending, end, node.children, opener)
    elif node.kind in HOLDS_STATEMENTS:
        for part in node.parts:
            _place_within(part, pending)


def _end_of_indented(
    opener: Token, first: Syntax, limit: int, pending: list[Comment]
) -> int:
    """A block without braces keeps the comments after it that are indented like it."""
    start, end = first.span, 0
    is_inline = start.line == opener.span.line
    for comment in reversed(pending):
        if comment.anchor >= limit:
            break
        if comment.text is None:
            continue
        if not comment.trailing and (is_inline or comment.span.column < start.column):
            break
        end = comment.anchor + 1
    return end


def _take(
    pending: list[Comment],
    end: int,
    before: list[Syntax | Comment],
    opener: Token | None = None,
) -> list[Comment]:
    """The comments anchored before `end`. Only the first can still end a line of code."""
    taken: list[Comment] = []
    while pending and pending[-1].anchor < end:
        comment = pending.pop()
        if comment.trailing and (taken or not _has_its_line(comment, before, opener)):
            comment = comment._replace(trailing=False)
        taken.append(comment)
    return taken


def _has_its_line(
    comment: Comment, before: list[Syntax | Comment], opener: Token | None
) -> bool:
    if not before:
        return opener is not None and opener.span.line == comment.span.line
    last = before[-1]
    if not isinstance(last, Syntax) or last.kind in _COMPOUND:
        return False
    vanishes = last.kind in ("pass", "header_field")
    return not vanishes and all(part.kind != "match" for part in last.parts)
