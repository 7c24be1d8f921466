"""Prints text: interpolation and concatenation both become f-strings."""

import re
from functools import reduce
from itertools import groupby

import libcst as cst

from slopc import ir
from slopc.codegen import syntax
from slopc.codegen.syntax import Expression
from slopc.codegen.writer import Writer
from slopc.facts.inference import types as t

LONG_TEXT = 60
"""Text longer than this is printed one line of it to a line."""
MOST_LINES = 2_000
MOST_TERMS = 20
Piece = str | Expression
_LINE = re.compile(r"[^\n]*\n+|[^\n]+")
_NOT_IN_HOLES = re.compile(r'["\\#\n]')
"""Python 3.11 allows none of these inside the braces of an f-string."""


def as_text(w: Writer, node: ir.Expr) -> Expression:
    if w.natives.holds(node, t.STR):
        return w.expression(node)
    if w.natives.holds(node, t.INT) and w.natives.prints_itself(node):
        return w.python("str", w.expression(node))
    return w.build.at(node.span, w.helper("text", w.expression(node)))


def as_key(w: Writer, node: ir.Expr) -> Expression:
    if isinstance(node, ir.Const) and type(node.value) in (str, int):
        if type(node.value) is str or w.natives.prints_itself(node):
            return syntax.string(str(node.value))
    return as_text(w, node)


def text_parts(w: Writer, node: ir.Expr) -> tuple[list[ir.Expr], bool]:
    """The parts of a concatenation, and whether the whole needs a size guard."""
    parts: list[ir.Expr] = []
    guarded = False
    pending = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, ir.Template):
            pending += reversed(part.parts)
        elif isinstance(part, ir.Binary) and w.natives.joins_text(part):
            pending += (part.right, part.left)
        else:
            parts.append(part)
            continue
        guarded = guarded or part in w.guards.sized
    return parts, guarded


def concatenation(w: Writer, node: ir.Expr) -> Expression:
    parts, guarded = text_parts(w, node)
    joined = interpolated(w, parts)
    return w.helper("sized", joined) if guarded else joined


def interpolated(w: Writer, parts: list[ir.Expr]) -> Expression:
    parts = [p for p in parts if not (isinstance(p, ir.Const) and p.value == "")]
    if len(parts) == 1 and not isinstance(parts[0], ir.Const):
        return as_text(w, parts[0])
    pieces: list[Piece] = []
    for part in parts:
        if isinstance(part, ir.Const) and isinstance(part.value, str):
            before = pieces.pop() if pieces and isinstance(pieces[-1], str) else ""
            pieces.append(f"{before}{part.value}")
        else:
            pieces.append(_hole(w, part))
    return _joined(w, pieces)


def _hole(w: Writer, part: ir.Expr) -> Expression:
    if not w.natives.prints_itself(part):
        return as_text(w, part)
    code = w.build.operand(w.expression(part), syntax.IF)
    # As a term of a sum, `Any` would make all of it `Any`.
    if _stands_apart(code) and w.declarations.seen(part) != "str":
        return w.python("str", code)
    return code


def _joined(w: Writer, pieces: list[Piece]) -> Expression:
    """What cannot stand in a hole is added to the f-strings around it."""
    terms: list[Expression] = []
    for apart, group in groupby(pieces, _stands_apart):
        if apart:
            terms += (piece for piece in group if not isinstance(piece, str))
        else:
            terms.append(_f_string(list(group)))
    if len(terms) > MOST_TERMS:
        listed = cst.List(syntax.elements(terms))
        return w.build.method(syntax.string(""), "join", listed)
    first, *others = terms or [syntax.string("")]
    return reduce(lambda left, right: w.build.binary(left, "+", right), others, first)


def _stands_apart(piece: Piece) -> bool:
    code = "" if isinstance(piece, str) else syntax.code_of(piece)
    return bool(_NOT_IN_HOLES.search(code)) or code.startswith("{")


def _f_string(pieces: list[Piece]) -> Expression:
    codes = [p if isinstance(p, str) else syntax.code_of(p) for p in pieces]
    lines: list[list[Piece]] = [[]]
    breaks = sum(code.count("\n") for code in codes)
    long = sum(map(len, codes)) > LONG_TEXT and breaks <= MOST_LINES
    for piece in pieces:
        for part in (
            _LINE.findall(piece) if long and isinstance(piece, str) else [piece]
        ):
            lines[-1].append(part)
            if long and isinstance(part, str) and part.endswith("\n"):
                lines.append([])
    *earlier, last = [_literal(line) for line in lines if line] or [syntax.string("")]
    joined: cst.SimpleString | cst.FormattedString | cst.ConcatenatedString = last
    for literal in reversed(earlier):
        joined = cst.ConcatenatedString(literal, joined, whitespace_between=_SPACE)
    return joined


_SPACE = cst.SimpleWhitespace(" ")


def _literal(pieces: list[Piece]) -> cst.SimpleString | cst.FormattedString:
    if all(isinstance(piece, str) for piece in pieces):
        return syntax.string("".join(map(str, pieces)))
    return cst.FormattedString(
        [
            (
                cst.FormattedStringText(
                    syntax.escape(piece, '"').replace("{", "{{").replace("}", "}}")
                )
                if isinstance(piece, str)
                else cst.FormattedStringExpression(piece)
            )
            for piece in pieces
        ]
    )
