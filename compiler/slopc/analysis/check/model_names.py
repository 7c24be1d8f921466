"""Misspelt names of models, which otherwise fail only at the provider.

Any name may be a host's own or a new model's, so only a near miss is suspect.
"""

import re
from collections.abc import Iterator, Mapping

from slop_runtime.spec.model_calls import ALIASES
from slopc import ir
from slopc.analysis.check.program import Program
from slopc.facts.model_calls import ModelCalls
from slopc.source.diagnostics import Diagnostic, note, suggest
from slopc.source.spelling import is_slip

_FAMILIES = {
    "claude": (*(alias.partition("-")[2] for alias in ALIASES), "latest"),
    "gpt": ("mini", "nano", "turbo", "latest"),
    "gemini": ("flash", "lite", "preview", "latest"),
}
_MAKERS = ("anthropic", "openai", "google")
_FAILS = "so the call will fail at the provider"


def findings(program: Program) -> Iterator[Diagnostic]:
    table = program.host.models
    for text, call in ModelCalls(program.facts).written_names():
        name, span = str(text.value), text.span
        if name in table:
            entry = table[name]
            model = entry.get("model") if isinstance(entry, Mapping) else entry
            if isinstance(model, str) and (meant := respelt(model)) != model:
                message = f"the host's `models` gives `{model}` for `{name}`, {_FAILS}"
                yield note("K408", message, span, f"write `{meant}` in that table")
        elif table and isinstance(call, ir.ServiceCall) and call.method == "use":
            hint = program.one_of(name, table, "it has")
            message = f"the host's `models` has no `{name}`, so `models.use` fails"
            yield note("K408", message, span, hint)
        elif (meant := [*program.slips(name, table), respelt(name)][0]) != name:
            message = f"no model is known as `{name}`, {_FAILS}"
            yield note("K408", message, span, suggest(name, meant))


def respelt(name: str) -> str:
    """The name, with the words of a well-known family of models put right."""
    for alias in ALIASES:
        if is_slip(name, alias):
            return alias
    maker, slash, model = name.rpartition("/")
    first, *rest = re.split(r"([^A-Za-z]+)", model.replace("gtp", "gpt", 1))
    family = _meant(first, tuple(_FAMILIES))
    if family not in _FAMILIES or not rest:
        return name
    words = (_meant(word, _FAMILIES[family]) for word in rest)
    if family == "gpt" and rest[0][0].isdigit():
        family += "-"
    return _meant(maker, _MAKERS) + slash + family + "".join(words)


def _meant(word: str, choices: tuple[str, ...]) -> str:
    near = (each for each in choices if word.islower() and is_slip(word, each))
    return next(near, word)
