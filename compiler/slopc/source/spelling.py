"""Tells a slip of the fingers from another word."""

import re
from itertools import takewhile
from operator import eq


def is_slip(word: str, meant: str, strict: bool = False) -> bool:
    """Whether they differ only in case and separators, or in one letter or swap.

    With `strict`, a plural or a changed letter makes another word.
    """
    a, b = (re.sub(r"[-_ ]", "", each).lower() for each in (word, meant))
    if a == b:
        return word != meant
    if max(len(a), len(b)) < 4 or abs(len(a) - len(b)) > 1:
        return False
    same = sum(takewhile(bool, map(eq, a, b)))
    short, long = sorted((a[same:], b[same:]), key=len)
    if not (short[:1] + long[0]).isalpha():
        return False
    if len(short) < len(long):
        return short == long[1:] and not (strict and long == "s")
    if short[:2] == long[1::-1] and short[2:] == long[2:]:
        return True
    return short[1:] == long[1:] and len(a) > 4 and not strict
