"""What the rules of the checker share."""

from collections import defaultdict
from collections.abc import Collection
from difflib import get_close_matches
from functools import cached_property
from typing import Any, TypeVar

from slopc import ir
from slopc.analysis.check.host import Host
from slopc.analysis.check.known_types import KnownTypes
from slopc.analysis.origins import Origins
from slopc.facts.analysis import Analysis
from slopc.passes.purity import row_of

N = TypeVar("N", bound=ir.Node)
MAX_NAMES_COMPARED = 30_000
"""Keeps a huge program that is full of unknown names from taking quadratic time."""
MAX_NAMES_LISTED = 12


class Program:
    def __init__(self, analysis: Analysis, host: Host) -> None:
        self.module = analysis.module
        self.host = host
        self.origins = Origins(analysis)
        self.facts = self.origins.facts
        self.variables = analysis.variables
        self._by_kind: defaultdict[type, list[Any]] = defaultdict(list)
        for node in self.origins.function_of:
            self._by_kind[type(node)].append(node)
        self.types = KnownTypes(self.origins, host)
        self.type_of = self.types.of
        self._comparisons_left = MAX_NAMES_COMPARED

    def nodes(self, kind: type[N]) -> list[N]:
        return self._by_kind[kind]

    @cached_property
    def enum_words(self) -> set[str]:
        fields = map(self.type_of, self.nodes(ir.Field))
        return {word for known in fields for word in known.words or ()}

    @cached_property
    def _tested(self) -> set[ir.Var]:
        values = [match.subject for match in self.nodes(ir.Match)]
        for call in self.nodes(ir.BuiltinCall):
            if row_of(call).tests_type:
                values += call.args
        return {value.var for value in values if isinstance(value, ir.Name)}

    def is_tested(self, value: ir.Expr) -> bool:
        """Whether the program asks the type of this variable, and so may avoid a use of it."""
        return isinstance(value, ir.Name) and value.var in self._tested

    def nearest(
        self, word: str, choices: Collection[str], likeness: float = 0.7
    ) -> str | None:
        self._comparisons_left -= len(choices)
        if self._comparisons_left < 0:
            return None
        by_case = {choice.lower(): choice for choice in sorted(choices)}
        close = get_close_matches(word.lower(), by_case, 1, likeness)
        letters = sorted(word.lower())
        close = close or [each for each in by_case if sorted(each) == letters]
        return by_case[close[0]] if close else None

    def did_you_mean(
        self, word: str, choices: Collection[str], likeness: float = 0.7
    ) -> str | None:
        near = self.nearest(word, choices, likeness)
        return None if near is None else f"did you mean `{near}`?"

    def one_of(self, word: str, choices: Collection[str], what: str) -> str:
        """A hint for a word that must be among a few choices."""
        listed = f"{what}: {listing(choices)}"
        return self.did_you_mean(word, choices, 0.6) or listed


def listing(words: Collection[str]) -> str:
    shown = [f"`{word}`" for word in sorted(words)[:MAX_NAMES_LISTED]]
    more = len(words) - len(shown)
    return ", ".join(shown + [f"and {more} more"] * bool(more)) or "none"
