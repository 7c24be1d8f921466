"""Lays the author's comments and empty lines out among printed statements."""

import re
from typing import cast

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.syntax import Statement

_DIRECTIVE = re.compile(
    r"(^|#)(\s*)(?=(?:type|fmt|yapf|mypy|ruff|flake8|isort|pyright)\s*:|noqa)",
    re.IGNORECASE,
)


def comment(node: ir.Comment) -> cst.Comment:
    """A comment stays text: it can neither end its line nor instruct a tool."""
    text = "".join(
        c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in node.text
    )
    text = _DIRECTIVE.sub(r"\1\2note: ", text).rstrip()
    return cst.Comment(f"#{text}" if text[:1] in " #" else f"# {text}")


def own_line(node: ir.Comment | ir.Blank) -> cst.EmptyLine:
    if isinstance(node, ir.Blank):
        return cst.EmptyLine(indent=False)
    return cst.EmptyLine(comment=comment(node))


def lines_above(declared: ir.Signature | ir.Named) -> list[cst.EmptyLine]:
    return [own_line(ir.Comment(declared.span, text)) for text in declared.comments]


class BlockBuilder:
    def __init__(self) -> None:
        self._statements: list[Statement] = []
        self._waiting: list[cst.EmptyLine] = []
        self._header = cst.TrailingWhitespace()

    def add(self, statements: list[Statement]) -> None:
        for statement in statements:
            if self._waiting:
                lines = [*self._waiting, *statement.leading_lines]
                statement = statement.with_changes(leading_lines=lines)
                self._waiting = []
            self._statements.append(statement)

    def note(self, node: ir.Comment | ir.Blank) -> None:
        last = self._statements[-1] if self._statements else None
        if isinstance(node, ir.Comment) and node.trailing and not self._waiting:
            ending = cst.TrailingWhitespace(cst.SimpleWhitespace("  "), comment(node))
            if last is None and self._header.comment is None:
                self._header = ending
                return
            if isinstance(last, cst.SimpleStatementLine):
                if last.trailing_whitespace.comment is None:
                    self._statements[-1] = last.with_changes(trailing_whitespace=ending)
                    return
        after_text = self._waiting[-1].comment if self._waiting else last
        if isinstance(node, ir.Comment) or after_text is not None:
            self._waiting.append(own_line(node))

    def finish(self) -> cst.IndentedBlock:
        if not self._statements:
            self.add([syntax.line(cst.Pass())])
        while self._waiting and self._waiting[-1].comment is None:
            self._waiting.pop()
        return cst.IndentedBlock(self._statements, self._header, footer=self._waiting)


def prepend(
    statements: list[Statement], block: cst.IndentedBlock, apart: bool = False
) -> cst.IndentedBlock:
    """`apart` leaves an empty line, so that Git can merge changes to its two sides."""
    if not statements:
        return block
    body = [s for s in block.body if not _is_bare_pass(s)]
    if apart and body:
        lines = [cst.EmptyLine(indent=False), *cast(Statement, body[0]).leading_lines]
        body[0] = body[0].with_changes(leading_lines=lines)
    return block.with_changes(body=[*statements, *body])


def _is_bare_pass(statement: cst.BaseStatement) -> bool:
    return (
        isinstance(statement, cst.SimpleStatementLine)
        and isinstance(statement.body[0], cst.Pass)
        and not statement.leading_lines
    )
