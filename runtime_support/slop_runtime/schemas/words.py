"""Reads a quoted type, such as "list(enum(a, b))?", into plain-data form."""

import re
from collections import deque
from typing import Any

from slop_runtime.base.errors import ScriptError

_TOKEN = re.compile(r"""\s*("[^"]*"|'[^']*'|[(){}\[\],:?]|[^(){}\[\],:?]+)""")
_NUMERAL = re.compile(r"-?\d{1,100}(\.\d+)?")
_PUNCTUATION = frozenset("(){}[],:?")


def read_type(written: str) -> Any:
    reader = _Reader(written)
    schema = reader.type()
    if reader.tokens:
        raise reader.error()
    return schema


class _Reader:
    def __init__(self, written: str) -> None:
        self._written = written
        self.tokens: deque[str] = deque(
            token.strip() for token in _TOKEN.findall(written.strip())
        )

    def error(self) -> ScriptError:
        return ScriptError(f"bad schema: `{self._written[:80]}` is not a type")

    def _skip(self, token: str) -> bool:
        found = bool(self.tokens) and self.tokens[0] == token
        if found:
            self.tokens.popleft()
        return found

    def _word(self) -> str:
        if not self.tokens or self.tokens[0] in _PUNCTUATION:
            raise self.error()
        return self.tokens.popleft()

    def _name(self) -> str:
        return self._word().strip("\"'")

    def _literal(self) -> Any:
        word = self._word()
        if numeral := _NUMERAL.fullmatch(word):
            return float(word) if numeral[1] else int(word)
        return word.strip("\"'")

    def _ends(self, closer: str) -> bool:
        self._skip(",")
        return self._skip(closer)

    def type(self) -> Any:
        schema = self._required_type()
        return {"$optional": schema} if self._skip("?") else schema

    def _required_type(self) -> Any:
        if self._skip("["):
            return self._arguments("list", "]")
        if self._skip("{"):
            return self._fields()
        word = self._word()
        if not self._skip("("):
            return word
        if word != "enum":
            return self._arguments(word, ")")
        members = []
        while not self._ends(")"):
            members.append(self._literal())
        return {"$enum": members}

    def _fields(self) -> dict[str, Any]:
        fields = {}
        while not self._ends("}"):
            if not self._skip("..."):
                name = self._name()
                if not self._skip(":"):
                    raise self.error()
                fields[name] = self.type()
        return fields

    def _arguments(self, word: str, closer: str) -> dict[str, Any]:
        schema: dict[str, Any] = {"$type": word}
        while not self._ends(closer):
            if len(self.tokens) > 1 and self.tokens[1] == ":":
                name = self._name()
                self._skip(":")
                schema[name] = self._literal()
            elif schema["$type"] in ("list", "array"):
                schema["$type"] = [self.type()]
            elif schema["$type"] == "map":
                schema["$type"] = {"$values": self.type()}
            else:
                raise self.error()
        return schema
