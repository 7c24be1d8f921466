"""Finds a text that a pattern matches."""

import re

from slop_runtime.schemas.keywords import compile_pattern

_ATOM = re.compile(
    r"\[\^?\]?(?:\\.|[^\]\\])*\]|\\[pP]\{\w+\}|\\.|\((?:\?[^:>)]*[:>])?|.", re.S
)
_REPEAT = re.compile(r"(?:[*+?]|\{(\d+)(,\d*)?\})\??")
_ALPHABET = "eE1" + "".join(map(chr, range(32, 127))) + "\n\t"
_ANCHORS = frozenset(["^", "$", r"\A", r"\z", r"\b", r"\B"])
MAX_LENGTH = 10_000


def text_matching(pattern: str, min_length: int = 0) -> str:
    """Takes the first of each alternative and the least of each repeat but open ones."""
    sample = _sequence(pattern, 0, 1)[0]
    if len(sample) < min_length:
        sample = _sequence(pattern, 0, 1 + min_length - len(sample))[0]
    return sample


def _sequence(pattern: str, at: int, open_count: int) -> tuple[str, int]:
    """The sample for the group that starts at `at`, and where the group ends."""
    alternatives = [""]
    while atom := _ATOM.match(pattern, at):
        at = atom.end()
        if atom[0] == ")":
            break
        if atom[0] == "|":
            alternatives.append("")
            continue
        if flags := re.compile(r"\(\?[a-zA-Z-]+\)").match(pattern, atom.start()):
            at = flags.end()
            continue
        if atom[0].startswith("("):
            piece, at = _sequence(pattern, at, open_count)
        else:
            piece = "" if atom[0] in _ANCHORS else _character(atom[0])
        if repeat := _REPEAT.match(pattern, at):
            at = repeat.end()
            count = 1 if repeat[0][0] == "?" else int(repeat[1] or open_count)
            piece *= min(count, MAX_LENGTH // (len(piece) + 1))
        alternatives[-1] += piece
    return alternatives[0], at


def _character(atom: str) -> str:
    if len(atom) == 1 and atom != ".":
        return atom
    matcher = compile_pattern(atom)
    return next((each for each in _ALPHABET + atom if matcher.fullmatch(each)), "")
