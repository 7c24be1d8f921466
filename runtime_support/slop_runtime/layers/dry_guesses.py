"""Guesses what a service returns from what the source does with the result.

It matches text, so it can be wrong. Only dry runs use it, and there a wrong guess costs
no more than the rest of the list.
"""

import copy
import re
from functools import cached_property
from typing import Any

from slop_runtime.base.positions import SourceMap

MAX_DEPTH = 6
MAX_FIELDS = 20

_ARGUMENTS = r"\((?:[^()]|\([^()]*\))*\)"
_CALLBACK = r"(?:(\w+) *->|\|(\w+)\|)"
_ENDS = r"(?![\w.?\[(])"
_LIST_WORDS = "take|drop|first|last|sorted|sort|unique|flatten|sum|join|chunk|append"


class Guesser:
    def __init__(self, source_map: SourceMap) -> None:
        self._source_map = source_map
        self._guesses: dict[str, Any] = {}

    @cached_property
    def _source(self) -> str:
        if lines := self._source_map.lines():
            return "\n".join(lines)
        from slop_runtime.layers.dry_source import source_like

        return source_like(self._source_map.code)

    def result_of(self, call: str) -> Any:
        """A map of the fields that are read, a list of one for a loop, 1 or "dry"."""
        if call not in self._guesses:
            name = re.escape(call)
            # The line that only closes a long call is not in the source map.
            names = self._found(rf"(\w+) *= *{name}\((?:[^()\n]|\([^()\n]*\))*$")
            self._guesses[call] = self._guess([name + _ARGUMENTS, *names], 0)
        return copy.deepcopy(self._guesses[call])

    def _found(self, pattern: str) -> list[str]:
        matches = re.finditer(pattern, self._source, re.MULTILINE)
        return list(dict.fromkeys(next(filter(None, m.groups()), "") for m in matches))

    def _guess(self, spellings: list[str], depth: int) -> Any:
        """`spellings` are patterns for the expressions that hold the value."""
        if depth >= MAX_DEPTH:
            return "dry"
        it = _any_of(spellings)
        it = _any_of(spellings + self._found(rf"(\w+) *= *{it}(?: or .*| *#.*)?$"))
        if items := self._items(it):
            return [self._guess(items, depth + 1)]
        fields = self._found(
            rf"""{it}\??(?:\.(\w+)\b(?!\()|(?:\[|\.get\()["'](\w+)["'])"""
        )
        if fields or self._found(rf"{it}\.(keys|values|items|get)\("):
            return {
                name: self._guess(
                    [rf"""{it}\??(?:\.{name}\b|\[["']{name}["']\])"""], depth + 1
                )
                for name in fields[:MAX_FIELDS]
                if name != "error"
            }
        arithmetic = rf"{it} *(?:[*/%<>]|-(?!>)|\+ *\d)|(?:[*/%<]|(?<!-)>|[-+<>]=| -) *{it}{_ENDS}"
        return 1 if re.search(arithmetic, self._source) else "dry"

    def _items(self, it: str) -> list[str]:
        """Spellings for the value's items, if it is used as a list."""
        names = self._found(
            rf"for (?:\w+, *)?(\w+) in (?:\w+\()?{it}{_ENDS}"
            rf"|{it}(?:\s*\| *\w+(?:{_ARGUMENTS})?)*?\s*[|.] *\w+\({_CALLBACK}"
            rf"|\({it}, *{_CALLBACK}"
        )
        indexed = rf"{it}\??\[-?\d+\]|(?:first|last)\({it}\)"
        listy = (
            rf"{indexed}|{it}\s*[|.] *(?:{_LIST_WORDS})\b|(?:{_LIST_WORDS})\({it}[,)]"
        )
        return [*names, indexed] if names or re.search(listy, self._source) else []


def _any_of(spellings: list[str]) -> str:
    return rf"(?<![\w.])(?:{'|'.join(spellings)})(?!\w)"
