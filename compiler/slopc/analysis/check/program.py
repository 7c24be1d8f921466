"""What the rules of the checker share."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from functools import cached_property
from typing import TypeVar

from slop_runtime.base.excerpts import source_lines
from slop_runtime.spec.builtins import BUILTINS
from slopc import ir
from slopc.analysis.check.host import Host, builtin_signature
from slopc.analysis.check.promises import promised_answers
from slopc.facts.analysis import Analysis
from slopc.facts.inference.types import Cell
from slopc.passes.purity import key_of, row_of
from slopc.source.diagnostics import suggest
from slopc.source.spelling import is_slip

N = TypeVar("N", bound=ir.Node)
MAX_NAMES_COMPARED = 30_000
"""Keeps a huge program that is full of unknown names from taking quadratic time."""
MAX_NAMES_LISTED = 12


class Program:
    def __init__(self, analysis: Analysis, host: Host) -> None:
        self.module = analysis.module
        self.host = host
        self.analysis = analysis
        self.variables = analysis.variables
        self.tree = analysis.facts.tree
        self.untaken = set(
            ir.walk(*_not_for_host(self.tree.nodes(ir.Conditional), host))
        )
        promised = promised_answers(analysis.facts.with_types(), host)
        self.facts = analysis.facts.trusting(promised)
        self.type_of = self.facts.type_of
        self._comparisons_left = MAX_NAMES_COMPARED

    def nodes(self, kind: type[N]) -> list[N]:
        return [node for node in self.tree.nodes(kind) if node not in self.untaken]

    @cached_property
    def _entries_set(self) -> list[ir.Field | ir.Index]:
        targets = (each for node in self.nodes(ir.Assign) for each in node.targets)
        return [target for target in targets if not isinstance(target, ir.Name)]

    @cached_property
    def assigned_keys(self) -> set[str | None]:
        """The keys that the program sets on any map."""
        return set(map(key_of, self._entries_set))

    @cached_property
    def extended(self) -> set[Cell]:
        """Lists to which it adds, and maps to which it adds keys that are worked out."""
        changed = [each.base for each in self._entries_set if key_of(each) is None]
        for call in self.nodes(ir.BuiltinCall):
            changed += call.args[:1] if row_of(call).adds else ()
        return {cell for value in changed for cell in self.type_of(value).cells}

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

    def calls_of(
        self, *names: str
    ) -> Iterator[tuple[str, ir.Expr, dict[str, ir.Expr]]]:
        """The calls of these builtins, as `a_b` or `a.b`, with the arguments by name."""
        for name in names:
            for call in self._builtin_calls.get(name, ()):
                order = builtin_signature(BUILTINS[name].function).positional
                yield name, call, dict(zip(order, call.args)) | dict(call.kwargs)

    @cached_property
    def _builtin_calls(self) -> dict[str, list[ir.BuiltinCall | ir.ServiceCall]]:
        found = defaultdict[str, list[ir.BuiltinCall | ir.ServiceCall]](list)
        for call in self.nodes(ir.BuiltinCall):
            found[call.name].append(call)
        for dotted in self.nodes(ir.ServiceCall):
            if self.host.is_own(dotted.service, dotted.method):
                found[f"{dotted.service}_{dotted.method}"].append(dotted)
        return found

    def text_at(self, span: ir.Span) -> str:
        """What the source has there, as far as the end of the line."""
        lines = self._lines.get(span.file, [])
        line = lines[span.line - 1] if span.line <= len(lines) else ""
        return line[
            span.column
            - 1 : span.end_column - 1 if span.end_line == span.line else None
        ]

    @cached_property
    def _lines(self) -> dict[str, list[str]]:
        sources = self.analysis.context.sources
        return {file: source_lines(text) for file, text in sources.items()}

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

    def slips(self, word: str, choices: Collection[str]) -> list[str]:
        """The choices of which the word may be a mistyping."""
        self._comparisons_left -= len(choices) // 10
        within_budget = sorted(choices) if self._comparisons_left >= 0 else ()
        return [each for each in within_budget if is_slip(word, each)]

    def did_you_mean(
        self, word: str, choices: Collection[str], likeness: float = 0.7
    ) -> str | None:
        near = self.nearest(word, choices, likeness)
        return None if near is None else suggest(word, near)

    def one_of(self, word: str, choices: Collection[str], what: str) -> str:
        """A hint for a word that must be among a few choices."""
        listed = f"{what}: {listing(choices)}"
        return self.did_you_mean(word, choices, 0.6) or listed


def _not_for_host(nodes: Iterable[ir.Node], host: Host) -> Iterator[ir.Expr]:
    """Of each choice by the host's globals, the branch that this host does not take."""
    for node in nodes:
        match node:
            case ir.Conditional(
                test=ir.RuntimeCall(
                    callee=ir.RuntimeAttribute(name="has_globals")
                ) as test
            ):
                names = (
                    str(each.value) for each in test.args if isinstance(each, ir.Const)
                )
                yield node.otherwise if all(map(host.supplies, names)) else node.then


def listing(words: Collection[str]) -> str:
    shown = [f"`{word}`" for word in sorted(words)[:MAX_NAMES_LISTED]]
    more = len(words) - len(shown)
    return ", ".join(shown + [f"and {more} more"] * bool(more)) or "none"
