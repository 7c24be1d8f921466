"""Reads a messy reply as a value that fits a schema."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from slop_runtime.base.errors import ScriptError
from slop_runtime.llm.reading import DECODER, EXACT_DECODER
from slop_runtime.llm.replies.pieces import (
    Piece,
    Setting,
    one_reading,
    pieces_of,
)
from slop_runtime.llm.replies.reasoning import without_reasoning
from slop_runtime.llm.replies.retyping import fits, retyped, unwrapped
from slop_runtime.schemas import shapes
from slop_runtime.schemas.checker import json_checker
from slop_runtime.schemas.intake import Intake
from slop_runtime.schemas.translate import NodeReader

_SMALL_NUMBERS = re.compile(r"\[\s*(?:\d{1,2}\s*,?\s*)*\]")
_CITED = re.compile(
    r"(?i)(?:[\w)\].]|\b(?:(?:foot)?note|source|ref|reference|see|per)s? )\Z"
)
_DECORATED = re.compile(r"""([*`'"]*+)\s*+([^\n]{1,200}?)\.?\s*\1\.?""")


def read_messy(reply: str, schema: dict[str, Any]) -> Any:
    """The one value in the reply, or a ScriptError with the reason."""
    checker = json_checker(schema)
    shape = NodeReader(schema).shape(schema)
    decoder = EXACT_DECODER if checker.holds_decimals else DECODER

    def fit(value: Any) -> Any:
        value = retyped(unwrapped(value, shape), shape)
        if decoder is EXACT_DECODER:  # A decimal keeps its digits; the rest are floats.
            value = Intake(shape).copy(value, sys.maxsize)[0]
        return checker.conform(value)

    options = shapes.options_of(shape)
    if any(getattr(option, "kind", None) == "string" for option in options):
        return _text(reply, shape, fit)
    reply = without_reasoning(reply).strip()
    if re.match(r'[{\[\s]+\\"', reply):
        with suppress(ValueError):
            reply = DECODER.decode(f'"{reply}"')  # It was escaped once too often.
    with suppress(ValueError, RecursionError):
        return fit(decoder.decode(reply))
    word = _DECORATED.fullmatch(reply)
    if word and shape != shapes.ANY and fits(retyped(word[2], shape), shape):
        return fit(word[2])
    pieces = pieces_of(reply, decoder, bare_text=True)
    rivals = [p for p in pieces if any(_is_attempt(p, each) for each in options)]
    if all(map(_is_slight, rivals)):
        rivals = [p for p in pieces if not p.in_sentence]
    if rivals and all(piece.is_example for piece in rivals):
        raise ScriptError("it gives an example, and no answer")
    return one_reading(rivals, fit)


def _text(reply: str, shape: shapes.Shape, fit: Callable[[Any], Any]) -> Any:
    """Any text fits, so JSON counts only if it is the whole reply or is fenced."""
    if reply.lstrip().startswith("<think>"):
        if "</think>" not in reply:
            raise ScriptError("it ends before its reasoning does")
        reply = reply.partition("</think>")[2]
    reply = reply.strip()
    with suppress(ValueError, RecursionError, ScriptError):
        return fit(DECODER.decode(reply))
    pieces = []
    with suppress(ScriptError):
        pieces = pieces_of(reply, DECODER, bare_text=False)
    rivals = [
        piece
        for piece in pieces
        if (piece.text == reply or piece.before.rstrip().endswith(("```", "```json")))
        and (
            re.match(r"""\{\s*["']?value\b""", piece.text)
            if piece.fault
            else fits(unwrapped(piece.value, shape), shape)
        )
    ]
    return one_reading(rivals, fit) if rivals else fit(reply)


def _is_attempt(piece: Piece, shape: shapes.Shape) -> bool:
    """Whether the piece is meant as a value of this shape, well or badly."""
    opener = piece.text[0]
    if isinstance(shape, shapes.RecordShape):
        names = [name for name, _ in shape.fields]
        return piece.may_hold([*names, *shape.required])
    if _SMALL_NUMBERS.fullmatch(piece.text) and piece.place is Setting.MENTIONED:
        is_cited = _CITED.search(piece.before) or piece.before.endswith("\n")
        return not is_cited and fits(piece.value, shape) and piece.text != "[ ]"
    if isinstance(shape, shapes.ListShape):
        return opener == "[" or (opener == "{" and "[" in piece.text)
    if isinstance(shape, shapes.MapShape):
        return opener == "{"
    return shape == shapes.ANY or opener != "["


def _is_slight(piece: Piece) -> bool:
    """A footnote, or a `{}` in passing, can put an answer in doubt but cannot be one."""
    is_small = piece.text == "{}" or _SMALL_NUMBERS.fullmatch(piece.text)
    return piece.place is Setting.MENTIONED and bool(is_small)
