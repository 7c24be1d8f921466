"""Reads the values that are typed or named on the command line."""

import argparse
import json
import math
import os
import sys
from typing import Any

from slop_runtime.base.errors import LimitExceeded
from slop_runtime.base.excerpts import clip, place_between
from slop_runtime.base.limits import Limits
from slop_runtime.base.text_files import WrongEncoding, decode_text, reason_of
from slop_runtime.cli.command import CommandError, UsageError
from slop_runtime.cli.flags import limits_given
from slop_runtime.core.approvals import fits
from slop_runtime.values.digits import read_float
from slop_runtime.values.json_text import loads
from slop_runtime.values.kinds import UNSET

_BYTES_PER_CHARACTER = 4
_CURLY_QUOTES = "“”„‘’"


class _Unusable(ValueError):
    """JSON that parses, but that a program cannot be given."""


def read_input(args: argparse.Namespace) -> Any:
    """`--input`, with each `--param` laid over it."""
    value = None
    if args.input is not None:
        size = Limits(**limits_given(args)).value_size
        value = _json_of(*_input_text(args.input, size))
    if not args.param:
        return value
    if value is not None and not isinstance(value, dict):
        raise UsageError("--param needs --input to be a JSON object")
    return {**(value or {}), **named_values(args.param)}


def named_values(pairs: list[tuple[str, str]]) -> dict[str, Any]:
    return {_as_typed(name): json_or_text(word) for name, word in pairs}


def _as_typed(word: str) -> str:
    """Python leaves undecoded the bytes of an argument that its locale cannot read."""
    return _text_of(word.encode(errors="surrogateescape"), "<argument>")


def json_or_text(word: str) -> Any:
    word = _as_typed(word)
    try:
        return _parse(word)
    except (ValueError, RecursionError, LimitExceeded):
        return word


def answer_for(word: str | None, schema: Any) -> Any:
    """`--answer` as JSON, or as typed where only that fits the pause's JSON Schema."""
    if word is None:
        return UNSET
    value, typed = json_or_text(word), _as_typed(word)
    if schema is None or isinstance(value, str) or fits(schema, value):
        return value
    return typed if fits(schema, typed) else value


def read_bytes(path: str, size: int = -1) -> bytes:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return file.read(size)
    except (OSError, ValueError) as problem:
        message = f"cannot read this file: {reason_of(problem)}"
        raise CommandError(message, path) from None


def read_text(path: str) -> str:
    return _text_of(read_bytes(path), path)


def _text_of(data: bytes, name: str) -> str:
    try:
        return decode_text(data)
    except WrongEncoding as wrong:
        raise _error_at(str(wrong), name, *wrong.place) from None


def _input_text(word: str, max_size: int | None) -> tuple[str, str]:
    """The text, and its name for error messages."""
    if word != "-" and not word.startswith("@"):
        return _as_typed(word), "--input"
    name = word.removeprefix("@")
    if not name:
        raise UsageError("--input needs a file name after the @")
    # A small limit on values is for the run to enforce; this only guards memory.
    size = -1 if max_size is None else max(max_size, 1 << 20) * _BYTES_PER_CHARACTER + 1
    if name == "-":
        name, data = "<stdin>", sys.stdin.buffer.read(size) if sys.stdin else b""
    else:
        data = read_bytes(name, size)
    if len(data) == size:
        raise CommandError("the input is too large: raise --max-value-size", name)
    return _text_of(data, name), name


def _json_of(text: str, name: str) -> Any:
    try:
        return _parse(text)
    except json.JSONDecodeError as problem:
        place = place_between(text[: problem.pos], text[problem.pos :])
        message = f"the input is not valid JSON: {_cause(problem)}"
        raise _error_at(message, name, *place) from None
    except (_Unusable, LimitExceeded) as problem:
        raise CommandError(f"the input cannot be used: {problem}", name) from None
    except RecursionError:
        raise CommandError("the input is nested too deeply", name) from None


def _error_at(
    message: str, name: str, line: int, column: int, source: str
) -> CommandError:
    excerpt, caret = clip(source, column)
    error = CommandError(message, name, line, column, excerpt)
    error.caret = caret
    return error


def _cause(problem: json.JSONDecodeError) -> str:
    before, rest = problem.doc[: problem.pos].strip(), problem.doc[problem.pos :]
    if not problem.doc.strip():
        return "it is empty"
    if not rest.strip():
        return "it ends too soon"
    if rest[0] in _CURLY_QUOTES:
        return f'{rest[0]} is a curly quote; JSON needs the straight one, "'
    if rest[0] == "'":
        return "JSON needs double quotes, not single ones"
    # Python points at the bracket, and from 3.13 on at the comma.
    bracket = rest.removeprefix(",").lstrip()[:1]
    if bracket in ("]", "}") and (rest[0] == "," or before.endswith(",")):
        return f"JSON allows no comma before {bracket}"
    if rest.startswith("```"):
        return "remove the Markdown fence around it"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if not rest[0].isprintable() and not rest[0].isascii():
        return f"there is an invisible character here, U+{ord(rest[0]):04X}"
    if problem.msg == "Extra data":
        return "there is more after the first value"
    if not before and os.path.isfile(rest):
        return f"to read that file, write @{rest}"
    return problem.msg.lower().removesuffix(" at").removesuffix(" starting")


def _parse(text: str) -> Any:
    return loads(text, parse_float=_finite, parse_constant=_finite)


def _finite(word: str) -> float:
    if math.isfinite(number := read_float(word)):
        return number
    raise _Unusable(f"{word[:40]} is not a finite number")
