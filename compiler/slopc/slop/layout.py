"""Turns line ends, indentation and block braces into tokens for the grammar.

Every block reaches the parser between an opening and a closing token, whether it is
indented, in braces, or on the line of its header.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, NoReturn

from slopc.slop.roles import LINE_JOINERS, Roles
from slopc.slop.scanner import CLOSERS, OPENERS, TAB_WIDTH
from slopc.slop.syntax import Token
from slopc.source.diagnostics import fail
from slopc.source.ranges import Comment
from slopc.source.size_limits import MAX_BLOCK_DEPTH, MAX_BRACKET_DEPTH

_HEADERS = frozenset("IF ELIF ELSE FOR WHILE DEF TRY CATCH MATCH".split())


class _Level(NamedTuple):
    """An open block. `outer` is the indentation of the line that opened it."""

    style: Literal["indented", "inline", "braces"]
    indent: int
    outer: int
    holds_arms: bool = False


class BlockMarker:
    def __init__(
        self,
        tokens: list[Token],
        comments: list[Comment],
        feed: Callable[[Token], None],
    ) -> None:
        self._tokens = tokens
        self._roles = Roles(tokens)
        self._feed = feed
        self._unplaced = comments[::-1]
        self._comments: list[Comment] = []
        self._levels: list[_Level] = []
        self._brackets: list[int] = []
        self._line_indent = 0
        self._head: Token | None = None
        """The first token of the statement in hand."""
        self._header: str | None = None
        """The keyword whose block has yet to open, or ARM before an arm's arrow."""

    def feed_file(self) -> list[Comment]:
        """Feed every token. Gives the comments, each anchored between statements."""
        for index, token in enumerate(self._tokens):
            if token.indent is not None:
                continues = self._continues_statement(token)
                self._anchor_comments(token, self._head if continues else None)
                if not continues:
                    self._end_statement(index)
                    self._start_line(token, token.indent)
            if self._brackets:
                self._feed_operand(index)
            else:
                self._feed_outside_brackets(index)
        return self._comments

    def feed_expression(self) -> None:
        """Feed the tokens of a lone expression, in which lines mean nothing."""
        for index in range(len(self._tokens) - 1):
            self._feed_operand(index)

    def _continues_statement(self, token: Token) -> bool:
        if self._head is None:
            return False
        opens_block = token.type == "LBRACE" and self._header in _HEADERS
        return bool(self._brackets) or token.type in LINE_JOINERS or opens_block

    def _anchor_comments(self, token: Token, statement: Token | None) -> None:
        while self._unplaced and self._unplaced[-1].anchor < token.offset:
            comment = self._unplaced.pop()
            if statement is None:
                self._comments.append(comment)
            elif comment.text is not None:
                self._comments.append(
                    Comment(comment.text, statement.offset, comment.span)
                )

    def _feed_outside_brackets(self, index: int) -> None:
        token = self._tokens[index]
        if token.type in ("MARKER", "END"):
            self._end_section(token)
        elif token.type == "SEMICOLON":
            self._end_statement(index)
        elif token.type == "RBRACE":
            self._end_statement(index)
            self._close_braces(token)
        elif token.type == "COMMA" and self._in_arm_within_braces():
            self._end_statement(index)
            self._dedent(token)
        elif self._head is None:
            self._start_statement(index)
        elif self._opens_block(index):
            self._open_block(index)
        else:
            if self._tokens[index - 1].type in ("EQUAL", "RETURN"):
                self._roles.at_right_side(index)
                if token.type == "MATCH":
                    self._header = "MATCH"
            self._feed_operand(index)

    def _feed_operand(self, index: int) -> None:
        token = self._tokens[index]
        self._roles.anywhere(index, self._brackets, self._header)
        if token.type in OPENERS or token.type in ("LAMBDA_OPEN", "_EMIT_OPEN"):
            self._brackets.append(index)
            if len(self._brackets) > MAX_BRACKET_DEPTH:
                message = f"brackets nest at most {MAX_BRACKET_DEPTH} deep"
                fail("S107", message, token.span, "give an inner part a name")
        elif token.type in CLOSERS:
            self._brackets.pop()
        self._feed(token)

    # Statements

    def _start_statement(self, index: int) -> None:
        self._head = token = self._tokens[index]
        if self._levels[-1].holds_arms:
            self._header = "ARM"
        else:
            self._roles.at_statement_start(index)
            self._header = token.type if token.type in _HEADERS else None
        self._feed_operand(index)

    def _end_statement(self, index: int) -> None:
        if self._head is not None:
            last = self._tokens[index - 1]
            self._feed(Token("_NEWLINE", "", last.end, last.source))
        self._head = self._header = None

    def _in_arm_within_braces(self) -> bool:
        if self._levels[-1].style != "inline":
            return False
        return self._levels[-2].holds_arms and self._levels[-2].style == "braces"

    # Blocks

    def _opens_block(self, index: int) -> bool:
        kind = self._tokens[index].type
        if self._header is None:
            return False
        if self._header == "ARM":
            return kind == "ARROW"
        if kind != "LBRACE":
            return kind == "COLON"
        keyword_only = self._tokens[index - 1] is self._head
        if keyword_only and self._header in ("ELSE", "TRY", "CATCH"):
            return True
        return self._roles.follows_value(index)

    def _open_block(self, index: int) -> None:
        opener, first = self._tokens[index : index + 2]
        holds_arms, outer = self._header == "MATCH", self._line_indent
        self._head = self._header = None
        if len(self._levels) > MAX_BLOCK_DEPTH:
            message = f"blocks nest at most {MAX_BLOCK_DEPTH} deep"
            fail("S107", message, opener.span, "move an inner part into a function")
        if opener.type == "LBRACE":
            opener.type = "BLOCK_OPEN"
            self._feed(opener)
            self._levels.append(_Level("braces", outer, outer, holds_arms))
            return
        if opener.type == "ARROW":
            opener.type = "ARM_ARROW"
        self._feed(opener)
        if first.indent is None:
            self._levels.append(_Level("inline", outer, outer, holds_arms))
        elif first.indent > outer:
            self._levels.append(_Level("indented", first.indent, outer, holds_arms))
        else:
            culprit = opener if first.type in ("MARKER", "END") else first
            header = f"the `{opener.text}` on line {opener.span.line}"
            message = f"expected an indented block after {header}"
            hint = "indent the block's lines, or write `pass` for an empty block"
            fail("S105", message, culprit.span, None if holds_arms else hint)
        self._feed(Token("_INDENT", "", first.offset, first.source))

    def _close_braces(self, token: Token) -> None:
        while self._levels[-1].style != "braces":
            self._dedent(token)
        self._levels.pop()
        token.type = "BLOCK_CLOSE"
        self._feed(token)

    def _dedent(self, following: Token) -> _Level:
        self._feed(Token("DEDENT", "", following.offset, following.source))
        return self._levels.pop()

    def _end_section(self, token: Token) -> None:
        while len(self._levels) > 1:
            self._dedent(token)
        self._levels.clear()
        self._feed(Token("END", "", token.offset, token.source))
        if token.type == "MARKER":
            if token.text.strip("= \t").startswith("SERVICES"):
                token.type = "SERVICES"
            self._feed(token)

    # Indentation

    def _start_line(self, token: Token, indent: int) -> None:
        self._line_indent = indent
        if token.type in ("RBRACE", "MARKER", "END"):
            return
        if not self._levels:
            self._levels.append(_Level("indented", indent, indent))
        closed = None
        while len(self._levels) > 1 and self._ends_at(self._levels[-1], indent):
            closed = self._dedent(token)
        level = self._levels[-1]
        dedented = closed is not None and closed.style == "indented"
        if level.style == "braces":
            fits = closed is None or not dedented or indent <= closed.outer
        else:
            fits = level.style == "indented" and indent == level.indent
        if not fits:
            self._refuse_indentation(token, dedented or indent < level.indent)

    def _ends_at(self, level: _Level, indent: int) -> bool:
        if level.style == "inline":
            return indent <= level.outer or self._levels[-2].style == "braces"
        return level.style == "indented" and indent < level.indent

    def _refuse_indentation(self, token: Token, dedented: bool) -> NoReturn:
        text = token.source.text
        if "\n\t" in text and "\n " in text:
            hint = (
                f"this file mixes tabs and spaces; a tab counts as {TAB_WIDTH} columns"
            )
        elif dedented:
            hint = "line it up with the block that it belongs to"
        else:
            hint = "a block starts after `:`, and a long expression needs parentheses"
        message = (
            "this indentation matches no enclosing block"
            if dedented
            else "unexpected indentation"
        )
        fail("S105", message, token.span, hint)
