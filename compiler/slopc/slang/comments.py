"""Finds the comments and blank lines that belong to each item of a block."""

import re
from bisect import bisect_left
from typing import Generic, NamedTuple

from slopc import ir
from slopc.slang import tree
from slopc.source.ranges import Comment

Notes = tuple[ir.Comment | ir.Blank, ...]
_EMPTY_LINE = re.compile(r"\n[ \t\r]*\n")


class Placed(NamedTuple, Generic[tree.ItemT]):
    before: Notes
    item: tree.ItemT
    after: Notes
    """The comment that ends its last line."""


class PlacedBlock(NamedTuple, Generic[tree.ItemT]):
    opening: Notes
    """The comment that ends the line of the opening brace."""
    items: list[Placed[tree.ItemT]]
    closing: Notes


class CommentPlacer:
    def __init__(self, file: tree.File) -> None:
        self._file = file
        self._offsets = [comment.anchor for comment in file.comments]

    def lay_out(self, block: tree.Block[tree.ItemT]) -> PlacedBlock[tree.ItemT]:
        starts = [*(item.extent[0] for item in block.items), block.extent[1]]
        opening, position = self._line_end(block.extent[0], starts[0])
        placed: list[Placed[tree.ItemT]] = []
        for item, next_start in zip(block.items, starts[1:]):
            before = self._gap(position, item.extent[0], item.span)
            if not placed and before and isinstance(before[0], ir.Blank):
                before = before[1:]
            after: Notes = ()
            position = item.extent[1]
            if not tree.blocks_of(item):
                after, position = self._line_end(position, next_start)
            placed.append(Placed((*before, *self._inside(item)), item, after))
        closing = tuple(map(_comment, self._between(position, block.extent[1])))
        return PlacedBlock(opening, placed, closing)

    def _between(self, start: int, end: int) -> tuple[Comment, ...]:
        first, last = (bisect_left(self._offsets, each) for each in (start, end))
        return self._file.comments[first:last]

    def _line_end(self, start: int, end: int) -> tuple[Notes, int]:
        """The trailing comment that comes next, if any, and where the rest begins."""
        for comment in self._between(start, end)[:1]:
            if comment.trailing:
                return (_comment(comment, trailing=True),), comment.anchor + 1
        return (), start

    def _gap(self, start: int, end: int, span: ir.Span) -> Notes:
        notes: list[ir.Comment | ir.Blank] = []
        for comment in (*self._between(start, end), None):
            stop = end if comment is None else comment.anchor
            if _EMPTY_LINE.search(self._file.text, start, stop):
                notes.append(ir.Blank(span))
            if comment is not None:
                notes.append(_comment(comment))
            start = stop
        return tuple(notes)

    def _inside(self, item: tree.Item) -> Notes:
        """The comments in the middle of an item, but not in its blocks."""
        inner = (edge for block in tree.blocks_of(item) for edge in block.extent)
        edges = [item.extent[0], *inner, item.extent[1]]
        stretches = map(self._between, edges[::2], edges[1::2])
        return tuple(_comment(comment) for found in stretches for comment in found)


def _comment(comment: Comment, trailing: bool = False) -> ir.Comment:
    return ir.Comment(comment.span, comment.text or "", trailing)
